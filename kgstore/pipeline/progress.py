"""Progress bars and messages of a build, on stderr."""

import re
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from rich import progress as bars
from rich.console import Console
from rich.text import Text

# Without a terminal, a line this often shows a log's reader that the build is alive.
_LOG_SECONDS = 30


def _rate(speed: float | None, unit: str) -> str:
    if not speed:
        return ""
    if unit == "B":
        return f"{speed / 1e6:.1f} MB/s"
    return f"{speed:,.0f} {unit}/s" if speed >= 10 else f"{speed * 60:,.1f} {unit}/min"


class _RateColumn(bars.ProgressColumn):
    def render(self, task: bars.Task) -> Text:
        return Text(_rate(task.completed / task.elapsed if task.elapsed else None, task.fields["unit"]))


class Progress:
    def __init__(self, shown: bool = False) -> None:
        self._console = Console(stderr=True, quiet=not shown, markup=False, highlight=False, soft_wrap=True)

    def say(self, message: str) -> None:
        self._console.print(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", message))  # it may name a user's column

    @contextmanager
    def bar(self, label: str, total: float, unit: str) -> Iterator[Callable[[float], None]]:
        """Yields a function that advances the bar by an amount."""
        if not self._console.is_terminal or self._console.quiet:
            yield self._logger(label, total, unit)
            return
        columns = (
            bars.TextColumn("{task.description}", markup=False),
            bars.BarColumn(),
            bars.TaskProgressColumn(),
            _RateColumn(),
            bars.TimeRemainingColumn(),
        )
        with bars.Progress(*columns, console=self._console, transient=True, speed_estimate_period=600) as bar:
            task = bar.add_task(label, total=total, unit=unit)
            yield lambda amount: bar.advance(task, amount)

    @contextmanager
    def transfer(self, label: str) -> Iterator[Callable[[int, int | None], None]]:
        """Yields a function that takes the bytes done and in all, for work whose size comes out on the way."""
        with ExitStack() as stack:
            advance: Callable[[float], None] | None = None
            shown: tuple[int, int | None] = (0, None)

            def report(done: int, total: int | None) -> None:
                nonlocal advance, shown
                if total != shown[1]:
                    stack.close()
                    advance = stack.enter_context(self.bar(label, total - done, "B")) if total else None
                elif advance:
                    advance(done - shown[0])
                shown = (done, total)

            yield report

    def _logger(self, label: str, total: float, unit: str) -> Callable[[float], None]:
        started = logged = time.monotonic()
        done = 0.0

        def advance(amount: float) -> None:
            nonlocal done, logged
            done += amount
            now = time.monotonic()
            if now - logged >= _LOG_SECONDS and 0 < done < total:
                logged, speed = now, done / (now - started)
                self.say(
                    f"{label}: {done / total:.0%}, {_rate(speed, unit)}, {(total - done) / speed:.0f} s left"
                )

        return advance
