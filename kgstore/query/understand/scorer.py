"""The scores of Simoncic (2015), section 6.2: one for each candidate, and one for each pair of candidates."""

from collections.abc import Collection, Iterator
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from kgstore.model.associations import Associations, Keys, TermAssociations, digest
from kgstore.model.word_vectors import WordVectors
from kgstore.numeric.linalg import Floats
from kgstore.numeric.vectors import VectorTable
from kgstore.query.understand.beam import Path
from kgstore.query.understand.directions import Directions
from kgstore.query.understand.guessing import NameKinds
from kgstore.query.understand.inventory import KEY, PLAIN, PROPER, TERM, TRAIT, VERB, Inventory
from kgstore.query.understand.lattice import Lattice
from kgstore.query.understand.methods import SETTINGS, SenseModel
from kgstore.query.understand.segmentation import Span
from kgstore.results import Scored
from kgstore.store.database import Database
from kgstore.text import loops
from kgstore.text.wordlists import ANY_DETERMINERS, BEFORE_VERB, FUNCTION_WORDS, PREPOSITIONS

_PREPOSITIONS = {phrase: digest("pp", phrase) for phrase in PREPOSITIONS}


class Slot(NamedTuple):
    """What a verb or preposition says about the spans on one side of it."""

    candidate: int
    role: str
    column: int
    spans: list[int]


def verb_position(words: list[str], place: int) -> float:
    """Between 1 where only a verb could stand, and -1 where none could."""
    before = words[place - 1] if place else ""
    after = words[place + 1] if place + 1 < len(words) else ""
    if before in BEFORE_VERB:
        return 1.0 if before != "to" or after else 0.0
    if before in ANY_DETERMINERS or before in _PREPOSITIONS or after == "of":
        return -1.0
    if after in ANY_DETERMINERS:
        return 1.0
    return -1.0 if not after else 0.0 if before else 0.5


def _modifies(words: list[str], end: int) -> bool:
    """Whether the word before `end` stands before a noun, alone or in a pair."""
    following = (
        words[end + 2 : end + 3] if words[end : end + 1] in (["and"], ["or"]) else words[end : end + 1]
    )
    return any(word not in FUNCTION_WORDS for word in following)


def _following(lattice: Lattice, place: int) -> list[int]:
    last = place + (lattice.words[place] in ANY_DETERMINERS)
    return [n for n, extent in enumerate(lattice.extents) if place <= extent[0] <= last]


def slots(inventory: Inventory, lattice: Lattice) -> Iterator[Slot]:
    words = lattice.words
    for span, (start, end, low, _) in zip(lattice.spans, lattice.extents, strict=True):
        if end - start > 1 or lattice.candidates[low] != span.form.low:
            continue
        if span.form.flags & VERB:
            phrase = inventory.candidate(span.form.low).term
            if start:
                before = [n for n, extent in enumerate(lattice.extents) if extent[1] == start]
                yield Slot(low, "subject", digest("subject", phrase), before)
            if end < len(words) and words[end] in _PREPOSITIONS:
                phrase, end = f"{phrase} {words[end]}", end + 1
            if end < len(words):
                yield Slot(low, "object", digest("object", phrase), _following(lattice, end))
        elif words[start] in _PREPOSITIONS and end < len(words):
            phrases = (" ".join(words[first:end]) for first in range(max(0, end - 4), end))
            column = next(_PREPOSITIONS[phrase] for phrase in phrases if phrase in _PREPOSITIONS)
            yield Slot(low, "pp", column, _following(lattice, end))


_TABLES = np.array([KEY["ir"], KEY["cr"], KEY["tc_concept"]])
VECTORS = np.array([KEY["entity_vector"], KEY["concept_vector"]])


class Scores(NamedTuple):
    unary: Floats
    pair: Floats  # 0 where the two overlap
    # The rest is kept to explain an answer, to guess at unknown words, and to remember names.
    slots: list[Slot]
    columns: Keys  # of the counts, by span and then by slot
    vectors: Keys  # by span
    keys: Keys  # by candidate, from the inventory
    traits: Floats


# The features of a sense by itself: those that the inventory has, and then those that depend on the text.
FIXED = tuple(name for name in TRAIT if name in SenseModel.__annotations__)
OWN_FEATURES = (*FIXED, "lower_name", "capital_noun", "named")
_FIXED = np.array([TRAIT[name] for name in FIXED])
_CUES = np.array([KEY["title_column"], KEY["concept_column"]])
_SHARES = np.array([TRAIT["probability"], TRAIT["is_noun"]])
_ONE = np.ones(1, np.float32)


