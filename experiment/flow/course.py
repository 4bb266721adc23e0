"""Which trial comes next, and what precedes it.

Everything follows from the schedule and the trials already played, so a resumed session takes the same
course.
"""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from experiment.admin.payment import trial_score
from experiment.rows import Row, chose_best, main_trials, rows_of, training_trials, trial_key, trials_passed
from schedules.criterion import stages_of
from schedules.generators.order import segments_of
from schedules.spec.phases import Segment
from schedules.spec.shared_symbols import sets_that_restart
from schedules.spec.task import Task

_MAIN_TRIALS_PER_TRAINING_TRIAL = 4  # in a brief pilot
_MIN_TRAINING_TRIALS = 2  # in a brief pilot
_MIN_PILOT_SEGMENTS = 2  # so that a brief pilot shows the change from one game to the next


class Course:
    """A session's way through its schedule, of which a criterion or a brief pilot may skip trials.

    In the methods, `played` is the rows of the log so far, and `planned` is a row of the schedule. A position
    counts the main trials from 0, whereas their `trial` column counts from 1.

    Parameters
    ----------
    task
        The task.
    schedule
        Every trial that could be played, training included.
    trial_limit
        The most main trials to play in a brief pilot, or None for a full session.

    Attributes
    ----------
    rows
        The whole schedule, as rows.
    """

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
        """Return the trials to play in this block of the training, which a brief pilot shortens."""
        rows = training_trials(self.rows, block)
        if not self._trial_limit:
            return rows
        n_trials = max(_MIN_TRAINING_TRIALS, self._trial_limit // _MAIN_TRIALS_PER_TRAINING_TRIAL)
        return rows[:n_trials]

    def next_training_trial(self, played: Sequence[Row], block: int) -> Row | None:
        """Return the first trial of this training block that has not been played, or None if all have."""
        done = set(map(trial_key, played))
        return next((row for row in self.training(block) if trial_key(row) not in done), None)

    def next_trial(self, played: Sequence[Row]) -> Row | None:
        """Return the next main trial, or None once the session is over."""
        n_passed = trials_passed(played)
        return self._main[n_passed] if n_passed < len(self._main) else None

    def segment_opened_by(self, planned: Row) -> Segment | None:
        """Return the segment (a part, or one of its games) that begins with this trial, if one does."""
        if planned["phase"] == "training":
            return None
        return next((segment for segment in self._segments if segment.first_trial == planned["trial"]), None)

    def new_game_at(self, planned: Row) -> list[Row]:
        """Return the first trial of each set of the new game that begins with this trial, or [] if none does."""
        return [] if planned["phase"] == "training" else self._new_games.get(planned["trial"], [])

    def total_before(self, planned: Row, played: Sequence[Row]) -> float | None:
        """Return the running total before this trial, or None if the task shows none.

        The total starts afresh with each block of the training, and with the main trials.
        """
        if played and _running_total_group(played[-1]) == _running_total_group(planned):
            return played[-1].get("total")
        return self.task.presentation.total

    def consequences(self, row: Row, played: Sequence[Row]) -> Row:
        """Return those of the cells `total`, `met` and `skipped` that follow from the answer in `row`.

        `played` holds the trials before it.
        """
        cells: Row = {}
        total = self.total_before(row, played)
        if total is not None:
            # A hidden reward must not be read off the total.
            change = 0 if row.get("shown") == "none" else trial_score(self.task, row)
            cells["total"] = round(total + change, 10)
        if row["phase"] != "training" and (self._stages or self._quotas):
            cells |= self._progress_cells([*main_trials(played), row])
        return cells

    def _progress_cells(self, played: list[Row]) -> Row:
        """Return the cell `skipped` of the last of these main trials, and `met` if that trial ends a stage."""
        trial = played[-1]["trial"]  # which is also the position of the row that follows it
        next_position = trial
        cells: Row = {}
        stage = next((stage for stage in self._stages if stage.first < trial <= stage.end), None)
        if stage:
            best_positions = [row["trial"] - 1 for row in played if chose_best(row)]
            is_best = np.zeros(len(self._main), bool)
            is_best[best_positions] = True
            end, was_met = stage.judge(is_best)
            if end == trial:
                cells["met"] = stage.verdict(bool(was_met))
                next_position = stage.end
        if self._quotas:
            next_position = self._skip_filled_segments(next_position, played, self._quotas)
        return cells | {"skipped": next_position - trial}

    def _skip_filled_segments(self, position: int, played: list[Row], quotas: list[int]) -> int:
        """Advance `position` past every segment of which a brief pilot has played its quota, and return it."""
        for segment, quota in zip(self._segments, quotas, strict=True):
            n_played = sum(segment.rows.start < row["trial"] <= segment.rows.stop for row in played)
            if segment.rows.start <= position < segment.rows.stop and n_played >= quota:
                position = segment.rows.stop
        return position

    def _find_new_games(self) -> dict[int, list[Row]]:
        """Map the number of each trial that opens a new game to the first trial of each of that game's sets."""
        first_trials = {
            segment.first_trial: self._main[segment.rows][: len(segment.phases)]
            for segment in self._segments
            if segment.is_new_game
        }
        for name in sets_that_restart(self.task):
            first = next(row for row in self._main if row["set"] == name)
            first_trials.setdefault(first["trial"], [first])
        return first_trials


def _running_total_group(row: Row) -> int:
    """Identify the trials that share a running total: by their block in the training, and by 0 after it."""
    return int(row["block"]) if row["phase"] == "training" else 0


def _quotas(segments: Sequence[Segment], limit: int) -> list[int]:
    """Share a brief pilot's `limit` trials among the segments, and return the number for each.

    Every part is chosen, and at least two segments if there are two. A part's later games are added only as
    far as they are needed to reach the limit.
    """
    label_counts: Counter[str] = Counter()
    repeat_numbers = []  # 0, except for a new game under a label that has come before
    for segment in segments:
        repeat_numbers.append(label_counts[segment.label] if segment.is_new_game else 0)
        label_counts[segment.label] += 1
    by_priority = sorted(range(len(segments)), key=lambda index: repeat_numbers[index])

    n_chosen = max(repeat_numbers.count(0), _MIN_PILOT_SEGMENTS)
    while n_chosen < len(segments):
        n_available = sum(segments[index].n_trials for index in by_priority[:n_chosen])
        if n_available >= limit:
            break
        n_chosen += 1

    # The chosen segments take a trial each in turn, while they have any.
    turns = []
    for index in by_priority[:n_chosen]:
        turns += [(lap, index) for lap in range(segments[index].n_trials)]
    turns.sort()
    counts = Counter(index for _, index in turns[:limit])
    return [counts[index] for index in range(len(segments))]
