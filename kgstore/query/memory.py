"""What was worked out for a word, kept for the next text that has it."""

import threading
from collections.abc import Callable, Sequence
from itertools import count, repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kgstore.linalg import Ints

Tables = Sequence[NDArray[Any]]

_MOST_BYTES, _MOST_WORDS = 64_000_000, 150_000
_CELLS_A_BLOCK, _LEAST_BLOCK = 1 << 19, 256  # a block of new words stays in the processor's cache


class WordMemory:
    """Tables with a row for each word that was met. When they are full, empty ones take their place.

    A row is written once, so threads can read the tables that they were given without a lock.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._rows: dict[str, int] = {}
        self._tables: Tables = ()

    def recall(self, words: Sequence[str], work_out: Callable[[Ints], Tables]) -> tuple[Tables, Ints]:
        """The tables, and the row of each of some distinct words.

        `work_out` gives the rows of the words at some places. A row must not depend on the other words.
        """
        with self._lock:
            rows = np.fromiter(map(self._rows.get, words, repeat(-1)), np.intp, len(words))
            new = (rows < 0).nonzero()[0]
            if not self._tables or len(self._rows) + len(new) > len(self._tables[0]):
                new = np.arange(len(words))
                self._rows, self._tables = {}, _empty(work_out(new[:0]), len(words))
            if len(new):
                self._add(words, new, work_out)
                rows[new] = np.arange(len(self._rows) - len(new), len(self._rows))
            return self._tables, rows

    def _add(self, words: Sequence[str], new: Ints, work_out: Callable[[Ints], Tables]) -> None:
        step = max(_LEAST_BLOCK, _CELLS_A_BLOCK // sum(table[:1].size for table in self._tables))
        for start in range(0, len(new), step):
            places, first = new[start : start + step], len(self._rows)
            for table, block in zip(self._tables, work_out(places), strict=True):
                table[first : first + len(places)] = block
            self._rows.update(zip([words[place] for place in places.tolist()], count(first)))


def _empty(like: Tables, least: int) -> Tables:
    """At their full size at once. The system gives them memory only as they fill."""
    row_bytes = sum(table.itemsize * int(np.prod(table.shape[1:])) for table in like)
    size = max(min(_MOST_BYTES // row_bytes, _MOST_WORDS), least, 1)
    return [np.empty((size, *table.shape[1:]), table.dtype) for table in like]
