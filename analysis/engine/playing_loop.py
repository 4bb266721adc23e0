"""The loop that lets a model make its own choices, or shows its workings as it follows a person's.

Plays differ in their choices, so this loop runs on floats.
"""

from typing import Any, NamedTuple

import numpy as np

from analysis.data.trials import LATE, MISSED, SKIPPED
from analysis.engine.compile import Function, never_allocates, placeholder
from analysis.engine.packing import PackedGames
from analysis.engine.parameters import Params
from analysis.engine.response import Offer
from analysis.engine.toolkit import TaskView
from analysis.engine.trial_steps import (
    HAS_TRANSFER,
    MAX_OPTIONS,
    N_COLUMNS,
    NUMBER,
    GameArrays,
    TaskArrays,
    drift,
    learn,
    lend_values,
    local_array,
    observe,
    offer_on,
    parameters_on,
    retune_if_level_changed,
    seen_on,
    start,
    values,
    view_task,
)
from neig_common.arrays import Floats, Ints
from neig_common.errors import NeigError

OPEN = -3  # in place of a choice that the model has yet to make

probabilities: Function = placeholder("probabilities")
draw: Function = placeholder("draw")
IS_TIMED: bool = placeholder("is_timed")
# A model's outputs come from `learn` or from `observe`, so at least one of these is 0.
N_LEARN_OUTPUTS: int = placeholder("n_learn_outputs")
N_OBSERVE_OUTPUTS: int = placeholder("n_observe_outputs")


class Trace(NamedTuple):
    """What happened inside a model, with a row per trial.

    Attributes
    ----------
    choices, rewards, times
        As in `Trials`. The times are NaN if they are not modelled.
    values
        Shape (trial, option): each option's value before the choice; NaN beyond a game's options.
    probabilities
        Shape (trial, option): each option's probability of being chosen.
    outputs
        Shape (trial, output): the variables in `Model.outputs`; NaN where no reward was seen.
    """

    choices: Ints
    rewards: Floats
    times: Floats
    values: Floats
    probabilities: Floats
    outputs: Floats


class Plays(NamedTuple):
    """A model's own answers in several plays of the same trials.

    Attributes
    ----------
    choices
        Shape (play, trial): an option, MISSED, or under a criterion SKIPPED.
    times
        Shape (play, trial): seconds, LATE or NaN, as in `Trials`.
    """

    choices: Ints
    times: Floats


class PlayInputs(NamedTuple):
    """What decides one play's answers, besides the model.

    Attributes
    ----------
    uniforms
        By trial, the random number that draws a choice without a time. It is empty if the model follows a person.
    rng
        The generator that draws choices with times, or None.
    deadline
        In seconds; infinite if there is none.
    choices
        By trial: OPEN, SKIPPED, or the choice that is settled already. It is empty if the model follows a person.
    """

    uniforms: Floats
    rng: Any
    deadline: float
    choices: Ints


def play(
    table: Floats,
    task: TaskArrays,
    game_arrays: GameArrays,
    uniforms: Floats,
    rng: Any,
    deadline: float,
    trace: Trace,
    plays: Plays,
) -> None:
    """Let a model play one participant's trials, or follow their choices. All arrays have the trials sorted by game.

    Trials that were missed stay so, unless they were LATE: then the model's own time decides.

    Parameters
    ----------
    table
        The parameters, with shape (cell, parameter, 1).
    task, game_arrays
        The arrays of the task, and those of the participant's `PackedGames`.
    uniforms
        Shape (play, trial): random numbers from 0 to 1. With shape (1, 0), the model follows the choices in `trace`.
    rng, deadline
        As in `PlayInputs`.
    trace
        Holds the participant's answers at first, and is filled in with the workings of the last play.
    plays
        Its OPEN choices are made and filled in. The model follows the others, and never meets those that are SKIPPED.
    """
    games = PackedGames(*game_arrays)
    columns = np.empty(N_COLUMNS, np.float64)
    lent = np.empty((games.longest, MAX_OPTIONS))
    for play_index in range(len(uniforms)):
        inputs = PlayInputs(uniforms[play_index], rng, deadline, plays.choices[play_index])
        for game in range(len(games.sizes)):
            view = view_task(task, games.sizes[game], columns)
            if not HAS_TRANSFER or not games.is_transfer[game]:
                state = start(parameters_on(table, games, games.bounds[game], view), view)
                _play_game(state, table, view, games, game, lent, inputs, trace)
            else:  # the state is an earlier game's, which no response reads here
                _play_transfer(state, table, view, games, game, lent, inputs, trace)
        for t in range(uniforms.shape[1]):
            if plays.choices[play_index, t] == OPEN:
                plays.choices[play_index, t] = trace.choices[t]
                plays.times[play_index, t] = trace.times[t]


