"""`kgstore sql`."""

import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatch
from pathlib import Path
from typing import Annotated

import typer

import kgstore
from kgstore.cli.batch import whole_argument
from kgstore.cli.options import FormatOption, StoreOption
from kgstore.cli.output import emit, note
from kgstore.io.files import same_file
from kgstore.io.streams import read_text
from kgstore.io.tables.cells import arrow_rows
from kgstore.io.tables.writer import write_batches

app = typer.Typer()


def _statements(query: str | None, file: Path | None) -> str:
    if (query is None) == (file is None):
        raise kgstore.UsageError(
            """Give one query, as in: kgstore sql "FROM concepts('apple')", or a --file."""
        )
    return read_text(file) if file else whole_argument(query or "")


def _check_not_read(output: Path, found: Iterable[Sequence[str]]) -> None:
    """A query names the files that it reads in its strings, perhaps by a pattern."""
    for name in {name for names in found for name in names if "." in name} if output.exists() else ():
        if same_file(output, Path(name)) or fnmatch(str(output.absolute()), str(Path(name).absolute())):
            raise kgstore.UsageError(f"{output} is a file that the query reads. Write to another file.")


@app.command()
def sql(
    query: Annotated[str | None, typer.Argument(help="SQL, or - for stdin.", show_default=False)] = None,
    file: Annotated[Path | None, typer.Option(help="A file of SQL.", show_default=False)] = None,
    param: Annotated[
        list[str] | None, typer.Option("--param", "-p", help="NAME=TEXT, for $NAME in the query. Repeat it.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write the rows here, in the extension's format.")
    ] = None,
    store: StoreOption = None,
    format: FormatOption = None,
) -> None:
    """Run SQL on the store, with functions such as kg_classify, kg_understand and kg_search."""
    from kgstore.api.sql import query_batches

    statements = _statements(query, file)
    pairs = [given.partition("=") for given in param or ()]
    if not all(name and equals for name, equals, _ in pairs):
        raise kgstore.UsageError("Write a parameter as its name, = and its value: --param term=apple.")
    if output and format:
        raise kgstore.UsageError("--output takes its format from the file's extension. Drop --format.")
    parameters = {name: value for name, _, value in pairs} or None
    if output:
        _check_not_read(output, [*re.findall(r"""'([^']+)'|"([^"]+)"|([\w./-]+)""", statements), *pairs])
    with kgstore.open(store) as kg, query_batches(kg.db, statements, parameters) as (schema, batches):
        if output:
            return note(f"Wrote {output}: {write_batches(output, schema, batches):,} rows.")
        emit(
            (dict(zip(schema.names, row, strict=True)) for batch in batches for row in arrow_rows(batch)),
            format,
            schema.names,
        )