class _Weights(NamedTuple):
    traits: Floats
    tables: Floats
    vectors: Floats


@cache
def _weights(model: SenseModel) -> _Weights:
    traits = [getattr(model, name) if name in FIXED else 0.0 for name in TRAIT]
    tables = [model.ir, model.cr, model.tc_concept]
    return _Weights(
        *(np.array(row, np.float32) for row in (traits, tables, [model.entity_vector, model.concept_vector]))
    )


def _by_case(lattice: Lattice, traits: Floats, owners: Keys) -> tuple[Floats, Floats]:
    """Whether each candidate is a name in lower case, and whether it is no name though it has a capital."""
    cases, proper = (
        np.array(lattice.cases or [0] * len(lattice.spans)).take(owners),
        traits[:, TRAIT["proper"]],
    )
    return (cases < 0) * proper, (cases > 0) * (1 - proper)


def _is_named(lattice: Lattice, keys: Keys, named: Collection[int]) -> Floats:
    """Whether each candidate of one word is among the referents `named`, or has its full name in this text."""
    referents, full = keys[:, KEY["ir"]].tolist(), set()
    for span, (start, end, low, high) in zip(lattice.spans, lattice.extents, strict=True):
        if end - start > 1:
            if span.form.flags & PROPER:
                full.add(referents[low])
            referents[low:high] = [-1] * (high - low)
    return np.array([each in named or each in full for each in referents], np.float32)


def _fading(lattice: Lattice) -> tuple[float, float]:
    """How much a span counts as context at no distance, and how fast that fades."""
    others = max(len(lattice.words) - 1, 1)
    fading = SETTINGS.nearness if others >= 8 else 0.0  # else all are near
    return max(others**-SETTINGS.redundancy, SETTINGS.brief / others) * (1 + 3 * fading), fading


def attention(lattice: Lattice, own: int) -> list[float]:
    """How much each span counts as context for one."""
    (share, fading), start = _fading(lattice), lattice.extents[own][0]
    return [share / (1 + fading * abs(extent[0] - start)) for extent in lattice.extents]


def _attentions(lattice: Lattice) -> Floats:
    return np.array([attention(lattice, span) for span in range(len(lattice.spans))], np.float32)


def _are_apart(lattice: Lattice) -> Any:
    """By candidate and span. A segment is no context for words that it overlaps."""
    starts, ends, _, _ = np.array(lattice.extents).T
    return ((starts[:, None] >= ends) | (ends[:, None] <= starts))[lattice.owners]


def _is_titled(keys: Keys, columns: Keys) -> Any:
    """By candidate and column: whether that is its concept, or the region or qualifier in its title."""
    return (keys[:, _CUES, None] == columns).any(axis=1) & (columns != 0)


def _against_term(evidence: Floats, traits: Floats, lattice: Lattice) -> Floats:
    """Measure each sense's evidence against its term's, so that segmentations can be compared.

    Otherwise every further segment would bring further pairs, and so a higher score.
    """
    lows = [extent[2] for extent in lattice.extents]
    expected = np.add.reduceat(evidence * traits[:, TRAIT["probability"], None], lows)[lattice.owners]
    return np.asarray(evidence + expected * (SETTINGS.coherence - traits[:, TRAIT["is_noun"], None]))


def _add_cosines(evidence: Floats, space: VectorTable, rows: Keys, weights: Floats, vectors: Keys) -> None:
    """To its first columns, the weighted cosines of each candidate's two `rows` with each span's vector."""
    if loops.compiled:
        table = space.codes, space.places, space.scales, space.codes.shape[1]
        loops.compiled.add_cosines(evidence, rows, weights, vectors, *table)
    else:
        evidence[:, : len(vectors)] += (weights @ space[rows]).dot(space[vectors].T)


def _pairs(lattice: Lattice, evidence: Floats, keys: Keys, traits: Floats, columns: Keys, title: float) -> Floats:
    """What each candidate gains from the span of each other one."""
    if loops.compiled:
        pair = np.zeros((len(keys), len(keys)), np.float32)
        arrays = pair, evidence, traits.take(_SHARES, 1), keys.take(_CUES, 1), columns
        loops.compiled.fill_pairs(*arrays, lattice.extents, title, SETTINGS.coherence, *_fading(lattice))
        return pair
    count = len(lattice.spans)
    context = evidence[:, :count] + np.float32(title) * _is_titled(keys, columns[:count])
    context = _against_term(context, traits, lattice) * _attentions(lattice)[lattice.owners]
    return np.asarray((context * _are_apart(lattice)).take(lattice.owners, 1))


