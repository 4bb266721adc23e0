"""The real keyboard and mouse, through whichever PsychoPy backend is safe here. Importing this needs a display.

On Apple silicon, pyglet 1.5 can lose events or crash when its queue is pumped by hand (its bug reports 171 and 447).
So we pump as PsychoPy itself does. That is without pause only while we have a press to stamp, as in its `waitKeys`, and
otherwise every 10 ms, as in its `wait`. Psychtoolbox stamps its own, so with it we never pump faster than that.
"""

import subprocess
import sys
from collections import deque
from collections.abc import Callable

import pyglet
from psychopy import core, event
from psychopy.hardware import keyboard

from experiment.devices.interfaces import ESCAPE, YES, Press, Prompt

# All in seconds.
_AUTO_REPEAT_WITHIN = 0.025  # no finger presses a key again this soon after releasing it
_TYPED_WITHIN = 0.2  # a character this close to a press was typed by it
_PUMP_INTERVAL = 0.01
_PROBE_TIMEOUT = 30

# From a point of the window, in its pixels from the lower left, to the name of what is there, if anything is.
TargetFinder = Callable[[int, int], str | None]

# Psychtoolbox can kill its process, so another tries it first. On Linux it does so most of the time if it lacks
# real-time rights. Surviving once would prove nothing, so the probe asks for those rights itself.
_PROBE = """
import os, sys, time
from psychtoolbox import hid
if sys.platform == "linux":
    os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(1))
    os.sched_setscheduler(0, os.SCHED_OTHER, os.sched_param(0))
queues = [hid.Keyboard(device) for device in hid.get_keyboard_indices()[0]]
for queue in queues:
    queue.queue_start()
time.sleep(0.2)
raise SystemExit(not queues)
"""


def open_keyboard(backend: str, target_at: TargetFinder | None = None) -> "EventKeyboard":
    """Return a keyboard that listens to the session's window, which must be open already.

    `backend` is "event", or "auto" for Psychtoolbox where it works. With `target_at`, clicks count as
    presses, and the backend is always "event".
    """
    if backend == "auto" and not target_at and keyboard.havePTB and _psychtoolbox_works():
        return PsychtoolboxKeyboard()
    return EventKeyboard(target_at)


def _psychtoolbox_works() -> bool:
    """Return whether Psychtoolbox can read the keyboard here without crashing the process."""
    if sys.platform == "win32":
        return True
    if sys.platform == "darwin":
        import Quartz

        # Without the Input Monitoring permission, Psychtoolbox hears nothing. The window needs none.
        if not Quartz.CGPreflightListenEventAccess():
            return False
    try:
        probe = subprocess.run([sys.executable, "-c", _PROBE], capture_output=True, timeout=_PROBE_TIMEOUT)
    except subprocess.TimeoutExpired:
        return False
    return probe.returncode == 0


