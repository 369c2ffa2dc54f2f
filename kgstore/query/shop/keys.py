"""Finding names in a query however they are spaced and punctuated: `de walt`, `black and decker`, `DCD 771`."""

from collections.abc import Iterator, Sequence

from kgstore.store.arrays import Index
from kgstore.text.codes import compact

_JOINERS = ("and", "n")


def _piece(word: str) -> str:
    return "" if word in _JOINERS else word if word.isalnum() else compact(word)


def key_of_words(words: Sequence[str]) -> str:
    return "".join(map(_piece, words))


def find_keys(index: Index, words: Sequence[str]) -> Iterator[tuple[int, int, str]]:
    """The first word, the word after the last, and the key of each run of words that the index has."""
    pieces = list(map(_piece, words))
    text, starts, ends, at = "".join(pieces), [], {}, 0
    for place, piece in enumerate(pieces):
        if piece:
            starts.append((at, place))
            at += len(piece)
            ends[at] = place + 1
    for at, place in starts:
        if words[place] != "'s":
            for key in index.trie.prefixes(text[at:]):
                if end := ends.get(at + len(key)):
                    yield place, end, key