def _is_unknown_name(inventory: Inventory, lattice: Lattice, span: Span) -> bool:
    """Whether the store has no meaning for a span or its last word, and it is no number or code."""
    inventory_lacks = span.form[:2] == (0, 1) and not inventory.form(lattice.words[span.end - 1]).low
    return inventory_lacks and all(
        word.isalpha() and len(word) > 1 for word in lattice.words[span.start : span.end]
    )


def field_of(scores: Scores, path: Path) -> Floats:
    """Each candidate's score, given those of a reading."""
    field: Floats = np.add.reduce(scores.pair.take(path.candidates, 0)) + scores.unary
    return field


def _unary(lattice: Lattice, traits: Floats, model: SenseModel, weights: Floats) -> Floats:
    s, words, owners = SETTINGS, lattice.words, np.array(lattice.owners)
    is_noun = traits[:, TRAIT["is_noun"]]
    unary: Floats = traits.dot(weights)
    # These choose among a span's senses. The best of them gets 0, so that they move no boundary.
    lows = [extent[2] for extent in lattice.extents]
    unary -= is_noun * (np.maximum.reduceat(np.where(is_noun, unary, -99), lows).take(owners) - s.noun)
    # The bonus for nouns is within a span. Between spans it would reward splitting.
    spans = [s.boundaries * span.score - s.noun * (span.form.flags & TERM) for span in lattice.spans]
    unary += np.array(spans, np.float32).take(owners) + traits[:, TRAIT["plain_odds"]]
    for span, (start, _, low, high) in zip(lattice.spans, lattice.extents, strict=True):
        flags = span.form.flags
        if flags & PLAIN and flags & TERM and lattice.candidates[low] == span.form.low:
            if flags & VERB:
                unary[low] += s.verb_position * verb_position(words, start)
            elif high - low == 1:
                unary[low] += s.noun
            elif not traits[low, TRAIT["plain_odds"]]:  # a function word that may be a name
                unary[low] += s.noun + s.function_word
    if lattice.cases:
        lower_name, capital_noun = _by_case(lattice, traits, owners)
        unary += model.lower_name * lower_name + model.capital_noun * capital_noun
    for place in traits[:, TRAIT["language"]].nonzero()[0].tolist():
        span = lattice.spans[lattice.owners[place]]
        if span.form.flags & PLAIN and _modifies(words, span.end):
            unary[place] -= s.adjective
    return unary


