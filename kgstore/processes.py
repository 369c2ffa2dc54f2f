"""The one pool of worker processes, for builds and for long streams of texts."""

import gc
import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import contextmanager
from typing import TypeVar

from kgstore.errors import KGStoreError

T = TypeVar("T")
R = TypeVar("R")

# Each worker has one core; a library's own threads would only fight the other workers.
_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "BLIS_NUM_THREADS"), "1"
)
# Our work makes millions of small objects and few cycles, so the default pace of collecting is mostly waste.
GC_THRESHOLDS = (200_000, 20, 100)


def cores() -> int:
    from loky import cpu_count  # unlike os.cpu_count, it knows a container's share

    return int(cpu_count())


def _start(parent: int) -> None:
    """Leave Ctrl-C to the parent, and end with it even if it is killed outright."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.set_threshold(*GC_THRESHOLDS)

    def watch() -> None:
        import psutil

        while os.getppid() == parent and psutil.pid_exists(parent):
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def process_pool(workers: int) -> Iterator[Executor]:
    """Fresh processes, which an error kills. They do not import the user's script, so it needs no `__main__` guard."""
    from loky import ProcessPoolExecutor

    pool = ProcessPoolExecutor(workers, initializer=_start, initargs=(os.getpid(),), env=_ONE_THREAD)
    finished = False
    try:
        yield pool
        finished = True
    finally:
        pool.shutdown(kill_workers=not finished)


def map_in_order(function: Callable[[T], R], items: Iterable[T], workers: int) -> Iterator[R]:
    """As `map`, in a pool, with only a few items in flight."""
    pending: deque[Future[R]] = deque()
    try:
        with process_pool(workers) as pool:
            for item in items:
                pending.append(pool.submit(function, item))
                if len(pending) > workers:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
    except BrokenExecutor as error:
        raise KGStoreError("A worker was killed, perhaps for lack of memory. Try fewer workers.") from error
