"""The disposable cache of arrays derived from one state of one store."""

import hashlib
import json
import os
import shutil
import time
import warnings
import weakref
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from kgstore.errors import KGStoreWarning, StoreError
from kgstore.io.temporary import new_folder
from kgstore.paths import cache_dir
from kgstore.store.arrays import Folder

_MANIFEST = "manifest.json"
_OWNER = "store"  # a file that holds the store's path
_DAY = 86_400


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()[:16]


def _listing(folder: Path) -> dict[str, list[int]]:
    files = (file for file in folder.rglob("*") if file.name != _MANIFEST)
    stats = {file.relative_to(folder).as_posix(): file.stat() for file in files}
    return {name: [stat.st_size, stat.st_mtime_ns] for name, stat in stats.items()}


def _is_whole(folder: Path) -> bool:
    """Whether every file is as it was written. Anything else is derived again."""
    try:
        return bool(json.loads((folder / _MANIFEST).read_bytes()) == _listing(folder))
    except (OSError, ValueError):
        return False


def _ensure(folder: Path, derive: Callable[[Folder], None]) -> Folder:
    if not _is_whole(folder):
        from filelock import FileLock  # slow to import, and seldom needed

        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_name(folder.name + ".lock")):
            if not _is_whole(folder):
                for earlier in folder.parent.glob(
                    folder.name.rpartition("-")[0] + "-*/"
                ):  # by other code too
                    shutil.rmtree(earlier, ignore_errors=True)
                folder.mkdir()
                try:
                    derive(Folder(folder))
                except BaseException:
                    shutil.rmtree(folder, ignore_errors=True)  # the disk may be full
                    raise
                (folder / _MANIFEST).write_text(json.dumps(_listing(folder)))
    return Folder(folder)


def drop_orphans() -> None:
    """Remove the arrays of stores that are gone."""
    for folder in (cache_dir() / "arrays").glob("*/"):
        with suppress(OSError):
            owner = folder / _OWNER
            store = os.fsdecode(owner.read_bytes()) if owner.exists() else None
            # With no owner yet, another process may be about to name one.
            if not Path(store).exists() if store else time.time() - folder.stat().st_mtime > _DAY:
                shutil.rmtree(folder)


class ArrayCache:
    def __init__(self, store: Path, state: str) -> None:
        self._store = store
        self.root = cache_dir() / "arrays" / _digest(str(store)) / _digest(state)

    def folder(self, name: str, derive: Callable[[Folder], None]) -> Folder:
        """The folder of one part, derived first if it is missing or damaged."""
        try:
            if not self.root.exists():
                self._drop_earlier_states()
                self.root.mkdir(parents=True, exist_ok=True)
                (self.root.parent / _OWNER).write_bytes(os.fsencode(self._store))
                drop_orphans()
            return _ensure(self.root / name, derive)
        except OSError as error:
            return self._temporary(name, derive, error)

    def _drop_earlier_states(self) -> None:
        # A reader that still has one open keeps its mapped files, and derives the rest again.
        for other in self.root.parent.glob("*"):
            if other != self.root:
                shutil.rmtree(other, ignore_errors=True)

    def _temporary(self, name: str, derive: Callable[[Folder], None], cause: OSError) -> Folder:
        problem = f"Cannot write the cache in {cache_dir()} ({cause.strerror or cause})."
        remedy = "Set KGSTORE_CACHE to a writable folder with free space."
        try:
            self.root = new_folder() / "arrays"
            weakref.finalize(self, shutil.rmtree, self.root.parent, ignore_errors=True)
            folder = _ensure(self.root / name, derive)
        except OSError as error:
            raise StoreError(f"{problem} {remedy}") from error
        warnings.warn(f"{problem} Using a temporary one, which is slow. {remedy}", KGStoreWarning, 2)
        return folder
