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
from neig_common.files import write_atomically

INCOMPLETE = "INCOMPLETE.txt"
_MANIFEST = ".neig-files.json"  # by command and file: the hashes of what was written there
_LOCK = ".neig-lock"


@dataclass(frozen=True)
class OutputFolder:
    path: Path
    command: str
    inputs: Collection[Path]

    def check(self, names: Iterable[str]) -> None:
        """Refuse if writing these files, or removing the last run's, would cost anything of the user's."""
        own = self._manifest().get(self.command, {})
        inputs = {path.resolve() for path in self.inputs}
        for name in dict.fromkeys([*names, *own]):
            if not (path := self.path / name).exists():
                continue
            if name not in own:
                raise NeigError(
                    f"{path} exists, and neig {self.command} did not write it. Move it, or choose another "
                    f"{argument('out')}."
                )
            if path.resolve() in inputs:
                raise NeigError(
                    f"{path} is an input, and this run would replace it. Choose another {argument('out')}."
                )
            if not path.is_file() or _hash(path.read_bytes()) not in own[name]:
                raise NeigError(
                    f"{path} was changed after neig {self.command} wrote it. Move it, or choose another "
                    f"{argument('out')}."
                )

    def publish(self, files: Mapping[str, str | bytes]) -> None:
        """Replace the last run's files with these. The folder is marked as incomplete meanwhile."""
        warning = f"neig {self.command} was stopped while it wrote here, so these files may mix two runs. Repeat it.\n"
        contents = {
            name: c.encode() if isinstance(c, str) else c
            for name, c in {INCOMPLETE: warning, **files}.items()
        }
        self.check(contents)
        old = self._manifest().get(self.command, {})
        new = {name: [_hash(c)] for name, c in contents.items()}
        self._record({name: [*old.get(name, ()), *new.get(name, ())] for name in old | new})
        for name, content in contents.items():
            write_atomically(self.path / name, content)
        for name in [*(old.keys() - new.keys()), INCOMPLETE]:
            (self.path / name).unlink(missing_ok=True)
        self._record({name: new[name] for name in files})

    def _manifest(self) -> dict[str, dict[str, list[str]]]:
        if not (path := self.path / _MANIFEST).exists():
            return {}
        try:
            manifest: dict[str, dict[str, list[str]]] = json.loads(path.read_bytes())
        except ValueError:
            raise NeigError(f"{path} is damaged. Choose another {argument('out')}.") from None
        return manifest

    def _record(self, own: dict[str, list[str]]) -> None:
        write_atomically(self.path / _MANIFEST, json.dumps(self._manifest() | {self.command: own}, indent=1))


@contextmanager
def output_folder(
    path: Path, command: str, names: Iterable[str], inputs: Collection[Path] = ()
) -> Iterator[OutputFolder]:
    """Hold a folder for one run. `names` are files that it will write, checked now and not after the work."""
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
