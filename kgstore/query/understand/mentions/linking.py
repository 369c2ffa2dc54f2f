"""How sure the meaning that the scorer chose for a term is, and whether it is worth a link.

Both are logistic regressions. `benchmarks/fit_mentions.py` fits their weights.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from kgstore.numeric.linalg import Floats, sigmoid
from kgstore.paths import packaged
from kgstore.query.understand.mentions.signals import COLUMN, LINK_FEATURES, Described

Weights = Mapping[str, Floats]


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


def are_names(terms: Described) -> NDArray[np.bool_]:
    """`Iraqi` leads to Iraq, but is an adjective."""
    return (terms.has("name") > 0) & (terms.has("modifier") < 0.5)


def are_everyday(terms: Described) -> NDArray[np.bool_]:
    """Whether each is an adjective, or in the store's texts over 300 times."""
    return np.asarray((terms.has("modifier") >= 0.5) | (5 * terms.has("frequency").astype(float) > np.log(300)))


@cache
def fitted_weights() -> Weights:
    fitted = json.loads(packaged("data", "mentions.json").read_bytes())
    return {
        model: np.array([weights.get(name, 0) for name in LINK_FEATURES], np.float32)
        for model, weights in fitted.items()
    }


def models_for(terms: Described, in_query: bool) -> NDArray[np.str_]:
    """Each kind of mention has weights of its own, since the same evidence means different things in each."""
    if in_query:
        return np.where(terms.has("proper"), "name in a query", "term in a query")
    return np.where(terms.has("capital"), "capital", np.where(terms.has("proper"), "name", "term"))


def links(terms: Described, in_query: bool, weights: Weights) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """The probability that each term's words name its meaning, and whether it is reported."""
    s, has, table = SETTINGS, terms.has, np.array(list(weights.values()))
    # A name that only the dictionary has is never a labelled link, which does not make it wrong.
    by_model = table @ terms.features.T - has("name") * has("synset") * table[:, COLUMN["synset"], None]
    models = np.array(list(weights))[:, None]
    odds = (by_model * (models == models_for(terms, False))).sum(axis=0)
    if in_query:
        # The labelled queries have no capitals, so a short text whose case tells something is half prose.
        as_query = (by_model * (models == models_for(terms, True))).sum(axis=0)
        odds = np.where(has("capital") + has("lower"), (odds + as_query) / 2, as_query)
    is_own, is_name = np.array([each.is_own for each in terms.meanings], bool), has("proper") > 0
    is_sure = is_own & ~((has("name in lower case") > 0) & (has("capitalised") < 0.5))
    scores = np.where(is_sure, s.own * has("share").astype(float), sigmoid(odds.astype(float)))
    is_reported = is_name | is_own | (has("verb") <= np.float64(s.verb))
    if in_query:
        return scores, is_reported & (scores >= np.where(is_name, s.least_name, s.least_term))
    least = np.where((has("one word") > 0) & ~is_name, s.worth, s.worth_long)
    is_worth = is_own | (sigmoid(by_model[list(weights).index("worth")]) >= least)
    return scores, is_reported & is_worth & (scores >= s.least_in_prose)
