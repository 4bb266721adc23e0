"""Simulated players, and the trials that they play.

A data set is called *blank* when it is there to be played: it holds what each option would pay on each trial, and a
player's choices will replace any that it has.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import cycle

import numpy as np
import pandas as pd

from analysis.data.dataset import Dataset
from analysis.data.design import Design
from analysis.data.playable import as_played, blank_dataset
from analysis.data.trials import SKIPPED, Trials
from analysis.models.candidate import Candidate
from analysis.models.responding import Responding
from analysis.models.selection import ParameterSettings, select_for
from neig_common.arrays import Floats
from neig_common.seeds import generator
from schedules.files.cohort import Assignment, draw_cohort
from schedules.spec.task import Task


@dataclass(frozen=True)
class Player:
    """A simulated participant.

    Attributes
    ----------
    name
        The participant's name in tables, such as "p01".
    candidate
        The model that made the choices.
    vector
        Its true parameters, fixed and free, in the order of `candidate.learner.space`.
    trials
        The trials, with the player's choices and rewards.
    """

    name: str
    candidate: Candidate
    vector: Floats
    trials: Trials

    @property
    def parameters(self) -> dict[str, float]:
        """The true parameters, by name."""
        return self.candidate.learner.space.named(self.vector)


def task_design(task: Task) -> Design:
    """The design that models get from a task by default: its options, reward scale and any biases."""
    return _cached_task_design(task.model_dump_json())


def blank_cohort(task: Task, n_participants: int, seed: int) -> Dataset:
    """Draw the schedules of a counterbalanced cohort, as a blank data set for models to play."""
    return blank_sessions(task, list(draw_cohort(task, n_participants, seed)))


def blank_sessions(task: Task, assignments: Sequence[Assignment]) -> Dataset:
    """A blank data set of the assigned schedules, without their training, and with the task's default biases."""
    sessions = []
    for assignment in assignments:
        schedule = assignment.schedule
        after_training = schedule[schedule["phase"] != "training"]
        sessions.append(
            after_training.assign(participant=assignment.participant, session=str(assignment.session))
        )
    blank = blank_dataset(pd.concat(sessions, ignore_index=True), task)
    return Responding().applied_to(blank)


def played_by(blank: Dataset, players: Sequence[Player]) -> Dataset:
    """A data set of the players' choices and rewards, which can be analysed as people's would be.

    The players must have taken the trials of `blank`'s participants in turn, as those of `PlayerSource.players` do.
    """
    plays = [(participant, player.trials) for player, participant in zip(players, cycle(blank.participants))]
    played = as_played(blank, plays)
    names = np.repeat([player.name for player in players], [len(player.trials) for player in players])
    table = played.table.assign(participant=names, source="simulated")
    return replace(played, table=table, roles=played.roles | {"source"}, notes=(), unfinished=frozenset())


def autopilot_choices(
    task: Task, schedule: pd.DataFrame, model: str, settings: ParameterSettings, seed: int
) -> tuple[list[str], dict[str, object]]:
    """Let a typical player of `model` play one session's schedule, training included, for the autopilot.

    Returns the symbol chosen on each row of the schedule, and the player's model and parameters, under the keys
    "name" and "parameters".
    """
    # Each block of training counts as a session of its own, so that learning restarts after it.
    sessions = schedule["block"].where(schedule["phase"] == "training", 0).astype(str)
    blank = blank_dataset(schedule.assign(participant="", session=sessions), task)
    blank, selection = select_for(blank, [model], settings)
    candidate = selection.only()
    learner = candidate.learner
    trials = blank.trials[""]

    rng = generator(seed, "autopilot")
    vector = learner.space.draw_typical(rng, {})
    choices = learner.replay(vector, trials, rng, 1).choices[0]
    # If the computer stalls and costs the player an answer, it may yet come to a trial that it would have skipped.
    choices = np.where(choices == SKIPPED, trials.choices, choices)
    player: dict[str, object] = {"name": candidate.name, "parameters": learner.space.named(vector)}
    return trials.names(choices), player


@lru_cache(maxsize=16)
def _cached_task_design(task_json: str) -> Design:
    """The design of a task, which is given as JSON so that it can be a key of the cache."""
    return blank_cohort(Task.model_validate_json(task_json), 1, seed=0).design
