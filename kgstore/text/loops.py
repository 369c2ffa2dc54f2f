"""The inner loops of reading many texts, for a machine that had no C compiler. `loops.c` has each one too.

Its loops over a lattice have their twins in the files that it names. Tests hold each pair to the same results.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from importlib import import_module
from itertools import chain, count
from typing import Any

import numpy as np

from kgstore.numeric.linalg import Ints

try:
    compiled: Any = import_module("kgstore.text._loops")
except ImportError:
    compiled = None

_SEED = hash("kgstore") % 2**64  # differs between processes, so that nobody can send words that collide


def number_words(texts: Sequence[str], words: Callable[[str], list[str]]) -> tuple[list[str], Ints, Ints]:
    """The distinct words, every word in turn as a position among them, and where each text starts in that.

    `words` is the tokeniser. The compiled loop splits plain ASCII as that would, and calls it for the rest.
    """
    if compiled:
        found, ids, starts = compiled.number_words(tuple(texts), words, _SEED)
        return found, np.frombuffer(ids, np.int32), np.frombuffer(starts, np.int64)
    numbers: dict[str, int] = defaultdict(count().__next__)
    # No word spans white space, so the tokeniser need only see each distinct chunk between spaces once.
    of_chunk = cache(lambda chunk: [numbers[word] for word in words(chunk)])
    each = [list(chain.from_iterable(map(of_chunk, text.split()))) for text in texts]
    return list(numbers), np.fromiter(chain.from_iterable(each), np.int32), np.cumsum([0, *map(len, each)])


class LineFinder:
    """Finds the lines that have one of some openings or endings, which are ASCII in lower case, in any case."""

    def __init__(self, openings: Sequence[str], endings: Sequence[str] = ()) -> None:
        self._openings, self._endings = tuple(openings), tuple(endings)
        self._joined = ["".join(f"{piece}\n" for piece in pieces) for pieces in (openings, endings)]

    def among(self, lines: list[str]) -> list[int]:
        if compiled:
            found: list[int] = compiled.lines_with(lines, *self._joined)
            return found
        lowered = enumerate(map(str.lower, lines))
        return [at for at, line in lowered if line.startswith(self._openings) or line.endswith(self._endings)]


class PhraseFinder:
    """Finds which of up to 21 phrases a text holds, in one pass. Each has three characters or more."""

    def __init__(self, *phrases: str) -> None:
        bits = [0] * 256
        for number, phrase in enumerate(phrases):
            for place in range(3):
                bits[ord(phrase[place]) % 256] |= 1 << 3 * number + place
        self._phrases, self._bits = phrases, np.array(bits, np.uint64).tobytes()

    def within(self, text: str) -> set[str]:
        if compiled:
            found: set[str] = compiled.phrases_in(text, self._phrases, self._bits)
            return found
        return set(filter(text.__contains__, self._phrases))
