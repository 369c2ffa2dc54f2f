"""A whole build, from checked options to a published store."""

import errno
import gc
import signal
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from types import FrameType

import duckdb
from threadpoolctl import threadpool_limits

from kgstore import progress
from kgstore.errors import BuildError, DamagedStoreError
from kgstore.fingerprint import code_digest
from kgstore.io.files import relock
from kgstore.io.notes import capturing
from kgstore.io.permissions import restrict
from kgstore.paths import cache_dir
from kgstore.pipeline import mentions, read
from kgstore.pipeline.estimate import estimate
from kgstore.pipeline.executors import DaskExecutor, Executor, PoolExecutor
from kgstore.pipeline.leaving import Leaving, find_leaving
from kgstore.pipeline.options import BuildOptions
from kgstore.pipeline.plan import DEFERRED, STAGES
from kgstore.pipeline.publish import publish
from kgstore.pipeline.scrub import scrub
from kgstore.pipeline.stage import connect
from kgstore.pipeline.work import StageRecord, Work, digest, documents_of, key_of, purge
from kgstore.processes import GC_THRESHOLDS
from kgstore.store import migrate
from kgstore.store.additions import check_keepable
from kgstore.store.cache import drop_arrays, log_of
from kgstore.store.database import REVISIONS, attach
from kgstore.store.replace import draft_of, exclusive, replace_store, scratch_for_duckdb
from kgstore.store.schema import metadata
from kgstore.store.sql import parquet


@contextmanager
def watching() -> Iterator[Callable[[], None]]:
    """Yields a function that raises KeyboardInterrupt if one has been raised meanwhile."""
    before, interrupted = signal.getsignal(signal.SIGINT), threading.Event()

    def handle(number: int, frame: FrameType | None) -> None:
        try:
            before(number, frame)  # type: ignore[misc, operator]
        except KeyboardInterrupt:
            interrupted.set()
            raise

    def check() -> None:
        if interrupted.is_set():
            raise KeyboardInterrupt

    can_watch = callable(before) and threading.current_thread() is threading.main_thread()
    if can_watch:
        signal.signal(signal.SIGINT, handle)
    try:
        yield check
    except Exception:
        check()  # whatever a library has turned it into
        raise
    finally:
        if can_watch:
            signal.signal(signal.SIGINT, before)


_NOTES = 20  # of one stage; a folder may hold thousands of tables
_RESUME = "The store is unchanged, and the same command will resume the build."


@dataclass(frozen=True)
class Outcome:
    counts: Mapping[str, int | float]
    warnings: list[str]


@contextmanager
def _explained(options: BuildOptions) -> Iterator[None]:
    """Turn what the machine can do to a build into errors with a remedy."""
    try:
        yield
    except (duckdb.OutOfMemoryException, MemoryError) as error:
        raise BuildError(
            f"The build ran out of memory. Raise --memory-limit, or lower --workers. {_RESUME}"
        ) from error
    except (OSError, duckdb.IOException, duckdb.TransactionException, duckdb.FatalException) as error:
        places = f"{options.work_dir} or {options.store.parent}"
        full = getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT) or "No space left" in str(error)
        if full:
            raise BuildError(
                f"The disk is full at {places}. Free some space, or move --work-dir. {_RESUME}"
            ) from error
        raise BuildError(f"The build could not use its files in {places}: {error}. {_RESUME}") from error
    except duckdb.Error as error:
        if isinstance(error, duckdb.InterruptException) or "KeyboardInterrupt" in str(error):
            raise KeyboardInterrupt from error
        raise
    except RuntimeError as error:
        if "Query interrupted" in str(error):  # how DuckDB reports Ctrl-C
            raise KeyboardInterrupt from error
        raise


@contextmanager
def _lazy_collection() -> Iterator[None]:
    before = gc.get_threshold()
    gc.set_threshold(*GC_THRESHOLDS)
    try:
        yield
    finally:
        gc.set_threshold(*before)


@contextmanager
def _relocking(options: BuildOptions) -> Iterator[None]:
    """This process may have either store open besides."""
    try:
        yield
    finally:
        for store in filter(None, (options.base, options.store)):
            relock(store)


def _previous(store: Path, force: bool) -> Path | None:
    """The store being replaced, if there is anything in it to keep. No other file is ever replaced."""
    if not store.exists():
        return None
    if store.is_dir():
        raise BuildError(f"{store} is a folder. Give --store the name of a file, such as wiki.duckdb.")
    if not force:
        raise BuildError(f"{store} exists. Pass --force to replace it, or choose another --store.")
    if store.is_file() and not store.stat().st_size:
        return None
    try:
        migrate.revision(store)
    except DamagedStoreError as error:
        raise BuildError(
            f"--force replaces only a store, and {store} cannot be read as one. If it is of no use, "
            f"remove it yourself; else choose another --store. ({error})"
        ) from error
    check_keepable(store)
    return store


