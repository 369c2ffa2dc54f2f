"""Documents from JSON Lines and from tables."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from kgstore.io.skips import Skips, place
from kgstore.io.streams import Source
from kgstore.io.tables import read_texts
from kgstore.io.tables.cells import cell_list, cell_text
from kgstore.io.tables.objects import json_lines
from kgstore.sources.records import Document, Link

_SAMPLE = 2000  # rows
_REPEATED_SHARE = 0.02
_OPENING = 2000  # characters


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


class _Titles:
    """A title that comes again over another text, which does not name it, is a subject and no article's."""

    def __init__(self) -> None:
        self._texts: dict[str, int] = {}

    def checked(self, document: Document) -> Document:
        title, text = document.title, document.text
        if not title or document.links or title.casefold() in text[:_OPENING].casefold():
            return document
        is_first = self._texts.setdefault(title, hash(text)) == hash(text)
        return document if is_first else Document("text", f"{title}\n{text}")


def read_json_documents(source: Source, skips: Skips) -> Iterator[Document]:
    titles = _Titles()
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
            yield titles.checked(document)


def _listed_links(cell: Any) -> Any:
    """A CSV file holds them as JSON."""
    if isinstance(cell, str):
        try:
            return json.loads(cell) if cell.startswith("[{") else None
        except (ValueError, RecursionError):
            raise ValueError("'links' is not valid JSON") from None
    return cell if isinstance(cell, list) else None


def _are_subjects(titled: Sequence[tuple[str, str]]) -> bool:
    """Whether the titles head tickets: many stand over several texts, none of which names them."""
    texts: dict[str, set[str]] = {}
    for title, text in titled:
        if title and title.casefold() not in text.casefold():
            texts.setdefault(title.casefold(), set()).add(text)
    return sum(len(same) - 1 for same in texts.values()) > _REPEATED_SHARE * len(titled)


def read_table_documents(
    path: Path, named: Sequence[str], skips: Skips, encoding: str | None
) -> Iterator[Document]:
    table, columns = read_texts(path, named, skips=skips, encoding=encoding, flag="--text-column")
    with table:
        title, links, categories = table.find("title"), table.find("links"), table.find("categories")
        body = [column for column in columns if column != title]
        titled = (
            [(row.text(title), row.joined(body)) for row in table.sample(_SAMPLE)]
            if title is not None
            else []
        )
        # Titles alone, such as headlines, are texts.
        if not body or (named and title in columns) or (links is None and _are_subjects(titled)):
            title, body = None, list(columns)
        table.report({"title": [title], "text": body, "links": [links], "categories": [categories]})
        titles = _Titles()
        for row in table:
            try:
                listed = _listed_links(row.value(links))
                # Offsets count from the start of the cell as it is.
                text = str(row.values[body[-1]] or "") if listed else row.joined(body)
                document = _document(text, row.text(title), listed, row.value(categories))
            except ValueError as error:
                skips.add(row.where, str(error))
            else:
                yield titles.checked(document)
