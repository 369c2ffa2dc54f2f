"""Looking after stores and the cache: `info`, `check`, `migrate`, `diff`, `warm` and `cache`."""

import re
import shutil
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer

import kgstore
from kgstore.cli.options import Format, FormatOption, StoreOption, TopOption
from kgstore.cli.output import emit, note
from kgstore.errors import BuildError, check_choice
from kgstore.io import files
from kgstore.paths import begun_starter_path, cache_dir, starter_path

app = typer.Typer()


@app.command()
def info(store: StoreOption = None, format: FormatOption = None) -> None:
    """What a store holds, and what it was built from."""
    with kgstore.open(store) as kg:
        found = kg.info()
    if format in (Format.json, Format.jsonl):
        return emit([found], format)
    facts = [
        ("path", str(found.path)),
        ("size", f"{found.bytes / 1e6:,.1f} MB"),
        ("format", found.format),
        ("built", f"{found.built_at} by {found.built_by}"),
        *((name, f"{count:,}") for name, count in found.counts.items()),
        *(
            (
                "source",
                f"{s['name']}: {s['format']}, {s['records']:,} records, {s['skipped']:,} skipped, "
                + (s["licence"] or "licence not stated").partition("\n")[0],
            )
            for s in found.sources
        ),
        ("stages", ", ".join(f"{stage['name']} {stage['seconds']:.0f} s" for stage in found.stages)),
    ]
    emit(({"fact": fact, "value": value} for fact, value in facts), format)


@app.command()
def check(store: StoreOption = None, format: FormatOption = None) -> None:
    """Check a store's integrity. The exit status is 1 if something is wrong."""
    with kgstore.open(store) as kg:
        broken = kg.check()
        if not broken:
            return note(f"{kg.path} is sound.")
        emit(({"invariant": rule, "offending rows": rows} for rule, rows in broken.items()), format)
        raise kgstore.StoreError(
            f"{kg.path} breaks {len(broken)} of its invariants. Build it again with --force."
        )


@app.command()
def migrate(store: StoreOption = None) -> None:
    """Convert a store from an earlier kgstore to the current format."""
    before, after = kgstore.migrate(store)
    note(
        f"The store is up to date, at format {after}."
        if before == after
        else f"Migrated from format {before} to {after}, with nothing lost. Building it again from its "
        "sources would make it smaller still, and add what only a build can: "
        "the encoder's word vectors, and your documents for search."
    )


@app.command()
def diff(
    old: Annotated[Path, typer.Argument(help="The earlier store.")],
    new: Annotated[Path, typer.Argument(help="The later store.")],
    top: TopOption = 5,
    format: FormatOption = None,
) -> None:
    """What changed between two stores: how many of each thing, with examples."""
    with kgstore.open(old) as kg:
        emit(kg.diff(new, top=top), format)


_HOLDS = {
    "work": "each stage's output, to resume and reuse builds",
    "parses": "parsed sentences, to spare later builds the parser",
    "arrays": "memory-mapped copies of stores' hot tables",
    "downloads": "Wikipedia dumps",
    "resources": "WordNet and the spaCy pipeline",
    "written": "digests of outputs, to tell whether they were edited since",
    "starter": "the starter store",
}
# A work folder may be one that the user keeps other things in, so only what a build names is removed.
_WORK = re.compile(r"\.?[a-z]+-[0-9a-f]{32}(\.[a-z.]+)?|publish-\w+\.tmp|" + files.NAME.pattern)


@dataclass(frozen=True)
class Kept:
    part: str
    megabytes: float
    path: Path
    holds: str


def _path(part: str, work_dir: Path | None) -> Path:
    return (
        starter_path()
        if part == "starter"
        else work_dir
        if part == "work" and work_dir
        else cache_dir() / part
    )


def _contents(part: str, work_dir: Path | None) -> list[Path]:
    path = _path(part, work_dir)
    if part == "work":
        return [entry for entry in path.glob("*") if _WORK.fullmatch(entry.name)]
    return list(filter(Path.exists, [path, begun_starter_path()] if part == "starter" else [path]))


def _size(paths: Sequence[Path]) -> int:
    return sum(file.stat().st_size for path in paths for file in (path, *path.rglob("*")) if file.is_file())


def _usage(work_dir: Path | None = None) -> list[Kept]:
    return [
        Kept(part, round(_size(_contents(part, work_dir)) / 1e6, 1), _path(part, work_dir), holds)
        for part, holds in _HOLDS.items()
    ]


def _clear(parts: Sequence[str], work_dir: Path | None = None) -> int:
    """Remove these parts, and give the bytes freed. `all` spares the starter, which may hold an analyst's tables."""
    from filelock import FileLock, Timeout

    for part in parts:
        check_choice("--clear", part, (*_HOLDS, "all"))
    chosen = [part for part in _HOLDS if part in parts or ("all" in parts and part != "starter")]
    with ExitStack() as locks:
        for lock in _path("work", work_dir).glob("*.lock") if chosen != ["arrays"] else ():
            try:
                locks.enter_context(FileLock(lock, timeout=0))
            except Timeout as error:
                raise BuildError(
                    "A build is using the work folder. Clear it when the build has ended."
                ) from error
        doomed = [path for part in chosen for path in _contents(part, work_dir)]
        freed = _size(doomed)
        for path in doomed:
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink()
    return freed


@app.command()
def cache(
    clear: Annotated[
        list[str] | None,
        typer.Option(
            help="Remove a part: work, parses, arrays, downloads, resources, written, all of those, or starter."
        ),
    ] = None,
    work_dir: Annotated[
        Path | None, typer.Option(help="The work folder, if builds were given their own.")
    ] = None,
    format: FormatOption = None,
) -> None:
    """Show the work folder and caches, or clear them. All can be made or fetched again."""
    from kgstore.store.cache import drop_orphans

    drop_orphans()
    if clear:
        note(f"Freed {_clear(clear, work_dir) / 1e6:,.1f} MB.")
    emit(_usage(work_dir), format)


@app.command()
def warm(store: StoreOption = None) -> None:
    """Derive all of a store's arrays now, so that no question has to. They then serve any copy of the store."""
    with kgstore.open(store) as kg:
        kg.warm()
        note(f"{kg.path} is warm. Its arrays are in {cache_dir() / 'arrays'}.")
