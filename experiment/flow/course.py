"""Which trial comes next, and what stands before it. All follows from the trials on disk, as it must on resuming."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from experiment.admin.payment import paid
from experiment.rows import Row, chose_best, main_trials, rows_of, trial_key, trials_passed
from schedules.criterion import stages_of
from schedules.generators.order import segments_of
from schedules.spec.phases import Segment
from schedules.spec.shared_symbols import new_games
from schedules.spec.task import Task

_TRAINING_SHARE = 4  # a brief pilot has one trial of training for this many of the game


class Course:
    """A session's way through its schedule. With a `trial_limit`, it is a brief pilot's."""

    def __init__(self, task: Task, schedule: pd.DataFrame, trial_limit: int | None = None) -> None:
        self.task = task
        self.rows = rows_of(schedule)
        self._main = main_trials(self.rows)
        self._trial_limit = trial_limit
        self._stages = stages_of(task, schedule[schedule["phase"] != "training"])
        self._segments = segments_of(task, schedule) or [Segment("", task.trials)]
        self._quotas = _quotas(self._segments, trial_limit) if trial_limit else None
        self._new_games = self._find_new_games()

    def training(self, block: int) -> list[Row]:
        rows = [row for row in self.rows if row["phase"] == "training" and row["block"] == block]
        return rows[: max(2, self._trial_limit // _TRAINING_SHARE)] if self._trial_limit else rows

    def next_training_trial(self, played: Sequence[Row], block: int) -> Row | None:
        done = set(map(trial_key, played))
        return next((row for row in self.training(block) if trial_key(row) not in done), None)

    def next_trial(self, played: Sequence[Row]) -> Row | None:
        """Of the main ones; None once the session is over."""
        n_passed = trials_passed(played)
        return self._main[n_passed] if n_passed < len(self._main) else None

    def segment_opened_by(self, planned: Row) -> Segment | None:
        if planned["phase"] == "training":
            return None
        return next((segment for segment in self._segments if segment.first_trial == planned["trial"]), None)

    def new_game_at(self, planned: Row) -> list[Row]:
        """If a new game is to be announced before this trial, the first trial of each of its sets."""
        return [] if planned["phase"] == "training" else self._new_games.get(planned["trial"], [])

    def total_before(self, planned: Row, played: Sequence[Row]) -> float | None:
        """The running total, if the task shows one. Each training has its own."""
        if played and _stretch(played[-1]) == _stretch(planned):
            return played[-1].get("total")
        return self.task.presentation.total

    def consequences(self, row: Row, played: Sequence[Row]) -> Row:
        """The cells that follow from a trial's answer. `played` holds the trials before it."""
        cells: Row = {}
        if (total := self.total_before(row, played)) is not None:
            # A hidden reward must not be read off the total.
            cells["total"] = round(total + (0 if row.get("shown") == "none" else paid(self.task, row)), 10)
        if row["phase"] != "training" and (self._stages or self._quotas):
            cells |= self._way_on([*main_trials(played), row])
        return cells

    def _way_on(self, played: list[Row]) -> Row:
        """The cells `met` and `skipped` of the last of these trials."""
        trial = played[-1]["trial"]  # which is also the position of the row that follows it
        following = trial
        cells: Row = {}
        if stage := next((stage for stage in self._stages if stage.first < trial <= stage.end), None):
            is_best = np.zeros(len(self._main), bool)
            is_best[[row["trial"] - 1 for row in played if chose_best(row)]] = True
            end, was_met = stage.judge(is_best)
            if end == trial:
                cells["met"] = stage.verdict(bool(was_met))
                following = stage.end
        if self._quotas:
            following = self._within_quotas(following, played, self._quotas)
        return cells | {"skipped": following - trial}

    def _within_quotas(self, position: int, played: list[Row], quotas: list[int]) -> int:
        """The first position from this one on whose segment has trials to spare."""
        for segment, quota in zip(self._segments, quotas, strict=True):
            n_played = sum(segment.rows.start < row["trial"] <= segment.rows.stop for row in played)
            if segment.rows.start <= position < segment.rows.stop and n_played >= quota:
                position = segment.rows.stop
        return position

    def _find_new_games(self) -> dict[int, list[Row]]:
        """By the number of the trial that opens each."""
        found = {
            segment.first_trial: self._main[segment.rows][: len(segment.phases)]
            for segment in self._segments
            if segment.is_new_game
        }
        for name in new_games(self.task):
            first = next(row for row in self._main if row["set"] == name)
            found.setdefault(first["trial"], [first])
        return found


def _stretch(row: Row) -> int:
    """The training's block, or 0 for the game."""
    return int(row["block"]) if row["phase"] == "training" else 0


def _quotas(segments: Sequence[Segment], limit: int) -> list[int]:
    """How many trials of each segment a brief pilot plays: some of every part, and of two games if there are any."""
    met: Counter[str] = Counter()
    repeats = []
    for segment in segments:
        repeats.append(met[segment.label] if segment.is_new_game else 0)
        met[segment.label] += 1
    by_priority = sorted(range(len(segments)), key=repeats.__getitem__)
    n_chosen = max(repeats.count(0), 2)
    while n_chosen < len(segments) and sum(segments[k].n_trials for k in by_priority[:n_chosen]) < limit:
        n_chosen += 1

    # The chosen segments take a trial each in turn, while they have any.
    turns = sorted((lap, k) for k in by_priority[:n_chosen] for lap in range(segments[k].n_trials))
    counts = Counter(k for _, k in turns[:limit])
    return [counts[k] for k in range(len(segments))]
