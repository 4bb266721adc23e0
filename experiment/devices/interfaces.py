"""The devices that a session needs, as protocols, and the names of its special keys.

A session's rules see only these, so they can be tested without a window. All times are in seconds on one
`Clock`.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple, Protocol

from experiment.rows import Row
from stimuli.scenes import Scene

ENTER = "return"
ESCAPE = "escape"
PAUSE = "p"
# No response box sends these two, and they cannot be chosen as answers.
BACK = "backspace"
EXPERIMENTER = "tab"
UP = "up"
DOWN = "down"
TRIGGER = "trigger"  # a pulse of the scanner, whichever key it comes as
YES = ("y", "z")  # on a German keyboard, the key marked Y may be named z


class Press(NamedTuple):
    """A key press or a click: the name of the key or of what was clicked, and when it happened."""

    key: str
    time: float


class Prompt(NamedTuple):
    """What the screen has just begun to wait for.

    Attributes
    ----------
    name
        The name of the page, or "trial" for a choice, or "confidence" for a rating.
    time
        When it appeared.
    keys
        The keys that answer it, by what each means: a place for a choice, a level for a rating, and the key
        itself on a page, where the usual answer comes first.
    trial
        The trial's row, or None on a page.
    """

    name: str
    time: float
    keys: Mapping[str, str]
    trial: Row | None = None


class Clock(Protocol):
    """The source of every time in a session."""

    def now(self) -> float:
        """Return the time in seconds, from an arbitrary start."""

    def sleep(self, seconds: float) -> None:
        """Let about this many seconds pass."""


class Screen(Protocol):
    """A double-buffered display: a scene is drawn unseen, and then shown by a flip.

    Attributes
    ----------
    frame
        Seconds from one refresh to the next.
    lead
        How many seconds before its deadline a flip has to start.
    """

    frame: float
    lead: float

    @property
    def closed(self) -> bool:
        """Whether the user has closed the window."""

    def draw(self, scene: Scene) -> None:
        """Make a scene ready, unseen."""

    def flip(self) -> float:
        """Show what was drawn, and return the time at which it appeared."""

    def describe(self) -> dict[str, Any]:
        """Return the screen's properties, to be stored in the session's JSON file."""


class Keyboard(Protocol):
    """A source of key presses and clicks. Its `name` is stored in the session's JSON file."""

    name: str

    def presses(self, is_timed: bool) -> list[Press]:
        """Return the presses and clicks since the last call, oldest first.

        Unless `is_timed`, they may be reported and stamped a little late.
        """

    def label(self, press: Press) -> str:
        """Return what is printed on a key that has just been pressed."""

    def expect(self, prompt: Prompt) -> None:
        """Take note of what the screen is waiting for. Only a scripted keyboard needs to."""


class Speaker(Protocol):
    """An output for the sounds of outcomes."""

    def play_sound(self, name: str) -> None:
        """Start the sound with this key in `presentation.outcomes`, and return at once."""


class Markers(Protocol):
    """An output for event markers, whose codes are listed in `experiment.devices.markers`."""

    def send(self, code: int) -> None:
        """Send one marker."""

    def close(self) -> None:
        """Release the port or the stream."""
