"""The vector of whatever a question is about."""

from collections.abc import Iterable

import numpy as np

from kgstore.linalg import Floats, unit
from kgstore.query.embeddings import Crx, Space
from kgstore.query.lexicon import Lexicon
from kgstore.query.resolve import Subject
from kgstore.store.database import Database
from kgstore.text.number import plural
from kgstore.text.tokens import content_words


def mean_direction(vectors: Iterable[Floats | None]) -> Floats | None:
    """The direction of the sum of those that exist."""
    known = [vector for vector in vectors if vector is not None]
    return unit(np.sum(known, axis=0)) if known else None


def word_vector(db: Database, subject: Subject) -> Floats | None:
    """The vector of the phrase as a whole, else of its singular, else the mean of its words."""
    crx = db.part(Crx)
    for form in (" ".join(subject.words), subject.term if subject.sense is None else None):
        if form and (vector := crx.word(form)) is not None:
            return vector
    return crx.text(subject.words)


def entity_vector(db: Database, space: Space, subject: Subject) -> Floats | None:
    """The entity's vector. For a term in lower case, the mean over its meanings by their priors."""
    if subject.is_word and subject.term:
        found = ((m.prior, space.entity(m.entity_id)) for m in db.part(Lexicon).meanings(subject.term))
        return mean_direction(prior * vector for prior, vector in found if vector is not None)
    return space.entity(subject.entity) if subject.entity is not None else None


def _likeliest_vector(db: Database, space: Space, term: str) -> Floats | None:
    found = (space.entity(meaning.entity_id) for meaning in db.part(Lexicon).meanings(term))
    return next((vector for vector in found if vector is not None), None)


def text_vector(db: Database, space: Space, text: str) -> Floats | None:
    """The mean of a text's words. In a space that has no words, the mean of what they name."""
    found, lexicon = content_words(text), db.part(Lexicon)
    if len(space.words):
        return space.text(found)
    return mean_direction(_likeliest_vector(db, space, lexicon.term(word) or word) for word in found)


def term_vector(db: Database, space: Space, term: str, entity: int) -> Floats | None:
    """The entity's vector, unless it is -1. Else those of the word, its plural and its likeliest meaning together."""
    if entity >= 0 and (vector := space.entity(entity)) is not None:
        return vector
    found = mean_direction([space.word(term), space.word(plural(term)), _likeliest_vector(db, space, term)])
    if found is None:
        found = space.text(term.split())
    if found is None and len(space.words) and (meanings := db.part(Lexicon).meanings(term)):
        # A word that the texts hardly use may still have a definition.
        definition = db.value("SELECT description FROM kg_entity WHERE id = ?", [meanings[0].entity_id])
        found = text_vector(db, space, definition or "")
    return found
