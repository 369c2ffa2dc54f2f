"""What says that some words are a mention, whatever they mean: their case, their rarity, and their neighbours."""

import math
from collections.abc import Sequence

from kgstore.query.documents.spotting import Spot, TextWord
from kgstore.query.understand.inventory import PROPER
from kgstore.query.understand.inventory_sql import WORD_FEATURES
from kgstore.text.tokens import FUNCTION_WORDS

SPOT_FEATURES = (
    *("bias", "one word", "words", "whole text", "short", "function edge", "comma"),
    *("capital", "lower", "opens", "respelled", "mended", "completed"),
    *("capitalised", "least capitalised", "frequency", "common", "verb", "modifier"),
    *("inside term", "inside name", "crosses term", "bond inside", "bond before", "bond after"),
    *("alone", "beside capital", "beside name", "beside term"),
)
WORD_COLUMN = {name: column for column, name in enumerate(WORD_FEATURES)}


def spot_features(
    block: Sequence[TextWord],
    spot: Spot,
    traits: Sequence[Sequence[float]],
    covering: Sequence[Sequence[Spot]],
) -> dict[str, float]:
    """For each word of the block, `traits` has its `WORD_FEATURES` and `covering` the terms that it is in."""
    start, end = spot[:2]
    words, size = block[start:end], end - start
    content = [n for n in range(start, end) if block[n].word not in FUNCTION_WORDS] or [start]
    beside = [start - 1] * (start > 0 and block[start - 1].joined) + [end] * words[-1].joined
    beside = [n for n in beside if block[n].word not in FUNCTION_WORDS]
    # A neighbour that belongs to a term of its own is no sign of a longer name that the store lacks.
    loose = [n for n in beside if not any(b - a > 1 and (b == start or a == end) for a, b, *_ in covering[n])]
    overlapping = [*covering[start], *covering[end - 1]]
    around = [x for x in overlapping if x.start <= start and end <= x.end and x.end - x.start > size]
    capitalised = [traits[n][WORD_COLUMN["capitalised"]] for n in content]
    is_capital = any(word.is_capital for word in words)
    is_lower = any(block[n].is_lower for n in content)
    return {
        "bias": 1,
        "one word": size == 1,
        "words": math.log(size),
        "whole text": size == len(block),
        "alone": not beside,
        "capital": is_capital and not is_lower,
        "lower": is_lower,
        "opens": words[0].opens and size == 1,
        "short": size == 1 and len(words[0].word) <= 3,
        "function edge": size > 1 and (words[0].word in FUNCTION_WORDS or words[-1].word in FUNCTION_WORDS),
        "inside term": bool(around),
        "crosses term": any(a < start < b < end or start < a < end < b for a, b, *_ in overlapping),
        "bond inside": min((word.bond for word in words[:-1]), default=0),
        "bond before": block[start - 1].bond if start else 0,
        "bond after": words[-1].bond,
        "beside capital": (is_capital or words[0].opens) and any(block[n].is_capital for n in beside),
        "beside name": max((traits[n][WORD_COLUMN["capitalised"]] for n in loose), default=0),
        "capitalised": max(capitalised),
        "least capitalised": min(capitalised),
        "frequency": min(traits[n][WORD_COLUMN["frequency"]] for n in content),
        "common": min(
            traits[n][WORD_COLUMN["frequency"]] * (1 - traits[n][WORD_COLUMN["capitalised"]]) for n in content
        ),
        "inside name": max(
            (math.log1p(x.form.mentions) / 3 for x in around if x.form.flags & PROPER), default=0
        ),
        "beside term": len(beside) > len(loose),
        "verb": traits[start][WORD_COLUMN["verb"]] * (size == 1),
        "modifier": traits[start][WORD_COLUMN["modifier"]] * (size == 1),
        **{change: spot.change == change for change in ("respelled", "mended", "completed")},
        "comma": not all(word.joined for word in words[:-1]),
    }
