"""The placeholders for a model's steps, and what the scoring loop and the playing loop both do on a trial.

What the design rules out is a constant here, so plain trials pay nothing for the other kinds.
"""

from typing import Any

import numpy as np

from analysis.data.trials import SHOWN_NONE
from analysis.engine.compile import Function, never_allocates, placeholder
from analysis.engine.packing import BORROWER, DUE, HOME_PLACE, PLACE, PackedGames
from analysis.engine.parameters import Params
from analysis.engine.response import Offer
from analysis.engine.toolkit import Seen, TaskView
from neig_common.arrays import Floats, Ints

# `Learner` binds every placeholder. These first ones are the steps of its `Model`.
start: Function = placeholder("start")
values: Function = placeholder("values")
learn: Function = placeholder("learn")
observe: Function = placeholder("observe")
drift: Function = placeholder("drift")
retune: Function = placeholder("retune")
# Those of `lane_memory` in compiled code, and plain Python in uncompiled code.
as_record: Function = placeholder("as_record")
local_array: Function = placeholder("local_array")
NUMBER: Any = placeholder("number")  # the type of a value: a float, or lanes
RECORD: Any = placeholder("record")  # the type of `p`
MAX_OPTIONS: int = placeholder("max_options")  # in any game, transfer trials included
N_COLUMNS: int = placeholder("n_columns")  # that the learner reads
SIZES_VARY: bool = placeholder("sizes_vary")  # whether games differ in their number of options
FEEDBACK_VARIES: bool = placeholder("feedback_varies")  # whether any trial hides its reward or shows others
PARAMETERS_VARY: bool = placeholder("parameters_vary")  # whether any parameter follows a column
HAS_TRANSFER: bool = placeholder("has_transfer")  # whether the design has transfer trials

# Plain tuples cross into compiled code far faster than named ones.
TaskArrays = tuple[Floats, Floats, Ints]  # the grid, the distributions, and the layout of a vector
GameArrays = tuple[Any, ...]  # those of `PackedGames`


def view_task(arrays: TaskArrays, n_options: int, columns: Floats) -> TaskView:
    """Return the steps' `task` for a game of `n_options`. `columns` is the buffer for each trial's columns.

    It is built inside each kernel, so that the number of options can be a constant and loops over it unroll.
    """
    grid, distributions, _ = arrays
    low = grid[0]
    high = grid[-1]
    step = (high - low) / (len(grid) - 1)
    size = n_options if SIZES_VARY else MAX_OPTIONS
    return TaskView(size, grid, low, high, step, high - low, (low + high) / 2, distributions, columns)


@never_allocates
def fill_table(vectors: Floats, layout: Ints, table: Floats) -> None:
    """Fill `table`, of shape (cell, parameter, lane), with a vector to a lane. Spare lanes repeat the last."""
    for cell in range(table.shape[0]):
        for j in range(table.shape[1]):
            place = np.uint64(layout[cell, j])
            for lane in range(table.shape[2]):
                table[cell, j, lane] = vectors[np.uint64(min(lane, len(vectors) - 1)), place]


@never_allocates
def parameters_on(table: Floats, games: PackedGames, t: int, task: TaskView) -> Params:
    """Return the `p` of trial t from a table that `fill_table` filled, and put the trial's columns in `task`."""
    for j in range(N_COLUMNS):
        task.columns[j] = games.numbers[t, j]
    return as_record(table[games.cells[t] if PARAMETERS_VARY else 0], RECORD)


def retune_if_level_changed(
    state: Any, p: Params, task: TaskView, games: PackedGames, t: int, first: int
) -> None:
    """Run `retune` if trial t has other parameters than the one before it. `first` is the game's first trial."""
    if PARAMETERS_VARY and t > first and games.cells[t] != games.cells[t - 1]:
        retune(state, p, task)


def offer_on(games: PackedGames, t: int, task: TaskView, last_choice: int) -> Offer:
    """Return the `Offer` of trial t, given the last choice in its game."""
    return Offer(games.offered[t, : task.n_options], last_choice, games.by_option[t])


def lend_values(
    state: Any, table: Floats, task: TaskView, games: PackedGames, game: int, t: int, loan: int, lent: Floats
) -> int:
    """Write the values that transfer trials take from this game just before its trial t.

    Parameters
    ----------
    state, task
        The learner's state before trial t, and the steps' `task`.
    table
        The parameters, with shape (cell, parameter, lane). A value is computed under the transfer trial's.
    games, game, t
        The packed trials, and the positions among them of this game and this trial.
    loan
        The game's first loan that has yet to be made.
    lent
        Shape (trial, option): receives the values. It has room for one participant, so a trial's row is its
        position modulo that length.

    Returns
    -------
    The first loan that is still to be made afterwards.
    """
    option_values = local_array(MAX_OPTIONS, NUMBER)[: task.n_options]
    while loan < games.loan_bounds[game + 1] and games.loans[loan, DUE] == t:
        borrower = games.loans[loan, BORROWER]
        values(state, parameters_on(table, games, borrower, task), task, option_values)
        lent[borrower % len(lent), games.loans[loan, PLACE]] = option_values[games.loans[loan, HOME_PLACE]]
        loan += 1
    return loan


def seen_on(games: PackedGames, t: int, choice: int, reward: float, options: Ints, rewards: Floats) -> Seen:
    """Return what trial t shows after this choice and its reward. `options` and `rewards` are buffers for it."""
    options[0] = choice
    rewards[0] = reward
    n = 1
    if FEEDBACK_VARIES:
        if games.shown[t] == SHOWN_NONE:
            n = 0
            rewards[0] = np.nan
        for rank in range(MAX_OPTIONS):
            option = games.ranked[t, rank]
            if option >= 0 and option != choice:
                options[n] = option
                rewards[n] = games.payoffs[t, option]
                n += 1
    return Seen(n, options, rewards)
