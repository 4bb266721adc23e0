"""Where work runs: in this process, on this computer's cores, or on a Dask cluster."""

import pickle
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from importlib import import_module
from typing import Any, Self, TypeVar

import cloudpickle
import joblib
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn
from threadpoolctl import ThreadpoolController

from neig_common.arguments import argument, called_from, current_caller
from neig_common.errors import NeigError

Result = TypeVar("Result")


class _Job:
    """One call to make, in whichever process, and its position among the others."""

    def __init__(self, position: int, function: Callable[..., Any], arguments: tuple[Any, ...]) -> None:
        self.position = position
        self.function = function
        self.arguments = arguments
        self.caller = current_caller()

    def run(self) -> tuple[int, Any]:
        """Make the call, and return the job's position and its result."""
        # Threads only slow our small matrices down, and their number could change the last digits.
        with _thread_pools().limit(limits=1), called_from(self.caller):
            return self.position, self.function(*self.arguments)


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


@dataclass(frozen=True)
class Workers:
    """Runs many calls of one function side by side. Each call seeds itself, so results never depend on where it ran.

    Attributes
    ----------
    jobs
        How many processes to use on this computer; by default one for each core.
    scheduler
        The address of a Dask cluster to use instead.
    progress
        Whether to show a progress bar.
    """

    jobs: int | None = None
    scheduler: str | None = None
    progress: bool = False

    def map(
        self, function: Callable[..., Result], arguments: Sequence[tuple[Any, ...]], label: str
    ) -> list[Result]:
        """Call the function with each tuple of arguments, and return the results in order. `label` heads the bar."""
        results = dict(self.as_completed(function, arguments, label))
        return [results[i] for i in range(len(arguments))]

    def as_completed(
        self, function: Callable[..., Result], arguments: Sequence[tuple[Any, ...]], label: str
    ) -> Iterator[tuple[int, Result]]:
        """Call the function with each tuple of arguments, and yield each call's position and result once it ends."""
        if not arguments:
            return
        jobs = [_Job(position, function, args) for position, args in enumerate(arguments)]
        # Models are listed from simple to elaborate, and sessions from short to long. So going backward leaves no
        # core idle at the end.
        jobs.reverse()
        run = self._on_cluster if self.scheduler else self._on_cores
        columns = (*Progress.get_default_columns(), MofNCompleteColumn())
        with Progress(*columns, console=Console(stderr=True), disable=not self.progress) as bar:
            yield from bar.track(run(jobs), total=len(jobs), description=label)

    @contextmanager
    def one_bar(self, label: str) -> Iterator[tuple[Self, Callable[[float, str], None]]]:
        """For work of unknown length: these workers with no bars of their own, and a way to show a share and a note."""
        with Progress(
            TextColumn("{task.description}"),
            BarColumn(),
            console=Console(stderr=True),
            disable=not self.progress,
        ) as bar:
            task = bar.add_task(label, total=1)

            def show(share: float, note: str) -> None:
                bar.update(task, completed=share, description=f"{label}: {note}")

            yield replace(self, progress=False), show

    def _on_cores(self, jobs: list[_Job]) -> Iterator[Any]:
        # No memory maps: they are read-only, and numba would compile everything again for them.
        # A worker imports neig first, or it would take a user's own analysis.py for this package.
        parallel = joblib.Parallel(
            self.jobs or -1,
            return_as="generator_unordered",
            max_nbytes=None,
            initializer=import_module,
            initargs=("neig",),
        )
        with warnings.catch_warnings():
            # joblib replaces a worker whose memory has grown, as compiling makes it do. No job is lost.
            warnings.filterwarnings("ignore", "A worker stopped while some jobs")
            yield from parallel(joblib.delayed(_Job.run)(job) for job in jobs)

    def _on_cluster(self, jobs: list[_Job]) -> Iterator[Any]:
        try:
            import distributed
        except ImportError:
            raise NeigError(
                f"{argument('scheduler')} needs Dask. Install neig with its extra 'cluster'."
            ) from None
        try:
            client = distributed.Client(self.scheduler, timeout=10, set_as_default=False)
        except (OSError, ValueError):
            raise NeigError(f"No Dask scheduler answers at {self.scheduler}. Check the address.") from None

        # A worker started with `python -m` would take a user's own analysis.py for this package, unless it imports
        # neig first. So jobs travel as bytes, and this function, being a local one, travels as code.
        def unpack_and_run(packed: bytes) -> Any:
            import_module("neig")
            return pickle.loads(packed).run()

        with client:
            futures = client.map(unpack_and_run, [cloudpickle.dumps(job) for job in jobs], pure=False)
            for future in distributed.as_completed(futures, loop=client.loop):
                yield future.result()
