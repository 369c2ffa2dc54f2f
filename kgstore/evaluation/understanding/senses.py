"""Word sense disambiguation in sentences, where each sense is named by an article's title."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from kgstore.api.store import Store
from kgstore.choices import UnderstandMethod
from kgstore.errors import UnknownTermError
from kgstore.evaluation.understanding.result import WITHOUT_STORE, Result, mean
from kgstore.linalg import Floats, unit
from kgstore.paths import StrPath
from kgstore.query.understand.directions import Directions
from kgstore.query.understand.inventory import Inventory
from kgstore.query.understand.scoring import VECTORS
from kgstore.sources.labelled import read_answers
from kgstore.text.titles import split_title, title_key
from kgstore.text.tokens import normalize, words

_ALIKE = 0.4  # the cosine below which a sense is none of the titles
_ARTICLE = """
    SELECT e.key FROM kg_entity_key k JOIN kg_entity e ON e.id = entity_id
    WHERE lower(k.key) = lower(?) ORDER BY k.key DESC LIMIT 1"""


def _meanings(kg: Store, term: str) -> list[tuple[str, str, Floats]]:
    """The key, the entity and the direction of each thing that `disambiguate` can take a term for."""
    inventory, space = kg.db.part(Inventory), kg.db.part(Directions)
    form = inventory.form(term)
    found = {row: inventory.candidate(row) for row in range(form.low, form.high)}
    return [
        (
            one.sense or one.entity,
            one.entity,
            unit(np.dot([1, 0.5], space.take(inventory.keys[row, VECTORS]))),
        )
        for row, one in found.items()
        if one.kind == "term"
    ]


def _direction(kg: Store, title: str, article: str | None, term: str) -> Floats:
    """That of the title's entity, plus that of its words other than the term."""
    name, qualifier = split_title(title)
    others = [word for word in words(title) if word != term]
    direction = unit(
        kg.db.part(Directions).take([0, *(kg.db.part(Inventory).form(w).vector for w in others)]).sum(axis=0)
    )
    meanings = _meanings(kg, normalize(name))
    named = [vector for _, entity, vector in meanings if entity == article]
    if not qualifier:  # a bare title is its name's main meaning
        named += [vector for _, _, vector in meanings[:1]]
    return np.asarray(unit(direction + named[0]) if named else direction)


def title_map(kg: Store, word: str, titles: Sequence[str]) -> dict[str, str]:
    """The title that each of a word's senses counts as, by one rule that sees no labelled sentence.

    A sense whose entity has the title counts as it. Any other counts as the title whose vector is nearest to
    its own, unless none is near.
    """
    term = normalize(word)
    meanings = _meanings(kg, term)
    best: dict[str, tuple[float, str]] = {}
    for title in titles:
        article = kg.db.value(_ARTICLE, [title_key(title)])
        direction = _direction(kg, title_key(title), article, term)
        for key, entity, vector in meanings:
            likeness = 2.0 if entity == article else float(vector @ direction)
            best[key] = max(best.get(key, (_ALIKE, "")), (likeness, title))
    return {key: title for key, (_, title) in best.items() if title}


def _answers(
    kg: Store, word: str, place: int, sentence: str, titles: dict[str, str], method: UnderstandMethod
) -> tuple[str | None, str | None]:
    """The likeliest of the titles, and the title of the sense that was chosen among all of the store's."""
    offset = len(" ".join(sentence.split(" ")[:place])) + (place > 0)
    try:
        segments = kg.disambiguate(sentence, word, method=method)
    except UnknownTermError:
        return None, None
    segment = min(segments, key=lambda each: abs(each.start - offset), default=None)
    if segment is None or not segment.alternatives:
        return None, None
    mass: dict[str, float] = defaultdict(float)
    for each in segment.alternatives:
        if each.key in titles:
            mass[titles[each.key]] += each.score
    return max(mass, key=mass.__getitem__, default=None), titles.get(segment.alternatives[0].key)


def disambiguation(
    kg: Store, path: StrPath, methods: Sequence[UnderstandMethod] = ("combined", "frequent")
) -> Iterator[Result]:
    """Accuracy over all rows. The file's titles for a word are its inventory, as is usual in this task."""
    rows = [
        (row.cells["word"], row.cells["sense"], int(row.number("token_index")), row.cells["sentence"])
        for row in read_answers(path, "word", "sense", "token_index", "sentence")
    ]
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for word, sense, _, _ in rows:
        counts[word][sense] += 1
    maps = {word: title_map(kg, word, sorted(senses)) for word, senses in counts.items()}
    coverage = mean(sense in maps[word].values() for word, sense, _, _ in rows)
    for method in methods:
        answers = [_answers(kg, word, place, text, maps[word], method) for word, _, place, text in rows]
        closed, free = (
            [answer[n] == row[1] for answer, row in zip(answers, rows, strict=True)] for n in (0, 1)
        )
        yield Result("all", method, "accuracy", mean(closed), len(rows), coverage)
        yield Result("even rows", method, "accuracy", mean(closed[1::2]), len(rows) // 2)
        yield Result("all", method, "accuracy among all the store's senses", mean(free), len(rows), coverage)
    commonest = sum(max(senses.values()) for senses in counts.values()) / len(rows)
    yield Result("all", f"the file's commonest sense, {WITHOUT_STORE}", "accuracy", commonest, len(rows))
