"""The disposable cache of arrays. They are filed under a digest of the store's bytes, so they serve any copy of it.

arrays/DIGEST/PART-CODE/   the files of one `Part`, and their manifest
arrays/DIGEST.json         the record of one store file, by a digest of its path
"""

import json
import os
import shutil
import time
import weakref
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from xxhash import xxh3_128

from kgstore.errors import StoreError, warn
from kgstore.io.files import file_blocks, new_folder, replacing
from kgstore.io.permissions import restrict
from kgstore.paths import cache_dir
from kgstore.store.arrays import Folder
from kgstore.version import __version__

Derive = Callable[[Folder], None]
_MANIFEST = "manifest.json"
_DAY = 86_400


def log_of(store: Path) -> Path:
    """Where DuckDB keeps a database's write-ahead log. It takes a `?` for the start of an address's query."""
    before, mark, after = str(store).partition("?")
    return Path(f"{before}.wal{mark}{after}")


class Stamp(NamedTuple):
    """What the file system says of a store and its log. An edit or a new file changes it; so does a copy."""

    file: tuple[int, ...] = ()  # the device and inode
    writes: tuple[int, ...] = ()  # sizes and modification times
    changed: int = 0  # the one time that a program cannot set back. A rename or chmod moves it too.

    @classmethod
    def of(cls, store: Path) -> "Stamp":
        try:
            stats = [store.stat(), *(log.stat() for log in [log_of(store)] if log.exists())]
        except OSError:
            return cls()
        writes = tuple(number for stat in stats for number in (stat.st_size, stat.st_mtime_ns))
        return cls((stats[0].st_dev, stats[0].st_ino), writes, stats[0].st_ctime_ns)


def _stamp_text(stamp: Stamp) -> str:
    return f"{__version__} {tuple(stamp)}"


def _digest(files: Iterable[Path], store: Path | None = None) -> str:
    digest = xxh3_128(__version__.encode())
    for file in files:
        for block in file_blocks(file, is_locked=file == store):
            digest.update(block)
    return digest.hexdigest()


def _save(path: Path, content: Any) -> None:
    with replacing(path) as draft:
        draft.write_text(json.dumps(content))


def _files(folder: Path) -> list[Path]:
    return sorted(file for file in folder.rglob("*") if file.name != _MANIFEST and file.is_file())


def _listing(folder: Path) -> dict[str, list[int]]:
    stats = {file.relative_to(folder).as_posix(): file.stat() for file in _files(folder)}
    return {name: [stat.st_size, stat.st_mtime_ns] for name, stat in stats.items()}


def _is_whole(folder: Path) -> bool:
    """Whether every file is as it was written. They are read only if their times differ, as in a copied cache."""
    try:
        manifest, listing = json.loads((folder / _MANIFEST).read_bytes()), _listing(folder)
        if manifest["files"] == listing:
            return True
        if manifest["files"].keys() != listing.keys() or manifest["digest"] != _digest(_files(folder)):
            return False
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return False
    with suppress(OSError):  # the cache may be read-only
        (folder / _MANIFEST).write_text(json.dumps(manifest | {"files": listing}))
    return True


def _age(path: Path) -> float:
    return time.time() - path.stat().st_mtime


def _ensure(folder: Path, derive: Derive, is_current: Callable[[], bool] = lambda: True) -> Folder:
    from filelock import FileLock  # slow to import, and seldom needed

    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_name(folder.name + ".lock")):
        if not _is_whole(folder):
            for other in folder.parent.glob(folder.name.rpartition("-")[0] + "-*/"):
                with suppress(FileNotFoundError):
                    if other == folder or _age(other) > _DAY:  # a recent one may be another installation's
                        shutil.rmtree(other, ignore_errors=True)
            folder.mkdir()
            try:
                derive(Folder(folder))
            except BaseException:
                shutil.rmtree(folder, ignore_errors=True)  # the disk may be full
                raise
            if is_current():
                manifest = {"files": _listing(folder), "digest": _digest(_files(folder))}
                (folder / _MANIFEST).write_text(json.dumps(manifest))
    return Folder(folder)


def _record(path: Path) -> dict[str, str]:
    """A store's path, its stamp, and its digest when it had that stamp. All are empty if there is no record."""
    try:
        record = json.loads(path.read_bytes())
        return {key: str(record[key]) for key in ("store", "stamp", "digest")}
    except (OSError, ValueError, LookupError, TypeError):
        return dict.fromkeys(("store", "stamp", "digest"), "")


