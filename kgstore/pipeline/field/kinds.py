"""What kind of thing each term is, from statements, compounds, and the terms that are used like it."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from kgstore.numeric.linalg import best, unit
from kgstore.numeric.linear import ridge_left_out
from kgstore.pipeline.field.usage import Contexts, StatedKind
from kgstore.pipeline.field.vocabulary import SETTINGS, FieldTerms
from kgstore.pipeline.isa.words import VAGUE

Shares = dict[str, float]


class Kind(NamedTuple):
    concept: str
    example: str
    share: float  # of the term's evidence, from 0 to 1
    pattern: str  # usage or neighbours


def _head(concept: str) -> str:
    return concept.rpartition(" ")[2]


def _by_term(vocabulary: FieldTerms, evidence: Iterable[StatedKind]) -> dict[str, list[StatedKind]]:
    """An abbreviation and its long form share what is said of either."""
    long_of = {short: min(longs) for short, longs in vocabulary.long_forms.items() if len(longs) == 1}
    found: dict[str, list[StatedKind]] = defaultdict(list)
    for said in evidence:
        if said.weight and said.term in vocabulary.terms and _head(said.concept) not in VAGUE:
            found[long_of.get(said.term, said.term)].append(said)
    return found | {short: found[long] for short, long in long_of.items() if long in found}


def _shares(evidence: list[StatedKind], uses: int) -> Shares:
    """A frequent term collects stray statements, so it needs more of them."""
    weights: dict[str, float] = defaultdict(float)
    for said in evidence:
        weights[_head(said.concept)] += said.weight
    total = sum(weights.values()) + SETTINGS.doubt * max(math.sqrt(uses) / 5, 1)
    return {head: weight / total for head, weight in weights.items()}


def _places(terms: list[str], contexts: Contexts) -> csr_array:
    """A row for each term: the positive pointwise mutual information of the words beside it."""
    numbers: dict[str, int] = {}
    cells = [
        (row, numbers.setdefault(feature, len(numbers)), count)
        for row, term in enumerate(terms)
        for feature, count in contexts.places.get(term, {}).items()
    ]
    if not cells:
        return csr_array((len(terms), 1))
    rows, columns, counts = np.array(cells, np.int64).reshape(-1, 3).T
    of_feature = np.bincount(columns, counts) ** 0.75
    lift = counts / np.bincount(rows, counts)[rows] / (of_feature[columns] / of_feature.sum())
    weights = np.maximum(np.log(lift), 0) * np.sqrt(counts) * (np.bincount(columns)[columns] > 1)
    return csr_array(unit(csr_array((weights, (rows, columns)), shape=(len(terms), len(numbers)))))


class _Neighbours:
    """Kernel ridge regression from the places of terms to their kinds."""

    def __init__(self, terms: list[str], contexts: Contexts) -> None:
        self._terms, self._places = terms, _places(terms, contexts)
        self._rows = {term: row for row, term in enumerate(terms)}

    def votes(self, seeds: Mapping[str, Shares]) -> dict[str, Shares]:
        """What the other terms suggest for each. A seed has no say about itself."""
        rows = [row for row, term in enumerate(self._terms) if term in seeds][: SETTINGS.most_seeds]
        heads = sorted({head for row in rows for head in seeds[self._terms[row]]})
        if not rows:
            return {}
        known = np.array([[seeds[self._terms[row]].get(head, 0) for head in heads] for row in rows])
        known /= np.maximum(known.sum(axis=1, keepdims=True), SETTINGS.sure_seed)
        found = ridge_left_out(self._places, rows, known, SETTINGS.ridge)
        return {
            term: {heads[at]: min(round(float(each[at]), 3), 1) for at in np.flatnonzero(each > 0.02)}
            for term, each in zip(self._terms, found, strict=True)
        }

    def likest(self, term: str, others: list[str]) -> list[str]:
        others = [other for other in others if other in self._rows and other != term]
        cosines = self._places[[self._rows[other] for other in others]] @ self._places[[self._rows[term]]].T
        return [others[at] for at in best(cosines.toarray().ravel().round(4).astype(np.float32), 3)]


def _wording(head: str, evidence: list[StatedKind], vocabulary: FieldTerms) -> tuple[str, str]:
    """The longest term that much of the evidence for a kind agrees on, such as `language model`, and an example."""
    fitting = [said for said in evidence if _head(said.concept) == head]
    weights: dict[str, float] = defaultdict(float)
    for said in fitting:
        words = said.concept.split()
        for ending in (" ".join(words[first:]) for first in range(len(words))):
            weights[ending] += said.weight
    usual = (each for each in weights if weights[each] >= 0.4 * weights[head] and each in vocabulary.terms)
    concept = max(usual, key=len, default=head)
    example = min(fitting, key=lambda said: (-said.weight, concept not in said.concept, len(said.example)))
    return concept, example.example


def infer_kinds(
    vocabulary: FieldTerms, contexts: Contexts, known: Mapping[str, str]
) -> dict[str, list[Kind]]:
    """Each term's kinds, the likeliest first. `known` has the concept of each name that the store has already."""
    names = {term for term, each in vocabulary.terms.items() if each.is_name}
    by_use = sorted(vocabulary.terms, key=lambda term: (-vocabulary.terms[term].spread, term))
    of_names, of_nouns = (
        _Neighbours([term for term in by_use if (term in names) == wanted], contexts)
        for wanted in (True, False)
    )
    names -= {short for short, longs in vocabulary.long_forms.items() if not longs.keys() <= names}

    def seeds_from(evidence: Mapping[str, list[StatedKind]]) -> dict[str, Shares]:
        stated = {term: _shares(said, len(contexts.examples[term])) for term, said in evidence.items()}
        return {term: {concept: SETTINGS.known_kind} for term, concept in known.items()} | stated

    # `United flight` is built like `BERT model`, so a compound counts as far as statements bear its kind out.
    stated = _by_term(vocabulary, contexts.statements)
    seeds = seeds_from(stated)
    votes = of_names.votes(seeds) | of_nouns.votes(seeds)

    def borne_out(said: StatedKind) -> StatedKind:
        head = _head(said.concept)
        support = votes.get(said.term, {}).get(head, 0) / SETTINGS.bearing_neighbours
        support += (
            sum(_head(each.concept) == head for each in stated.get(said.term, ()))
            / SETTINGS.bearing_statements
        )
        # `knowledge graph tasks` are tasks about graphs. Only a name, or `the … task`, says what a thing is.
        is_distinctive = said.weight == SETTINGS.compound or said.term in names
        return said._replace(weight=said.weight * min(support, 1) * is_distinctive)

    evidence = _by_term(vocabulary, [*contexts.statements, *map(borne_out, contexts.compounds)])
    seeds = seeds_from(evidence)
    kinds: dict[str, list[Kind]] = defaultdict(list)
    votes = of_names.votes(seeds)  # common nouns of many kinds stand in the same places
    for term in by_use:
        own, voted = seeds[term] if term in evidence else {}, votes.get(term, {})
        for head in sorted({*own, *voted} - {_head(term)}):
            share = round(own.get(head, 0) + (1 - sum(own.values())) * voted.get(head, 0), 4)
            if share >= SETTINGS.kind_share and head in own:
                kinds[term].append(Kind(*_wording(head, evidence[term], vocabulary), share, "usage"))
            elif share >= SETTINGS.neighbour_share and term in names:
                like = of_names.likest(term, [seed for seed in seeds if head in seeds[seed]])
                shown = ", ".join(vocabulary.terms[each].written for each in like)
                kinds[term].append(Kind(head, f"It is used like {shown}.", share, "neighbours"))
    # A kind that is said of everything tells less: BLEU is a metric before it is a method.
    sizes = Counter(_head(kind.concept) for found in kinds.values() for kind in found)
    return {
        term: sorted(found, key=lambda kind: -kind.share / sizes[_head(kind.concept)] ** SETTINGS.generality)
        for term, found in kinds.items()
    }


def kinds_by_use(
    vocabulary: FieldTerms, contexts: Contexts, terms: Sequence[str], placed: Mapping[str, set[str]]
) -> dict[str, list[Kind]]:
    """The concepts that most of the nouns in a term's places are under. `placed` has all those of each noun."""
    others = sorted(placed)
    places = _places([*terms, *others], contexts)
    theirs, found = places[len(terms) :], defaultdict(list)
    for row, term in enumerate(terms if len(others) >= SETTINGS.like_nouns else ()):
        cosines = (theirs @ places[[row]].T).toarray().ravel().round(4).astype(np.float32)
        like = {others[at]: float(cosines[at]) ** 2 for at in best(cosines, SETTINGS.like_nouns)}
        for concept in sorted(set().union(*(placed[other] for other in like))):
            voters = [other for other in like if concept in placed[other]]
            share = sum(like[other] for other in voters) / (sum(like.values()) + 1e-9)
            if share >= SETTINGS.like_share and len(voters) > 1:
                shown = ", ".join(vocabulary.terms[each].written for each in voters[:3])
                found[term].append(Kind(concept, f"It is used like {shown}.", share, "neighbours"))
    return found
