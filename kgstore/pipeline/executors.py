"""Where per-document tasks run: in this process, in a pool of processes, or on a Dask cluster."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import as_completed
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path
from typing import Any, Protocol

from kgstore.errors import BuildError, require
from kgstore.processes import process_pool
from kgstore.version import __version__

Calls = Sequence[tuple[Any, ...]]

_WORKER_DIED = (
    "A worker was killed, perhaps for lack of memory. Run the same command again to resume, "
    "with fewer --workers if memory is short."
)


class Executor(Protocol):
    def run(self, function: Callable[..., None], calls: Calls) -> Iterator[int]:
        """Make each call, and yield its position when it has finished. No call outlives the iterator."""


class PoolExecutor:
    """Fresh processes for each run, so that what a stage loads is given back. A lone worker is this process."""

    def __init__(self, workers: int) -> None:
        self._workers = workers

    def run(self, function: Callable[..., None], calls: Calls) -> Iterator[int]:
        if min(self._workers, len(calls)) < 2:  # a new process would spend seconds on its imports
            for position, arguments in enumerate(calls):
                function(*arguments)
                yield position
            return
        try:
            with process_pool(min(self._workers, len(calls))) as pool:
                futures = {
                    pool.submit(function, *arguments): position for position, arguments in enumerate(calls)
                }
                for future in as_completed(futures):
                    future.result()
                    yield futures[future]
        except BrokenProcessPool as error:
            raise BuildError(_WORKER_DIED) from error


def _inspect_worker(folder: Path) -> tuple[str, bool]:
    return __version__, folder.is_dir()


class DaskExecutor:
    """A running cluster whose workers have this version of kgstore and see the work folder."""

    def __init__(self, address: str, work_dir: Path) -> None:
        self._distributed = require("distributed", "dask")
        self._address = address
        with self._connect() as client:
            try:
                workers = client.run(_inspect_worker, work_dir)
            except ImportError as error:
                raise BuildError(f"Install kgstore {__version__} on every Dask worker.") from error
        if not workers:
            raise BuildError(
                f"The Dask cluster at {address} has no workers. Start some with: dask worker {address}"
            )
        for worker, (version, sees_folder) in workers.items():
            if version != __version__:
                raise BuildError(f"Dask worker {worker} has kgstore {version}. Install {__version__} there.")
            if not sees_folder:
                raise BuildError(f"Dask worker {worker} cannot see {work_dir}. Give a shared --work-dir.")

    def _connect(self) -> Any:
        try:
            return self._distributed.Client(self._address, timeout=10, set_as_default=False)
        except (OSError, ValueError) as error:
            raise BuildError(f"No Dask scheduler answers at {self._address}: {error}") from error

    def run(self, function: Callable[..., None], calls: Calls) -> Iterator[int]:
        # Closing the client cancels what it submitted.
        with self._connect() as client:
            futures = {
                client.submit(function, *arguments, pure=False): position
                for position, arguments in enumerate(calls)
            }
            try:
                for future in self._distributed.as_completed(futures, loop=client.loop):
                    future.result()
                    yield futures[future]
            except self._distributed.KilledWorker as error:
                raise BuildError(_WORKER_DIED) from error
