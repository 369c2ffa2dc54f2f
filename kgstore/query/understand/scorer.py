"""The scores of Simoncic (2015), section 6.2: one for each candidate, and one for each pair of candidates."""

from collections.abc import Callable, Iterator, Set
from functools import lru_cache, partial
from itertools import repeat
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
            first = max(0, end - 4)
            while (phrase := " ".join(words[first:end])) not in _PREPOSITIONS:
                first += 1
            yield Slot(low, "pp", _PREPOSITIONS[phrase], _following(lattice, end))


_TABLES = np.array([KEY["ir"], KEY["cr"], KEY["tc_concept"]])
VECTORS = np.array([KEY["entity_vector"], KEY["concept_vector"]])


class Scores(NamedTuple):
    unary: Floats
    pair: Floats  # 0 where the two overlap
    # The rest is kept to remember names, to explain an answer, and to guess at unknown words.
    names: list[int]  # by candidate: its referent if it is a name, else 0
    slots: list[Slot]
    columns: list[int]  # of the counts, by span
    vectors: list[int]  # by span


# The features of a sense by itself: those that the inventory has, and then those that depend on the text.
FIXED = tuple(name for name in TRAIT if name in SenseModel.__annotations__)
OWN_FEATURES = (*FIXED, "lower_name", "capital_noun", "named")
_FIXED = np.array([TRAIT[name] for name in FIXED])
_CUES = np.array([KEY["title_column"], KEY["concept_column"]])
_SHARES = np.array([TRAIT["probability"], TRAIT["is_noun"]])
_OWN = np.array([TRAIT[name] for name in ("is_noun", "plain_odds", "proper", "language")])
_TERM = KEY["term_column"]
_KEPT_FORMS = 1 << 15
_ONE = np.ones(1, np.float32)


class _Senses(NamedTuple):
    """Some rows of the inventory that belong to one form."""

    odds: list[float]  # whatever the context
    referents: list[int]
    names: list[int]
    languages: list[int]  # the places of those that are one
    column: int  # of the form's term
    is_unweighed: bool  # whether nothing speaks for or against the first as a plain word


def _senses(
    inventory: Inventory, model: SenseModel, weights: Floats, low: int, high: int, case: int
) -> _Senses:
    table, keys = inventory.traits[low:high], inventory.keys[low:high].tolist()
    odds, traits = table.dot(weights).tolist(), table.take(_OWN, 1).tolist()
    # These choose among a span's senses. The best of them gets 0, so that they move no boundary.
    best = max([each for each, row in zip(odds, traits, strict=True) if row[0]], default=0.0)
    by_case = (model.capital_noun * (case > 0), model.lower_name * (case < 0))
    found = _Senses([], [], [], [], keys[0][_TERM] or keys[high - low > 1][_TERM], not traits[0][1])
    for place, (is_noun, plain_odds, is_proper, is_language) in enumerate(traits):
        found.odds.append(
            odds[place] + is_noun * (SETTINGS.noun - best) + plain_odds + by_case[is_proper > 0]
        )
        found.referents.append(referent := keys[place][KEY["ir"]])
        found.names.append(referent if is_proper else 0)
        found.languages.extend([place] if is_language else ())
    return found


class _Weights(NamedTuple):
    senses: Callable[[int, int, int], _Senses]
    tables: Floats
    vectors: Floats


def _full_names(inventory: Inventory, lattice: Lattice) -> set[int]:
    """The referents that have their full name in this text. Some names have none, and nor has any plain word."""
    return {
        inventory.keys.item(lattice.candidates[low], KEY["ir"])
        for span, (start, end, low, _) in zip(lattice.spans, lattice.extents, strict=True)
        if end - start > 1 and span.form.flags & PROPER
    } - {0}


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
    """The weighted cosines of each candidate's two `rows` with each span's vector."""
    if loops.compiled:
        table = space.codes, space.places, space.scales, space.codes.shape[1]
        loops.compiled.add_cosines(evidence, rows, weights, vectors, *table)
    else:
        evidence += (weights @ space[rows]).dot(space[vectors].T)


def _pairs(
    lattice: Lattice, evidence: Floats, keys: Keys, traits: Floats, columns: Keys, title: float
) -> Floats:
    """What each candidate gains from the span of each other one."""
    if loops.compiled:
        pair = np.zeros((len(keys), len(keys)), np.float32)
        arrays = pair, evidence, traits.take(_SHARES, 1), keys.take(_CUES, 1), columns
        loops.compiled.fill_pairs(*arrays, lattice.extents, title, SETTINGS.coherence, *_fading(lattice))
        return pair
    context = evidence + np.float32(title) * _is_titled(keys, columns)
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


