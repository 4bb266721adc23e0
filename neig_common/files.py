"""Reading text as any editor saves it, and writing it so that a crash leaves no half."""

import os
import re
import shutil
import sys
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from bs4.dammit import UnicodeDammit

from neig_common.arguments import argument
from neig_common.errors import NeigError

_RESERVED_ON_WINDOWS = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)


def check_size(path: Path, max_bytes: int) -> None:
    if (size := path.stat().st_size) > max_bytes:
        raise NeigError(f"{path} has {size / 1e6:.1f} MB; the limit is {max_bytes / 1e6:g} MB.")


def read_text(path: Path, max_bytes: int) -> str:
    check_size(path, max_bytes)
    # A byte order mark decides; then UTF-8, if valid; then what Excel saves on Windows.
    text = UnicodeDammit(path.read_bytes(), user_encodings=["utf-8", "windows-1252"]).unicode_markup
    if text is None:
        raise NeigError(f"{path} is not text. Save it as UTF-8.")
    return text


def sync(descriptor: int) -> None:
    """Push a file to the disk itself. On macOS, fsync stops at the drive's cache."""
    if sys.platform == "darwin":
        import fcntl

        with suppress(OSError):  # network and FAT volumes lack it
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
    os.fsync(descriptor)


def write_atomically(path: Path, content: str | bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            sync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_new(path: Path, content: str | bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with path.open("xb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
    except FileExistsError:
        raise NeigError(f"{path} exists already. Choose another {argument('out')}.") from None


@contextmanager
def scratch_folder(parent: Path, prefix: str) -> Iterator[Path]:
    """A new folder inside `parent`, which is removed afterwards.

    Unlike tempfile's, it has its parent's permissions, which whatever is moved out of it keeps on Windows. There,
    tempfile also retries without end if `parent` cannot be written to.
    """
    folder = parent / f"{prefix}{uuid.uuid4().hex[:12]}"
    folder.mkdir()
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def is_safe_name(name: str) -> bool:
    """Whether this can begin a file's name on Windows, macOS and Linux."""
    return bool(re.fullmatch(r"[^\W_]([\w.-]{0,58}\w)?", name)) and not _RESERVED_ON_WINDOWS.fullmatch(name)
