"""A name and a description for each group of texts, from its phrases and the concept that they share."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from kgstore.linalg import Floats, unit
from kgstore.query.knowledge import read_batch
from kgstore.query.texts import text_key
from kgstore.query.topics.phrases import TellingPhrase, ranked_phrases, varied
from kgstore.store.database import Database
from kgstore.text.number import singulars
from kgstore.text.tokens import content_stems, normalize

_RANKED, _WORDS, _IN_A_NAME = 24, 12, 3  # phrases
_MINOR = 0.25  # of the best phrase's score: one under it is no part of the name
_FEWEST_INSTANCES = 3  # among a group's phrases, for their concept to name it
_CONCEPT_FIT = 0.35  # the least cosine of concept and group, which rules out the vague ones and other senses
_OPENING = 40  # characters of a text, which name a group that has no phrase

_CONCEPTS = """SELECT instance, concept FROM kg_isa
               WHERE instance IN (SELECT unnest($terms::VARCHAR[])) AND p_concept >= 0.05"""


class Naming(NamedTuple):
    name: str
    description: str
    words: tuple[str, ...]


def _forms(phrase: TellingPhrase) -> set[str]:
    term = normalize(phrase.text)
    return {term, *singulars(term)}


def _shared_concepts(db: Database, ranked: Sequence[Sequence[TellingPhrase]]) -> list[dict[str, float]]:
    """For each group, the concepts that several of its phrases are instances of, with those phrases' scores."""
    forms = {phrase.text: _forms(phrase) for phrases in ranked for phrase in phrases}
    edges = db.columns(_CONCEPTS, {"terms": sorted(set().union(*forms.values()))})
    above = defaultdict(set)
    for instance, concept in zip(edges["instance"], edges["concept"], strict=True):
        above[instance].add(concept)
    shared = []
    for phrases in ranked:
        scores = defaultdict(list)
        for phrase in phrases:
            for concept in set().union(*(above[form] for form in forms[phrase.text])):
                if not content_stems(concept) & phrase.stems:  # that olive oil is an oil adds nothing
                    scores[concept].append(phrase.score)
        shared.append({name: sum(each) for name, each in scores.items() if len(each) >= _FEWEST_INSTANCES})
    return shared


def _concepts(db: Database, ranked: Sequence[Sequence[TellingPhrase]], centres: Floats) -> list[str]:
    """The concept of each group, or an empty string."""
    shared = _shared_concepts(db, ranked)
    names = sorted(set().union(*shared))
    if not names:
        return [""] * len(ranked)
    usual = centres.mean(axis=0) * (len(centres) > 1)
    cosines = unit(centres - usual) @ read_batch(db, names).vectors.T
    found = []
    for scores, row in zip(shared, cosines.tolist(), strict=True):
        fits = {
            name: fit * scores[name]
            for name, fit in zip(names, row, strict=True)
            if name in scores and fit >= _CONCEPT_FIT
        }
        found.append(max(fits, key=fits.__getitem__, default=""))
    return found


def _heading(phrases: Sequence[TellingPhrase], concept: str) -> str:
    """The best phrases that have no word in common. "lost bag" takes the place of "bag" if it is not far behind."""
    seen, parts = content_stems(concept), list[str]()
    for phrase in phrases:
        if phrase.stems & seen or (parts and phrase.score < _MINOR * phrases[0].score):
            continue
        longer = (
            other
            for other in phrases
            if other.stems > phrase.stems and other.score >= 0.7 * phrase.score and not other.stems & seen
        )
        chosen = next(longer, phrase)
        parts.append(chosen.text)
        seen |= chosen.stems
    listed = ", ".join(parts[: _IN_A_NAME - bool(concept)])
    return ": ".join(filter(None, [concept, listed]))


def name_groups(
    db: Database,
    groups: Sequence[Sequence[str]],
    centres: Floats,
    others: Sequence[str],
    taken: Iterable[str],
) -> list[Naming]:
    """Each group has its most typical text first, and its mean vector in `centres`.

    The groups are set apart from each other and from the texts in `others`. No name is among those `taken`.
    """
    ranked = ranked_phrases([*groups, others], _RANKED)[:-1]
    used, namings = set(map(text_key, taken)), []
    for texts, phrases, concept in zip(groups, ranked, _concepts(db, ranked, centres), strict=True):
        words = tuple(phrase.text for phrase in varied(phrases, _WORDS))
        name = heading = _heading(phrases, concept) or " ".join(texts[0].split())[:_OPENING].strip()
        number = 1
        while text_key(name) in used:
            number += 1
            name = f"{heading} ({number})"
        used.add(text_key(name))
        description = ", ".join(dict.fromkeys(filter(None, [concept, *words])))
        namings.append(Naming(name, description or heading, words))
    return namings
