"""Reading text as any editor saves it, and writing it so that a crash leaves no half."""

import os
import re
import uuid
from pathlib import Path

from charset_normalizer import from_bytes

from schedules.errors import NeigError

_RESERVED_ON_WINDOWS = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)


def check_size(path: Path, max_bytes: int) -> None:
    if (size := path.stat().st_size) > max_bytes:
        raise NeigError(f"{path} has {size / 1e6:.1f} MB; the limit is {max_bytes / 1e6:g} MB.")


def read_text(path: Path, max_bytes: int) -> str:
    check_size(path, max_bytes)
    text = from_bytes(path.read_bytes(), cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    if text is None:
        raise NeigError(f"{path} is not text. Save it as UTF-8.")
    return str(text)


def write_atomically(path: Path, content: str | bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def is_safe_name(name: str) -> bool:
    """Whether this can begin a file's name on Windows, macOS and Linux."""
    return bool(re.fullmatch(r"[^\W_]([\w.-]{0,58}\w)?", name)) and not _RESERVED_ON_WINDOWS.fullmatch(name)
