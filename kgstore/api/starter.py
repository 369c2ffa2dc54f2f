"""The starter store: WordNet, the tables in `data` and the distilled vectors, built on first use.

Opening it builds what `classify` and the network's questions read. The first other question completes it.
"""

import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from kgstore.errors import KGStoreError, StoreError, warn
from kgstore.paths import begun_starter_path, cache_dir, earlier_starter_paths, packaged, starter_path
from kgstore.processes import cores
from kgstore.store.database import Database

KNOWLEDGE = packaged("data", "wikipedia.knowledge.parquet.xz")
_LOCK = ".first-use.lock"
_MISSING = "No store was named, and there is no starter store yet. Building {}, once."


def _earlier() -> Path | None:
    """The last edition of the starter, whose added tables and corrections are copied. It stays as it is."""
    from kgstore.store import migrate
    from kgstore.store.additions import check_keepable

    path = next(iter(earlier_starter_paths()), None)
    if path is None:
        return None
    try:
        migrate.revision(path)
        check_keepable(path)
    except KGStoreError as error:
        warn(f"Nothing is copied from the earlier starter. {error}")
        return None
    print(f"The earlier starter stays at {path}. What you added to it is copied.", file=sys.stderr)
    return path


def _receipt(path: Path) -> Path:
    """An empty file which says that the starter needs no completing. Opening it to see would slow every command."""
    return path.with_suffix(".complete")


def _build(path: Path, *, may_defer: bool = False) -> None:
    from kgstore import resources
    from kgstore.api.encoder_choice import choose_encoder
    from kgstore.pipeline.options import BuildOptions
    from kgstore.pipeline.runner import run_build
    from kgstore.sources.curated import NAMES, NETWORK

    _receipt(path).unlink(missing_ok=True)
    encoder, encoder_folder = choose_encoder(None)
    defers = may_defer and encoder is not None  # without one, `classify` reads the trained vectors
    begun = begun_starter_path()
    options = BuildOptions(
        store=begun if defers else path,
        defers=defers,
        begun=begun if begun.exists() else None,
        previous=None if path.exists() else _earlier(),
        sources=(KNOWLEDGE, *NAMES, *NETWORK),
        wordnet=resources.wordnet(),
        encoder=encoder,
        encoder_folder=encoder_folder,
        preset="starter",
        workers=cores(),
        work_dir=cache_dir() / "work",
        progress=True,
    )
    for message in run_build(options, force=True).warnings:
        warn(message)
    if not defers:
        _drop_begun()


def _drop_begun() -> None:
    with suppress(OSError):  # Windows keeps a file that is open
        begun_starter_path().unlink()


def _lacks_encoder(path: Path) -> bool:
    """Whether it lacks the encoder. One that the user has extended in place is theirs, and stays as it is."""
    with closing(Database(path)) as db:
        sources = db.rows("SELECT name, format FROM kg_source WHERE format <> 'wordnet'")
    shipped = {file.name for file in packaged("data").rglob("*")}
    return all(format != "encoder" and name in shipped for name, format in sources)


def _add_encoder(path: Path) -> None:
    """Build the starter again if it was built without the encoder, and that can now be had."""
    from filelock import FileLock

    from kgstore import hub
    from kgstore.api.encoder_choice import find_encoder, usual_encoder

    with suppress(StoreError, OSError):  # whoever opens it next says what is wrong
        if not (encoder := usual_encoder()):
            return
        if not _lacks_encoder(path):
            return _receipt(path).touch()
        try:
            find_encoder(encoder, hub.BRIEF)
            with FileLock(path.with_name(_LOCK)):
                if _lacks_encoder(path):
                    print(f"The encoder can now be had. Building {path} with it, once.", file=sys.stderr)
                    _build(path)
        except (KGStoreError, OSError) as error:
            warn(
                "The starter store has no sentence encoder, so it is less accurate. It is built again as soon as "
                f"the encoder can be had; KGSTORE_ENCODER=none stops trying. {error}"
            )


@contextmanager
def _first_use() -> Iterator[None]:
    """Of several processes that find the starter missing, one builds it and the rest wait."""
    from filelock import FileLock

    folder = starter_path().parent
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(folder / _LOCK)
        lock.acquire()
    except OSError as error:
        raise StoreError(
            f"Cannot build the starter store in {folder}: {error.strerror}. "
            "Set KGSTORE_DATA to a writable folder, or name a store with --store."
        ) from error
    try:
        yield
    finally:
        lock.release()


def ensure_starter() -> Path:
    """The path of the whole starter store."""
    path = starter_path()
    if not path.exists():
        needs = f"This needs the rest of the starter store. Completing {path}, once."
        print(needs if begun_starter_path().exists() else _MISSING.format(path), file=sys.stderr)
        with _first_use():
            if not path.exists():
                _build(path)
    elif not _receipt(path).exists():
        _drop_begun()  # which a kill may have left
        _add_encoder(path)
    return path


def begin_starter() -> Database:
    """The starter store, which may be only begun."""
    path, begun = starter_path(), begun_starter_path()
    if path.exists():
        return Database(ensure_starter())
    with suppress(StoreError):  # it is missing or damaged, or another process has just completed it
        return Database(begun, ensure_starter)
    print(_MISSING.format(path), file=sys.stderr)
    with _first_use():
        with suppress(StoreError):
            return Database(begun, ensure_starter)
        if not path.exists():
            begun.unlink(missing_ok=True)
            _build(path, may_defer=True)
        return Database(path) if path.exists() else Database(begun, ensure_starter)
