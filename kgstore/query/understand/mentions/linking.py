"""How sure the meaning that the scorer chose for a term is, and whether it is worth a link.

Both are logistic regressions. `benchmarks/fit_mentions.py` fits their weights.
"""

import json
import math
import struct
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from kgstore.numeric.linalg import Floats
from kgstore.paths import packaged
from kgstore.query.understand.mentions.signals import COLUMN, LINK_FEATURES, Described

Weights = Mapping[str, Floats]
_ROW = struct.Struct(
    f"{len(LINK_FEATURES)}f"
)  # far quicker than NumPy at turning Python's numbers into floats


@dataclass(frozen=True)
class LinkingSettings:
    least_name: float = 0.3  # the score of a name that is reported in a query
    least_term: float = 0.25  # lower, since people agree less on which common nouns to link
    least_in_prose: float = 0.35  # a long text has mentions to spare
    verb: float = 0.7  # a word with this share of its uses as a verb is not reported as a noun
    worth: float = 0.2  # in prose, the chance that an editor would link a common word
    worth_long: float = 0.05  # the same for a name, or a term of several words
    own: float = 0.95  # the most for the user's own terms, for which no labelled text exists


SETTINGS = LinkingSettings()


def is_name(term: Described) -> bool:
    """`Iraqi` leads to Iraq, but is an adjective."""
    return term.features[COLUMN["name"]] > 0 and term.features[COLUMN["modifier"]] < 0.5


def is_everyday(term: Described) -> bool:
    """Whether it is an adjective, or in the store's texts over 300 times."""
    return term.features[COLUMN["modifier"]] >= 0.5 or 5 * term.features[COLUMN["frequency"]] > math.log(300)


@cache
def fitted_weights() -> Weights:
    fitted = json.loads(packaged("data", "mentions.json").read_bytes())
    return {
        model: np.array([weights.get(name, 0) for name in LINK_FEATURES], np.float32)
        for model, weights in fitted.items()
    }


def model_for(term: Described, in_query: bool) -> str:
    """Each kind of mention has weights of its own, since the same evidence means different things in each."""
    kind = "name" if term.features[COLUMN["proper"]] else "term"
    return f"{kind} in a query" if in_query else "capital" if term.features[COLUMN["capital"]] else kind


def _chance(odds: float) -> float:
    return 0.5 + 0.5 * math.tanh(odds / 2)


def links(terms: Sequence[Described], in_query: bool, weights: Weights) -> Iterator[tuple[float, bool]]:
    """For each term, the probability that its words name its meaning, and whether it is reported."""
    s, models = SETTINGS, {model: number for number, model in enumerate(weights)}
    table = np.frombuffer(bytearray().join([_ROW.pack(*term.features) for term in terms]), np.float32)
    table = table.reshape(-1, len(COLUMN))
    # A name that only the dictionary has is never a labelled link, which does not make it wrong.
    table[:, COLUMN["synset"]] *= 1 - table[:, COLUMN["name"]]
    for term, odds in zip(terms, table.dot(np.array(list(weights.values())).T).tolist(), strict=True):
        has, is_own, own_odds = term.features, term.meaning.is_own, odds[models[model_for(term, in_query)]]
        # The labelled queries have no capitals, so a short text whose case tells something is half prose.
        if in_query and (has[COLUMN["capital"]] or has[COLUMN["lower"]]):
            own_odds = (own_odds + odds[models[model_for(term, False)]]) / 2
        is_sure = is_own and not (has[COLUMN["name in lower case"]] and has[COLUMN["capitalised"]] < 0.5)
        score, is_proper = (
            s.own * has[COLUMN["share"]] if is_sure else _chance(own_odds),
            has[COLUMN["proper"]],
        )
        if score < (s.least_in_prose if not in_query else s.least_name if is_proper else s.least_term):
            yield score, False
        elif is_own or (not is_proper and has[COLUMN["verb"]] > s.verb):
            yield score, is_own
        else:
            least = s.worth if has[COLUMN["one word"]] and not is_proper else s.worth_long
            yield score, in_query or _chance(odds[models["worth"]]) >= least
