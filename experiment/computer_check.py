"""Check that a computer is fit to run participants: its keys, sounds, screen, timing and saving."""

import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import yaml

from experiment.admin.status import Summary, summarise
from experiment.devices.interfaces import ENTER, ESCAPE
from experiment.devices.speaker import RealSpeaker, load_sounds
from experiment.flow.key_check import KeyCheck
from experiment.flow.pages import Pages
from experiment.flow.presenter import Presenter, Stopped
from experiment.flow.trial_scenes import TrialScenes
from experiment.rows import Row
from experiment.runner import open_devices, script_of
from experiment.setup.run_options import DeviceOptions, RunOptions
from experiment.setup.session_setup import open_session
from experiment.storage.folder import SessionFiles
from experiment.storage.journal import read_journal
from neig_common.errors import NeigError
from schedules.files.log_format import read_info
from schedules.files.task_file import short_task
from schedules.spec.task import Task
from stimuli.scenes import Page

if TYPE_CHECKING:
    from experiment.devices.keyboards import InputTally

_KILL_AFTER = 8  # trials
_REHEARSAL_TIMEOUT = 300  # seconds for each half of the rehearsal
_KEYS_TIMEOUT = 60  # seconds to wait for someone at the keyboard
_JOURNAL_POLL_INTERVAL = 0.05  # seconds
_MAX_ERROR_TEXT = 400  # characters, from the end of what a failed rehearsal printed
_NOMINAL_RATE = 60  # Hz, for a screen whose refresh could not be measured
_ONSET_TOLERANCE_MS = 2  # beyond the half frame by which the nearest refresh may be off
_TRIALS_PER_LATE_FRAME = 10  # one late frame is tolerated in this many trials
_ENOUGH_PRESSES = 200  # on Apple silicon, events are reported to go astray after about a hundred
_BETWEEN_SOUNDS = 0.7  # seconds

# What to do about each fault.
_LOST_EVENTS_ADVICE = (
    "Try again without leaving the window. If it fails again, run no participants on this computer"
)
_KEY_TIMING_ADVICE = (
    "Psychtoolbox needs real-time rights on Linux and Input Monitoring on macOS: see docs/install.md"
)
_VSYNC_ADVICE = (
    "Logged onsets may then come before the picture. In the graphics driver, turn vertical sync on, and triple "
    "buffering and variable refresh off; use the full screen, and no remote desktop"
)
_TIMING_ADVICE = (
    "Close other programs, plug the computer in, turn off power saving, and use a local --data folder"
)
_LOST_TRIALS_ADVICE = (
    "Put --data on a local disk that is not synchronised, and keep the virus scanner out of it"
)


class Finding(NamedTuple):
    """The result of one check.

    Attributes
    ----------
    check
        What was checked, such as "Keys".
    grade
        "pass", "warning" or "fail".
    details
        What was observed, and what to do about any fault.
    """

    check: str
    grade: Literal["pass", "warning", "fail"]
    details: str


def check_keys(devices: DeviceOptions, folder: Path) -> Finding:
    """Run a session's key check for whoever sits at the keyboard, and grade how presses are timed.

    `folder` is a scratch data folder.
    """
    with open_session(RunOptions("keys", folder, _rehearsal_task(), source="pilot")) as stored:
        script = script_of(stored)
        with open_devices(stored, script, devices) as presenter:
            presenter.give_up_at = presenter.clock.now() + _KEYS_TIMEOUT
            scenes = TrialScenes(stored.info.task, script, [])
            key_check = KeyCheck(Pages(presenter, stored.info, scenes))
            try:
                key_check.run(trigger=None)
            except Stopped as stop:
                return Finding(
                    "Keys", "fail", f"not confirmed: {stop}. Click the window, or try --keyboard event"
                )
    details = ", ".join(f"{place} is '{key}'" for place, key in key_check.keys.items())
    if presenter.keyboard.name == "ptb":
        return Finding("Keys", "pass", f"{details}; stamped by Psychtoolbox")
    details += "; stamped when polled, so a press during a flip can be a frame late"
    return Finding("Keys", "warning", f"{details}. {_KEY_TIMING_ADVICE}")


def check_input(devices: DeviceOptions, folder: Path, minutes: float) -> Finding:
    """Take presses and clicks for this many minutes, and grade whether any event was lost.

    The window's events are pumped as hard as in any session. `folder` is a scratch data folder.
    """
    with (
        open_session(RunOptions("input", folder, _rehearsal_task(), source="pilot")) as stored,
        open_devices(stored, script_of(stored), replace(devices, keyboard="event")) as presenter,
    ):
        from experiment.devices.keyboards import InputTally

        tally = InputTally()
        try:
            _take_input(presenter, tally, minutes)
        except Stopped as stop:
            return Finding(
                "Input", "fail", f"cut short after {tally.n_presses} presses: {stop}. {_LOST_EVENTS_ADVICE}"
            )
    details = f"{tally.n_presses} presses and clicks in {minutes:g} minutes; {tally.n_lost} events lost"
    if tally.n_lost:
        return Finding("Input", "fail", f"{details}. {_LOST_EVENTS_ADVICE}")
    return _graded("Input", tally.n_presses >= _ENOUGH_PRESSES, "warning", details, "That is too few to tell")


