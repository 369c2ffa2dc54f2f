"""Which texts are in another language than English.

A detector is unsure of short texts, and slow beside the classifier. So it is asked only about those that have words
which the store lacks, and little English grammar. A store that was built from Spanish texts knows their words.
"""

import re
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kgstore.model.reader import TextBatch, read_batch
from kgstore.numeric.linalg import with_data
from kgstore.store.database import Database

_CHARACTERS = 300  # that the detector reads
_ENGLISH = frozenset({"en", "pcm", "sco", "zxx"})  # with its close kin, and "no language"
_OTHER_SCRIPT, _LATIN = re.compile(r"[^\W\d_a-zA-Zª-ɏḀ-ỿ]"), re.compile("[a-zA-Z]")
# Emoji that an export has decoded wrongly. They look like words of some language.
_GARBLED_SYMBOLS = re.compile(r"(?:ðŸ|ï¸|â[^\x00-\x7f])[^\x00-\x7f]*")
_ODD_SHARE, _GRAMMAR_SHARE, _GRAMMAR_WORDS = 0.1, 0.2, 3


@cache
def _detector() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)


def _is_foreign(text: str, size: int, odd: int, grammar: int) -> bool:
    is_other_script = not text.isascii() and len(_OTHER_SCRIPT.findall(text)) > len(_LATIN.findall(text))
    if is_other_script or size < 3:
        return is_other_script and len(_OTHER_SCRIPT.findall(text)) > 1
    ranked = _detector().rank(text)
    (language, chance), english = ranked[0], dict(ranked)["en"]
    if language in _ENGLISH:
        return False
    # Hindi in Latin letters is no language that the detector knows, but it is plainly not English.
    is_unlike = size >= 5 and 4 * odd >= size and not grammar and english < 0.005
    return bool(is_unlike or (english < 0.02 and chance > (0.3 if size > 3 else 0.5)))


def are_foreign(db: Database, texts: Sequence[str], batch: TextBatch) -> NDArray[np.bool_]:
    """`batch` is those texts, as read. A text in doubt counts as English."""
    found, words = np.zeros(len(texts), bool), batch.words
    if words.is_known.all():
        return found
    is_word = np.fromiter(map(str.isalpha, words.words), bool, len(words.words))
    # Many languages share `a`, `no` and `me`.
    is_grammar = ~words.is_content
    is_grammar[is_grammar] = [len(words.words[place]) > 2 for place in is_grammar.nonzero()[0].tolist()]
    kinds = np.column_stack([is_word, is_word & ~words.is_known, is_grammar]).astype(np.int32)
    facts = with_data(batch.counts, np.ones(len(batch.counts.data), np.int32)) @ kinds
    size, odd, grammar = facts.T
    is_doubtful = (
        (odd > 0) & (odd >= _ODD_SHARE * size) & (grammar < np.minimum(_GRAMMAR_SHARE * size, _GRAMMAR_WORDS))
    )
    for row in is_doubtful.nonzero()[0].tolist():
        if (plain := _GARBLED_SYMBOLS.sub(" ", texts[row])) != texts[row]:
            found[row] = are_foreign(db, [plain], read_batch(db, [plain]))[0]
        else:
            found[row] = _is_foreign(texts[row][:_CHARACTERS], *facts[row].tolist())
    return found
