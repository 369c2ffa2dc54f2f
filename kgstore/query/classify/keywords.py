"""Descriptions that are lists. A list's mean vector drifts away from each item, so its items are also matched whole."""

import re
from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from kgstore.model.reader import NOT, TextBatch
from kgstore.numeric.linalg import Ints
from kgstore.query.classify.spans import LONGEST, covering_phrases, phrase_key, sieve_of
from kgstore.text.tokens import stems, words
from kgstore.text.wordlists import FUNCTION_WORDS, NEGATIONS

_SEPARATOR = re.compile(r"[,;|\n]")
_FEWEST_BARE = 3  # words with only spaces between them, and no grammar, that are a list and no phrase
_LONG_BARE = 6  # and that are long enough to be diluted
_NEGATED_WORDS = 2


def _is_bare_list(item: Sequence[str], fewest: int) -> bool:
    return len(item) >= fewest and FUNCTION_WORDS.isdisjoint(item)


def _items(text: str) -> list[list[str]]:
    items = [item for piece in _SEPARATOR.split(text) if (item := words(piece))]
    fewest = _FEWEST_BARE if len(items) == 1 else LONGEST + 1
    return items + [[word] for item in items if _is_bare_list(item, fewest) for word in item]


def has_list(texts: Sequence[str]) -> bool:
    return any(_SEPARATOR.search(text.strip()) or _is_bare_list(words(text), _LONG_BARE) for text in texts)


class Keywords:
    """Beside a list, a label that is one word or phrase counts as a list of one."""

    def __init__(self, texts: Sequence[str]) -> None:
        """`texts` has the wording of each leaf."""
        cells = {
            (
                tuple(
                    NOT if word in NEGATIONS else stem for word, stem in zip(item, stems(item), strict=True)
                ),
                leaf,
            )
            for leaf, text in enumerate(texts)
            for item in _items(text)
            if len(item) <= LONGEST and not FUNCTION_WORDS.issuperset(item)
        }
        self._openings = {item[0] for item, _ in cells if len(item) > 1}
        self._keys, rows = np.unique(
            np.array([phrase_key(item) for item, _ in cells], np.uint64), return_inverse=True
        )
        self._sieve = sieve_of(self._keys)
        leaves = np.array([leaf for _, leaf in cells], int)
        self._leaves = csr_array(
            (np.ones(len(rows), np.float32), (rows, leaves)), (len(self._keys), len(texts))
        )

    def matches(self, batch: TextBatch) -> tuple[Ints, csr_array]:
        """The tokens in an item, and for each a 1 at the item's leaves. `not good` is no match for `good`."""
        tokens, forms = batch.tokens, batch.words.stems
        may_open = np.fromiter(map(self._openings.__contains__, forms), bool, len(forms))
        phrases, of_tokens = covering_phrases(tokens, forms, may_open, self._keys, self._sieve)
        is_listed = (phrases >= 0)[of_tokens]
        places = is_listed.nonzero()[0]
        before = places - np.arange(1, _NEGATED_WORDS + 1)[:, None]
        is_in_text = before >= tokens.starts[tokens.starts.searchsorted(places, "right") - 1]
        before *= is_in_text
        negates = is_in_text & batch.words.is_negation[tokens.ids[before]] & ~is_listed[before]
        places = places[~negates.any(axis=0)]
        return places, self._leaves[phrases[of_tokens[places]]]
