"""Lay participants' trials out as the compiled loops read them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from analysis.data.design import Design
from analysis.data.trials import NO_HOME, SHOWN_ALL, Trials
from analysis.engine.response import Response
from analysis.engine.space import Space
from neig_common.arrays import Bools, Floats, Ints

NOT_SCORED = -1
# A *loan* is one option's value, which its home game lends to a transfer trial. It is given by: the home's trial
# before which it falls due, the transfer trial, the option's place there, and its place at home.
DUE, BORROWER, PLACE, HOME_PLACE = range(4)


class PackedGames(NamedTuple):
    """One game after another, and one participant after another."""

    first_games: Ints  # participant i has games first_games[i]:first_games[i + 1]
    bounds: Ints  # game g has trials bounds[g]:bounds[g + 1]
    sizes: Ints  # each game's number of options
    is_transfer: Bools  # by game
    loan_bounds: Ints  # game g makes loans loan_bounds[g]:loan_bounds[g + 1]
    loans: Ints  # (loan, 4)
    longest: int  # the most trials that a participant has, if there are any loans; or else 0
    choices: Ints
    rewards: Floats
    slots: Ints  # the trial's place among its participant's scored ones
    cells: Ints
    shown: Ints
    ranked: Ints  # (trial, place): the options whose rewards are shown, by rising reward; then −1
    payoffs: Floats
    offered: Bools
    numbers: Floats  # (trial, column): those that the learner reads
    by_option: Floats  # (trial, column, option): those that the response reads


class PackedAnswers(NamedTuple):
    """The scored trials. Those of a participant that share their parameters, a cell, lie side by side."""

    facts: Floats  # (trial, fact), as the response asks for them
    bounds: Ints  # participant i's cell c has trials bounds[i, c]:bounds[i, c + 1]


def pack_games(
    cohort: Sequence[Trials], space: Space, response: Response, design: Design, columns: Sequence[str]
) -> PackedGames:
    option_columns = response.columns(design)
    parts = []
    for trials in cohort:
        cells = space.cells(trials)
        scored = _scored_by_cell(trials, response, cells)
        slots = np.full(len(trials), NOT_SCORED)
        slots[scored] = np.arange(len(scored))
        numbers = (
            np.array([trials.numbers[column] for column in columns]).reshape(len(columns), len(trials)).T
        )
        by_option = np.array([trials.by_option[column] for column in option_columns])
        by_trial = (
            trials.choices,
            trials.rewards,
            slots,
            cells,
            trials.shown,
            _ranked(trials),
            trials.payoffs,
            trials.offered,
            numbers,
            by_option.reshape(len(option_columns), *trials.offered.shape).swapaxes(0, 1),
        )
        parts.append([array[trials.by_game] if len(trials.options) > 1 else array for array in by_trial])
    lengths = np.concatenate([np.bincount(trials.games, minlength=len(trials.options)) for trials in cohort])
    return PackedGames(
        np.cumsum([0, *(len(trials.options) for trials in cohort)]),
        np.concatenate([[0], np.cumsum(lengths)]),
        np.array([len(options) for trials in cohort for options in trials.options]),
        *_pack_loans(cohort, len(lengths)),
        *(np.array(np.concatenate(arrays), order="C") for arrays in zip(*parts, strict=True)),
    )


def pack_answers(cohort: Sequence[Trials], space: Space, response: Response, design: Design) -> PackedAnswers:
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


def _scored_by_cell(trials: Trials, response: Response, cells: Ints) -> Ints:
    scored = np.flatnonzero(response.scored(trials))
    return scored[np.argsort(cells[scored], kind="stable")]


def _pack_loans(cohort: Sequence[Trials], n_games: int) -> tuple[Bools, Ints, Ints, int]:
    """The fields of `PackedGames` from `is_transfer` to `longest`."""
    is_transfer = np.full(n_games, False)
    if cohort[0].homes is None:
        return is_transfer, np.zeros(n_games + 1, np.int64), np.empty((0, 4), np.int64), 0
    trials = Trials.as_one(cohort)
    assert trials.homes is not None
    is_transfer[trials.games[trials.is_transfer]] = True
    rows, places = np.nonzero(trials.homes != NO_HOME)
    games = trials.games[rows]
    homes = trials.homes[rows, places]
    home_places = [
        trials.options[home].index(trials.options[game][place])
        for home, game, place in zip(homes.tolist(), games.tolist(), places.tolist(), strict=True)
    ]
    # Packed trials are sorted by game, and then by time.
    n = len(trials)
    keys = np.sort(trials.games * n + np.arange(n))
    loans = np.column_stack(
        [*np.searchsorted(keys, [homes * n + rows, games * n + rows]), places, home_places]
    )
    bounds = np.concatenate([[0], np.cumsum(np.bincount(homes, minlength=n_games))])
    return (
        is_transfer,
        bounds,
        loans[np.argsort(homes, kind="stable")].astype(np.int64),
        max(map(len, cohort)),
    )


def _ranked(trials: Trials) -> Ints:
    ranked = np.full(trials.payoffs.shape, -1)
    if len(rows := np.flatnonzero(trials.shown == SHOWN_ALL)):
        width = trials.offered.shape[1]
        by_name = [
            [sorted(own).index(name) for name in own] + [width] * (width - len(own)) for own in trials.options
        ]
        order = np.lexsort([np.array(by_name)[trials.games[rows]], trials.payoffs[rows]])
        ranked[rows] = np.where(np.isnan(np.take_along_axis(trials.payoffs[rows], order, axis=1)), -1, order)
    return ranked
