"""Known phrases in a whole batch at once. `PhraseMatcher` would take a Python step for every word."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from kgstore.numeric.linalg import Ints, spans
from kgstore.text.counting import Tokens

LONGEST = 4  # words
Keys = NDArray[np.uint64]
_MIX = 0x9E3779B97F4A7C15
_SIZES = np.arange(2, LONGEST + 1)


def phrase_key(words: Iterable[str]) -> int:
    key = 0
    for word in words:
        key = (key * _MIX + xxh3_64_intdigest(word.encode())) % 2**64
    return key


def sieve_of(keys: Keys) -> NDArray[np.bool_]:
    """Whether any key ends in some bits. It spares most runs of words a search among the keys."""
    sieve = np.zeros(1 << (10 * len(keys)).bit_length(), bool)
    sieve[keys.view(np.int64) & (len(sieve) - 1)] = True
    return sieve


def _places(keys: Keys, wanted: Keys) -> Ints:
    """Or -1. In order, the searches pass through the same parts of memory."""
    if not len(keys):
        return np.full(len(wanted), -1)
    order, places = wanted.argsort(), np.empty(len(wanted), np.intp)
    places[order] = keys.searchsorted(wanted[order])
    places[keys.take(places, mode="clip") != wanted] = -1
    return places


def covering_phrases(
    tokens: Tokens, forms: Sequence[str], may_open: NDArray[np.bool_], keys: Keys, sieve: NDArray[np.bool_]
) -> tuple[Ints, Ints]:
    """Some places among the sorted `keys`, or -1, and for each token which is that of the longest phrase over it.

    `forms` has the form in which each distinct word is compared, and `may_open` whether it can be the first of several.
    """
    of_words = np.fromiter(map(xxh3_64_intdigest, map(str.encode, forms)), np.uint64, len(forms))
    opening = may_open.take(tokens.ids).nonzero()[0]
    runs = of_words.take(tokens.ids.take(opening))  # the key of each run of words, by its first word
    wanted, firsts = [of_words], []
    for more in range(1, LONGEST):
        runs *= _MIX
        runs += of_words.take(tokens.ids.take(opening + more, mode="clip"))
        passed = sieve.take(runs.view(np.int64) & (len(sieve) - 1)).nonzero()[0]
        firsts.append(opening[passed])
        wanted.append(runs[passed])
    places, slots = _places(keys, np.concatenate(wanted)), tokens.ids.copy()
    hits = (places[len(forms) :] >= 0).nonzero()[0]
    if len(hits):
        first, sizes = np.concatenate(firsts)[hits], _SIZES.repeat([len(each) for each in firsts])[hits]
        sizes *= first + sizes <= tokens.starts[tokens.starts.searchsorted(first, "right")]  # within one text
        # The shorter come first, so the longer are written over them.
        slots[spans(first, sizes)] = (len(forms) + hits).repeat(sizes)
    return places, slots
