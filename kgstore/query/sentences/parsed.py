"""Parsed sentences whose noun phrases are typed by the store."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from kgstore.query.understand.interpretation import Segment
from kgstore.query.understand.interpreter import Interpreter, sentences
from kgstore.store.database import Database
from kgstore.syntax.parse import Parse

ParseFunction = Callable[[Iterable[str]], Iterator[Parse]]

_NOMINAL = frozenset({"NOUN", "PROPN", "PRON"})
_INSIDE = frozenset({"compound", "amod", "nmod", "nummod", "det", "predet", "quantmod", "expl"})
# What follows a noun without being part of its name.
_BEYOND = frozenset({"conj", "cc", "appos", "relcl", "advcl", "preconj", "mark"})
_CORE = _INSIDE | {"poss", "case", "advmod"}


class ParsedSentence:
    def __init__(self, parse: Parse, offset: int, segments: list[Segment]) -> None:
        self.parse = parse
        self.offset = offset
        self.segments = segments  # with offsets in the sentence

    def nouns(self) -> list[int]:
        """The head of each noun phrase."""
        parse = self.parse
        return [n for n, pos in enumerate(parse.pos) if pos in _NOMINAL and parse.deps[n] not in _INSIDE]

    def extent(self, head: int, *, without: int | None = None, core: bool = False) -> range:
        """The tokens of a word's phrase, up to any clause or list that follows it, or `without`'s branch."""
        parse, tokens = self.parse, [head]
        for token in tokens:
            for child in parse.children(token):
                dep = parse.deps[child]
                if child != without and (dep in _CORE if core else token != head or dep not in _BEYOND):
                    tokens.append(child)
        words = [token for token in tokens if parse.pos[token] not in ("PUNCT", "SPACE")] or [head]
        first, last = min(words), max(words)
        if without is not None and first < without < last:
            kept = [token for token in words if (token < without) == (head < without)]
            first, last = min(kept), max(kept)
        return range(first, last + 1)

    def phrase(self, head: int, tokens: range) -> Segment:
        """These tokens, with the sense of the segment that holds their head."""
        parse = self.parse
        start, end = parse.starts[tokens[0]], parse.ends[tokens[-1]]
        at = parse.starts[head]
        found = next(
            (
                s
                for s in self.segments
                if s.start <= at < s.end and s.kind in ("term", "compound", "quantity")
            ),
            None,
        )
        if found is None or parse.pos[head] in ("PRON", "VERB", "AUX", "ADJ"):
            found = Segment("", 0, 0, kind="function" if parse.pos[head] == "PRON" else "unknown")
        else:  # the store knows where a name ends better than the parser does
            start, end = min(start, found.start), max(end, found.end)
        return replace(found, text=parse.text[start:end], start=self.offset + start, end=self.offset + end)


def parsed(db: Database | None, text: str, parse: ParseFunction) -> Iterator[ParsedSentence]:
    """Without a store nothing is typed, which is the baseline that the store is measured against."""
    found = list(sentences(text))
    for (offset, sentence), tree in zip(found, parse(sentence for _, sentence in found), strict=True):
        yield ParsedSentence(tree, offset, list(Interpreter(db).prose(sentence, "combined")) if db else [])
