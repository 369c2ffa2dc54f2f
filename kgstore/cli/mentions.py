"""The command that lists the entities and terms in texts."""

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

import kgstore
from kgstore.cli.batch import Item, Record, open_batch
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

if TYPE_CHECKING:
    from kgstore import Mention

app = typer.Typer()

_COLUMNS = ("mention", "start", "end", "entity", "concept", "score")
_FREQUENT = 3  # texts
_SHOWN = 20


def _record(found: "Mention") -> Record:
    values = (found.text, found.start, found.end, found.entity, found.concept, found.score)
    return dict(zip(_COLUMNS, values, strict=True))


def _note_unknown(texts: Counter[str], spellings: dict[str, str]) -> None:
    frequent = [(name, count) for name, count in texts.most_common(_SHOWN) if count >= _FREQUENT]
    if frequent:
        listed = ", ".join(f"{spellings[name]} ({count:,})" for name, count in frequent)
        note(f"Frequent names that the store lacks, with their numbers of texts: {listed}.")
        note("To teach it them, build on it: kgstore build TEXTS --base STORE --store NEW")


@app.command()
def mentions(
    text: TextsArgument = None,
    input: InputOption = None,
    column: ColumnOption = None,
    output: OutputOption = None,
    encoding: EncodingOption = None,
    names: Annotated[bool, option("--names", help="Keep proper names only.")] = False,
    clean: CleanOption = True,
    store: StoreOption = None,
    format: FormatOption = None,
) -> None:
    """Find the entities and terms in texts, and the frequent names that the store lacks.

    Each mention is a row. With several texts, a text without mentions gets one empty row.
    """
    from kgstore.query.documents.mentions import unknown_names

    unknown: Counter[str] = Counter()
    spellings: dict[str, str] = {}
    with open_batch(text, input, column, encoding) as batch, kgstore.open(store) as kg:

        def records(items: Iterator[Item]) -> Iterator[list[Record]]:
            for item in items:
                found = kg.mentions(item.text, names=names, clean=clean)
                for name, spelling in unknown_names(kg.db, found).items():
                    unknown[name] += 1
                    spellings.setdefault(name, spelling)
                yield list(map(_record, found)) or [dict.fromkeys(_COLUMNS)]

        if text and len(text) == 1 and text != ["-"] and not output:
            emit(map(_record, kg.mentions(text[0], names=names, clean=clean)), format, _COLUMNS)
        else:
            batch.annotate(records, _COLUMNS, output, format)
    _note_unknown(unknown, spellings)
