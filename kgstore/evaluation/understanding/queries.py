"""Search queries that people labelled: their segments, their entities, and the sense of one term."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from kgstore.api.store import Store
from kgstore.choices import UnderstandMethod
from kgstore.evaluation.understanding.result import WITHOUT_STORE, Result, mean
from kgstore.paths import StrPath
from kgstore.query.lexicon import Lexicon
from kgstore.query.understand.interpretation import Segment
from kgstore.query.understand.methods import MODELS
from kgstore.sources.labelled import read_answers
from kgstore.text.titles import title_key
from kgstore.text.tokens import FUNCTION_WORDS, normalize, words

Boundaries = frozenset[int]


def contrast(kg: Store, path: StrPath, methods: Sequence[UnderstandMethod] = ()) -> Iterator[Result]:
    """Right means that `term` is one segment of `query`, and a word of its concept is in `accepted`."""
    rows = [row.cells.values() for row in read_answers(path, "query", "term", "accepted")]
    for method in methods or MODELS:
        right = [
            any(
                normalize(segment.text) == normalize(term)
                and not set(words(accepted)).isdisjoint(words(segment.concept or ""))
                for segment in kg.understand(query, method=method).segments
            )
            for query, term, accepted in rows
        ]
        yield Result("all", method, "accuracy", mean(right), len(rows))


def read_segmentations(path: StrPath) -> dict[str, list[list[str]]]:
    """Each query with its top-voted segmentations."""
    votes: dict[str, list[tuple[float, list[str]]]] = defaultdict(list)
    for row in read_answers(path, "query", "segmentation", "votes"):
        votes[row.cells["query"]].append((row.number("votes"), row.cells["segmentation"].split("|")))
    return {query: [parts for n, parts in each if n == max(each)[0]] for query, each in votes.items()}


def boundaries(segments: Iterable[str]) -> Boundaries:
    """After how many words each segment ends."""
    ends = [0]
    for segment in segments:
        ends.append(ends[-1] + len(words(segment)))
    return frozenset(ends)


def _typed_boundaries(query: str, segments: Sequence[Segment]) -> Boundaries:
    """Labellers split only at spaces, so a boundary inside `wal-mart` or `men's` is not one to them."""
    pieces, start = [], 0
    for segment, following in pairwise(segments):
        if any(map(str.isspace, query[segment.end : following.start])):
            pieces.append(query[start : segment.end])
            start = segment.end
    return boundaries([*pieces, query[start:]])


def _longest_match(kg: Store, query: str) -> Boundaries:
    folded = words(query)
    inside = {
        n for start, end, _ in kg.db.part(Lexicon).matcher.longest(folded) for n in range(start + 1, end)
    }
    return boundaries(query.split()) - inside


def segmentation(
    kg: Store, path: StrPath, methods: Sequence[UnderstandMethod] = ("combined",)
) -> Iterator[Result]:
    """Query accuracy: the segments equal a top-voted segmentation. Every second query is reported apart."""
    gold = {query: set(map(boundaries, best)) for query, best in read_segmentations(path).items()}
    found: dict[str, list[Boundaries]] = {
        method: [_typed_boundaries(query, kg.understand(query, method=method).segments) for query in gold]
        for method in methods
    }
    found["longest match"] = [_longest_match(kg, query) for query in gold]
    found[WITHOUT_STORE] = [boundaries(query.split()) for query in gold]
    for way, answers in found.items():
        right = [answer in best for answer, best in zip(answers, gold.values(), strict=True)]
        for name, subset in (("all", right), ("even queries", right[1::2])):
            yield Result(name, way, "query accuracy", mean(subset), len(subset))


def set_f1(gold: set[str], found: set[str]) -> float:
    """Finding nothing where there is nothing is right."""
    return 2 * len(gold & found) / (len(gold) + len(found)) if gold or found else 1.0


class Titles:
    """The Wikipedia titles that a store knows."""

    def __init__(self, kg: Store) -> None:
        self._keys: dict[str, str] = dict(
            kg.db.rows(
                """SELECT k.key, e.key FROM kg_entity_key k JOIN kg_entity e ON e.id = entity_id
                   WHERE kind IN ('article', 'target')"""
            )
        )

    def __contains__(self, key: object) -> bool:
        return key in self._keys

    def resolved(self, title: str) -> str:
        """The key of the title's entity, if the store has one."""
        return self._keys.get(title_key(title), title_key(title))


def linking(
    kg: Store,
    path: StrPath,
    methods: Sequence[UnderstandMethod] = ("combined", "frequent"),
    split: str | None = None,
) -> Iterator[Result]:
    """The mean F1 of each query's set of Wikipedia titles. Rows with a rank above 0 are not gold."""
    titles = Titles(kg)
    resolved = titles.resolved
    gold: dict[str, set[str]] = {}
    for row in read_answers(path, "query", "entity", optional=("rank", "split")):
        query, entity, rank, part = row.cells.values()
        if split in (None, part):
            gold.setdefault(query, set()).update([resolved(entity)] if entity and rank in ("", "0") else [])
    coverage = mean(title in titles for each in gold.values() for title in each)
    for method in methods:
        found = [
            {
                s.entity
                for s in kg.understand(query, method=method, mend=True).segments
                if s.entity and s.entity in titles
            }
            for query in gold
        ]
        yield Result(
            split or "all", method, "F1", mean(map(set_f1, gold.values(), found)), len(gold), coverage
        )
    each_word = [{resolved(word) for word in words(query) if word not in FUNCTION_WORDS} for query in gold]
    yield Result(split or "all", WITHOUT_STORE, "F1", mean(map(set_f1, gold.values(), each_word)), len(gold))
