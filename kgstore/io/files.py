"""The one way to write a file: it appears when it is whole, and until then the file that was there stays."""

import bz2
import gzip
import io
import lzma
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import IO, Any

from backports import zstd

from kgstore.errors import InputError, UsageError
from kgstore.io.locks import is_duckdb
from kgstore.io.temporary import sweep, temporary_name

_PACKERS: dict[str, Any] = {
    ".gz": lambda file, mode: gzip.GzipFile("", mode, 6, file, 0),  # without the draft's name, or a date
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": zstd.open,
}


def same_file(one: Path, other: Path) -> bool:
    """Also through a link, and where neither exists yet."""
    with suppress(OSError):
        return one.samefile(other)
    return os.path.realpath(one) == os.path.realpath(other)


def check_output(path: Path) -> None:
    """Refuse to write over a store or any other DuckDB file, or over its log."""
    target = Path(os.path.realpath(path))
    if target.is_dir():
        raise InputError(f"{path} is a folder. Name a file.")
    if target.is_symlink():
        raise InputError(f"{path} is a link that leads back to itself. Name a file.")
    if target.exists() and not target.is_file():
        raise InputError(f"{path} is not a regular file. Name one, or leave the option out to print.")
    database = target.with_suffix("") if target.suffix == ".wal" else target
    with suppress(OSError):
        if database.is_file() and is_duckdb(database):
            raise UsageError(f"{path} is a store or another DuckDB database. Write to another file.")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A draft to write, which then takes the file's place and its permissions. A link stays a link."""
    target = path.resolve()
    draft = target.parent / temporary_name()
    try:
        yield draft
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        with suppress(OSError):
            draft.unlink()


@contextmanager
def whole_file(path: Path) -> Iterator[IO[bytes]]:
    """Open a file that the user named for writing, and explain a failure."""
    check_output(path)
    try:
        sweep(path.resolve().parent)
        with replacing(path) as draft, draft.open("wb") as file:
            if path.exists():
                shutil.copymode(path, draft)  # a private file's draft is private too
            with open(file.fileno(), "wb", closefd=False) as lent:
                yield lent
            os.fsync(file.fileno())  # or a power cut could leave an empty file in the old one's place
    except BrokenPipeError:  # that is stdout, which a command may write to meanwhile
        raise
    except OSError as error:
        raise InputError(
            f"{path} cannot be written: {error.strerror or error}. Check the folder and its free space."
        ) from error


@contextmanager
def packed_file(path: Path) -> Iterator[IO[bytes]]:
    """As `whole_file`, and compressed if its name says so."""
    packer = _PACKERS.get(path.suffix.lower())
    with whole_file(path) as file, packer(file, "wb") if packer else nullcontext(file) as packed:
        yield packed


@contextmanager
def whole_text(path: Path) -> Iterator[IO[str]]:
    """As `packed_file`, for UTF-8 text."""
    with packed_file(path) as file, io.TextIOWrapper(file, "utf-8", "replace", newline="\n") as text:
        yield text
