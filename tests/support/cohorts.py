"""Simulated data, and the command line, for tests."""

import io
import sys
from contextlib import redirect_stderr, redirect_stdout
from functools import cache
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import pytest

from analysis.design import Design
from analysis.models.selection import select_model
from analysis.reading.load import Hints, load_dataset
from analysis.studies.simulation import draw_seats, simulate_players
from neig.cli import main
from schedules.task_file import load_task

REFERENCE = Path(__file__).parents[1] / "reference"
EXAMPLES = Path(__file__).parents[2] / "docs" / "examples"


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


def neig(*arguments):
    out, err = io.StringIO(), io.StringIO()
    argv = mock.patch.object(sys, "argv", ["neig", *map(str, arguments)])
    with argv, redirect_stdout(out), redirect_stderr(err), pytest.raises(SystemExit) as stop:
        main()
    return Outcome(stop.value.code or 0, out.getvalue(), err.getvalue())


def succeed(*arguments):
    outcome = neig(*arguments)
    assert outcome.status == 0, outcome.err
    return outcome


@cache
def reference(task):
    return load_dataset([REFERENCE / f"{task}.csv"], Hints(task))


@cache
def seats(task, count):
    return draw_seats(load_task(task), count, seed=0)


def candidate(model, task="continuous", **settings):
    return select_model(Design.of(load_task(task)), model, settings)


def players(model, count, task="continuous", **settings):
    return simulate_players(candidate(model, task, **settings), seats(task, count), seed=0)


def histories(model, count, n_trials, **settings):
    return {player.name: player.history.first(n_trials) for player in players(model, count, **settings)}
