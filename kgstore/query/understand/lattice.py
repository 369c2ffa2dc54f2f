"""A text as words and spans: everything about it that does not depend on a sense."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from kgstore.query.understand import segmentation
from kgstore.query.understand.inventory import PLAIN, TERM, UNKNOWN, Inventory
from kgstore.query.understand.methods import SETTINGS
from kgstore.query.understand.quantities import quantities
from kgstore.query.understand.search import Extent
from kgstore.query.understand.segmentation import Span
from kgstore.query.understand.spelling import corrected
from kgstore.text.number import singulars
from kgstore.text.tokens import FUNCTION_WORDS, Token

_PUNCTUATION = re.compile(r"[,;:!?()\[\]{}\"“”|\n–—]|\s[-/]|(?<=\w{4})\.\s")
_ONLY_WORDS = re.compile(r"[a-zA-Z0-9 ]*")


class Lattice(NamedTuple):
    text: str
    tokens: Sequence[Token]
    words: list[str]
    mended: bool  # whether `words` may differ from the tokens' own
    spans: list[Span]
    extents: list[Extent]  # for each span, its words and its places in `candidates`
    candidates: list[int]  # rows of the inventory
    owners: list[int]  # the span of each candidate
    cases: list[int] | None  # for each span: 1 if its case marks a name, -1 if it marks none, else 0


def _breaks(text: str, tokens: Sequence[Token]) -> list[int]:
    if _ONLY_WORDS.fullmatch(text, tokens[0].start, tokens[-1].end):
        return []
    places = range(len(tokens) - 1)
    return [n for n in places if _PUNCTUATION.search(text, tokens[n].end, tokens[n + 1].start)]


def _amounts(inventory: Inventory, text: str, tokens: Sequence[Token]) -> Iterator[Span]:
    for quantity in quantities(text, max(tokens[0].start - 2, 0), tokens[-1].end + 2):
        inside = [
            n for n, token in enumerate(tokens) if token.end > quantity.start and token.start < quantity.end
        ]
        if not inside or tokens[inside[0]].start < quantity.start or tokens[inside[-1]].end > quantity.end:
            continue
        # A bare number may be a name too: a year, a novel.
        if (
            len(inside) > 1
            or quantity.kind != "number"
            or not inventory.form(tokens[inside[0]].word).flags & TERM
        ):
            yield Span(inside[0], inside[-1] + 1, segmentation.SETTINGS.quantity, UNKNOWN, quantity)


def _cases(text: str, tokens: Sequence[Token], spans: Sequence[Span]) -> list[int] | None:
    """Capitals tell nothing in a text that has none, or that has them on every content word."""
    if text.islower():
        return None
    capital = [not (word := text[t.start : t.end]).islower() and word != word.lower() for t in tokens]
    plain = any(
        not up and t.word.isalpha() and t.word not in FUNCTION_WORDS
        for up, t in zip(capital, tokens, strict=True)
    )
    is_sentence = capital[0] and text[tokens[-1].end :].lstrip().startswith((".", "?", "!"))
    if not plain or not (any(capital[1:]) or is_sentence):
        return None
    return [
        1 if any(capital[span.start or 1 : span.end]) else 0 if span.end == 1 and capital[0] else -1
        for span in spans
    ]


def _may_be_name(text: str, tokens: Sequence[Token], place: int) -> bool:
    """Whether a function word may be `It` or `US` here."""
    written = text[tokens[place].start : tokens[place].end]
    if len(tokens) == 1 or (place == 0 and len(tokens) == 2):
        return True
    return (
        len(written) > 1 and not text.isupper() and (written.isupper() or (place > 0 and written.istitle()))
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
    inventory: Inventory,
    text: str,
    tokens: Sequence[Token],
    *,
    mend: bool = False,
    fixed: Sequence[tuple[int, int]] = (),
) -> Lattice:
    """The `fixed` ranges of words are segments, and noun phrases if the store has them as such."""
    words = [token.word for token in tokens]
    if mend:
        words = corrected(inventory, words)
    amounts = list(_amounts(inventory, text, tokens))
    spans = segmentation.spans(inventory, words, _breaks(text, tokens), amounts, fixed)
    extents: list[Extent] = []
    candidates: list[int] = []
    owners: list[int] = []
    for number, (start, end, _, form, _) in enumerate(spans):
        low, high = form.low, form.high
        if form.flags & PLAIN and form.flags & TERM:
            if (start, end) in fixed:
                low += 1
            elif words[start] in FUNCTION_WORDS and not _may_be_name(text, tokens, start):
                high = low + 1
        extents.append((start, end, len(candidates), len(candidates) + high - low))
        candidates += range(low, high)
        owners += [number] * (high - low)
    return Lattice(text, tokens, words, mend, spans, extents, candidates, owners, _cases(text, tokens, spans))


def windows(inventory: Inventory, text: str, tokens: Sequence[Token]) -> Iterator[tuple[int, int]]:
    """Pieces of a long text, cut where no term or quantity is, and at punctuation where there is some."""
    start, size = 0, SETTINGS.window
    while len(tokens) - start > size:
        piece = tokens[start : start + size + size // 4]
        crossing = [
            (first, first + length)
            for first, forms in enumerate(
                segmentation.known_phrases(inventory, [token.word for token in piece])
            )
            for length, form in forms.items()
            if form.flags & TERM
        ]
        crossing += [
            (n, n + 2) for n, token in enumerate(piece) if token.word[0].isdigit() or token.word == "size"
        ]
        breaks = set(_breaks(text, piece))
        cut = max(
            range(size // 2, size + 1),
            key=lambda at: (not any(first < at < end for first, end in crossing), at - 1 in breaks, at),
        )
        yield start, start + cut
        start += cut
    if tokens:
        yield start, len(tokens)
