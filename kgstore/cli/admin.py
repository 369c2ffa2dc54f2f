"""Looking after stores: `info`, `check`, `migrate` and `diff`."""

from pathlib import Path
from typing import Annotated

import typer

import kgstore
from kgstore.cli.options import Format, FormatOption, StoreOption, TopOption
from kgstore.cli.output import emit, note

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
                f"{s['licence'] or 'licence not stated'}",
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
