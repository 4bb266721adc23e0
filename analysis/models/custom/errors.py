"""Turn an error in a custom model or response into a message that names the file and the line."""

import re
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from numba.core.errors import NumbaError

from neig_common.errors import NeigError

_COLOUR_CODE = r"\x1b\[[0-9;]*m"  # numba colours its messages for a terminal
_MAX_CAUSE_LENGTH = 200  # characters of numba's message, which can run to pages


class _Location(NamedTuple):
    path: str
    line: int | None


@contextmanager
def explain_errors(*paths: str) -> Iterator[None]:
    """Raise any error within this context as a NeigError that says where it lies in the custom files at `paths`."""
    try:
        yield
    except NumbaError as error:
        message = re.sub(_COLOUR_CODE, "", str(error))
        location = _describe_location(_find_in_numba_message(message, paths), paths)
        causes = [line for line in message.splitlines() if line.strip() and not line.startswith("Failed in")]
        raise NeigError(
            f"{location}: numba cannot compile this: {causes[0][:_MAX_CAUSE_LENGTH]}\n"
            "Steps may use numbers, NumPy arrays, tuples, loops, math and your own functions."
        ) from None
    except SyntaxError as error:
        location = _describe_location(_Location(paths[0], error.lineno), paths)
        raise NeigError(f"{location}: {error.msg}.") from None
    except Exception as error:
        location = _describe_location(_find_in_traceback(error, paths), paths)
        kind = "" if isinstance(error, NeigError) else f"{type(error).__name__}: "
        raise NeigError(f"{location}: {kind}{error}") from None


def _find_in_numba_message(message: str, paths: Sequence[str]) -> _Location | None:
    """Return the first line of these files that numba mentions, as `model.py", line 7` or as `model.py (7)`."""
    for path in paths:
        if mention := re.search(rf'{re.escape(Path(path).name)}(?:", line | \()(\d+)', message):
            return _Location(path, int(mention[1]))
    return None


def _find_in_traceback(error: Exception, paths: Sequence[str]) -> _Location | None:
    """Return the innermost line of the error's traceback that lies in one of these files."""
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        if frame.filename in paths:
            return _Location(frame.filename, frame.lineno)
    return None


def _describe_location(location: _Location | None, paths: Sequence[str]) -> str:
    """Return text such as "model.py, line 7"; or, if no line is known, the names of all the files."""
    if location and location.line:
        return f"{location.path}, line {location.line}"
    return " and ".join(dict.fromkeys(paths))
