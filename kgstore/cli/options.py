"""The options that many commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer


class Format(StrEnum):
    table = "table"
    tsv = "tsv"
    csv = "csv"
    json = "json"
    jsonl = "jsonl"


def option(*names: str, help: str, **more: Any) -> Any:
    return typer.Option(*names, help=help, show_default=False, **more)


StoreOption = Annotated[
    Path | None,
    typer.Option(
        "--store", "-s", help="The store. Default: $KGSTORE_PATH, else the starter store.", show_default=False
    ),
]
FormatOption = Annotated[
    Format | None,
    typer.Option("--format", "-f", help="Default: a table on a terminal, TSV in a pipe.", show_default=False),
]
TopOption = Annotated[int, typer.Option("--top", "-n", min=1, help="How many results.")]
ExplainOption = Annotated[bool, typer.Option("--explain", help="Add the evidence for each answer.")]
SpacyOption = Annotated[str, typer.Option(help="The name or folder of the spaCy pipeline.")]
BootstrapOption = Annotated[
    bool, option("--bootstrap", help="Also learn from the unlabelled texts (self-training).")
]

# Of every command that takes many texts.
TextsArgument = Annotated[
    list[str] | None,
    typer.Argument(help="The texts. Give - or nothing to read one per line from stdin.", show_default=False),
]
InputOption = Annotated[
    Path | None, option("--input", "-i", help="A table or folder of texts, or - for a table on stdin.")
]
ColumnOption = Annotated[
    list[str] | None,
    option("--column", "-c", help="A column of text. Repeat it for several, the most important first."),
]
OutputOption = Annotated[Path | None, option("--output", "-o", help="Write every row here, with its answer.")]
CLEAN_HELP = "Ignore markup, web addresses, quoted replies and footers in the texts."
CleanOption = Annotated[bool, typer.Option(help=CLEAN_HELP)]
ENCODING_HELP = "The input's encoding, such as cp1250. Default: UTF-8, UTF-16 or Windows-1252, as detected."
EncodingOption = Annotated[str | None, option(help=ENCODING_HELP)]

BENCHMARK_LAYOUTS = "For the files of public benchmarks"  # a heading in the help of `eval`