@never_allocates
def _play_game(
    state: Any,
    table: Floats,
    task: TaskView,
    games: PackedGames,
    game: int,
    lent: Floats,
    inputs: PlayInputs,
    trace: Trace,
) -> None:
    """Run the learner through one game from `state`, and write each trial's row of `trace`."""
    option_values = local_array(MAX_OPTIONS, NUMBER)[: task.n_options]
    seen_options = local_array(MAX_OPTIONS, np.int64)
    seen_rewards = local_array(MAX_OPTIONS, np.float64)
    loan = games.loan_bounds[game]
    choice = MISSED
    for t in range(games.bounds[game], games.bounds[game + 1]):
        if HAS_TRANSFER:
            loan = lend_values(state, table, task, games, game, t, loan, lent)
        if _is_skipped(inputs, t):
            continue
        p = parameters_on(table, games, t, task)
        retune_if_level_changed(state, p, task, games, t, games.bounds[game])
        values(state, p, task, option_values)
        offer = offer_on(games, t, task, choice)
        _answer(state, p, task, option_values, offer, games, t, inputs, trace)
        if trace.choices[t] != MISSED:
            choice = trace.choices[t]
            seen = seen_on(games, t, choice, trace.rewards[t], seen_options, seen_rewards)
            if seen.n:
                learned = learn(state, p, task, choice, trace.rewards[t])
                if N_LEARN_OUTPUTS > 0:  # a constant, so numba drops this for a step that returns None
                    for i in range(N_LEARN_OUTPUTS):
                        trace.outputs[t, i] = learned[i]
            observed = observe(state, p, task, choice, seen)
            if N_OBSERVE_OUTPUTS > 0:
                for i in range(N_OBSERVE_OUTPUTS if seen.n else 0):
                    trace.outputs[t, i] = observed[i]
        drift(state, p, task)
    if HAS_TRANSFER:
        lend_values(state, table, task, games, game, games.bounds[game + 1], loan, lent)


@never_allocates
def _play_transfer(
    state: Any,
    table: Floats,
    task: TaskView,
    games: PackedGames,
    game: int,
    lent: Floats,
    inputs: PlayInputs,
    trace: Trace,
) -> None:
    """Answer a game of transfer trials, from the values that its options' homes have put in `lent`."""
    for t in range(games.bounds[game], games.bounds[game + 1]):
        if _is_skipped(inputs, t):
            continue
        p = parameters_on(table, games, t, task)
        option_values = lent[t % len(lent), : task.n_options]
        offer = offer_on(games, t, task, MISSED)
        _answer(state, p, task, option_values, offer, games, t, inputs, trace)


def _is_skipped(inputs: PlayInputs, t: int) -> bool:
    return len(inputs.choices) > 0 and inputs.choices[t] == SKIPPED


def _answer(
    state: Any,
    p: Params,
    task: TaskView,
    option_values: Floats,
    offer: Offer,
    games: PackedGames,
    t: int,
    inputs: PlayInputs,
    trace: Trace,
) -> None:
    """Write trial t's values and probabilities in `trace` and, in a play, the model's own answer."""
    choice_probabilities = trace.probabilities[t, : task.n_options]
    n_offered = 0
    for k in range(task.n_options):
        trace.values[t, k] = option_values[k]
        choice_probabilities[k] = 1.0 if offer.offered[k] else 0.0  # as it stays on a forced trial
        n_offered += 1 if offer.offered[k] else 0
    is_play = len(inputs.uniforms) > 0
    if is_play and inputs.choices[t] != OPEN:
        trace.choices[t] = inputs.choices[t]
    elif IS_TIMED and is_play and n_offered > 1:
        # A trial that was missed but has a time was LATE, and the model may be quicker.
        if games.choices[t] != MISSED or not np.isnan(trace.times[t]):
            choice, seconds = draw(state, p, task, option_values, offer, inputs.rng)
            if not (0 <= choice < task.n_options and offer.offered[choice] and seconds >= 0):
                raise NeigError(
                    "its response drew an option that is not on offer, or a time that is not positive."
                )
            is_in_time = seconds <= inputs.deadline
            trace.choices[t] = choice if is_in_time else MISSED
            trace.times[t] = seconds if is_in_time else LATE
    else:
        if n_offered > 1:
            probabilities(state, p, task, option_values, offer, choice_probabilities)
        if is_play and games.choices[t] != MISSED:
            trace.choices[t] = _draw_choice(choice_probabilities, inputs.uniforms[t])
    if is_play and trace.choices[t] != MISSED:
        trace.rewards[t] = games.payoffs[t, trace.choices[t]]


def _draw_choice(choice_probabilities: Floats, uniform: float) -> int:
    """Return the option in whose share of the interval from 0 to 1 `uniform` falls.

    If rounding leaves it beyond them all, that is the last possible option. If none is possible, it is option 0.
    """
    choice = MISSED
    for k in range(len(choice_probabilities)):
        if choice_probabilities[k] > 0 and (uniform >= 0 or choice == MISSED):
            choice = k
            uniform -= choice_probabilities[k]
    return max(choice, 0)
