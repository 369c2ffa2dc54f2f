"""Short text understanding (chapter 6), and the same for whole sentences (sections 7.1 and 7.2)."""

import heapq
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from kgstore.choices import UnderstandMethod
from kgstore.errors import KGStoreWarning, LimitError, UnknownTermError, UsageError, check_positive
from kgstore.io.limits import check_query
from kgstore.query.entities import Entities
from kgstore.query.resolve import resolve
from kgstore.query.understand.interpretation import Interpretation, Segment
from kgstore.query.understand.inventory import TERM, Inventory
from kgstore.query.understand.lattice import lattice_of, occurrences, windows
from kgstore.query.understand.methods import SETTINGS, SenseModel, model_of
from kgstore.query.understand.scoring import SenseScorer
from kgstore.query.understand.search import best_paths
from kgstore.query.understand.segments import Detail, segments_of
from kgstore.store.database import Database
from kgstore.text.sentences import sentence_spans
from kgstore.text.titles import bare_title
from kgstore.text.tokens import Token, normalize, tokenize

_NOTHING = Interpretation((), 0.0)


def sentences(text: str) -> Iterator[tuple[int, str]]:
    """The offset and text of each sentence."""
    offset = 0
    for paragraph in text.split("\n"):
        yield from ((offset + start, paragraph[start:end]) for start, end in sentence_spans(paragraph))
        offset += len(paragraph) + 1


class Interpreter:
    def __init__(self, db: Database) -> None:
        self._db = db

    def _read(
        self,
        text: str,
        tokens: Sequence[Token],
        model: SenseModel,
        detail: Detail,
        top: int = 1,
        mend: bool = False,
        fixed: Sequence[tuple[int, int]] = (),
    ) -> list[Interpretation]:
        """The best readings of the tokens. Those of a long text are put together from its windows'."""
        scorer, readings = SenseScorer(self._db), [_NOTHING]
        inventory = scorer.inventory
        for start, stop in windows(inventory, text, tokens):
            inside = [(first - start, end - start) for first, end in fixed if start <= first and end <= stop]
            lattice = lattice_of(inventory, text, tokens[start:stop], mend=mend, fixed=inside)
            scores = scorer.scores(lattice, model)
            found = [
                Interpretation(segments_of(inventory, lattice, scores, model, path, detail), path.score)
                for path in best_paths(
                    lattice.extents, scores.unary, scores.pair, max(SETTINGS.beam, top), top
                )
            ]
            if start:
                pairs = ((a, b) for n, a in enumerate(readings, 1) for b in found[: top // n])
                best = heapq.nlargest(top, pairs, key=lambda pair: pair[0].score + pair[1].score)
                found = [Interpretation(a.segments + b.segments, a.score + b.score) for a, b in best]
            readings = found
        return readings

    def readings(
        self, text: str, method: UnderstandMethod, *, top: int = 1, mend: bool = False, explain: bool = False
    ) -> list[Interpretation]:
        check_query(text)
        check_positive("top", top)
        if top > SETTINGS.readings:
            raise UsageError(f"top must be {SETTINGS.readings:,} or less, not {top:,}.")
        detail = Detail(SETTINGS.alternatives, explain)
        return self._read(text, tokenize(text), model_of(method), detail, top, mend)

    def stream(
        self, texts: Iterable[str], method: UnderstandMethod, *, mend: bool, explain: bool
    ) -> Iterator[Interpretation]:
        """The best reading of each text. One that is over the limit gets a warning, and no segments."""
        for number, text in enumerate(texts, 1):
            try:
                yield self.readings(text, method, mend=mend, explain=explain)[0]
            except LimitError as error:
                warnings.warn(f"Text {number:,} has no reading. {error}", KGStoreWarning, stacklevel=2)
                yield _NOTHING

    def prose(
        self, text: str, method: UnderstandMethod, *, term: str | None = None, explain: bool = False
    ) -> Iterator[Segment]:
        """The segments of a text of any length, a sentence at a time. With `term`, only its occurrences."""
        model, detail = model_of(method), Detail(None, explain)
        for offset, sentence in sentences(text):
            tokens = tokenize(sentence)
            fixed = occurrences([token.word for token in tokens], term) if term else []
            if term and not fixed:
                continue
            wanted = {tokens[end - 1].end for _, end in fixed}
            for segment in self._read(sentence, tokens, model, detail, fixed=fixed)[0].segments:
                if not term or segment.end in wanted:
                    start, end = segment.start + offset, segment.end + offset
                    yield replace(segment, start=start, end=end) if offset else segment

    def disambiguate(
        self, text: str, term: str | None, method: UnderstandMethod, *, explain: bool
    ) -> list[Segment]:
        if term is None:
            return [
                segment for segment in self.prose(text, method, explain=explain) if segment.kind == "term"
            ]
        subject = resolve(self._db, term)
        if subject.kind == "sense":
            term = subject.term or term
        elif subject.kind == "entity" and subject.entity is not None:
            term = bare_title(self._db.part(Entities).names[subject.entity])
        if not self._db.part(Inventory).form(normalize(term)).flags & TERM:
            raise UnknownTermError(
                term, hint="Leave the term out to see every term that it knows in the text."
            )
        return list(self.prose(text, method, term=normalize(term), explain=explain))
