"""Short text understanding, and the same for whole sentences (Simoncic 2015, chapter 6 and sections 7.1 and 7.2)."""

import heapq
from collections.abc import Iterable, Iterator
from dataclasses import replace

from kgstore.choices import UnderstandMethod
from kgstore.errors import LimitError, UnknownTermError, UsageError, check_positive, warn
from kgstore.io.limits import check_query
from kgstore.model.entities import Entities
from kgstore.model.resolve import resolve
from kgstore.model.spelling import Speller, Vocabulary
from kgstore.model.word_vectors import WordVectors
from kgstore.query.understand.beam import best_paths
from kgstore.query.understand.compounds import NameForms
from kgstore.query.understand.intent import Intent, IntentReader
from kgstore.query.understand.inventory import TERM, Inventory
from kgstore.query.understand.lattice import (
    Lattice,
    Passage,
    lattice_of,
    occurrences,
    passage_of,
    passages,
    windows,
)
from kgstore.query.understand.mentions.finder import as_defined
from kgstore.query.understand.methods import SETTINGS, SenseModel, model_of
from kgstore.query.understand.prose import ProseReader
from kgstore.query.understand.scorer import SenseScorer
from kgstore.query.understand.segments import Detail, segments_of
from kgstore.query.understand.shop.categories import CategoryModel
from kgstore.query.understand.shop.facets import Facets, key_of_words
from kgstore.query.understand.shop.filtering import with_filter
from kgstore.results import Interpretation, Scored, Segment
from kgstore.store.database import Database
from kgstore.text.names import bare_title
from kgstore.text.sentence import sentences
from kgstore.text.tokens import normalize, tokenize, words

_SURE = 0.3  # the score of a category that may stand for the head's concept


def _as_category(segment: Segment, category: Scored) -> Segment:
    """In a hardware shop a `router` is no worker. The general senses stay among the alternatives."""
    left = 1 - category.score
    rest = [Scored(each.name, each.score * left, each.kind, each.key) for each in segment.alternatives[:4]]
    return Segment(
        segment.text,
        segment.start,
        segment.end,
        concept=category.name,
        entity=category.key,
        alternatives=(category, *rest),
        kind="compound" if segment.kind == "compound" else "term",
        term=segment.term,
        corrected=segment.corrected,
    )


def _in_the_shop(model: CategoryModel, segment: Segment, last: str, best: Scored | None) -> Segment:
    """`last` is the segment's last word, and `best` the query's category if the segment is its head."""
    if segment.entity in model.rows:  # a category without a broader one is its own concept
        return (
            segment if segment.concept else replace(segment, concept=model.names[model.rows[segment.entity]])
        )
    if segment.value or segment.kind in ("quantity", "function"):
        return segment
    is_sure = best is not None and best.score >= _SURE and model.yields(segment.entity, best)
    if best and is_sure and (model.is_thing(last) or model.is_thing(*words(segment.text))):
        return _as_category(segment, best)
    if (row := model.named_by(last)) >= 0 and model.yields(segment.entity, None):
        return _as_category(segment, Scored(model.names[row], _SURE, "entity", model.keys[row]))
    return segment


def interpretation_of(
    model: CategoryModel, passage: Passage, intent: Intent, segments: tuple[Segment, ...], score: float
) -> Interpretation:
    tokens, head, found = passage.tokens, None, []
    at = -1 if intent.head is None else tokens[intent.head].start
    negated = [tokens[place].start for place in intent.negated]
    last_words = (
        {token.end: word for token, word in zip(tokens, passage.words, strict=True)} if model.keys else {}
    )
    for segment in segments:
        if contested := intent.contested.get(segment.start):
            segment = contested.winner(segment)
        is_head = segment.start <= at < segment.end
        if last := last_words.get(segment.end):
            best = intent.categories[0] if is_head and intent.categories else None
            segment = _in_the_shop(model, segment, last, best)
        if is_head:
            head = segment
        elif (
            negated and segment.kind != "function" and any(segment.start <= n < segment.end for n in negated)
        ):
            segment = replace(segment, negated=True)
        found.append(segment)
    return Interpretation(tuple(found), score, head, intent.categories)


def with_corrections(text: str, reading: Interpretation) -> Interpretation:
    pieces, at = list[str](), 0
    for segment in reading.segments:
        if segment.corrected:
            is_second_half = bool(pieces) and segment.start == at
            pieces += [
                " " if is_second_half else text[at : segment.start],
                segment.corrected.replace(" 's", "'s"),
            ]
            at = segment.end
    return replace(reading, corrected="".join([*pieces, text[at:]])) if pieces else reading


Reading = tuple[tuple[Segment, ...], float]
_NOTHING = Interpretation((), 0.0)