class EventKeyboard:
    """A `Keyboard` that reads the window's own events, and stamps them when they are polled.

    With `target_at`, a left click on a target counts as a press of a key with that target's name.
    """

    name = "event"

    def __init__(self, target_at: TargetFinder | None = None) -> None:
        self._target_at = target_at
        self._released: dict[int, float] = {}
        self._typed: deque[Press] = deque(maxlen=8)
        self._clicks: list[Press] = []
        self._pumped_at = -1.0
        for window in pyglet.app.windows:
            window.push_handlers(
                on_key_press=self._is_repeat,
                on_key_release=self._note_release,
                on_text=self._note_text,
                on_mouse_press=self._note_click,
            )

    def presses(self, is_timed: bool) -> list[Press]:
        """Return the presses and clicks since the last call. Unless `is_timed`, look only every 10 ms."""
        now = core.monotonicClock.getTime()
        if not is_timed and now < self._pumped_at + _PUMP_INTERVAL:
            return []
        self._pumped_at = now
        presses = [Press(key, time) for key, time in event.getKeys(timeStamped=core.monotonicClock)]
        presses += self._clicks
        self._clicks = []
        return sorted(presses, key=lambda press: press.time)

    def label(self, press: Press) -> str:
        """Return the character that a press typed, in upper case, or the key's name if it typed none.

        The name alone could mislead, since Psychtoolbox names keys by their place on a US keyboard.
        """
        typed = min(self._typed, key=lambda typed: abs(typed.time - press.time), default=Press("", 0.0))
        is_from_press = abs(typed.time - press.time) < _TYPED_WITHIN and typed.key.strip()
        return typed.key.upper() if is_from_press else press.key

    def expect(self, prompt: Prompt) -> None:
        """Do nothing, since a person sees the screen."""

    def _note_click(self, x: int, y: int, button: int, modifiers: int) -> None:
        """Keep a left click on a target as a press. A touch comes as the left button too."""
        time = core.monotonicClock.getTime()
        if self._target_at and button == pyglet.window.mouse.LEFT and (target := self._target_at(x, y)):
            self._clicks.append(Press(target, time))

    def _note_text(self, text: str) -> None:
        self._typed.append(Press(text, core.monotonicClock.getTime()))

    def _note_release(self, symbol: int, modifiers: int) -> None:
        self._released[symbol] = core.monotonicClock.getTime()

    def _is_repeat(self, symbol: int, modifiers: int) -> bool:
        """Return True for the auto-repeat of a held key, which makes pyglet drop the event.

        X11 repeats a held key as a release and a press at once, which would answer the next trial.
        """
        return bool(core.monotonicClock.getTime() - self._released.get(symbol, -1.0) < _AUTO_REPEAT_WITHIN)


class PsychtoolboxKeyboard(EventKeyboard):
    """A `Keyboard` whose presses are stamped by Psychtoolbox's own thread, however busy the session is."""

    name = "ptb"

    def __init__(self) -> None:
        super().__init__()
        self._device = keyboard.Keyboard(backend="ptb", clock=core.monotonicClock).device
        # On Windows and macOS, PsychoPy would drop every press once a notification took the focus.
        self._device.muteOutsidePsychopy = False
        self._latest = -1.0

    def presses(self, is_timed: bool) -> list[Press]:
        """Return the presses since the last call, oldest first. `is_timed` makes no difference here."""
        # Psychtoolbox may not hear a keyboard that was plugged back in. The window does, so one can still stop.
        stop_presses = [press for press in super().presses(is_timed=False) if press.key in (ESCAPE, *YES)]
        # Not getKeys, which hides a tap that began and ended between two polls.
        self._device.dispatchMessages()
        responses = self._device.responses
        self._device.responses = []
        # A key comes back on its release, and from each device that reports it.
        new_presses = {Press(_key_name(key), key.rt) for key in responses if key.rt > self._latest}
        self._latest = max((press.time for press in new_presses), default=self._latest)
        return sorted([*new_presses, *stop_presses], key=lambda press: press.time)


def _key_name(key: keyboard.KeyPress) -> str:
    return f"code {key.code}" if key.name == "unknown" else str(key.name)


class InputTally:
    """Counts the window's input, to test whether events get lost.

    Attributes
    ----------
    n_presses
        The key presses and clicks so far.
    n_lost
        The presses and releases that must have been lost.
    """

    def __init__(self) -> None:
        self.n_presses = 0
        self.n_lost = 0
        self._is_down: dict[tuple[str, int], bool] = {}
        for window in pyglet.app.windows:
            window.push_handlers(
                on_key_press=lambda symbol, modifiers: self._note(("key", symbol), is_down=True),
                on_key_release=lambda symbol, modifiers: self._note(("key", symbol), is_down=False),
                on_mouse_press=lambda x, y, button, modifiers: self._note(("button", button), is_down=True),
                on_mouse_release=lambda x, y, button, modifiers: self._note(
                    ("button", button), is_down=False
                ),
            )

    def _note(self, switch: tuple[str, int], is_down: bool) -> None:
        """Count an event. A key goes down and up by turns, so the same twice means that the other was lost."""
        if is_down:
            self.n_presses += 1
        if self._is_down.get(switch) == is_down:
            self.n_lost += 1
        self._is_down[switch] = is_down
