"""The one runner behind every command that answers many texts: where they come from, and where the rows go."""

import inspect
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import wraps
from itertools import starmap, tee
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from kgstore import progress
from kgstore.cli.options import ColumnOption, EncodingOption, Format, InputOption, option
from kgstore.cli.output import emit_bursts, note
from kgstore.errors import UsageError
from kgstore.io.files import same_file
from kgstore.io.notes import Skips, capturing
from kgstore.io.streams import check_encoding, read_text
from kgstore.io.tables import Row, Table, read_lines, read_texts
from kgstore.io.tables.cells import added_columns, distinct
from kgstore.io.tables.writer import write_table
from kgstore.text.columns import join_columns

Record = Mapping[str, Any]
StrictOption = Annotated[
    bool,
    option(
        "--strict", help="Stop at the first file of a folder that cannot be read, instead of skipping it."
    ),
]


class Item(NamedTuple):
    text: str
    where: str  # its place in the input, for a message


# Takes the items as a stream, and gives for each in turn the records of its output rows, which are seldom several.
Answerer = Callable[[Iterator[Item]], Iterable[Sequence[Record]]]


@dataclass(frozen=True)
class TextInput:
    table: Table
    columns: Sequence[int]  # those that hold the text
    name: str  # what the command calls a text

    def texts(self) -> Iterator[str]:
        """The text of every row, from the start. A blank row has an empty one."""
        return (join_columns(row.prose(self.columns)) for row in self.table.rows(keep_blank=True))

    def _count(self) -> int | None:
        """The number of rows, if they can be read twice."""
        with capturing():
            return None if self.table.bursts else sum(1 for _ in self.table.scan(Skips()))

    def _check_in_place(self, output: Path) -> None:
        lost = list(self.table.left_out)
        if self.table.format in ("lines", "markdown", "html", "xml", "mail", "subtitles", "document"):
            lost.append("its format")
        with capturing() as captured:
            deque(self.table.scan(self.table.skips), maxlen=0)
        if captured.warnings:  # the only one is of bytes that cannot be decoded
            lost.append("the bytes that are not in its encoding")
        if lost:
            raise UsageError(f"Writing over {output} would lose {' and '.join(lost)}. Write to another file.")

    def annotate(
        self,
        answer: Answerer,
        names: Sequence[str],
        output: Path | None,
        format: Format | None,
        details: Sequence[str] = (),
        *,
        together: bool = False,
    ) -> None:
        """Write every row with the columns `names` added. Only JSON on stdout shows the records' `details`.

        Piped lines are printed as they arrive, with a call of `answer` for each burst of them, unless they have
        to be answered `together`.
        """

        def answered(burst: Iterator[Row]) -> Iterator[tuple[Row, Record]]:
            rows, ahead = tee(burst)
            answers = answer(Item(join_columns(row.prose(self.columns)), row.where) for row in ahead)
            return ((row, record) for row, records in zip(rows, answers, strict=True) for record in records)

        everything = self.table.rows(keep_blank=True)
        width = len(self.table.columns) - self.table.reached
        own = self.table.columns[:width]
        columns = [*own, *added_columns(own, names)]
        if output:
            if same_file(output, Path(self.table.name)):
                self._check_in_place(output)
            if format:
                note("Warning: --output takes its format from the file's extension, so --format is not used.")
            values = (
                [*row.values[:width], *(record[name] for name in names)]
                for row, record in answered(everything)
            )
            with progress.bar("rows", self._count() if progress.is_live() else None, "rows") as advance:
                written = write_table(output, columns, progress.counting(values, advance), like=self.table)
            note(f"Wrote {output}: {written:,} rows.")
            return
        shown = distinct(columns)
        keys = [*shown, *added_columns(shown, details)]

        def printed(row: Row, record: Record) -> Record:
            found = dict(
                zip(keys, [*row.values[:width], *(record[name] for name in (*names, *details))], strict=True)
            )
            return found if self.name in found else found | {self.name: row.joined(self.columns)}

        bursts = [everything] if together or self.table.bursts is None else self.table.bursts
        emit_bursts((starmap(printed, answered(burst)) for burst in bursts), format, shown)


@dataclass(frozen=True)
class InputOptions:
    """The options that say where a command's texts come from, if they are not typed."""

    input: InputOption = None
    column: ColumnOption = None
    encoding: EncodingOption = None
    strict: StrictOption = False

    @contextmanager
    def open(
        self,
        texts: Sequence[str] | None,
        name: str = "text",
        other_uses: Callable[[Table], Mapping[str, Sequence[int]]] = lambda _: {},
    ) -> Iterator[TextInput]:
        """Typed texts, the lines of stdin, or a table. Stdin is a table only with `--input -` or `--column`.

        `other_uses` finds the columns that the command reads besides the text.
        """
        input, columns, encoding = self.input, self.column, self.encoding
        check_encoding(encoding)
        if texts and input:
            raise UsageError(f"Give {name}s or --input, not both.")
        if columns and not input:
            if list(texts or ["-"]) != ["-"]:
                raise UsageError("--column names a column of --input. Give that too; - is stdin.")
            input = Path("-")
        if not (texts or input) and sys.stdin.isatty():
            raise UsageError(f"Give {name}s, or a file with --input, or pipe lines in.")
        if input:
            table, chosen = read_texts(input, columns or (), encoding=encoding, skip_files=not self.strict)
        else:
            table, chosen = read_lines(texts or ["-"], name, encoding), (0,)
        with table:
            table.report({name: chosen, **other_uses(table)})
            yield TextInput(table, chosen, name)


def with_input_options(command: Callable[..., None]) -> Callable[..., None]:
    """Shows Typer the fields of `InputOptions` in the place of a command's parameter `source`."""
    shared, signature = inspect.signature(InputOptions).parameters, inspect.signature(command)

    @wraps(command)
    def run(**arguments: Any) -> None:
        source = InputOptions(**{name: arguments.pop(name) for name in shared})
        command(source=source, **arguments)

    groups = (shared.values() if name == "source" else [each] for name, each in signature.parameters.items())
    parameters = [each.replace(kind=each.KEYWORD_ONLY) for group in groups for each in group]
    run.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    return run


def whole_argument(argument: str) -> str:
    """The argument, or for `-` all of stdin."""
    return read_text(Path("-")) if argument == "-" else argument
