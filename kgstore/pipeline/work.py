"""The work folder: each stage's output, kept under a key made of its inputs. Files count by their content."""

import dataclasses
import errno
import gc
import hashlib
import json
import re
import shutil
import time
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import lru_cache
from pathlib import Path

import duckdb
import numpy as np
import psutil
import pyarrow as pa
from filelock import FileLock, Timeout

from kgstore.errors import InputError, KGStoreError
from kgstore.fingerprint import code_digest
from kgstore.io.files import replacing, sweep
from kgstore.io.notes import capturing
from kgstore.io.permissions import restrict
from kgstore.pipeline.executors import Executor
from kgstore.pipeline.options import BuildOptions
from kgstore.pipeline.shards import read_rows
from kgstore.pipeline.stage import Job, Stage
from kgstore.store.database import attach, private_connection
from kgstore.version import __version__


@lru_cache(maxsize=1 << 16)
def _content_digest(path: Path, size: int, modified: int, changed: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


def digest(path: Path) -> str:
    """A digest of a file's bytes, or of the names and bytes of a folder's visible files."""
    try:
        if path.is_dir():
            names = sorted(file.relative_to(path) for file in path.rglob("*") if file.is_file())
            visible = [name for name in names if not any(part.startswith(".") for part in name.parts)]
            return key_of([(name.as_posix(), digest(path / name)) for name in visible])
        stat = path.stat()
        return _content_digest(path, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)
    except OSError as error:
        raise InputError(f"Cannot read {error.filename or path}: {error.strerror}.") from error


def _plain(value: object) -> object:
    if isinstance(value, Path):
        return {"name": value.name, "digest": digest(value)}
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, set | frozenset):
        return sorted(value)
    raise TypeError(f"A stage's parameters cannot hold a {type(value).__name__}.")


def as_json(value: object) -> str:
    return json.dumps(value, default=_plain, sort_keys=True)


def key_of(value: object) -> str:
    return hashlib.sha256(as_json(value).encode()).hexdigest()[:32]


_RECORD = "stage.json"
_DOCUMENTS = "documents.digests"  # of the user's documents that a stage's folder may have something of
_LONG_SECONDS = 5


@dataclass(frozen=True)
class StageRecord:
    name: str
    key: str
    parameters: str  # JSON
    counts: Mapping[str, int | float]
    seconds: float
    cpu_seconds: float
    warnings: list[str]
    notes: list[str]
    reused: bool = False


def cpu_seconds() -> float:
    """Of this process and of its workers that have ended."""
    times = psutil.Process().cpu_times()
    return float(times.user + times.system + times.children_user + times.children_system)


def _sizes(folder: Path) -> dict[str, int]:
    return {
        file.name: file.stat().st_size for file in folder.iterdir() if file.is_file() and file.name != _RECORD
    }


def _finished(folder: Path) -> StageRecord | None:
    """The record of an earlier run. A folder that was finished and then damaged is removed."""
    if not (folder / _RECORD).exists():
        return None
    try:
        saved = json.loads((folder / _RECORD).read_bytes())
        if saved["sizes"] == _sizes(folder):
            return StageRecord(**saved["record"] | {"reused": True})
    except (ValueError, KeyError, TypeError):
        pass
    shutil.rmtree(folder)
    return None


def _is_not_damage(error: Exception) -> bool:
    """Starting again would not mend these, and would throw away the shards that are done."""
    return (
        isinstance(error, KGStoreError | MemoryError | duckdb.OutOfMemoryException)
        or getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        or re.search("No space left|[Ii]nterrupt", str(error)) is not None
    )


def documents_of(store: Path) -> list[int]:
    """The digests of the user's documents in a store of today's format."""
    with private_connection() as sql:
        attach(sql, store, "store")
        return [digest for (digest,) in sql.execute("SELECT DISTINCT digest FROM store.kg_text").fetchall()]


