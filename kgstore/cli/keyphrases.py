"""`kgstore keyphrases`."""

from typing import Annotated

import typer

import kgstore
from kgstore.cli.batch import open_batch
from kgstore.cli.options import (
    CleanOption,
    ColumnOption,
    EncodingOption,
    FormatOption,
    InputOption,
    OutputOption,
    StoreOption,
    TextsArgument,
    option,
)
from kgstore.cli.output import emit, note
from kgstore.io.tables.writer import write_table

app = typer.Typer()


@app.command()
def keyphrases(
    texts: TextsArgument = None,
    top: Annotated[int, option("--top", "-n", min=1, help="How many phrases.")] = 50,
    input: InputOption = None,
    column: ColumnOption = None,
    output: OutputOption = None,
    encoding: EncodingOption = None,
    clean: CleanOption = True,
    store: StoreOption = None,
    format: FormatOption = None,
) -> None:
    """List the characteristic terms of some texts. The store need not have read them."""
    with open_batch(texts, input, column, encoding) as batch, kgstore.open(store) as kg:
        found = kg.keyphrases(batch.texts(), top, clean=clean)
    if output:
        write_table(output, ["phrase", "score"], ([each.name, round(each.score, 4)] for each in found))
        note(f"Wrote {output}: {len(found):,} phrases.")
    else:
        emit([{"phrase": each.name, "score": each.score} for each in found], format, ["phrase", "score"])