class Interpreter:
    def __init__(self, db: Database) -> None:
        self._db = db

    def _windows(self, text: str, mend: bool = False) -> Iterator[tuple[int, Passage]]:
        """The pieces of a text that are read one at a time, each with the place of its first word."""
        inventory, tokens, words = self._db.part(Inventory), tokenize(text), None
        if mend:
            speller = Speller(self._db.part(Vocabulary), self._db.part(WordVectors))
            tokens, words = speller.mend(text, tokens)
        for start, stop in windows(inventory, text, tokens):
            yield start, passage_of(inventory, text, tokens[start:stop], words and words[start:stop])

    def _best(self, lattice: Lattice, model: SenseModel, detail: Detail, top: int = 1) -> list[Reading]:
        scorer = self._db.once(SenseScorer)
        scores = scorer.scores(lattice, model)
        return [
            (segments_of(scorer, lattice, scores, model, path, detail), path.score)
            for path in best_paths(lattice.extents, scores.unary, scores.pair, max(SETTINGS.beam, top), top)
        ]

    def readings(
        self, text: str, method: UnderstandMethod, *, top: int = 1, mend: bool = False, explain: bool = False
    ) -> list[Interpretation]:
        """Those of a long text are put together from its windows', and have the first one's head and categories."""
        check_query(text)
        check_positive("top", top)
        if top > SETTINGS.readings:
            raise UsageError(f"top must be {SETTINGS.readings:,} or less, not {top:,}.")
        model, detail = model_of(method), Detail(SETTINGS.alternatives, explain, self._db.part(NameForms))
        reader, readings = self._db.once(IntentReader), [_NOTHING]
        for start, passage in self._windows(text, mend):
            intent = reader.of_query(passage)
            lattice = lattice_of(passage, intent.hints)
            found = [
                interpretation_of(reader.categories, passage, intent, *reading)
                for reading in self._best(lattice, model, detail, top)
            ]
            if start:
                pairs = ((a, b) for n, a in enumerate(readings, 1) for b in found[: top // n])
                best = heapq.nlargest(top, pairs, key=lambda pair: pair[0].score + pair[1].score)
                found = [
                    replace(a, segments=a.segments + b.segments, score=a.score + b.score) for a, b in best
                ]
            readings = found
        readings = [with_filter(self._db, reading) for reading in readings]
        return [with_corrections(text, reading) for reading in readings] if mend else readings

    def stream(
        self, texts: Iterable[str], method: UnderstandMethod, *, mend: bool, explain: bool
    ) -> Iterator[Interpretation]:
        """The best reading of each text. One that is over the limit gets a warning, and no segments."""
        for number, text in enumerate(texts, 1):
            try:
                yield self.readings(text, method, mend=mend, explain=explain)[0]
            except LimitError as error:
                warn(f"Text {number:,} has no reading. {error}")
                yield _NOTHING

    def prose(
        self, text: str, method: UnderstandMethod, *, term: str | None = None, explain: bool = False
    ) -> Iterator[Segment]:
        """The segments of a text of any length, a sentence at a time. With `term`, only its occurrences."""
        reader, detail = (
            ProseReader(self._db, model_of(method)),
            Detail(None, explain, self._db.part(NameForms)),
        )
        inventory = reader.scorer.inventory
        for offset, sentence in sentences(text):
            if term and not occurrences(words(sentence), term):
                continue
            for passage in passages(inventory, sentence):
                fixed = occurrences(passage.words, term) if term else []
                wanted = {passage.tokens[end - 1].end for _, end in fixed}
                lattice, scores, path = reader.read(reader.lattice(passage, fixed))
                for segment in segments_of(reader.scorer, lattice, scores, reader.model, path, detail):
                    if not term or segment.end in wanted:
                        start, end = segment.start + offset, segment.end + offset
                        yield replace(segment, start=start, end=end) if offset else segment

    def disambiguate(
        self, text: str, term: str | None, method: UnderstandMethod, *, explain: bool
    ) -> list[Segment]:
        if term is None:
            terms = [each for each in self.prose(text, method, explain=explain) if each.kind == "term"]
            is_default = model_of(method) is model_of("default")
            return as_defined(self._db, text, terms) if is_default and not text.islower() else terms
        subject = resolve(self._db, term)
        if subject.kind == "sense":
            term = subject.term or term
        elif subject.kind == "entity" and subject.entity is not None:
            term = bare_title(self._db.part(Entities).names[subject.entity])
        is_term = self._db.part(Inventory).form(normalize(term)).flags & TERM
        if not is_term and not self._db.part(Facets).named(key_of_words(normalize(term).split())):
            raise UnknownTermError(
                term, hint="Leave the term out to see every term that it knows in the text."
            )
        return list(self.prose(text, method, term=normalize(term), explain=explain))
