"""How long simulated players of different skill would play a task, and what they would be paid."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from experiment.admin.payment import best_choice, earnings
from experiment.flow.course import Course
from experiment.rows import Row, answered_with, offered, rows_of, trial_key
from neig_common.seeds import derive_seed, generator
from schedules.generate import generate_schedule
from schedules.spec.task import Task

N_PLAYERS = 40  # of each kind

# From a schedule and a seed, the symbol that a player would pick on each of its rows.
Chooser = Callable[[pd.DataFrame, int], Sequence[str]]


class Outcomes(NamedTuple):
    """The number of main trials played, and the pay, of each simulated player of one kind."""

    trials: list[int]
    pay: list[float]


class Spread(NamedTuple):
    """A mean over players, with the 5th and 95th percentiles."""

    mean: float
    low: float
    high: float


def simulate_players(task: Task, typical: Chooser, seed: int) -> dict[str, Outcomes]:
    """Simulate first sessions, and return the outcomes of "random", "typical" and "perfect" players.

    The three kinds play the same `N_PLAYERS` schedules, and miss no trial. `typical` gives the typical
    player's choices.
    """

    def at_random(schedule: pd.DataFrame, seed: int) -> list[str]:
        rng = generator(seed, "random player")
        return [str(rng.choice(offered(task, row))) for row in rows_of(schedule)]

    def perfectly(schedule: pd.DataFrame, seed: int) -> list[str]:
        return [best_choice(task, row) for row in rows_of(schedule)]

    choosers: dict[str, Chooser] = {"random": at_random, "typical": typical, "perfect": perfectly}
    outcomes = {kind: Outcomes([], []) for kind in choosers}
    for number in range(N_PLAYERS):
        session_seed = derive_seed(seed, "preview", number)
        schedule = generate_schedule(task, session_seed)
        course = Course(task, schedule)
        for kind, choose in choosers.items():
            played = _play(course, choose(schedule, session_seed))
            outcomes[kind].trials.append(len(played))
            outcomes[kind].pay.append(earnings(task, played, session_seed, session=1).total)
    return outcomes


def spread(values: Sequence[float]) -> Spread:
    """Return the mean of these values, and the ends of the range in which nine in ten lie."""
    low, high = np.quantile(values, [0.05, 0.95])
    return Spread(float(np.mean(values)), float(low), float(high))


def _play(course: Course, choices: Sequence[str]) -> list[Row]:
    """Return the main trials that are played with these choices, given one for each row of the schedule."""
    choice_on = dict(zip(map(trial_key, course.rows), choices, strict=True))
    played: list[Row] = []
    while planned := course.next_trial(played):
        row = planned | answered_with(planned, choice_on[trial_key(planned)])
        played.append(row | course.consequences(row, played))
    return played
