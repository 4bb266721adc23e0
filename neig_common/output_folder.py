"""A folder of results. It shows one whole run, and a command replaces only what that command wrote."""

import hashlib
import json
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from neig_common.arguments import argument
from neig_common.errors import NeigError
from neig_common.files import as_bytes, write_atomically

INCOMPLETE = "INCOMPLETE.txt"  # a warning that is present only until every file is written
_MANIFEST = ".neig-files.json"  # records the files that each command wrote
_LOCK = ".neig-lock"

# By file name, the hashes that its content may have: one, or the old and the new while it is being replaced.
_FileHashes = dict[str, list[str]]


@dataclass(frozen=True)
class OutputFolder:
    """The folder to which one command writes its results. `output_folder` makes one, and locks it.

    Attributes
    ----------
    path
        The folder.
    command
        The command's name, such as "fit". Several commands can share a folder.
    inputs
        The files that the run reads, which it must not replace.
    """

    path: Path
    command: str
    inputs: Collection[Path]

    def check(self, names: Iterable[str]) -> None:
        """Raise NeigError if writing these files, or removing the last run's, would destroy a user's work.

        An existing file may go only if this command wrote it, it is unchanged since, and it is not an input.
        """
        written = self._read_manifest().get(self.command, {})
        inputs = {path.resolve() for path in self.inputs}
        for name in dict.fromkeys([*names, *written]):
            path = self.path / name
            if not path.exists():
                continue
            if name not in written:
                raise NeigError(
                    f"{path} exists, and neig {self.command} did not write it. Move it, or choose another "
                    f"{argument('out')}."
                )
            if path.resolve() in inputs:
                raise NeigError(
                    f"{path} is an input, and this run would replace it. Choose another {argument('out')}."
                )
            if not path.is_file() or _hash(path.read_bytes()) not in written[name]:
                raise NeigError(
                    f"{path} was changed after neig {self.command} wrote it. Move it, or choose another "
                    f"{argument('out')}."
                )

    def publish(self, files: Mapping[str, str | bytes]) -> None:
        """Replace the last run's files with `files`, which maps names within the folder to their contents.

        The folder is marked as incomplete until all are written.
        """
        warning = f"neig {self.command} was stopped while it wrote here, so these files may mix two runs. Repeat it.\n"
        warning_first = {INCOMPLETE: warning, **files}
        contents = {name: as_bytes(content) for name, content in warning_first.items()}
        self.check(contents)

        old = self._read_manifest().get(self.command, {})
        new = {name: [_hash(content)] for name, content in contents.items()}
        # Record both versions first, so that a run that is interrupted can be repeated.
        self._record({name: [*old.get(name, ()), *new.get(name, ())] for name in old | new})
        for name, content in contents.items():
            write_atomically(self.path / name, content)
        obsolete = old.keys() - new.keys()
        for name in [*obsolete, INCOMPLETE]:
            (self.path / name).unlink(missing_ok=True)
        self._record({name: new[name] for name in files})

    def _read_manifest(self) -> dict[str, _FileHashes]:
        """The files that have been written here, by command."""
        path = self.path / _MANIFEST
        if not path.exists():
            return {}
        try:
            manifest: dict[str, _FileHashes] = json.loads(path.read_bytes())
        except ValueError:
            raise NeigError(f"{path} is damaged. Choose another {argument('out')}.") from None
        return manifest

    def _record(self, hashes: _FileHashes) -> None:
        """Replace this command's entry in the manifest."""
        manifest = self._read_manifest() | {self.command: hashes}
        write_atomically(self.path / _MANIFEST, json.dumps(manifest, indent=1))


@contextmanager
def output_folder(
    path: Path, command: str, names: Iterable[str], inputs: Collection[Path] = ()
) -> Iterator[OutputFolder]:
    """Lock the folder at `path` for one run of `command`, and make it if it is missing.

    `names` are files that the run will write. They are checked on entry, so that a conflict shows before the work is
    done. `inputs` are files that it reads. Raises NeigError on a conflict, or if another run holds the folder.
    """
    folder = OutputFolder(path, command, inputs)
    lock = FileLock(path / _LOCK, blocking=False)
    path.mkdir(parents=True, exist_ok=True)
    try:
        lock.acquire()
    except Timeout:
        raise NeigError(
            f"Another run is writing to {path}. Wait for it, or choose another {argument('out')}."
        ) from None
    try:
        folder.check(names)
        yield folder
    finally:
        lock.release()


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:20]
