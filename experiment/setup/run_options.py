"""The options of one run: who plays what, and on which devices."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, Self

from neig_common.errors import NeigError
from schedules.files.log_format import SessionInfo, Source
from schedules.spec.task import Task

OFF = "off"  # as the markers or the trigger, it drops what a resumed session had before
_TAKEN_KEYS = ("p", "enter", "return", "escape", "tab", "backspace")


@dataclass(frozen=True)
class RunOptions:
    """Who plays what. On resuming, what is None is taken from the stored session.

    Attributes
    ----------
    participant
        The participant's ID.
    folder
        The data folder.
    task
        A built-in task's name, a task file's path, or a task. By default, the schedule's task or the default
        one.
    session
        The session's number; 1 by default.
    schedule
        A schedule drawn beforehand, or a folder of them. By default, one is drawn on starting.
    language
        The language of the instructions. By default, that of the person's earlier session, or English.
    source
        The kind of player, such as "person", "pilot" or "autopilot".
    resume
        Whether to go on with a stored session.
    backup
        A second folder, in which a copy of the session is kept.
    seed
        The seed of a new session's random draws. By default, a random one.
    details
        The answers to the task's dialog, by field.
    own_schedule
        Whether `schedule` is a table of the lab's own making.
    trial_limit
        The most main trials to play, for a brief pilot.
    """

    participant: str
    folder: Path
    task: str | Task | None = None
    session: int | None = None
    schedule: Path | None = None
    language: str | None = None
    source: Source = "person"
    resume: bool = False
    backup: Path | None = None
    seed: int | None = None
    details: dict[str, str] = field(default_factory=dict)
    own_schedule: bool = False
    trial_limit: int | None = None

    def __post_init__(self) -> None:
        if self.trial_limit and self.source == "person":
            raise NeigError("--trials cuts a session short, so it needs --pilot.")
        if self.own_schedule and not (self.schedule or self.resume):
            raise NeigError("--own-schedule needs the table to play: add --schedule FILE.")


@dataclass(frozen=True)
class DeviceOptions:
    """Which devices a session runs on, and how fast.

    Attributes
    ----------
    windowed
        Whether to use a window rather than the full screen.
    screen
        The screen's number, from 0.
    speed
        The factor by which durations are divided, for rehearsals.
    keyboard
        "auto" for Psychtoolbox where it works, or "event" for the window's own events.
    markers
        Where to send event markers: lsl[:NAME], serial:PORT[@BAUD] or parallel:ADDRESS.
    trigger
        The scanner's key, as the experimenter calls it. The key check learns what it really sends.
    """

    windowed: bool = False
    screen: int = 0
    speed: float = 1.0
    keyboard: Literal["auto", "event"] = "auto"
    markers: str | None = None
    trigger: str | None = None

    def __post_init__(self) -> None:
        if self.trigger in _TAKEN_KEYS:
            raise NeigError(
                f"--trigger takes any key but those that run the session: {', '.join(_TAKEN_KEYS)}."
            )

    def continuing(self, info: SessionInfo) -> Self:
        """Return these options with the markers and trigger of the session's last run, unless given anew or "off"."""
        last_run = info.runs[-1] if info.runs else {}
        markers = self.markers or last_run.get("markers")
        trigger = self.trigger or last_run.get("trigger")
        return replace(
            self, markers=None if markers == OFF else markers, trigger=None if trigger == OFF else trigger
        )