def _take_input(presenter: Presenter, tally: "InputTally", minutes: float) -> None:
    """Show a countdown while `tally` counts the input, and then ask for a last press."""
    end = presenter.clock.now() + 60 * minutes
    presenter.awaits_answer = True
    while (seconds_left := end - presenter.clock.now()) > 0:
        body = f"Keep tapping keys and clicking.\n\n{tally.n_presses} so far, {seconds_left:.0f} s to go."
        presenter.screen.draw(Page("Test of the keyboard and mouse", body, "Escape stops it."))
        presenter.screen.flip()
        presenter.wait(min(end, presenter.clock.now() + 1))
        if ESCAPE in presenter.requests:
            raise Stopped("Escape was pressed")
    # A window that has gone deaf loses presses and releases alike, which only a last press can show.
    presenter.give_up_at = presenter.clock.now() + _KEYS_TIMEOUT
    presenter.ask("input_over", Page("Done", "Press Enter."), [ENTER])


def check_sounds(task: Task, folder: Path) -> Finding:
    """Play each of a task's sounds, and grade whether the device took them. `folder` is the task file's."""
    sounds = load_sounds(task.sounds, folder)
    try:
        speaker = RealSpeaker(sounds)
    except NeigError as error:
        return Finding("Sound", "fail", str(error))
    with closing(speaker):
        for name, sound in sounds.items():
            speaker.play_sound(name)
            time.sleep(len(sound.samples) / sound.rate + _BETWEEN_SOUNDS)
            if not speaker.is_silent:
                return Finding("Sound", "fail", f"'{speaker.device_name}' stalled on the sound for {name}")
    latency_ms = 1000 * speaker.latency
    details = f"played {', '.join(sounds)} on '{speaker.device_name}', with a latency of {latency_ms:.0f} ms"
    return Finding(
        "Sound", "pass", f"{details}. If you heard nothing, check the volume and the default output"
    )


def rehearse(rig_options: Sequence[str], folder: Path) -> list[Finding]:
    """Run a short session on autopilot, kill it and resume it. Grade the screen, the timing and the saving.

    `rig_options` are further arguments for `neig run`, and `folder` is a scratch data folder.
    """
    task = _rehearsal_task()
    task_file = folder / "rehearsal.yaml"
    task_file.write_text(yaml.safe_dump(task.model_dump(mode="json")), encoding="utf-8")
    files = SessionFiles(folder, f"check_{task.name}_s1_autopilot")
    command = [sys.executable, "-P", "-m", "neig", "run", "--participant", "check", "--autopilot", "random"]
    command += ["--task", str(task_file), "--data", str(folder), "--speed", "3", *rig_options]

    before = _run_and_kill(command, files.journal)
    subprocess.run([*command, "--resume"], capture_output=True, timeout=_REHEARSAL_TIMEOUT)

    rows = read_journal(files.journal)
    info = read_info(files.info)
    assert info is not None
    summary = summarise(info, rows)
    screen = info.runs[-1]["screen"]
    kept_earlier_trials = rows[: len(before)] == before
    has_each_trial_once = [row["trial"] for row in rows] == list(range(1, task.trials + 1))
    log_is_whole = len(files.log.read_bytes().splitlines()) == task.trials + 1  # with its header
    lost_nothing = kept_earlier_trials and has_each_trial_once and log_is_whole
    details = f"killed after {len(before)} trials; {len(rows)} of {task.trials} logged in the end"
    saving = _graded("Kill and resume", lost_nothing, "fail", details, _LOST_TRIALS_ADVICE)
    return [*grade_screen(screen, summary), saving]


def _run_and_kill(command: Sequence[str], journal: Path) -> list[Row]:
    """Start a session, kill it once its journal has a few trials, and return the trials that it left."""
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        deadline = time.monotonic() + _REHEARSAL_TIMEOUT
        while process.poll() is None and time.monotonic() < deadline:
            if journal.exists() and len(read_journal(journal)) >= _KILL_AFTER:
                break
            time.sleep(_JOURNAL_POLL_INTERVAL)
        process.kill()
        _, errors = process.communicate()
    rows = read_journal(journal) if journal.exists() else []
    if len(rows) < _KILL_AFTER:
        raise NeigError(f"The rehearsal did not get going. {errors.strip()[-_MAX_ERROR_TEXT:]}")
    return rows


def grade_screen(screen: dict[str, Any], summary: Summary) -> list[Finding]:
    """Grade a screen's synchronisation, from its `describe()`, and its timing, from a session run on it."""
    frame_ms = 1000 / (screen["refresh_hz"] or _NOMINAL_RATE)
    has_accurate_onsets = summary.onset_error_p99_ms < frame_ms / 2 + _ONSET_TOLERANCE_MS
    has_few_late_frames = summary.late_frames <= summary.trials // _TRIALS_PER_LATE_FRAME
    on_time = has_accurate_onsets and has_few_late_frames
    refresh = (
        f"{screen['refresh_hz']:.1f} Hz" if screen["synchronised"] else "flips do not wait for a refresh"
    )
    timing = (
        f"onset error: median {summary.onset_error_median_ms:.1f} ms, 99th percentile "
        f"{summary.onset_error_p99_ms:.1f} ms; {summary.late_frames} late frames"
    )
    size = "{} × {}".format(*screen["size"])
    return [
        _graded("Screen", screen["synchronised"], "warning", f"{size}, {refresh}", _VSYNC_ADVICE),
        _graded("Timing", on_time, "fail", timing, _TIMING_ADVICE),
    ]


def _graded(
    what: str, is_good: bool, otherwise: Literal["warning", "fail"], details: str, advice: str
) -> Finding:
    """Return a pass if `is_good`, and else a finding with the grade `otherwise` that adds the advice."""
    if is_good:
        return Finding(what, "pass", details)
    return Finding(what, otherwise, f"{details}. {advice}")


def _rehearsal_task() -> Task:
    return short_task("rehearsal", trials=24, episodes=2)
