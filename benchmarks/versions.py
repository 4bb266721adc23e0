"""Run Python with this version's code, or with a release's, and measure the run."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parents[1]


class Run(NamedTuple):
    printed: str
    seconds: float
    processor_seconds: float  # with those of its workers
    megabytes: float  # of its largest process


class Versions:
    """`release` is a checkout, and `scratch` a folder for whatever the runs write."""

    def __init__(self, release: Path, scratch: Path) -> None:
        self.versions = {"release": release.resolve(), "now": HERE}
        self.scratch = scratch

    def run(self, version: str, *arguments: object, **variables: str) -> Run:
        folder = self.versions[version]
        environment = os.environ | {"PYTHONPATH": str(folder), "OPENBLAS_NUM_THREADS": "1"} | variables
        with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as errors:
            start = time.perf_counter()
            command = [sys.executable, *map(str, arguments)]
            process = subprocess.Popen(command, cwd=folder, env=environment, stdout=out, stderr=errors)
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - start
            out.seek(0)
            errors.seek(0)
            if status:
                sys.exit(errors.read())
            return Run(out.read(), seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)

    def simulate(self, task: str, model: str, count: int, *more: str) -> Path:
        """The folder of some players' logs. The release writes them, so both versions can read them."""
        folder = Path(tempfile.mkdtemp(dir=self.scratch)) / "logs"
        options = ("--task", task, "--model", model, "--participants", count, "--seed", 2027, "--out", folder)
        self.run("release", "-m", "neig", "simulate", *options, *more)
        return folder
