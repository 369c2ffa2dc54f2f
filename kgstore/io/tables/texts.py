"""Which columns of a table hold its texts."""

import statistics
from collections.abc import Sequence

from kgstore.errors import InputError
from kgstore.io.notes import warn
from kgstore.io.tables.cells import header_key
from kgstore.io.tables.table import Row, Table

BODY_HEADERS = (
    *("text", "body", "content", "contents", "message", "description", "comment", "comments", "review"),
    *("abstract", "question", "query", "sentence", "document", "tweet", "post", "feedback", "utterance"),
    *("complaint", "narrative", "verbatim"),
)
SUBJECT_HEADERS = ("subject", "title", "headline", "summary", "short description")


def _words(rows: Sequence[Row], column: int) -> float:
    """The mean number of words in a column's cells. A date has none."""
    texts = (value for row in rows if isinstance(value := row.values[column], str))
    return sum(not word[0].isdigit() for text in texts for word in text.split()) / max(len(rows), 1)


def _usual(table: Table, names: Sequence[str]) -> list[int]:
    """The columns under the first of these names that is not empty. It may be a field inside a cell."""
    rows = table.sample()
    found = [columns for name in names if (columns := table.find_all(name))]
    filled = (columns for columns in found if any(row.joined(columns) for row in rows))
    if found:
        return next(filled, found[0])
    keys = [header_key(name) for name in names]
    inner = [
        (path.count("."), keys.index(key), path)
        for path in table.fields()
        if (key := header_key(path.rpartition(".")[2])) in keys
    ]
    return [table.column(min(inner)[2])] if inner else []


def _ending_in(table: Table, word: str) -> list[int]:
    return [index for index, name in enumerate(table.columns) if header_key(name).endswith(word)][:1]


def text_columns(table: Table, flag: str) -> tuple[int, ...]:
    """The subject and then the body: those with the usual names, or else the one with far the most words."""
    if len(table.columns) == 1 and not table.fields():
        return (0,)
    subject = _usual(table, SUBJECT_HEADERS) or _ending_in(table, "subject")
    body, rows = _usual(table, BODY_HEADERS), table.sample()
    words = {column: _words(rows, column) for column in range(len(table.columns))}
    others = sorted(words.keys() - {*subject, *body}, key=lambda column: (-words[column], column))
    most, runner_up = [*(words[column] for column in others), 0.0, 0.0][:2]
    if not body and most >= max(2 * runner_up, 4 if subject else 2):
        body = [others.pop(0)]
    if not body and not subject:
        raise InputError(
            f"{table.name}: cannot tell which column holds the text. {table.describe()} "
            f"Name it with {flag}, or give it the header 'text'."
        )
    read = statistics.fmean(len(row.joined([*subject, *body]).split()) for row in rows) if rows else 0
    if longer := [column for column in others if words[column] >= max(read, 4)]:
        warn(
            f"{table.name}: the text in {table.named(longer)} is not read, and is longer than what is. "
            f"Name each column to read with {flag}."
        )
    return (*subject, *body)
