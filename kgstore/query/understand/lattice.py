"""A text as words and spans: everything about it that does not depend on a sense."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from kgstore.numeric.linalg import Floats
from kgstore.query.understand import segmentation
from kgstore.query.understand.beam import Extent
from kgstore.query.understand.inventory import OFTEN_NAME, PLAIN, PROPER, TERM, UNKNOWN, VERB, Form, Inventory
from kgstore.query.understand.methods import SETTINGS
from kgstore.query.understand.segmentation import Hints, Span
from kgstore.query.understand.shop.attributes import LongTerm
from kgstore.query.understand.shop.quantities import QuantityReader
from kgstore.results import Segment
from kgstore.text.plurals import singulars
from kgstore.text.tokens import Token, tokenize
from kgstore.text.wordlists import ANY_DETERMINERS, BEFORE_VERB, FUNCTION_WORDS

_PUNCTUATION = re.compile(r"[,;:!?()\[\]{}\"“”|\n–—]|\s[-/]|(?<=\w{4})\.\s")
_NO_HINTS = Hints()


class Passage(NamedTuple):
    """A text, or a piece of one, as words."""

    text: str
    tokens: Sequence[Token]
    words: list[str]  # the tokens' own, unless they were mended
    known: list[dict[int, Form]]  # for each word, the forms that start there, by their number of words
    breaks: list[int]  # the words that punctuation follows
    features: Floats  # each word's `WORD_FEATURES`
    affinities: list[float]  # of each word for the next

    def extent(self, start: int, end: int) -> tuple[str, int, int]:
        """Some words as they were typed, and their offsets."""
        first, last = self.tokens[start].start, self.tokens[end - 1].end
        return self.text[first:last], first, last

    def corrected(self, start: int, end: int) -> str | None:
        words = self.words[start:end]
        return None if words == [token.word for token in self.tokens[start:end]] else " ".join(words)


def passage_of(
    inventory: Inventory, text: str, tokens: Sequence[Token], words: list[str] | None = None
) -> Passage:
    words = words or [token.word for token in tokens]
    known = inventory.forms_in(words)
    for forms, token in zip(known, tokens, strict=True) if not text.islower() else ():
        # Only a symbol, such as the gene `WAS`, has a form in capitals. In a shouted sentence they say nothing.
        written = text[token.start : token.end]
        if written.isupper() and not (text.isupper() and len(tokens) > 2):
            forms |= {1: symbol} if (symbol := inventory.form(written)) is not UNKNOWN else {}
    features = inventory.word_features.take([forms.get(1, UNKNOWN).word for forms in known])
    return Passage(
        text, tokens, words, known, breaks_of(text, tokens), features, segmentation.affinities_of(features)
    )


def long_terms(known: Sequence[dict[int, Form]], flag: int = TERM) -> list[LongTerm]:
    """The terms of several words that have this flag."""
    return [
        LongTerm(start, start + size, form.flags & PROPER > 0)
        for start, forms in enumerate(known)
        for size, form in forms.items()
        if size > 1 and form.flags & flag
    ]


class Lattice(NamedTuple):
    text: str
    tokens: Sequence[Token]
    words: list[str]
    mended: bool  # whether `words` differ from the tokens' own
    spans: list[Span]
    extents: list[Extent]  # for each span, its words and its places in `candidates`
    candidates: list[int]  # rows of the inventory
    cases: list[int] | None  # for each span: 1 if its case marks a name, -1 if it marks none, else 0
    searched: int  # the number of spans that a path may take

    @property
    def owners(self) -> list[int]:
        """The span of each candidate."""
        return [span for span, (_, _, low, high) in enumerate(self.extents) for _ in range(low, high)]


def breaks_of(text: str, tokens: Sequence[Token]) -> list[int]:
    return [
        place
        for place, ((_, _, end), (_, start, _)) in enumerate(pairwise(tokens))
        if text[end:start] != " " and _PUNCTUATION.search(text, end, start)
    ]


def amounts_of(inventory: Inventory, reader: QuantityReader, tokens: Sequence[Token]) -> list[Span]:
    """The quantities that are made of whole tokens."""
    found, text, taken = [], reader.text, 0
    for start, end, kind, quantity in reader.measures(max(tokens[0].start - 2, 0), tokens[-1].end):
        inside = [n for n, token in enumerate(tokens) if token.end > start and token.start < end]
        if not inside or inside[0] < taken or tokens[inside[0]].start < start or tokens[inside[-1]].end > end:
            continue
        # A bare number may be a name too: a year, a novel.
        is_bare = kind == "number" and text[start:end].isdigit()
        if not (is_bare and inventory.form(tokens[inside[0]].word).flags & TERM):
            segment = Segment(text[start:end], start, end, kind, kind="quantity", quantity=quantity)
            taken = inside[-1] + 1
            found.append(Span(inside[0], taken, segmentation.SETTINGS.quantity, UNKNOWN, segment))
    return found


def _capitals(text: str, tokens: Sequence[Token]) -> list[bool] | None:
    """Capitals tell nothing in a text that has none, or that has them on every content word."""
    if text.islower():
        return None
    capital = [not (word := text[t.start : t.end]).islower() and word != word.lower() for t in tokens]
    plain = any(
        not up and t.word.isalpha() and t.word not in FUNCTION_WORDS
        for up, t in zip(capital, tokens, strict=True)
    )
    is_sentence = capital[0] and text[tokens[-1].end :].lstrip().startswith((".", "?", "!"))
    return capital if plain and (any(capital[1:]) or is_sentence) else None


def _cases(capital: list[bool] | None, spans: Sequence[Span]) -> list[int] | None:
    if capital is None:
        return None
    return [
        1 if True in capital[span.start or 1 : span.end] else 0 if span.end == 1 and capital[0] else -1
        for span in spans
    ]


def _may_be_name(passage: Passage, place: int) -> bool:
    """Whether a function word may be `It` or `US` here. In lower case it may in `us census`, and not in `help us`."""
    text, tokens, words, known = passage[:4]
    if known[place].get(1, UNKNOWN).flags & OFTEN_NAME and text.islower():
        is_object = any(forms.get(1, UNKNOWN).flags & VERB for forms in known[max(place - 1, 0) : place])
        return not is_object and not any(
            each in ANY_DETERMINERS or each in BEFORE_VERB for each in words[place + 1 : place + 2]
        )
    written = text[tokens[place].start : tokens[place].end]
    if len(tokens) == 1 or (place == 0 and len(tokens) == 2):
        return True
    return (
        len(written) > 1 and (written.isupper() or (place > 0 and written.istitle())) and not text.isupper()
    )


def occurrences(words: Sequence[str], term: str) -> list[tuple[int, int]]:
    """Where a normalised term stands in the words, in the singular or the plural."""
    size, found = term.count(" ") + 1, [(0, 0)]
    for start in range(len(words) - size + 1):
        phrase = " ".join(words[start : start + size])
        if start >= found[-1][1] and (phrase == term or term in singulars(phrase)):
            found.append((start, start + size))
    return found[1:]


def lattice_of(
    passage: Passage,
    hints: Hints = _NO_HINTS,
    fixed: Sequence[tuple[int, int]] = (),
    asides: Sequence[tuple[int, int, Form]] = (),
) -> Lattice:
    """The `fixed` ranges of words are segments, and noun phrases if the store has them as such.

    `asides` come after the other spans. Their senses are scored too, but they are on no path.
    """
    text, tokens, words, known = passage[:4]
    if fixed:
        taken = {(span.start, span.end) for span in hints.settled}
        wanted = [Span(a, b, 0.0, known[a].get(b - a, UNKNOWN)) for a, b in fixed if (a, b) not in taken]
        inside = {n for span in wanted for n in range(span.start, span.end)}
        others = [span for span in hints.settled if inside.isdisjoint(range(span.start, span.end))]
        hints = hints._replace(settled=[*others, *wanted])
    capitals = _capitals(text, tokens)
    spans = segmentation.spans(*passage[2:], hints, capitals)
    searched = len(spans)
    if asides:
        present = {(span.start, span.end, span.form) for span in spans}
        spans += [
            Span(start, end, 0.0, form) for start, end, form in asides if (start, end, form) not in present
        ]
    extents: list[Extent] = []
    candidates: list[int] = []
    for start, end, _, form, _, _ in spans:
        low, high, first = form.low, form.high, len(candidates)
        if form.flags & PLAIN and form.flags & TERM:
            if (start, end) in fixed:
                low += 1
            elif words[start] in FUNCTION_WORDS and not _may_be_name(passage, start):
                high = low + 1
        extents.append((start, end, first, first + high - low))
        candidates += range(low, high)
    mended = words != [token.word for token in tokens]
    return Lattice(text, tokens, words, mended, spans, extents, candidates, _cases(capitals, spans), searched)


def windows(inventory: Inventory, text: str, tokens: Sequence[Token]) -> Iterator[tuple[int, int]]:
    """Pieces of a long text, cut where no term or quantity is, and at punctuation where there is some."""
    start, size = 0, SETTINGS.window
    while len(tokens) - start > size:
        piece = tokens[start : start + size + size // 4]
        crossing = [
            (first, first + length)
            for first, forms in enumerate(inventory.forms_in([token.word for token in piece]))
            for length, form in forms.items()
            if form.flags & TERM
        ]
        crossing += [
            (n, n + 2) for n, token in enumerate(piece) if token.word[0].isdigit() or token.word == "size"
        ]
        breaks = set(breaks_of(text, piece))
        cut = max(
            range(size // 2, size + 1),
            key=lambda at: (not any(first < at < end for first, end in crossing), at - 1 in breaks, at),
        )
        yield start, start + cut
        start += cut
    if tokens:
        yield start, len(tokens)


def passages(inventory: Inventory, sentence: str) -> Iterator[Passage]:
    tokens = tokenize(sentence)
    return (
        passage_of(inventory, sentence, tokens[start:stop])
        for start, stop in windows(inventory, sentence, tokens)
    )
