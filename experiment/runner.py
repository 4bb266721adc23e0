"""Run an opened session on the real devices, and leave everything saved however it ends."""

import errno
import gc
import signal
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from experiment.devices.autopilot import Autopilot
from experiment.devices.display import why_no_window
from experiment.devices.interfaces import Keyboard
from experiment.devices.markers import open_markers
from experiment.devices.monitor import load_monitor
from experiment.devices.speaker import RealSpeaker, load_sounds
from experiment.flow.look import load_look
from experiment.flow.presenter import Presenter, Stopped
from experiment.flow.session import Session
from experiment.flow.trial_scenes import TrialScenes
from experiment.flow.wording import load_script
from experiment.rows import rows_of
from experiment.setup.run_options import DeviceOptions
from experiment.storage.stored_session import StoredSession
from instructions.script import Script
from neig_common.errors import NeigError

if TYPE_CHECKING:
    from experiment.devices.screen import RealScreen

_STOP_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")  # each system has some of them


def run_session(
    stored: StoredSession, devices: DeviceOptions, choices: Sequence[str] | None = None
) -> str | None:
    """Open the devices and run a session from wherever it stands.

    Parameters
    ----------
    stored
        The session, as `open_session` yields it.
    devices
        Which screen, keyboard, markers and trigger to use.
    choices
        A symbol for each row of the schedule. If given, an autopilot plays them.

    Returns
    -------
    str or None
        Why the session stopped early, as a clause, or None if it ran to its end.
    """
    devices = devices.continuing(stored.info)
    script = script_of(stored)
    try:
        with open_devices(stored, script, devices, choices) as presenter, _stopping_on_signals(presenter):
            gc.freeze()  # a full collection of all that was imported would cost several frames
            session = Session(stored, presenter, script, devices.speed, devices.trigger)
            session.run(markers=devices.markers)
    except Stopped as stop:
        return str(stop)
    except OSError as error:
        cause = "the disk is full" if error.errno == errno.ENOSPC else f"saving failed ({error.strerror})"
        remedy = "put that right first"
        if stored.is_backed_up:
            remedy += f", or resume with the backup, {stored.info.backup}, as --data"
        return f"{cause} in {stored.files.folder}; {remedy}"
    return None


def script_of(stored: StoredSession) -> Script:
    """Load the texts of a session, in its language and with the facts of its design filled in."""
    return load_script(stored.info.task, stored.schedule, stored.info.language, Path(stored.info.task_folder))


@contextmanager
def open_devices(
    stored: StoredSession, script: Script, devices: DeviceOptions, choices: Sequence[str] | None = None
) -> Iterator[Presenter]:
    """Open the markers, speaker, window and keyboard, and yield a `Presenter` that holds them.

    The markers, speaker and window are closed on exit. With `choices`, a symbol for each row of the schedule,
    an autopilot takes the keyboard's place.
    """
    task = stored.info.task
    if devices.trigger in [key.lower() for key in (*task.keys, *task.rating_keys)]:
        raise NeigError(
            f"--trigger {devices.trigger} is one of the task's own keys. Change one or the other."
        )
    sounds = load_sounds(task.sounds, Path(stored.info.task_folder))
    with ExitStack() as stack:
        open_screen = screen_opener(stored, script, devices)
        markers = stack.enter_context(closing(open_markers(devices.markers, stored.info.stem)))
        speaker = stack.enter_context(closing(RealSpeaker(sounds))) if sounds else None
        screen = stack.enter_context(closing(open_screen()))
        # Imported late, because these modules need PsychoPy and a display.
        from experiment.devices.keyboards import open_keyboard
        from experiment.devices.screen import RealClock

        clock = RealClock()
        backend = "event" if choices else devices.keyboard
        target_at = screen.target_at if task.mouse else None
        keyboard: Keyboard = open_keyboard(backend, target_at)
        if choices:
            keyboard = Autopilot(task, stored.schedule, choices, devices.speed, clock, keyboard)
        yield Presenter(screen, keyboard, clock, markers, speaker)


def screen_opener(
    stored: StoredSession, script: Script, devices: DeviceOptions
) -> Callable[[], "RealScreen"]:
    """Check all that the session's window needs, and return the function that opens it."""
    task = stored.info.task
    no_window_reason = why_no_window()
    monitor = None
    if task.presentation.monitor and not no_window_reason:
        monitor = load_monitor(task.presentation.monitor)
    # Faults in the task are reported first, so that they can be found on a computer with no screen.
    look = load_look(task, Path(stored.info.task_folder), monitor, stored.info.patterns)
    texts = TrialScenes(task, script, rows_of(stored.schedule)).texts()
    if no_window_reason:
        raise NeigError(f"Cannot open a window: {no_window_reason}.")

    def open_screen() -> "RealScreen":
        try:
            from experiment.devices.screen import RealScreen

            return RealScreen(look, texts, monitor, devices.windowed, devices.screen)
        except NeigError:
            raise
        except Exception as error:  # pyglet and OpenGL fail in many ways
            raise NeigError(
                f"Cannot open a window: {error}. See docs/install.md for what it needs."
            ) from None

    return open_screen


@contextmanager
def _stopping_on_signals(presenter: Presenter) -> Iterator[None]:
    """Turn Ctrl-C and other stop signals into a request that the presenter heeds at its next poll."""

    def stop(number: int, frame: object) -> None:
        presenter.stop_reason = f"it received {signal.Signals(number).name}"

    numbers = [getattr(signal, name) for name in _STOP_SIGNALS if hasattr(signal, name)]
    previous_handlers = {number: signal.signal(number, stop) for number in numbers}
    try:
        yield
    finally:
        for number, handler in previous_handlers.items():
            signal.signal(number, handler)
