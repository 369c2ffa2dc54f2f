"""The phrases that the linker looks for, as memory-mapped files that all workers share."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import duckdb
import marisa_trie
import numpy as np

from kgstore.store.arrays import Folder, Strings
from kgstore.text.phrases import MAX_WORDS


def _with_prefixes(phrases: Strings) -> Iterator[str]:
    for phrase in phrases:
        yield phrase
        while " " in phrase:
            phrase = phrase.rpartition(" ")[0]
            yield phrase


def column(sql: duckdb.DuckDBPyConnection, query: str) -> Iterator[str]:
    for batch in sql.execute(query).to_arrow_reader(1 << 16):
        yield from batch.column(0).to_pylist()


def save_dictionary(path: Path, sql: duckdb.DuckDBPyConnection, table: str) -> Folder:
    """`table` has the columns `number`, dense from 0, and `form`."""
    path.mkdir(exist_ok=True)
    folder = Folder(path)
    folder.save_strings("forms", column(sql, f"SELECT form FROM {table} ORDER BY number"))
    forms = folder.strings("forms")
    trie = marisa_trie.Trie(_with_prefixes(forms), num_tries=1)
    folder.save_trie("forms", trie)
    numbers = np.full(len(trie), -1, np.int32)
    numbers[np.fromiter((trie[form] for form in forms), np.int64, len(forms))] = np.arange(len(forms))
    folder.save_array("numbers", numbers)
    return folder


class Dictionary:
    """Matches word by word. The trie holds every prefix, so most words cost one or two look-ups."""

    def __init__(self, path: Path) -> None:
        self.folder = Folder(path)
        self._slot = self.folder.trie("forms").get
        self._numbers = self.folder.array("numbers").data
        self._first: dict[str, int | None] = {}

    def number(self, form: str) -> int:
        slot = self._slot(form)
        return -1 if slot is None else self._numbers[slot]

    def at(self, words: Sequence[str], start: int) -> list[tuple[int, int]]:
        """The end and number of each form that begins at `start`, the shortest first."""
        phrase = words[start]
        try:
            slot = self._first[phrase]
        except KeyError:
            slot = self._first[phrase] = self._slot(phrase)
        found = []
        end, last = start + 1, min(len(words), start + MAX_WORDS)
        while slot is not None:
            if (number := self._numbers[slot]) >= 0:
                found.append((end, number))
            if end == last:
                break
            phrase = f"{phrase} {words[end]}"
            end += 1
            slot = self._slot(phrase)
        return found
