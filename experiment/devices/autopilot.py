"""A scripted keyboard, so that a session can run with no one at it."""

import math
from collections.abc import Sequence

import pandas as pd

from experiment.devices.interfaces import ESCAPE, PAUSE, Clock, Keyboard, Press, Prompt
from experiment.rows import Row, trial_key
from neig_common.seeds import generator
from schedules.spec.task import Task
from schedules.spec.timing import TYPICAL_RT

_READING_TIME = 1.5  # seconds on each page
_RT_RANGE = (0.25, 0.7)  # reaction times, as shares of the time allowed


class Autopilot:
    """A `Keyboard` that turns the pages, makes given choices and rates at random.

    Parameters
    ----------
    task, schedule
        What is played.
    choices
        The symbol to choose on each row of the schedule.
    speed
        The factor by which its reading and reaction times are divided.
    clock
        The session's clock.
    real
        The real keyboard, on which a person can stop or pause the session.

    Attributes
    ----------
    pending
        The press that is planned next.
    handed_over
        Whether a person has interrupted, and so answers the current page.
    """

    name = "autopilot"

    def __init__(
        self,
        task: Task,
        schedule: pd.DataFrame,
        choices: Sequence[str],
        speed: float,
        clock: Clock,
        real: Keyboard,
    ) -> None:
        self.task = task
        self.speed = speed
        self.clock = clock
        self.real = real
        self.choices = dict(zip(map(trial_key, schedule.to_dict("records")), choices, strict=True))
        self.pending: Press | None = None
        self.handed_over = False

    def expect(self, prompt: Prompt) -> None:
        """Plan the press that answers this prompt, unless it is a person's to answer."""
        self.handed_over = prompt.name == "quit" or (prompt.name == "pause" and self.handed_over)
        if self.handed_over:
            self.pending = None
        elif prompt.trial is None:
            usual_key = next(iter(prompt.keys))
            self.pending = Press(usual_key, prompt.time + _READING_TIME / self.speed)
        else:
            self.pending = self._plan_answer(prompt, prompt.trial)

    def _plan_answer(self, prompt: Prompt, trial: Row) -> Press:
        """Return the press that makes this trial's choice, or gives its rating."""
        rng = generator(trial_key(trial))
        timing = self.task.timing
        is_choice = prompt.name == "trial"
        allowed = (timing.response or math.inf) if is_choice else timing.rating
        if timing.is_self_paced:
            allowed = min(allowed, 2 * TYPICAL_RT)
        rt = allowed * rng.uniform(*_RT_RANGE)
        if is_choice:
            symbol = self.choices[trial_key(trial)]
            key = prompt.keys[trial[f"place_{symbol}"]]
        else:
            keys = list(prompt.keys.values())
            key = keys[rng.integers(len(keys))]
        return Press(key, prompt.time + rt / self.speed)

    def label(self, press: Press) -> str:
        """Return the key's name, since nothing is printed on a scripted key."""
        return press.key

    def presses(self, is_timed: bool) -> list[Press]:
        """Return the planned press once it is due, after any real presses that stop, pause or take over."""
        presses = [
            press for press in self.real.presses(is_timed) if self.handed_over or press.key in (ESCAPE, PAUSE)
        ]
        self.handed_over |= bool(presses)
        if self.pending and self.pending.time <= self.clock.now():
            presses = [*presses, self.pending]
            self.pending = None
        return presses
