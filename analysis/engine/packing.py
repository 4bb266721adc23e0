"""Lay participants' trials out as the compiled loops read them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from analysis.data.design import Design
from analysis.data.trials import NO_HOME, SHOWN_ALL, Trials
from analysis.engine.response import Response
from analysis.engine.space import Space
from neig_common.arrays import Bools, Floats, Ints

NOT_SCORED = -1  # in `PackedGames.slots`
NO_OPTION = -1  # in `PackedGames.ranked`
# A *loan* is one option's value, which its home game lends to a transfer trial. These are its fields.
DUE = 0  # the home's trial before which the value is read; the home's end, if it has no later trial
BORROWER = 1  # the transfer trial
PLACE = 2  # the option's position on that trial
HOME_PLACE = 3  # its position in its home game
_N_LOAN_FIELDS = 4


class PackedGames(NamedTuple):
    """A cohort's trials in flat arrays: one game after another, and one participant after another.

    The arrays from `choices` on have a row per trial.

    Attributes
    ----------
    first_games
        Participant i has games first_games[i]:first_games[i + 1].
    bounds
        Game g has trials bounds[g]:bounds[g + 1].
    sizes
        Each game's number of options.
    is_transfer
        Whether each game consists of transfer trials, and so has no learner.
    loan_bounds
        Game g makes loans loan_bounds[g]:loan_bounds[g + 1].
    loans
        Shape (loan, field), with the fields DUE, BORROWER, PLACE and HOME_PLACE.
    longest
        The most trials that a participant has, if the design has transfer trials; or else 0.
    choices, rewards, shown, payoffs, offered
        As in `Trials`.
    slots
        The trial's position among its participant's `PackedAnswers`, or NOT_SCORED.
    cells
        The row of `Space.layout` that gives the trial's parameters.
    ranked
        Shape (trial, rank): where all rewards are shown, the options by rising reward. The rest is NO_OPTION.
    numbers
        Shape (trial, column): the columns that the learner reads.
    by_option
        Shape (trial, column, option): the columns that the response reads.
    """

    first_games: Ints
    bounds: Ints
    sizes: Ints
    is_transfer: Bools
    loan_bounds: Ints
    loans: Ints
    longest: int
    choices: Ints
    rewards: Floats
    slots: Ints
    cells: Ints
    shown: Ints
    ranked: Ints
    payoffs: Floats
    offered: Bools
    numbers: Floats
    by_option: Floats


class PackedAnswers(NamedTuple):
    """A cohort's scored trials. Those of a participant that share their parameters, a cell, lie side by side.

    Attributes
    ----------
    facts
        Shape (trial, fact): what `Response.facts` gives.
    bounds
        Participant i's cell c has trials bounds[i, c]:bounds[i, c + 1].
    """

    facts: Floats
    bounds: Ints


def pack_games(
    cohort: Sequence[Trials], space: Space, response: Response, design: Design, columns: Sequence[str]
) -> PackedGames:
    """Pack each participant's trials for the learner's pass. `columns` names those that the learner reads."""
    option_columns = response.columns(design)
    by_person = [_trial_arrays(trials, space, response, columns, option_columns) for trials in cohort]
    by_trial = [np.array(np.concatenate(arrays), order="C") for arrays in zip(*by_person, strict=True)]
    lengths = np.concatenate([np.bincount(trials.games, minlength=len(trials.options)) for trials in cohort])
    first_games = _bounds_of([len(trials.options) for trials in cohort])
    sizes = np.array([len(options) for trials in cohort for options in trials.options])
    return PackedGames(first_games, _bounds_of(lengths), sizes, *_pack_loans(cohort, len(lengths)), *by_trial)


def pack_answers(cohort: Sequence[Trials], space: Space, response: Response, design: Design) -> PackedAnswers:
    """Pack what the response needs to know of each participant's scored trials."""
    facts = []
    counts = []
    for trials in cohort:
        cells = space.cells(trials)
        scored = _scored_by_cell(trials, response, cells)
        facts.append(response.facts(trials, scored, design))
        counts.append(np.bincount(cells[scored], minlength=len(space.layout)))
    ends = np.cumsum(counts).reshape(len(cohort), -1)
    firsts = np.concatenate([[0], ends[:-1, -1]])
    return PackedAnswers(np.ascontiguousarray(np.concatenate(facts), float), np.column_stack([firsts, ends]))


