"""Temporary files. Each is named for its process, so that a later run can remove what a killed one left."""

import os
import platform
import re
import shutil
import tempfile
import uuid
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

NAME = re.compile(r"\.kgstore-([0-9a-f]{8})-(\d{1,9})-[0-9a-f]{12}\.part")


def _machine() -> str:
    """A folder may be shared with another machine, whose processes cannot be seen from here."""
    return f"{zlib.crc32(platform.node().encode(errors='replace')):08x}"


def temporary_name() -> str:
    return f".kgstore-{_machine()}-{os.getpid()}-{uuid.uuid4().hex[:12]}.part"


def sweep(folder: Path) -> None:
    """Remove the temporary files of processes that have ended."""
    for path in folder.glob(f".kgstore-{_machine()}-*.part"):
        import psutil  # slow to import, and seldom needed

        if (name := NAME.fullmatch(path.name)) and not psutil.pid_exists(int(name[2])):
            shutil.rmtree(path, ignore_errors=True)
            with suppress(OSError):
                path.unlink()


def new_folder(parent: Path | None = None) -> Path:
    """A private folder, by default among the system's temporary files."""
    parent = parent or Path(tempfile.gettempdir())
    sweep(parent)
    folder = parent / temporary_name()
    folder.mkdir(0o700)
    return folder


@contextmanager
def temporary_folder(parent: Path | None = None) -> Iterator[Path]:
    folder = new_folder(parent)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)
