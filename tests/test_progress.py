import io
import re

import pytest

from kgstore import progress


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize(
    ("done", "total", "unit", "seconds", "shown"),
    [
        (250, 1000, "rows", 10, "25%, 25 rows/s, 30 s left"),
        (2e6, 1e8, "B", 5, "2%, 0.4 MB/s, 4 min left"),
        (3, None, "shards", 60, "3 shards, 3.0 shards/min"),
    ],
)
def test_the_time_left_follows_from_the_rate_so_far(done, total, unit, seconds, shown):
    assert progress.status(done, total, unit, seconds) == shown


def work():
    with progress.bar("3/9 link"), progress.bar("[red]words", 4, "shards") as advance:
        advance(1)
        progress.say("a column named \x1b[2J")


def test_a_pipe_gets_plain_lines_and_only_if_they_are_wanted(capsys, monkeypatch):
    monkeypatch.setattr(progress, "_LOG_SECONDS", 0)
    monkeypatch.setenv("FORCE_COLOR", "1")
    work()
    assert capsys.readouterr() == ("", "")
    with progress.showing(True):
        work()
    out, err = capsys.readouterr()
    assert out == ""
    assert re.fullmatch(r"3/9 link: \[red\]words: 25%, [\w,. /]+, 0 s left\na column named  \[2J\n", err)


def test_a_terminal_gets_one_line_for_a_bar_within_a_bar(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr("sys.stderr", terminal := Terminal())
    with progress.showing(True):
        work()
    assert "3/9 link: [red]words" in terminal.getvalue()
    assert terminal.getvalue().count("\x1b[?25l") == 1  # each display hides the cursor
