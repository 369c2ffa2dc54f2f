"""Where kgstore keeps things: its own files, the user's cache and the user's data."""

import os
from pathlib import Path

import platformdirs

StrPath = str | os.PathLike[str]


def packaged(*parts: str) -> Path:
    """A path under `data/` or `migrations/`: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).parent
    root = package if (package / parts[0]).is_dir() else package.parent
    return root.joinpath(*parts)


def switched_on(variable: str) -> bool:
    return os.environ.get(variable, "").strip().lower() not in ("", "0", "false", "no", "off")


def user_path(path: StrPath) -> Path:
    """With `~` expanded. As in a shell, `~name` stays as it is if there is no such user."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def cache_dir() -> Path:
    """Disposable files: downloads, work folders, parses and memory-mapped arrays."""
    return Path(os.environ.get("KGSTORE_CACHE") or platformdirs.user_cache_dir("kgstore")).absolute()


def data_dir() -> Path:
    """The folder of the starter store."""
    return Path(os.environ.get("KGSTORE_DATA") or platformdirs.user_data_dir("kgstore")).absolute()


def starter_path() -> Path:
    """Each edition of the starter has a name of its own, so that a new one replaces nothing."""
    return data_dir() / "starter-3.duckdb"


def begun_starter_path() -> Path:
    """The starter without the tables that it puts off. It has a name of its own, so that nobody takes it for whole."""
    return starter_path().with_suffix(".begun")


def is_starter(path: Path) -> bool:
    return path in (starter_path(), begun_starter_path())


def earlier_starter_paths() -> list[Path]:
    """The earlier editions that this machine has, the latest first."""
    return [path for name in ("starter-2.duckdb", "starter.duckdb") if (path := data_dir() / name).is_file()]