def purge(work_dir: Path, digests: Collection[int]) -> None:
    """Remove whatever any build made from these documents, and whatever does not say what it was made from."""
    sweep(work_dir)
    for path in work_dir.glob("*-" + "[0-9a-f]" * 32 + "*"):
        if re.fullmatch(r"base-\w{32}\.duckdb", path.name):
            with suppress(KGStoreError, duckdb.Error):
                if set(documents_of(path)).isdisjoint(digests):
                    continue
            path.unlink(missing_ok=True)
        elif path.is_dir() and re.fullmatch(r"[a-z]+-\w{32}", path.name):
            with suppress(Timeout), FileLock(path.with_suffix(".lock"), timeout=0):
                listed = path / _DOCUMENTS
                if not listed.exists() or np.isin(np.fromfile(listed, np.int64), list(digests)).any():
                    shutil.rmtree(path)


class Work:
    """Runs stages, or finds that they have been run. Builds of different stores can share one folder."""

    def __init__(self, options: BuildOptions, base: Path, base_key: str, executor: Executor) -> None:
        self._options, self._base, self._base_key = options, base, base_key
        self._executor = executor
        self.records: dict[str, StageRecord] = {}
        self.folders: dict[str, Path] = {}
        self._documents = documents_of(base)
        self._early: dict[str, StageRecord] = {}

    def run_early(self, stage: Stage) -> Path:
        """Run a stage ahead of its turn, at which it will be reported, and give its folder."""
        self._early[stage.name] = self.run(stage)
        del self.records[stage.name]
        return self.folders.pop(stage.name)

    def _list_documents(self, folder: Path) -> None:
        given = read_rows(self.folders["read"] / "texts.parquet", "digest") if "read" in self.folders else []
        with replacing(folder / _DOCUMENTS) as draft:
            np.array([*self._documents, *(digest for (digest,) in given)], np.int64).tofile(draft)

    def run(self, stage: Stage) -> StageRecord:
        with capturing():  # what the files give rise to is said when the stage runs
            parameters = as_json({"settings": stage.settings, "options": stage.parameters(self._options)})
        needs = [self.records[name].key for name in stage.needs]
        code = code_digest(stage.run.__module__)
        key = key_of([__version__, stage.name, code, parameters, needs, self._base_key])
        folder = self.folders[stage.name] = self._options.work_dir / f"{stage.name}-{key}"
        with FileLock(folder.with_suffix(".lock")):
            record = (
                self._early.get(stage.name)
                or _finished(folder)
                or self._resume(stage, folder, key, parameters)
            )
            shutil.rmtree(folder / "scratch", ignore_errors=True)
        self.records[stage.name] = record
        return record

    def _resume(self, stage: Stage, folder: Path, key: str, parameters: str) -> StageRecord:
        """What an earlier run left may be cut short. If the stage fails on it, it starts again from nothing."""
        if folder.exists():
            try:
                return self._produce(stage, folder, key, parameters)
            except Exception as error:
                if _is_not_damage(error):
                    raise
                shutil.rmtree(folder)
        return self._produce(stage, folder, key, parameters)

    def _produce(self, stage: Stage, folder: Path, key: str, parameters: str) -> StageRecord:
        folder.mkdir(exist_ok=True)
        restrict(folder, self._options.originals)
        if stage.name != "read":  # which has yet to find them
            self._list_documents(folder)
        inputs = {name: self.folders[name] for name in stage.needs}
        started, cpu = time.monotonic(), cpu_seconds()
        with capturing() as captured:
            counts = stage.run(Job(stage.name, folder, inputs, self._base, self._options, self._executor))
        if stage.name == "read":
            self._list_documents(folder)
        record = StageRecord(
            stage.name,
            key,
            parameters,
            dict(counts),
            time.monotonic() - started,
            cpu_seconds() - cpu,
            captured.warnings,
            captured.notes,
        )
        saved = json.dumps({"record": asdict(record), "sizes": _sizes(folder)})
        with replacing(folder / _RECORD) as draft:
            draft.write_text(saved)
        # A full collection would take most of a small build's time, and only a long stage leaves old garbage.
        gc.collect(2 if record.seconds > _LONG_SECONDS else 1)
        pa.default_memory_pool().release_unused()
        return record
