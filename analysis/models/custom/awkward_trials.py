"""Made-up trials on which custom models and responses are tried before any fit."""

from dataclasses import replace

import numpy as np

from analysis.data.design import Design
from analysis.data.trials import MISSED, SHOWN_ALL, SHOWN_CHOSEN, SHOWN_NONE, Trials
from analysis.engine.learner import Learner
from neig_common.arrays import Bools, Ints

_FIRST_GAME_TRIALS = 50
_SECOND_GAME_TRIALS = 10  # and two more for each option
_REACTION_TIME = 0.6  # seconds: an ordinary one


def make_awkward_trials(learner: Learner, rng: np.random.Generator) -> Trials:
    """Return two short games with every option, both extreme rewards, misses, and whatever else the design has.

    The first game is as large as any of the design's, and the second as small. The first opens by choosing each
    option twice, for the lowest reward and then for the highest. All later choices and rewards are random.
    """
    design = learner.design
    grid = design.rewards.grid
    n_opening = 2 * design.max_options
    game_sizes = np.array([design.max_options, design.n_options])
    games = np.repeat([0, 1], [_FIRST_GAME_TRIALS, _SECOND_GAME_TRIALS + n_opening])
    n_trials = len(games)
    n_options = game_sizes[games]  # on each trial

    opening_choices = np.arange(design.max_options).repeat(2)
    later_choices = rng.integers(MISSED, n_options[n_opening:])
    choices = np.concatenate([opening_choices, later_choices])

    payoffs = rng.choice(grid, (n_trials, design.width))
    extremes = grid[[0, -1]]
    payoffs[:n_opening] = np.tile(extremes, design.max_options)[:, None]
    exists = np.arange(design.width) < n_options[:, None]

    offered = exists & _offers(design, choices, n_options)
    shown = rng.choice(_kinds_of_feedback(design), n_trials)
    levels = {column: rng.integers(len(names), size=n_trials) for column, names in design.levels}
    trials = Trials(
        choices=choices,
        rewards=np.empty(0),  # `with_choices` takes them from the payoffs
        games=games,
        options=tuple(_option_names(size) for size in game_sizes),
        offered=offered,
        shown=shown,
        payoffs=np.where(exists, payoffs, np.nan),
        levels=levels,
        numbers={column: np.ones(n_trials) for column in learner.model.columns},
        by_option={column: np.ones(offered.shape) for column in learner.response.columns(design)},
    )
    trials = trials.with_choices(choices)
    return replace(trials, times=np.where(trials.scored, _REACTION_TIME, np.nan))


def _offers(design: Design, choices: Ints, n_options: Ints) -> Bools:
    """Return offers of shape (trial, option): each is the chosen option and those that follow it, in a circle."""
    n_offered = np.minimum(n_options, design.most_offered)
    if design.limits_offers:
        n_offered[1::2] -= 1  # so that the offers differ in size
    steps_from_choice = (np.arange(design.width) - choices[:, None]) % n_options[:, None]
    offered: Bools = steps_from_choice < n_offered[:, None]
    return offered


def _kinds_of_feedback(design: Design) -> list[int]:
    """Return the values of `Trials.shown` that can occur on this design."""
    kinds = [SHOWN_CHOSEN]
    if design.shows_unchosen:
        kinds.append(SHOWN_ALL)
    if design.hides_rewards:
        kinds.append(SHOWN_NONE)
    return kinds


def _option_names(n_options: int) -> tuple[str, ...]:
    return tuple(str(k) for k in range(n_options))