def drop_orphans() -> None:
    """Remove the arrays that no store has any more."""
    arrays, owned = cache_dir() / "arrays", set()
    with suppress(OSError):
        for path in arrays.glob("*.json"):
            record = _record(path)
            if record["store"] and os.path.exists(record["store"]):  # noqa: PTH110 (this one never raises)
                owned.add(record["digest"])
            else:
                path.unlink(missing_ok=True)
        for folder in arrays.glob("*/"):
            if folder.name not in owned:
                shutil.rmtree(folder, ignore_errors=True)


def _record_of(store: Path) -> Path:
    return cache_dir() / "arrays" / f"{xxh3_128(os.fsencode(store)).hexdigest()}.json"


def drop_arrays(store: Path) -> None:
    """Remove the arrays of whatever was at this path before, unless a copy elsewhere has them too."""
    record = _record_of(store.resolve())
    if _record(record)["stamp"] != _stamp_text(Stamp.of(store)):
        with suppress(OSError):
            record.unlink()
    drop_orphans()


def hand_over_arrays(draft: Path, store: Path, *, keep: bool = False) -> None:
    """Give a store the arrays of its draft. The two must differ only in tables that those do not read.

    With `keep`, the draft keeps them too, for whoever has it open.
    """
    record = _record_of(draft.resolve())
    if (digest := _record(record)["digest"]) and (root := ArrayCache(store, Stamp.of(store))._root):
        with suppress(OSError):  # then they are derived again
            if keep:
                shutil.copytree(record.with_name(digest), root, copy_function=os.link)
            else:
                record.with_name(digest).rename(root)
                record.unlink()


class ArrayCache:
    def __init__(self, store: Path, opened: Stamp) -> None:
        """`opened` is the store's stamp from just before it was opened."""
        self._store, self._opened = store, opened
        self._record = _record_of(store)
        self._arrays = self._record.parent
        self._private: Path | None = None
        self.problem: str | None = None  # why arrays could not be kept, if any could not

    @cached_property
    def _root(self) -> Path | None:
        """The folder that all copies of the store share. None if the file is no longer what was opened."""
        path = self._record
        record, stamp = _record(path), _stamp_text(self._opened)
        if record["stamp"] == stamp:
            return self._arrays / record["digest"]
        try:
            digest = _digest([self._store, *filter(Path.exists, [log_of(self._store)])], self._store)
        except OSError:
            return None
        if Stamp.of(self._store)[:2] != self._opened[:2]:
            return None
        with suppress(OSError):  # with a read-only cache, each process reads the store once
            self._arrays.mkdir(parents=True, exist_ok=True)
            _save(path, {"store": str(self._store), "stamp": stamp, "digest": digest})
        return self._arrays / digest

    def _is_unedited(self) -> bool:
        """The user's own connection can edit an open store. Replacing the file leaves the open one as it was."""
        now = Stamp.of(self._store)
        return now.file != self._opened.file or now.writes == self._opened.writes

    def folder(self, name: str, derive: Derive) -> Folder:
        """The folder of one part, derived first if it is missing or damaged."""
        if self._root and _is_whole(self._root / name):
            with suppress(
                OSError
            ):  # the store may have been made private since, and the cache may be another's
                restrict(self._root, [self._store])
            return Folder(self._root / name)
        if not (self._root and self._is_unedited()):  # what is derived now is no good to other copies
            return self._temporary(name, derive)
        try:
            if not self._root.exists():
                drop_orphans()
            self._root.mkdir(parents=True, exist_ok=True)
            restrict(self._root, [self._store])
            return _ensure(self._root / name, derive, self._is_unedited)
        except OSError as error:
            problem = (
                f"Cannot write the cache in {self._arrays.parent} ({error.strerror or error}). "
                "Set KGSTORE_CACHE to a writable folder with free space."
            )
        is_first, self.problem = not self.problem, problem
        folder = self._temporary(name, derive)
        if is_first:
            warn(f"{problem} Until then a temporary one is used, which is slow.")
        return folder

    def _temporary(self, name: str, derive: Derive) -> Folder:
        try:
            if not self._private:
                self._private = new_folder()
                weakref.finalize(self, shutil.rmtree, self._private, ignore_errors=True)
            return _ensure(self._private / name, derive)
        except OSError as error:
            raise StoreError(self.problem or f"Cannot write a temporary file: {error.strerror}.") from error
