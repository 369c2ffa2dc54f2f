"""The one progress display, on stderr. A terminal gets a live line, and a pipe or a log gets plain lines."""

import re
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from rich.progress import Progress

T = TypeVar("T")
Advance = Callable[[float], None]

_LOG_SECONDS = 30  # a line this often shows a log's reader that the work is alive
_IS_SHOWN = ContextVar("is_shown", default=False)
_LABEL = ContextVar("label", default="")  # of the bars that the next one is within
_LIVE: "ContextVar[Progress | None]" = ContextVar("live", default=None)


@contextmanager
def _setting(variable: ContextVar[T], value: T) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


@contextmanager
def showing(is_shown: bool) -> Iterator[None]:
    """Whether this thread's work shows its progress meanwhile. Otherwise it does not."""
    with _setting(_IS_SHOWN, is_shown):
        yield


def is_live() -> bool:
    return _IS_SHOWN.get() and (_LIVE.get() is not None or sys.stderr.isatty())


def say(message: str) -> None:
    if _IS_SHOWN.get():
        print(
            re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", message), file=sys.stderr, flush=True
        )  # it may name a column


def _rate(speed: float, unit: str) -> str:
    if unit == "B":
        return f"{speed / 1e6:.1f} MB/s"
    return f"{speed:,.0f} {unit}/s" if speed >= 10 else f"{speed * 60:,.1f} {unit}/min"


def status(done: float, total: float | None, unit: str, seconds: float) -> str:
    """How far the work is, and the time that the rest takes at the rate so far."""
    speed = done / max(seconds, 1e-9)
    if not total:
        return f"{done:,.0f} {unit}, {_rate(speed, unit)}"
    left = max(total - done, 0) / speed
    shown = f"{left:.0f} s" if left < 100 else f"{left / 60:.0f} min"
    return f"{done / total:.0%}, {_rate(speed, unit)}, {shown} left"


def _every(seconds: float, total: float | None, unit: str, report: Callable[[float, str], None]) -> Advance:
    started = reported = time.monotonic()
    done = 0.0

    def advance(amount: float) -> None:
        nonlocal done, reported
        done, now = done + amount, time.monotonic()
        if done and now - reported >= seconds:
            reported = now
            report(done, status(done, total, unit, now - started))

    return advance


@contextmanager
def _live() -> Iterator["Progress"]:
    if live := _LIVE.get():
        yield live
        return
    from rich import progress  # slow to import
    from rich.console import Console

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(20),
        progress.TimeElapsedColumn(),
        progress.TextColumn("{task.fields[status]}", markup=False),
    )
    console = Console(stderr=True)
    live = progress.Progress(
        *columns, console=console, transient=True, redirect_stdout=False, refresh_per_second=4
    )
    with live, _setting(_LIVE, live):
        yield live


@contextmanager
def _drawn(label: str, total: float | None, unit: str) -> Iterator[Advance]:
    with _live() as live:
        outer = live.task_ids[-1:]
        for each in outer:
            live.update(each, visible=False)
        task = live.add_task(label, total=total, status="")
        try:
            yield _every(0.1, total, unit, lambda done, text: live.update(task, completed=done, status=text))
        finally:
            live.remove_task(task)
            for each in outer:
                live.update(each, visible=True)


@contextmanager
def _logged(label: str, total: float | None, unit: str) -> Iterator[Advance]:
    yield _every(_LOG_SECONDS, total, unit, lambda _, text: say(f"{label}: {text}"))


@contextmanager
def bar(label: str, total: float | None = None, unit: str = "") -> Iterator[Advance]:
    """Yields a function that advances the work by an amount. A bar within a bar takes its place meanwhile."""
    label = _LABEL.get() + label
    with _setting(_LABEL, f"{label}: "), (_drawn if is_live() else _logged)(label, total, unit) as advance:
        yield advance


def counting(items: Iterable[T], advance: Advance) -> Iterator[T]:
    for item in items:
        yield item
        advance(1)


@contextmanager
def transfer(label: str) -> Iterator[Callable[[int, int | None], None]]:
    """Yields a function that takes the bytes done and in all, for work whose size comes out on the way."""
    with ExitStack() as stack:
        advance: Advance | None = None
        shown: tuple[int, int | None] = (0, None)

        def report(done: int, total: int | None) -> None:
            nonlocal advance, shown
            if total != shown[1]:
                stack.close()
                advance = stack.enter_context(bar(label, total - done, "B")) if total else None
            elif advance:
                advance(done - shown[0])
            shown = (done, total)

        yield report
