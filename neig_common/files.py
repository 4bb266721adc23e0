"""Reading text as any editor saves it, and writing files so that a crash leaves none half written."""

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

# Up to 60 letters, digits, underscores, points and hyphens. The first is a letter or a digit, and the last is
# neither a point nor a hyphen.
_SAFE_NAME = re.compile(r"[^\W_]([\w.-]{0,58}\w)?")
_RESERVED_ON_WINDOWS = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)


def check_size(path: Path, max_bytes: int) -> None:
    """Raise NeigError if the file is larger than `max_bytes`."""
    size = path.stat().st_size
    if size > max_bytes:
        raise NeigError(f"{path} has {size / 1e6:.1f} MB; the limit is {max_bytes / 1e6:g} MB.")


def read_text(path: Path, max_bytes: int) -> str:
    """Read a text file in any common encoding. Raises NeigError if it is too large or cannot be decoded."""
    check_size(path, max_bytes)
    # A byte order mark decides; then UTF-8, if valid; then what Excel saves on Windows.
    text = UnicodeDammit(path.read_bytes(), user_encodings=["utf-8", "windows-1252"]).unicode_markup
    if text is None:
        raise NeigError(f"{path} is not text. Save it as UTF-8.")
    return text


def as_bytes(content: str | bytes) -> bytes:
    """A file's content as bytes, with text encoded as UTF-8."""
    return content.encode() if isinstance(content, str) else content


def sync_to_disk(descriptor: int) -> None:
    """Force an open file's data onto the disk, so that they survive a power cut."""
    if sys.platform == "darwin":  # where fsync stops at the drive's cache
        import fcntl

        with suppress(OSError):  # network and FAT volumes lack it
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
    os.fsync(descriptor)


def write_atomically(path: Path, content: str | bytes) -> None:
    """Write or replace a file, so that a crash leaves either its old content or all of the new.

    Text is encoded as UTF-8, and missing folders are made.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("wb") as file:
            file.write(as_bytes(content))
            file.flush()
            sync_to_disk(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_new(path: Path, content: str | bytes) -> None:
    """Write a file and make any missing folders. Raises NeigError if the file exists already."""
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with path.open("xb") as file:
            file.write(as_bytes(content))
    except FileExistsError:
        raise NeigError(f"{path} exists already. Choose another {argument('out')}.") from None


@contextmanager
def scratch_folder(parent: Path, prefix: str) -> Iterator[Path]:
    """Make a temporary folder inside `parent`, whose name begins with `prefix`, and remove it on exit.

    `tempfile` has two faults on Windows. Its folders are private, and files that are moved out of them stay so,
    whereas this folder has its parent's permissions. It also retries without end if `parent` cannot be written to.
    """
    folder = parent / f"{prefix}{uuid.uuid4().hex[:12]}"
    folder.mkdir()
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def is_safe_name(name: str) -> bool:
    """Whether `name` can begin a file's name on Windows, macOS and Linux."""
    return bool(_SAFE_NAME.fullmatch(name)) and not _RESERVED_ON_WINDOWS.fullmatch(name)
