"""The one way to write a file: it appears when it is whole, and until then the file that was there stays."""

import bz2
import gzip
import io
import lzma
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import IO, Any

from backports import zstd

from kgstore.errors import InputError

_PACKERS: dict[str, Any] = {
    ".gz": lambda file, mode: gzip.GzipFile("", mode, 6, file, 0),  # without the draft's name, or a date
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": zstd.open,
}


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A draft to write, which then takes the file's place and its permissions. A link stays a link."""
    target = path.resolve()
    draft = target.parent / f".kgstore-{uuid.uuid4().hex}.part"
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
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file.")
    try:
        with replacing(path) as draft, draft.open("wb") as file:
            yield file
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
