"""Labels from the command line: typed, from a file, and with examples."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from kgstore.cli.options import option
from kgstore.errors import UsageError

if TYPE_CHECKING:
    from kgstore.query.labels import Label

LabelOption = Annotated[
    list[str] | None, option("--label", "-l", help="NAME or NAME=DESCRIPTION. Repeat it.")
]
LabelsOption = Annotated[
    Path | None,
    option("--labels", help="A list of names, or a table: label, description, parent, examples."),
]
DescriptionOption = Annotated[str | None, option(help="The column of --labels that describes each label.")]
ExampleOption = Annotated[list[str] | None, option("--example", help="LABEL=TEXT, an example. Repeat it.")]
ExamplesOption = Annotated[Path | None, option("--examples", help="A table of examples: text, label.")]


def gather_labels(
    typed: Sequence[str] = (),
    file: Path | None = None,
    description_column: str | None = None,
    examples: Sequence[str] = (),
    examples_file: Path | None = None,
    names: Sequence[str] = (),
) -> "list[Label]":
    """Labels from `name` or `name=description`, from a file, and with examples from `name=text` or a file."""
    from kgstore.query.labels import Label
    from kgstore.sources.labelled import read_labelled
    from kgstore.sources.lists import read_labels

    if description_column and not file:
        raise UsageError("--description-column names a column of the --labels file. Give that file too.")
    rows = read_labels(file, description_column) if file else []
    labels = [Label(row.name, row.description, row.examples, row.parent) for row in rows]
    labels += map(Label, names)
    labels += [Label(name.strip(), text) for name, _, text in (label.partition("=") for label in typed)]
    pairs = [(text, name.strip()) for name, _, text in (example.partition("=") for example in examples)]
    if not all(text.strip() for text, _ in pairs):
        raise UsageError('Write an example as its label, = and its text: --example "billing=I paid twice".')
    if examples_file:
        pairs += [pair for pair in zip(*read_labelled(examples_file), strict=True) if all(pair)]
    texts: dict[str, list[str]] = {}
    for text, name in pairs:
        texts.setdefault(name, []).append(text)
    labels = labels or [Label(name) for name in texts]
    if strangers := sorted(texts.keys() - {label.name for label in labels}):
        raise UsageError(f"There are examples of {strangers[0]!r}, which is not among the labels. Add it.")
    return [replace(label, examples=(*label.examples, *texts.get(label.name, ()))) for label in labels]
