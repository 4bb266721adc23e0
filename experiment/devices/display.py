"""Whether this computer can open a window at all."""

import os
import platform
import sys
from importlib.util import find_spec

# The kernel is asked, since a Python built on an old SDK is told that every later macOS is 10.16.
_DARWIN_OF_MACOS_14 = 23


def why_no_window() -> str | None:
    """Return why no window can be opened on this computer, as a clause, or None if one can."""
    if find_spec("psychopy") is None:
        return "PsychoPy is not installed. Install neig with its extra 'lab', on Python 3.11 or 3.12"
    if sys.platform == "darwin" and int(platform.release().split(".")[0]) < _DARWIN_OF_MACOS_14:
        return "PsychoPy needs macOS 14 or later, and would hang on this version"
    if sys.platform.startswith("linux") and not os.environ.get("DISPLAY"):
        return "there is no screen (DISPLAY is not set)"
    return None
