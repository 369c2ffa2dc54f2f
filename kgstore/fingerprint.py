"""A digest of the code behind a cached result, so that editing the code makes the result anew."""

import hashlib
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from kgstore.paths import packaged

_ROOT = Path(__file__).parent
# Patterns and not a parser, because every command's start waits for this.
_IMPORT = re.compile(rb"from kgstore([\w.]*) import (\([^)]*\)|.*)")
_FILE_NAME = re.compile(rb'"([\w.-]+\.(?:txt|json|toml|tsv|sql|xz))"')
# These run and store the work, and have no say in its results. Nearly everything imports them.
_MACHINERY = frozenset(
    _ROOT / f"{name}.py"
    for name in (
        *("choices", "errors", "paths", "processes", "results", "io/files", "progress", "store/database"),
        *("pipeline/options", "pipeline/patches", "pipeline/stage"),
    )
)


def _module_file(base: Path) -> Path:
    return base / "__init__.py" if base.is_dir() else base.with_suffix(".py")


def _used_by(file: Path, source: bytes) -> Iterator[Path]:
    for module, names in _IMPORT.findall(source):
        base = _ROOT.joinpath(*module.decode().split("."))
        if module:
            yield _module_file(base)
        if base.is_dir():  # what is imported from a package may be a module
            yield from (_module_file(base / name) for name in re.findall(r"\w+", names.decode()))
    for name in map(bytes.decode, _FILE_NAME.findall(source)):
        yield from (packaged("data", name), file.with_name(name))


@cache
def _read(file: Path) -> tuple[bytes, set[Path]]:
    """A file's digest, and the files that it uses."""
    source = file.read_bytes()
    used = _used_by(file, source) if file.suffix == ".py" else ()
    return hashlib.sha256(source).digest(), set(filter(Path.is_file, set(used) - _MACHINERY))


def files_behind(module: str) -> list[Path]:
    """A module of kgstore, the others that it imports at any remove, and the data files that they name."""
    start = _module_file(_ROOT.joinpath(*module.split(".")[1:]))
    files = [start] if module.startswith("kgstore.") and start.is_file() else []
    seen = set(files)
    for file in files:
        new = _read(file)[1] - seen
        files += new
        seen |= new
    return files


def code_digest(module: str) -> str:
    return hashlib.sha256(b"".join(sorted(_read(file)[0] for file in files_behind(module)))).hexdigest()[:16]
