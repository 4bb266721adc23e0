"""Lay participants' trials out as the compiled loops read them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from analysis.data.trials import SHOWN_ALL, Trials
from analysis.engine.response import Response
from analysis.engine.space import Space
from neig_common.arrays import Bools, Floats, Ints

NOT_SCORED = -1


class PackedGames(NamedTuple):
    """One game after another, and one participant after another."""

    first_games: Ints  # participant i has games first_games[i]:first_games[i + 1]
    bounds: Ints  # game g has trials bounds[g]:bounds[g + 1]
    sizes: Ints  # each game's number of options
    choices: Ints
    rewards: Floats
    slots: Ints  # the trial's place among its participant's scored ones
    cells: Ints
    shown: Ints
    ranked: Ints  # (trial, place): the options whose rewards are shown, by rising reward; then −1
    payoffs: Floats
    offered: Bools
    numbers: Floats  # (trial, column)


class PackedAnswers(NamedTuple):
    """The scored trials. Those of a participant that share their parameters, a cell, lie side by side."""

    facts: Floats  # (trial, fact), as the response asks for them
    bounds: Ints  # participant i's cell c has trials bounds[i, c]:bounds[i, c + 1]


def pack_games(
    cohort: Sequence[Trials], space: Space, response: Response, columns: Sequence[str]
) -> PackedGames:
    parts = []
    for trials in cohort:
        cells = space.cells(trials)
        scored = _scored_by_cell(trials, response, cells)
        slots = np.full(len(trials), NOT_SCORED)
        slots[scored] = np.arange(len(scored))
        numbers = (
            np.array([trials.numbers[column] for column in columns]).reshape(len(columns), len(trials)).T
        )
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
        )
        parts.append([array[trials.by_game] if len(trials.options) > 1 else array for array in by_trial])
    lengths = np.concatenate([np.bincount(trials.games) for trials in cohort])
    return PackedGames(
        np.cumsum([0, *(len(trials.options) for trials in cohort)]),
        np.concatenate([[0], np.cumsum(lengths)]),
        np.array([len(options) for trials in cohort for options in trials.options]),
        *(np.array(np.concatenate(arrays), order="C") for arrays in zip(*parts, strict=True)),
    )


def pack_answers(cohort: Sequence[Trials], space: Space, response: Response) -> PackedAnswers:
    facts = []
    counts = []
    for trials in cohort:
        cells = space.cells(trials)
        scored = _scored_by_cell(trials, response, cells)
        facts.append(response.facts(trials, scored))
        counts.append(np.bincount(cells[scored], minlength=len(space.layout)))
    ends = np.cumsum(counts).reshape(len(cohort), -1)
    firsts = np.concatenate([[0], ends[:-1, -1]])
    return PackedAnswers(np.ascontiguousarray(np.concatenate(facts), float), np.column_stack([firsts, ends]))


def _scored_by_cell(trials: Trials, response: Response, cells: Ints) -> Ints:
    scored = np.flatnonzero(response.scored(trials))
    return scored[np.argsort(cells[scored], kind="stable")]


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
