"""Keeps DuckDB's lock on a file. POSIX drops all of a process's locks on a file when it closes any descriptor of it."""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from itertools import count, takewhile
from pathlib import Path

if sys.platform != "win32":
    import fcntl


def _descriptors(path: Path) -> dict[int, bool]:
    """Those that this process has open on the file, each with whether it can write."""
    found: dict[int, bool] = {}
    if sys.platform != "win32":
        with suppress(OSError):
            wanted = path.stat()
            for descriptor in [int(entry.name) for entry in Path("/dev/fd").iterdir()]:
                with suppress(OSError):
                    if os.path.samestat(os.fstat(descriptor), wanted):
                        found[descriptor] = (
                            fcntl.fcntl(descriptor, fcntl.F_GETFL) & os.O_ACCMODE != os.O_RDONLY
                        )
    return found


def is_written_here(path: Path) -> bool:
    return any(_descriptors(path).values())


def is_duckdb(path: Path) -> bool:
    """By its first bytes, which are read without closing a file that this process has open."""
    for descriptor in _descriptors(path):
        with suppress(OSError):
            return os.pread(descriptor, 4, 8) == b"DUCK"
    with path.open("rb") as file:
        return file.read(12)[8:] == b"DUCK"


def file_blocks(path: Path, is_locked: bool) -> Iterator[bytes]:
    """A file's bytes, which are read without closing a database that this process has open."""
    size = 1 << 18
    # Other files have no lock to lose, and are too many to look for each among the descriptors.
    for descriptor in _descriptors(path) if is_locked else ():
        yield from takewhile(bool, (os.pread(descriptor, size, start) for start in count(0, size)))
        return
    with path.open("rb") as file:
        yield from iter(lambda: file.read(size), b"")


def relock(path: Path) -> None:
    """After one reader of a store has closed it, give those that remain their lock again."""
    descriptors = _descriptors(path)
    if sys.platform != "win32" and descriptors and not any(descriptors.values()):
        with suppress(OSError):
            fcntl.lockf(next(iter(descriptors)), fcntl.LOCK_SH | fcntl.LOCK_NB)
