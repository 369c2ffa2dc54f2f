"""Relatedness against people's judgements."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from kgstore.api.store import Store
from kgstore.choices import RelatednessMethod
from kgstore.errors import InputError, NoEvidenceError, UnknownTermError
from kgstore.evaluation.metrics import spearman
from kgstore.sources.labelled import read_answers

_FIRST = ("name1", "word1", "entity1", "term1", "a", "seed")
_SECOND = ("name2", "word2", "entity2", "term2", "b", "entity")


class Judgement(NamedTuple):
    a: str
    b: str
    score: float
    group: str  # ranks compare only within one seed's list


@dataclass(frozen=True)
class Correlation:
    method: str
    pairs: int
    spearman: float
    coverage: float


def read_pairs(path: Path) -> list[Judgement]:
    """Two columns of things and a `score`, or a `rank` in which 1 is the most related to the first thing."""
    rows = read_answers(path, _FIRST, _SECOND, optional=("score", "rank"))
    is_ranked = not rows[0].cells["score"] and rows[0].cells["rank"]
    pairs = []
    for row in rows:
        a, b = row.texts("name1", "name2")
        pairs.append(
            Judgement(a, b, -row.number("rank"), a) if is_ranked else Judgement(a, b, row.number("score"), "")
        )
    if len(pairs) < 2:
        raise InputError(f"{path} has fewer than two pairs, so there is nothing to correlate.")
    return pairs


def _score(kg: Store, pair: Judgement, method: RelatednessMethod) -> float:
    try:
        return kg.relatedness(pair.a, pair.b, method=method)
    except (UnknownTermError, NoEvidenceError):
        return math.nan


def evaluate(kg: Store, pairs: Sequence[Judgement], method: RelatednessMethod = "default") -> Correlation:
    scores = [_score(kg, pair, method) for pair in pairs]
    groups: dict[str, list[int]] = defaultdict(list)
    for position, pair in enumerate(pairs):
        groups[pair.group].append(position)
    correlations = [
        spearman([pairs[i].score for i in group], [scores[i] for i in group]) for group in groups.values()
    ]
    correlation = fmean(0.0 if math.isnan(value) else value for value in correlations)
    return Correlation(method, len(pairs), correlation, fmean(not math.isnan(score) for score in scores))
