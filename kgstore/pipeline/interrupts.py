"""Remembers Ctrl-C. A library may swallow the KeyboardInterrupt, and the store must not be replaced then."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType


@contextmanager
def watching() -> Iterator[Callable[[], None]]:
    """Yields a function that raises KeyboardInterrupt if one has been raised meanwhile."""
    before, interrupted = signal.getsignal(signal.SIGINT), threading.Event()

    def handle(number: int, frame: FrameType | None) -> None:
        try:
            before(number, frame)  # type: ignore[misc, operator]
        except KeyboardInterrupt:
            interrupted.set()
            raise

    def check() -> None:
        if interrupted.is_set():
            raise KeyboardInterrupt

    can_watch = callable(before) and threading.current_thread() is threading.main_thread()
    if can_watch:
        signal.signal(signal.SIGINT, handle)
    try:
        yield check
    except Exception:
        check()  # whatever a library has turned it into
        raise
    finally:
        if can_watch:
            signal.signal(signal.SIGINT, before)