def _trial_arrays(
    trials: Trials, space: Space, response: Response, columns: Sequence[str], option_columns: Sequence[str]
) -> list[np.ndarray]:
    """Return one participant's fields of `PackedGames` from `choices` on, with the trials sorted by game."""
    cells = space.cells(trials)
    scored = _scored_by_cell(trials, response, cells)
    slots = np.full(len(trials), NOT_SCORED)
    slots[scored] = np.arange(len(scored))

    # The reshaping keeps every axis where there are no columns.
    numbers = np.array([trials.numbers[column] for column in columns])
    numbers = numbers.reshape(len(columns), len(trials)).T
    by_option = np.array([trials.by_option[column] for column in option_columns])
    by_option = by_option.reshape(len(option_columns), *trials.offered.shape).swapaxes(0, 1)

    arrays: list[np.ndarray] = [
        trials.choices,
        trials.rewards,
        slots,
        cells,
        trials.shown,
        _rank_shown_options(trials),
        trials.payoffs,
        trials.offered,
        numbers,
        by_option,
    ]
    if len(trials.options) > 1:
        return [array[trials.by_game] for array in arrays]
    return arrays


def _bounds_of(lengths: Sequence[int] | Ints) -> Ints:
    """Return where each of some consecutive runs with these lengths begins, and where the last one ends."""
    return np.concatenate([[0], np.cumsum(lengths)])


def _scored_by_cell(trials: Trials, response: Response, cells: Ints) -> Ints:
    """Return the positions of the scored trials, sorted by cell and then by time."""
    scored = np.flatnonzero(response.scored(trials))
    return scored[np.argsort(cells[scored], kind="stable")]


def _pack_loans(cohort: Sequence[Trials], n_games: int) -> tuple[Bools, Ints, Ints, int]:
    """Return the fields of `PackedGames` from `is_transfer` to `longest`."""
    is_transfer = np.full(n_games, False)
    if cohort[0].homes is None:
        return is_transfer, np.zeros(n_games + 1, np.int64), np.empty((0, _N_LOAN_FIELDS), np.int64), 0
    trials = Trials.concatenate(cohort)
    assert trials.homes is not None
    is_transfer[trials.games[trials.is_transfer]] = True
    rows, places = np.nonzero(trials.homes != NO_HOME)
    games = trials.games[rows]
    homes = trials.homes[rows, places]
    home_places = [
        trials.options[home].index(trials.options[game][place])
        for home, game, place in zip(homes.tolist(), games.tolist(), places.tolist(), strict=True)
    ]
    # Packed trials are sorted by game, and then by time. So a key of both finds a position among them.
    n_trials = len(trials)
    keys = np.sort(trials.games * n_trials + np.arange(n_trials))
    due = np.searchsorted(keys, homes * n_trials + rows)
    borrowers = np.searchsorted(keys, games * n_trials + rows)
    loans = np.column_stack([due, borrowers, places, home_places])
    loans_by_home = loans[np.argsort(homes, kind="stable")].astype(np.int64)
    loan_bounds = _bounds_of(np.bincount(homes, minlength=n_games))
    return is_transfer, loan_bounds, loans_by_home, max(map(len, cohort))


def _rank_shown_options(trials: Trials) -> Ints:
    """Return `PackedGames.ranked` in the order of play. Equal rewards are ranked by their options' names."""
    ranked = np.full(trials.payoffs.shape, NO_OPTION)
    rows = np.flatnonzero(trials.shown == SHOWN_ALL)
    if len(rows) == 0:
        return ranked
    width = trials.offered.shape[1]
    name_ranks = np.full((len(trials.options), width), width)  # places beyond a game's options come last
    for game, names in enumerate(trials.options):
        name_ranks[game, : len(names)] = [sorted(names).index(name) for name in names]
    payoffs = trials.payoffs[rows]
    order = np.lexsort([name_ranks[trials.games[rows]], payoffs])
    is_unknown = np.isnan(np.take_along_axis(payoffs, order, axis=1))
    ranked[rows] = np.where(is_unknown, NO_OPTION, order)
    return ranked
