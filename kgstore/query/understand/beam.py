"""Joint search over segmentations and senses (section 6.2).

A reading picks spans that tile the words, and one candidate in each. Its score is the sum of the candidates'
own scores and of their pairwise scores.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kgstore.numeric.linalg import Floats, Ints
from kgstore.text import loops

# The first word, the word after the last, and the range of its candidates.
Extent = tuple[int, int, int, int]


class Path(NamedTuple):
    score: float
    spans: list[int]
    candidates: list[int]


class _Block(NamedTuple):
    """The partial readings that end with one span."""

    span: int
    scores: Floats
    fields: Floats  # for each reading, what every candidate would add to it
    kept: Ints  # their places among all extensions


def best_paths(spans: Sequence[Extent], unary: Floats, pair: Floats, width: int, top: int = 1) -> list[Path]:
    """The `top` best readings. `spans` are sorted by their first word, and each lies on some tiling.

    The search is exact until more than `width` partial readings end in one span, and a beam from there on.
    """
    search = loops.compiled.beam_search if loops.compiled else _search
    found = map(Path._make, search(list(spans), spans[-1][1], unary, pair, width, top))
    return sorted(found, key=lambda path: -path.score)[:top]


def _search(
    spans: Sequence[Extent], length: int, unary: Floats, pair: Floats, width: int, top: int
) -> list[Path]:
    """The `top` best readings that end with each last span. Of equals, the first stay. `loops.c` has this too."""
    ending: list[list[_Block]] = [[] for _ in range(length + 1)]
    at, scores, fields = 0, np.zeros(1, np.float32), unary[None]
    for number, (start, end, low, high) in enumerate(spans):
        if start != at:
            at = start
            scores = np.concatenate([block.scores for block in ending[start]])
            fields = np.concatenate([block.fields for block in ending[start]])
        totals = (scores[:, None] + fields[:, low:high]).ravel()
        kept = np.sort((-totals).argsort(kind="stable")[: top if end == length else width])
        parents, choices = np.divmod(kept, high - low)
        ending[end].append(_Block(number, totals[kept], fields[parents] + pair[low + choices], kept))
    final = np.concatenate([block.scores for block in ending[length]])
    return [_trace(spans, ending, place, score) for place, score in enumerate(final.tolist())]


def _trace(spans: Sequence[Extent], ending: list[list[_Block]], place: int, score: float) -> Path:
    chosen, candidates, at = [], [], len(ending) - 1
    while at:
        for block in ending[at]:
            if place < len(block.scores):
                break
            place -= len(block.scores)
        at, _, low, high = spans[block.span]
        place, choice = divmod(int(block.kept[place]), high - low)
        chosen.append(block.span)
        candidates.append(low + choice)
    return Path(score, chosen[::-1], candidates[::-1])