class SenseScorer:
    def __init__(self, db: Database) -> None:
        self._db = db
        self.inventory = db.part(Inventory)
        self._associations = db.part(Associations)
        self._space = db.part(Directions).vectors
        self._gain = SETTINGS.distilled if db.part(WordVectors).model == "encoder" else 1.0

    def own_features(self, lattice: Lattice, named: Collection[int] | None) -> Floats:
        """For each candidate, a row of `OWN_FEATURES`. `scores` weighs these, and this is for fitting them."""
        candidates, owners = np.array(lattice.candidates), np.array(lattice.owners)
        keys, traits = self.inventory.keys.take(candidates, 0), self.inventory.traits.take(candidates)
        earlier = np.zeros(len(keys)) if named is None else _is_named(lattice, keys, named)
        return np.column_stack([traits[:, _FIXED], *_by_case(lattice, traits, owners), earlier])

    def scores(self, lattice: Lattice, model: SenseModel, named: Collection[int] | None = None) -> Scores:
        """`named` has the referents of a text's earlier sentences, and is None for a query."""
        weights, count = _weights(model), len(lattice.spans)
        candidates = np.array(lattice.candidates)
        keys, traits = self.inventory.keys.take(candidates, 0), self.inventory.traits.take(candidates)
        unary = _unary(lattice, traits, model, weights.traits)
        if named is not None and model.named:
            unary += model.named * _is_named(lattice, keys, named)
        roles = list(slots(self.inventory, lattice)) if model.object else []
        of_spans, vectors = self._contexts(lattice, keys)
        columns = np.array(of_spans + [slot.column for slot in roles], np.int64)
        evidence = self._associations.sums(keys.take(_TABLES, 1), weights.tables, columns)
        if model.tc_term:
            terms = keys.take([KEY["tc_term"]], 1)
            evidence += model.tc_term * self._db.part(TermAssociations).sums(terms, _ONE, columns)
            evidence[:, :count] += model.tc_term * self._associations.sums(terms, _ONE, columns[:count])
        if model.entity_vector or model.concept_vector:
            _add_cosines(evidence, self._space, keys.take(VECTORS, 1), self._gain * weights.vectors, vectors)
        pair = _pairs(lattice, evidence, keys, traits, columns, model.title)
        if model.cr_concepts:
            between = self._associations.get(keys[:, KEY["cr"], None] ^ keys[:, KEY["concept_column"]])
            between = _against_term(between, traits, lattice) * _are_apart(lattice)[:, lattice.owners]
            pair += model.cr_concepts * _attentions(lattice).mean() * between
        for column, slot in enumerate(roles, count):
            added = getattr(model, slot.role) * evidence[:, column]
            for span in slot.spans:
                _, _, low, high = lattice.extents[span]
                pair[low:high, slot.candidate] += added[low:high]
        if model.by_token:
            total = _against_term(self._by_token(lattice, keys), traits, lattice)[:, 0]
            unary += model.ir * _attentions(lattice).mean() * total
            pair[:] = 0
        return Scores(unary, pair + pair.T, roles, columns, vectors, keys, traits)

    def signals(self, row: int, scores: Scores) -> Floats:
        """What `scores` weighs for one row of the inventory, by span and slot: three counts, two cosines and the title."""
        keys, count = self.inventory.keys[[row]], len(scores.vectors)
        found = np.zeros((6, len(scores.columns)), np.float32)
        found[:3] = self._associations.sums(keys[0, _TABLES, None], _ONE, scores.columns)
        found[3:5, :count] = self._gain * self._space[keys[0, VECTORS]].dot(self._space[scores.vectors].T)
        found[5] = _is_titled(keys, scores.columns)
        return found

    def guess(self, lattice: Lattice, scores: Scores, model: SenseModel, path: Path, own: int) -> tuple[Scored, ...]:
        """The concepts that the other segments suggest for an unknown one."""
        if not (model.cr and len(path.spans) > 1 and _is_unknown_name(self.inventory, lattice, lattice.spans[own])):
            return ()
        kinds = self._db.part(NameKinds)
        if not kinds.can_guess:
            return ()
        weights = np.array(attention(lattice, own), np.float32).take(path.spans)
        weights[path.spans.index(own)] = 0
        around = weights.dot(self._space[scores.vectors.take(path.spans)])
        cosines = (model.entity_vector + model.concept_vector) * kinds.vectors.dot(around)
        columns = scores.columns.take(path.spans)
        for slot in scores.slots:
            if own in slot.spans and slot.candidate in path.candidates:
                verbs, shares = np.zeros(0, np.int64), _ONE[:0]
                start = lattice.extents[lattice.owners[slot.candidate]][0]
                if slot.role == "pp" and start:
                    noun = self.inventory.form(lattice.words[start - 1]).vector
                    verbs, shares = kinds.verbs_like(self._space, noun, slot.column)
                columns = np.concatenate((columns, [slot.column], verbs))
                weights = np.concatenate((weights, getattr(model, slot.role) * np.concatenate((_ONE, shares))))
        # A concept's counts also stand in for those of the name itself.
        tables = np.array([model.cr + model.ir, model.tc_concept], np.float32)
        return kinds.guess(self._associations.sums(kinds.keys, tables, columns).dot(weights) + cosines)

    def _contexts(self, lattice: Lattice, keys: Keys) -> tuple[list[int], Keys]:
        """What each span is to the others: a column of the counts, and a vector. A compound is its last word."""
        terms = keys[:, KEY["term_column"]].tolist()
        columns, vectors = [], []
        for span, (start, end, low, high) in zip(lattice.spans, lattice.extents, strict=True):
            form = span.form
            if form.flags & TERM or end - start == 1:
                column = terms[low] or terms[min(low + 1, high - 1)]
            else:
                form = self.inventory.form(lattice.words[end - 1])
                column = int(
                    self.inventory.keys[
                        min(form.low + (form.flags & PLAIN > 0), form.high - 1), KEY["term_column"]
                    ]
                )
            columns.append(column)
            vectors.append(form.vector)
        return columns, np.array(vectors, np.int64)

    def _by_token(self, lattice: Lattice, keys: Keys) -> Floats:
        """Section 6.2.1.1: each sense against each word outside its own segment."""
        terms = [self.inventory.candidate(self.inventory.form(word).high - 1).term for word in lattice.words]
        found = self._associations.get(
            keys[:, KEY["ir"], None] ^ np.array([digest("np", term) for term in terms])
        )
        for start, end, low, high in lattice.extents:
            found[low:high, start:end] = 0
        return np.asarray(found.sum(axis=1, keepdims=True))