def _base(options: BuildOptions) -> tuple[Path, str]:
    """A store in today's format for the stages to add to, and a key for its content."""
    source = options.base
    if source:
        revision = migrate.revision(source)
        key = key_of([digest(file) for file in (source, log_of(source)) if file.exists()])
        if revision == REVISIONS[-1]:
            return source, key
    else:
        key = key_of([REVISIONS, {name: table.columns.keys() for name, table in metadata.tables.items()}])
    path = options.work_dir / f"base-{key}.duckdb"
    with exclusive(path, wait=True), draft_of(path) as draft:
        record = path.with_suffix(".digest")
        if not (path.exists() and record.exists() and record.read_bytes() == digest(path).encode()):
            if source:
                migrate.upgraded_copy(source, draft)
            else:
                migrate.upgrade(draft)
            replace_store(draft, path, filter(None, [source]))
            record.write_text(digest(path))
    return path, key


def _executor(options: BuildOptions) -> Executor:
    if options.scheduler:
        return DaskExecutor(options.scheduler, options.work_dir)
    return PoolExecutor(options.workers)


def _leaving(work: Work, options: BuildOptions, base: Path) -> Leaving:
    if not (options.remove or ((options.sources or options.documents) and documents_of(base))):
        return Leaving([], [], [])
    given = parquet(work.run_early(read.STAGE), "texts.parquet")
    with scratch_for_duckdb(options.work_dir) as scratch, connect(options, scratch / "spill") as sql:
        attach(sql, base, "base")
        return find_leaving(sql, given, options)


def _protect_parses(options: BuildOptions) -> None:
    with suppress(OSError):  # the cache may be read-only, and then nothing is written to it
        (cache_dir() / "parses").mkdir(parents=True, exist_ok=True)
        restrict(cache_dir() / "parses", options.originals)


def _purge_caches(options: BuildOptions, leaving: Leaving) -> None:
    for work_dir in filter(Path.is_dir, {options.work_dir, cache_dir() / "work"}):
        purge(work_dir, leaving.digests)
    # Parses are filed under digests of sentences and of clauses cut from them, so one document's cannot be picked out.
    for file in (cache_dir() / "parses").glob("*.sqlite*"):
        file.unlink(missing_ok=True)


def _summary(record: StageRecord) -> str:
    counts = ", ".join(f"{count:,} {name}" for name, count in record.counts.items() if count)
    return f"{record.name}: {counts or 'nothing to do'} ({'reused' if record.reused else f'{record.seconds:.0f} s'})"


def run_build(options: BuildOptions, *, force: bool) -> Outcome:
    # The workers are the parallelism. One thread also keeps sums the same on any number of cores.
    with (
        threadpool_limits(1),
        progress.showing(options.progress),
        _relocking(options),
        _explained(options),
        watching() as check_interrupt,
        _lazy_collection(),
    ):
        options.store.parent.mkdir(parents=True, exist_ok=True)
        options.work_dir.mkdir(parents=True, exist_ok=True)
        with exclusive(options.store), ExitStack() as stack:
            options = replace(options, previous=_previous(options.previous or options.store, force))
            base, base_key = _base(options)
            for message in estimate(options):
                progress.say(message)
            _protect_parses(options)
            executor = _executor(options)
            work = Work(options, base, base_key, executor)
            leaving = _leaving(work, options, base)
            if leaving.numbers:
                folder = stack.enter_context(scratch_for_duckdb(options.work_dir))
                with progress.bar("remove"):
                    base = scrub(base, leaving.numbers, folder, options)
                base_key = key_of([base_key, leaving.numbers, code_digest(scrub.__module__)])
                work = Work(options, base, base_key, executor)
                progress.say(f"remove: {len(leaving.numbers):,} documents")
                _purge_caches(options, leaving)
            stages = [stage for stage in STAGES if not (options.defers and stage in DEFERRED)]
            for number, stage in enumerate(stages, 1):
                with progress.bar(f"{number}/{len(stages) + 1} {stage.name}"):
                    record = work.run(stage)
                check_interrupt()
                for message in record.notes[:_NOTES]:
                    progress.say(message)
                if any(record.counts.values()) and not (record.reused and options.begun):
                    progress.say(_summary(record))
            started = time.monotonic()
            with capturing() as published, progress.bar(f"{len(stages) + 1}/{len(stages) + 1} publish"):
                publish(work, base, options, check_interrupt, is_scrubbed=bool(leaving.numbers))
            if leaving.numbers:
                drop_arrays(options.store)
            if found := work.records.get(mentions.NAME):
                progress.say(_summary(found))
            progress.say(
                f"publish: {options.store.stat().st_size / 1e6:,.0f} MB ({time.monotonic() - started:.0f} s)"
            )
    records = work.records.values()
    counts = {f"{record.name}.{name}": count for record in records for name, count in record.counts.items()}
    if leaving.numbers:
        counts["remove.documents"] = len(leaving.numbers)
    warnings = (warning for record in records for warning in record.warnings)
    return Outcome(counts, [*leaving.messages, *warnings, *published.warnings])
