"""Labelled queries generated from patterns, and the exact and rank metrics (section 6.3)."""

import random
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate

from kgstore.api.store import Store
from kgstore.choices import UnderstandMethod
from kgstore.errors import UsageError, check_positive
from kgstore.evaluation.understanding.result import Result, mean
from kgstore.query.lexicon import Lexicon
from kgstore.query.understand.interpretation import Interpretation
from kgstore.query.understand.methods import MODELS
from kgstore.text.tokens import normalize

# The twelve that Simoncic (2015) names, and three more.
PATTERNS = (
    *("[song] lyrics", "[song] sheet", "[song] music video", "[movie] premiere", "[movie] soundtrack"),
    *("[watch brand] watch", "[food] recipe", "[fruit] vitamin", "[university] degree", "[furniture] design"),
    *("watch [tv show]", "read [book]", "[city] hotels", "[band] tour", "[company] stock"),
)
_SLOT = re.compile(r"\[([^\[\]]+)\]")


@dataclass(frozen=True)
class QueryPart:
    """One segment of a generated query. The pattern's own words have no senses to get right."""

    text: str
    senses: frozenset[str] = frozenset()  # the keys of those that have the pattern's concept
    ambiguous: bool = False  # whether the term has other senses too


@dataclass(frozen=True)
class Query:
    pattern: str
    parts: tuple[QueryPart, ...]

    @property
    def text(self) -> str:
        return " ".join(part.text for part in self.parts)

    @property
    def ambiguous(self) -> bool:
        return any(part.ambiguous for part in self.parts)

    def labelled(self) -> dict[str, object]:
        return {
            "pattern": self.pattern,
            "query": self.text,
            "segmentation": "|".join(part.text for part in self.parts),
            "senses": [key for part in self.parts for key in sorted(part.senses)],
            "ambiguous": self.ambiguous,
        }


def _sample(kg: Store, concept: str, count: int, chance: random.Random) -> list[QueryPart]:
    """Instances drawn by P(instance | concept), without replacement. Those of narrower concepts come last."""
    lexicon = kg.db.part(Lexicon)
    rows = kg.db.rows(
        """WITH fitting AS (
               SELECT term, list(key) AS senses, max(weight * prior) AS fit
               FROM kg_sense s JOIN kg_sense_concept c ON sense_id = id
               WHERE c.concept = $concept AND term <> $concept GROUP BY term)
           SELECT term, senses, len(senses) < (SELECT count(*) FROM kg_sense s WHERE s.term = fitting.term),
                  p_instance IS NOT NULL, coalesce(p_instance, fit)
           FROM fitting LEFT JOIN kg_isa ON instance = term AND concept = $concept ORDER BY term""",
        {"concept": lexicon.term(concept) or normalize(concept)},
    )
    drawn = sorted(rows, key=lambda row: (not row[3], chance.expovariate(max(row[4], 1e-12))))[:count]
    return [
        QueryPart(term.replace(" 's", "'s"), frozenset(keys), ambiguous)
        for term, keys, ambiguous, _, _ in drawn
    ]


def generate(kg: Store, pattern: str, count: int = 100, seed: int = 0) -> list[Query]:
    """Up to `count` queries: as many as the pattern's smallest concept has instances."""
    check_positive("count", count)
    pieces = _SLOT.split(pattern)
    if len(pieces) == 1 or any("[" in piece or "]" in piece for piece in pieces):
        raise UsageError(
            f"A pattern needs a concept in square brackets, as in '[song] lyrics', not {pattern!r}."
        )
    chance = random.Random(f"{seed} {pattern}")
    columns = [
        _sample(kg, piece, count, chance) if place % 2 else [QueryPart(piece.strip())] * count
        for place, piece in enumerate(pieces)
        if place % 2 or normalize(piece)
    ]
    return [Query(pattern, parts) for parts in zip(*columns, strict=False)]


def _ranks(query: Query, reading: Interpretation) -> list[float] | None:
    """1/rank of the right sense in each slot, or None if the segments differ."""
    ends = [end - 1 for end in accumulate(len(part.text) + 1 for part in query.parts)]
    if [segment.end for segment in reading.segments] != ends:
        return None
    return [
        next((1 / rank for rank, each in enumerate(segment.alternatives, 1) if each.key in part.senses), 0.0)
        for part, segment in zip(query.parts, reading.segments, strict=True)
        if part.senses
    ]


def exact_metric(query: Query, reading: Interpretation) -> float:
    """Section 6.3.2: 1 if the segments and their concepts are all right."""
    return float(min(_ranks(query, reading) or [0]) == 1)


def rank_metric(query: Query, reading: Interpretation) -> float:
    """Section 6.3.2: the mean inverse rank of the right concepts, and 0 if the segments are wrong."""
    return mean(_ranks(query, reading) or [0])


def patterns(
    kg: Store, by_pattern: Mapping[str, list[Query]], methods: Sequence[UnderstandMethod] = ()
) -> Iterator[Result]:
    """Both metrics for all queries and for the ambiguous ones, and for the first method, for each pattern."""
    queries = [query for made in by_pattern.values() for query in made]
    subsets = {"all": queries, "ambiguous": [query for query in queries if query.ambiguous]}
    for number, method in enumerate(methods or MODELS):
        readings = {query: kg.understand(query.text, method=method) for query in queries}
        for name, subset in (subsets if number else {**subsets, **by_pattern}).items():
            for metric, measure in (("exact", exact_metric), ("rank", rank_metric)):
                yield Result(
                    name,
                    method,
                    metric,
                    mean(measure(query, readings[query]) for query in subset),
                    len(subset),
                )