class SenseScorer:
    """It remembers the senses of the forms that it has met."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self.inventory = db.part(Inventory)
        self._associations = db.part(Associations)
        self._space = db.part(Directions).vectors
        self._gain = SETTINGS.distilled if db.part(WordVectors).model == "encoder" else 1.0
        self._weights = lru_cache(32)(self._weights_of)

    def _weights_of(self, model: SenseModel) -> _Weights:
        traits = np.array([getattr(model, name) if name in FIXED else 0.0 for name in TRAIT], np.float32)
        return _Weights(
            lru_cache(_KEPT_FORMS)(partial(_senses, self.inventory, model, traits)),
            np.array([model.ir, model.cr, model.tc_concept], np.float32),
            self._gain * np.array([model.entity_vector, model.concept_vector], np.float32),
        )

    def own_features(self, lattice: Lattice, named: Set[int] | None) -> Floats:
        """For each candidate, a row of `OWN_FEATURES`. `scores` weighs these, and this is for fitting them."""
        traits, referents = (
            self.inventory.traits.take(lattice.candidates),
            self.inventory.keys[lattice.candidates, KEY["ir"]],
        )
        cases, proper = (
            np.array(lattice.cases or [0] * len(lattice.spans))[lattice.owners],
            traits[:, TRAIT["proper"]],
        )
        is_word = np.array([end - start == 1 for start, end, _, _ in lattice.extents])[lattice.owners]
        earlier = [] if named is None else [*named, *_full_names(self.inventory, lattice)]
        by_text = (cases < 0) * proper, (cases > 0) * (1 - proper), is_word & np.isin(referents, earlier)
        return np.column_stack([traits[:, _FIXED], *by_text])

    def _by_span(
        self, lattice: Lattice, model: SenseModel, weights: _Weights, named: Set[int] | None
    ) -> tuple[list[float], list[int], list[int], list[int]]:
        """Each candidate's own score and name, and what each span is to the others: a column, and a vector."""
        s, words, rows = SETTINGS, lattice.words, lattice.candidates
        earlier, full = (
            (frozenset(), set()) if named is None else (named, _full_names(self.inventory, lattice))
        )
        unary, names, columns, vectors = list[float](), list[int](), list[int](), list[int]()
        for span, (start, end, low, high), case in zip(
            lattice.spans, lattice.extents, lattice.cases or repeat(0), strict=False
        ):
            form, flags = span.form, span.form.flags
            odds, referents, own_names, languages, column, is_unweighed = weights.senses(
                rows[low], rows[low] + high - low, case
            )
            # The bonus for nouns is within a span. Between spans it would reward splitting.
            shared = s.boundaries * span.score - s.noun * (flags & TERM)
            unary += [each + shared for each in odds] if shared else odds
            names += own_names
            if flags & PLAIN and flags & TERM and rows[low] == form.low:
                if flags & VERB:
                    unary[low] += s.verb_position * verb_position(words, start)
                elif high - low == 1:
                    unary[low] += s.noun
                elif is_unweighed:  # a function word that may be a name
                    unary[low] += s.noun + s.function_word
            if languages and flags & PLAIN and _modifies(words, end):
                for place in languages:
                    unary[low + place] -= s.adjective
            if end - start == 1:
                if not (earlier.isdisjoint(referents) and full.isdisjoint(referents)):
                    for place, referent in enumerate(referents, low):
                        unary[place] += model.named * (referent in earlier or referent in full)
            elif not flags & TERM:  # a compound is its last word
                form = self.inventory.form(words[end - 1])
                column = self.inventory.keys.item(
                    min(form.low + (form.flags & PLAIN > 0), form.high - 1), _TERM
                )
            columns.append(column)
            vectors.append(form.vector)
        return unary, names, columns, vectors

    def scores(self, lattice: Lattice, model: SenseModel, named: Set[int] | None = None) -> Scores:
        """`named` has the referents of a text's earlier sentences, and is None for a query."""
        weights, candidates = self._weights(model), np.array(lattice.candidates)
        keys, traits = self.inventory.keys.take(candidates, 0), self.inventory.traits.take(candidates)
        own, names, columns, vectors = self._by_span(lattice, model, weights, named)
        unary, rows = np.array(own, np.float32), keys.take(_TABLES, 1)
        roles = list(slots(self.inventory, lattice)) if model.object else []
        evidence = self._associations.sums(rows, weights.tables, columns)
        for table in (self._associations, self._db.part(TermAssociations)) if model.tc_term else ():
            evidence += model.tc_term * table.sums(keys.take([KEY["tc_term"]], 1), _ONE, columns)
        if model.entity_vector or model.concept_vector:
            _add_cosines(
                evidence, self._space, keys.take(VECTORS, 1), weights.vectors, np.array(vectors, np.int64)
            )
        pair = _pairs(lattice, evidence, keys, traits, np.array(columns, np.int64), model.title)
        if model.cr_concepts:
            between = self._associations.get(keys[:, KEY["cr"], None] ^ keys[:, KEY["concept_column"]])
            between = _against_term(between, traits, lattice) * _are_apart(lattice)[:, lattice.owners]
            pair += model.cr_concepts * _attentions(lattice).mean() * between
        if roles:
            runs = [
                (lattice.extents[span][2], lattice.extents[span][3], column, head, getattr(model, role))
                for head, role, column, spans in roles
                for span in spans
            ]
            self._associations.add(pair, rows, weights.tables, runs)
        if model.by_token:
            total = _against_term(self._by_token(lattice, keys), traits, lattice)[:, 0]
            unary += model.ir * _attentions(lattice).mean() * total
            pair[:] = 0
        return Scores(unary, pair + pair.T, names, roles, columns, vectors)

    def signals(self, row: int, scores: Scores) -> Floats:
        """What `scores` weighs for a row of the inventory, by span and slot: 3 counts, 2 cosines and the title."""
        keys, count = self.inventory.keys[[row]], len(scores.vectors)
        columns = [*scores.columns, *(slot.column for slot in scores.slots)]
        found = np.zeros((6, len(columns)), np.float32)
        found[:3] = self._associations.sums(keys.take(_TABLES)[:, None], _ONE, columns)
        found[3:5, :count] = self._gain * self._space[keys[0, VECTORS]].dot(self._space[scores.vectors].T)
        found[5] = _is_titled(keys, np.array(columns))
        return found

    def guess(
        self, lattice: Lattice, scores: Scores, model: SenseModel, path: Path, own: int
    ) -> tuple[Scored, ...]:
        """The concepts that the other segments suggest for an unknown one."""
        is_open = (
            model.cr and len(path.spans) > 1 and _is_unknown_name(self.inventory, lattice, lattice.spans[own])
        )
        if not (is_open and (kinds := self._db.part(NameKinds)).can_guess):
            return ()
        others, shares = [span for span in path.spans if span != own], attention(lattice, own)
        weighed = [(scores.columns[span], shares[span]) for span in others]
        vectors = self._space[[scores.vectors[span] for span in others]]
        around = np.array([shares[span] for span in others], np.float32).dot(vectors)
        for slot in scores.slots:
            if own in slot.spans and slot.candidate in path.candidates:
                weighed.append((slot.column, factor := getattr(model, slot.role)))
                if slot.role == "pp" and (start := lattice.extents[lattice.owners[slot.candidate]][0]):
                    noun = self.inventory.form(lattice.words[start - 1]).vector
                    verbs, cosines = kinds.verbs_like(self._space, noun, slot.column)
                    weighed += zip(verbs.tolist(), (factor * cosines).tolist(), strict=True)
        evidence = kinds.vectors.dot(np.float32(model.entity_vector + model.concept_vector) * around)
        # A concept's counts also stand in for those of the name itself.
        tables = np.array([model.cr + model.ir, model.tc_concept], np.float32)
        runs = [(0, len(evidence), column, 0, weight) for column, weight in weighed]
        self._associations.add(evidence[:, None], kinds.keys, tables, runs)
        return kinds.guess(evidence)

    def _by_token(self, lattice: Lattice, keys: Keys) -> Floats:
        """Section 6.2.1.1: each sense against each word outside its own segment."""
        terms = [self.inventory.candidate(self.inventory.form(word).high - 1).term for word in lattice.words]
        found = self._associations.get(
            keys[:, KEY["ir"], None] ^ np.array([digest("np", term) for term in terms])
        )
        for start, end, low, high in lattice.extents:
            found[low:high, start:end] = 0
        return np.asarray(found.sum(axis=1, keepdims=True))
