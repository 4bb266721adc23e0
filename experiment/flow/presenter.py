"""Wait for deadlines and for keys, all the while watching for a request to stop."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from experiment.devices.interfaces import (
    ENTER,
    ESCAPE,
    PAUSE,
    TRIGGER,
    Clock,
    Keyboard,
    Markers,
    Press,
    Prompt,
    Screen,
    Speaker,
)
from stimuli.scenes import Page

# All in seconds.
_POLL_INTERVAL = 0.0005
_IDLE_POLL_INTERVAL = 0.005  # on a page, where no press has to be timed
_BUSY_WAIT = 4 * _POLL_INTERVAL  # a sleep can overshoot by a millisecond or so, so a wait ends awake
_REDRAW_INTERVAL = 0.5  # so that a page survives being covered by another window

_ENTER_ALIASES = ("num_enter", "enter")


class Stopped(Exception):
    """Raised when a session ends early. Its message gives the reason, as a clause."""


@dataclass
class Presenter:
    """The devices of a session, and the loops that poll them. Times are in seconds on `clock`.

    Attributes
    ----------
    screen, keyboard, clock, markers, speaker
        The devices. A task without sounds needs no speaker.
    awaits_answer
        Whether a press would give a reaction time, and so has to be timed precisely.
    stop_reason
        If not empty, the next poll stops the session. A signal handler sets this instead of raising, so that
        a signal never lands in the middle of a write.
    give_up_at
        The time after which a poll stops the session.
    requests
        Which of ESCAPE and PAUSE have been pressed, and are still to be heeded.
    trigger
        The key that the scanner sends, as the keyboard names it.
    pulses
        The times of the scanner's pulses that the session has not yet collected.
    """

    screen: Screen
    keyboard: Keyboard
    clock: Clock
    markers: Markers
    speaker: Speaker | None = None
    awaits_answer: bool = False
    stop_reason: str = ""
    give_up_at: float = math.inf
    requests: set[str] = field(default_factory=set)
    trigger: str | None = None
    pulses: list[float] = field(default_factory=list)

    def poll(self) -> list[Press]:
        """Return the presses since the last poll, and note any pulses and requests among them.

        Raises `Stopped` if the window was closed, `stop_reason` is set or `give_up_at` has passed.
        """
        presses = self.keyboard.presses(is_timed=self.awaits_answer or bool(self.trigger))
        presses = [press._replace(key=self._canonical_key(press.key)) for press in presses]
        self.pulses += [press.time for press in presses if press.key == TRIGGER]
        if self.screen.closed:
            raise Stopped("the window was closed")
        if self.stop_reason:
            raise Stopped(self.stop_reason)
        if self.clock.now() > self.give_up_at:
            raise Stopped("no key came in time")
        self.requests.update(press.key for press in presses if press.key in (ESCAPE, PAUSE))
        return presses

    def wait(self, deadline: float, until_press: bool = False) -> list[Press]:
        """Poll until the time `deadline`, and return the presses. With `until_press`, any press ends the wait."""
        presses = self.poll()
        while (remaining := deadline - self.clock.now()) > 0 and not (until_press and presses):
            self.clock.sleep(_POLL_INTERVAL if remaining > _BUSY_WAIT else 0)
            presses += self.poll()
        return presses

    def ask(self, name: str, page: Page, keys: Sequence[str], any_key: bool = False) -> Press:
        """Show a page until one of `keys` or Escape is pressed, and return that press.

        With `any_key`, every other key but the scanner's ends it too. `name` tells a scripted keyboard which
        page this is. Pending `requests` are dropped once the page is answered.
        """
        self.screen.draw(page)
        shown = self.screen.flip()
        last_flip = shown
        self.poll()  # presses from before the page appeared do not answer it
        self.keyboard.expect(Prompt(name, shown, {key: key for key in keys}))
        while True:
            for press in self.poll():
                is_answer = press.key in (*keys, ESCAPE) or (any_key and press.key != TRIGGER)
                if press.time >= shown and is_answer:
                    self.requests.clear()
                    return press
            # The scanner's page is never redrawn, since nothing may delay a trigger.
            if self.clock.now() > last_flip + _REDRAW_INTERVAL and name != "scanner":
                self.screen.draw(page)
                last_flip = self.screen.flip()
            self.clock.sleep(_POLL_INTERVAL if self.trigger else _IDLE_POLL_INTERVAL)

    def _canonical_key(self, key: str) -> str:
        """Return TRIGGER for the scanner's key, ENTER for any Enter key, and any other key's name as it is."""
        if self.trigger and key.removeprefix("num_") == self.trigger.removeprefix("num_"):
            return TRIGGER
        return ENTER if key in _ENTER_ALIASES else key
