"""Documents from JSON Lines and from tables."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from kgstore.io.skips import Skips, place
from kgstore.io.streams import Source
from kgstore.io.tables import read_texts
from kgstore.io.tables.cells import cell_list, cell_text
from kgstore.io.tables.objects import json_lines
from kgstore.sources.records import Document, Link


def _offset(value: Any) -> int:
    """A data frame may have turned 13 into 13.0."""
    if type(value) is not int and not (type(value) is float and value.is_integer()):
        raise TypeError(value)
    return int(value)


def _links(listed: Any, text: str) -> tuple[Link, ...]:
    try:
        if all(isinstance(link, str) for link in listed):  # web addresses, under the same name
            return ()
        links = [
            Link(_offset(link["start"]), _offset(link["end"]), link["target"].strip()) for link in listed
        ]
    except (TypeError, KeyError, AttributeError):
        raise ValueError(
            "each of 'links' needs a 'target', and whole numbers for 'start' and 'end'"
        ) from None
    for start, end, target in links:
        if not 0 <= start <= end <= len(text):
            raise ValueError(f"the link to {target!r} is not within the text. Count offsets in code points")
    return tuple(sorted(link for link in links if link.target and link.start < link.end))


def _document(text: str, title: str, links: Any, categories: Any) -> Document:
    if not title and not text.strip():
        raise ValueError("the text is empty")
    if not links and "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return Document(
        "article" if title else "text",
        text,
        " ".join(title.split()) or None,
        links=_links(links, text) if links else (),
        categories=tuple(cell_list(categories)) if categories else (),
    )


def read_json_documents(source: Source, skips: Skips) -> Iterator[Document]:
    for line, record in json_lines(source, skips):
        try:
            if not isinstance(record, dict) or not isinstance(text := record.get("text"), str):
                raise ValueError("the record has no 'text' that is a string")
            if record.get("subject") and not record.get("links"):
                text = f"{cell_text(record['subject'])}\n{text}"
            document = _document(
                text, cell_text(record.get("title")), record.get("links"), record.get("categories")
            )
        except ValueError as error:
            skips.add(place(source.name, line), str(error))
        else:
            yield document


def _listed_links(cell: Any) -> Any:
    """A CSV file holds them as JSON."""
    if isinstance(cell, str):
        try:
            return json.loads(cell) if cell.startswith("[{") else None
        except (ValueError, RecursionError):
            raise ValueError("'links' is not valid JSON") from None
    return cell if isinstance(cell, list) else None


def read_table_documents(path: Path, skips: Skips, encoding: str | None) -> Iterator[Document]:
    table, columns = read_texts(path, skips=skips, encoding=encoding)
    with table:
        title, links, categories = table.find("title"), table.find("links"), table.find("categories")
        if columns == (title,):  # titles alone, such as headlines, are texts
            title = None
        body = [column for column in columns if column != title]
        for row in table:
            try:
                listed = _listed_links(row.value(links))
                # Offsets count from the start of the cell as it is.
                text = str(row.values[body[-1]] or "") if listed else row.joined(body)
                document = _document(text, row.text(title), listed, row.value(categories))
            except ValueError as error:
                skips.add(row.where, str(error))
            else:
                yield document
