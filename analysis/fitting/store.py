"""Keep finished fits and evidence on disk, a file each, so that an interrupted run loses none."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from neig_common.files import write_atomically


@dataclass(frozen=True)
class Store:
    """Results in `folder`, each under a key that hashes all that went into it. With no folder, nothing is kept."""

    folder: Path | None

    @staticmethod
    def samples_file(key: str) -> str:
        """Return the path of a fit's posterior samples, relative to the folder."""
        return f"posteriors/{key}.nc"

    def get(self, key: str) -> dict[str, Any] | None:
        """Return the result under `key`, or None if it is missing, damaged, or has lost its file of samples."""
        if self.folder is None:
            return None
        try:
            content: dict[str, Any] = json.loads((self.folder / ".fits" / f"{key}.json").read_bytes())
        except (FileNotFoundError, ValueError):
            return None
        if content.get("posterior") and not (self.folder / self.samples_file(key)).is_file():
            return None
        return content

    def put(self, key: str, content: dict[str, Any], samples: bytes | None = None) -> None:
        """Save `content` under `key` as JSON, and any `samples`, which are the bytes of a netCDF file."""
        if self.folder is None:
            return
        if samples is not None:
            write_atomically(self.folder / self.samples_file(key), samples)
        write_atomically(self.folder / ".fits" / f"{key}.json", json.dumps(content))
