"""The loop that lets a model make its own choices, or shows its workings as it follows a person's.

Plays differ in their choices, so this loop runs on floats.
"""

from typing import Any, NamedTuple

import numpy as np

from analysis.data.trials import MISSED
from analysis.engine.compile import Function, never_allocates, placeholder
from analysis.engine.packing import PackedGames
from analysis.engine.response import Offer
from analysis.engine.toolkit import TaskView
from analysis.engine.trial_steps import (
    MAX_OPTIONS,
    N_COLUMNS,
    NUMBER,
    GameArrays,
    TaskArrays,
    drift,
    follow_level,
    learn,
    local_array,
    observe,
    parameters_on,
    see,
    start,
    values,
    view_task,
)
from neig_common.arrays import Floats, Ints

probabilities: Function = placeholder("probabilities")
N_LEARN_OUTPUTS: int = placeholder("n_learn_outputs")
N_OBSERVE_OUTPUTS: int = placeholder("n_observe_outputs")


class Trace(NamedTuple):
    """What happened inside a model, with a row per trial."""

    choices: Ints
    rewards: Floats
    values: Floats  # NaN beyond a game's options
    probabilities: Floats
    outputs: Floats  # NaN where no reward was seen


def play(
    table: Floats, task: TaskArrays, game_arrays: GameArrays, uniforms: Floats, trace: Trace, played: Ints
) -> None:
    """Fill `trace` for one participant, under the parameters in `table`, of shape (cell, parameter, 1).

    Each row of `uniforms` makes one play, whose choices go into that row of `played`; trials that were missed stay
    so. With one row of no columns, the model follows the choices in `trace`.
    """
    games = PackedGames(*game_arrays)
    columns = np.empty(N_COLUMNS, np.float64)
    for number in range(len(uniforms)):
        for game in range(len(games.sizes)):
            view = view_task(task, games.sizes[game], columns)
            state = start(parameters_on(table, games, games.bounds[game], view), view)
            _play_game(state, table, view, games, game, uniforms[number], trace)
        for t in range(played.shape[1]):
            played[number, t] = trace.choices[t]


@never_allocates
def _play_game(
    state: Any,
    table: Floats,
    task: TaskView,
    games: PackedGames,
    game: int,
    uniforms: Floats,
    trace: Trace,
) -> None:
    v = local_array(MAX_OPTIONS, NUMBER)[: task.n_options]
    seen_options = local_array(MAX_OPTIONS, np.int64)
    seen_rewards = local_array(MAX_OPTIONS, np.float64)
    choice = MISSED
    for t in range(games.bounds[game], games.bounds[game + 1]):
        p = parameters_on(table, games, t, task)
        follow_level(state, p, task, games, t, games.bounds[game])
        values(state, p, task, v)
        for k in range(task.n_options):
            trace.values[t, k] = v[k]
        probabilities(state, p, task, v, Offer(games.offered[t], choice), trace.probabilities[t])
        if trace.choices[t] != MISSED:
            if len(uniforms):
                trace.choices[t] = _draw(trace.probabilities[t], uniforms[t])
                trace.rewards[t] = games.payoffs[t, trace.choices[t]]
            choice = trace.choices[t]
            seen = see(games, t, choice, trace.rewards[t], seen_options, seen_rewards)
            if seen.n:
                learned = learn(state, p, task, choice, trace.rewards[t])
                if N_LEARN_OUTPUTS > 0:
                    for i in range(N_LEARN_OUTPUTS):
                        trace.outputs[t, i] = learned[i]
            observed = observe(state, p, task, choice, seen)
            if N_OBSERVE_OUTPUTS > 0:
                for i in range(N_OBSERVE_OUTPUTS if seen.n else 0):
                    trace.outputs[t, i] = observed[i]
        drift(state, p, task)


def _draw(chances: Floats, uniform: float) -> int:
    choice = MISSED
    for k in range(MAX_OPTIONS):
        if chances[k] > 0 and (uniform >= 0 or choice == MISSED):
            choice = k
            uniform -= chances[k]
    return max(choice, 0)
