"""The one way from a string to what it stands for (a sense, an entity, a term or words), and to its vector."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from kgstore.model.embeddings import Crx, Space
from kgstore.model.entities import Entities
from kgstore.model.lexicon import Lexicon
from kgstore.numeric.linalg import Floats, unit
from kgstore.store.database import Database
from kgstore.store.sql import literal
from kgstore.text.names import bare_title
from kgstore.text.plurals import plural, singular
from kgstore.text.tokens import content_words, normalize, words
from kgstore.text.wordlists import FUNCTION_WORDS


@dataclass(frozen=True, slots=True)
class Subject:
    """What a question is about. Its `kind` says what the string was.

    sense    a sense's key, such as `apple/fruit`
    entity   an entity's key, id or title that is no term, such as `Python (programming language)`
    name     a term with a capital. Questions about one thing take its `entity`, and the others all its meanings.
    term     a term in lower case, which stands for all its meanings
    words    anything else
    """

    kind: Literal["sense", "entity", "name", "term", "words"]
    words: tuple[str, ...]  # for a key, those of its entity's name
    term: str | None = None
    entity: int | None = None  # for a term, its likeliest meaning
    sense: int | None = None
    is_word: bool = False  # typed in lower case, and no key


def _content_words(text: str) -> tuple[str, ...]:
    return tuple(content_words(text) or words(text))


def _name_words(db: Database, entity: int) -> tuple[str, ...]:
    return _content_words(bare_title(db.part(Entities).names[entity]))


def _by_sense_key(db: Database, text: str) -> Subject | None:
    term, slash, concept = text.partition("/")
    if not slash or normalize(term) != term or normalize(concept) != concept:
        return None
    # Literals, because DuckDB imports pandas on seeing a parameter, which doubles the start-up of a command.
    rows = db.rows(
        f"SELECT id, entity_id FROM kg_sense WHERE term = {literal(term)} AND concept = {literal(concept)}"
    )
    if not rows:
        return None
    sense, entity = rows[0]
    named = _content_words(text) if entity is None else _name_words(db, entity)
    return Subject("sense", named, term, entity, sense)


def resolve(db: Database, text: str) -> Subject:
    """A sense's key, else a term, else an entity's key or title, else words."""
    if sense := _by_sense_key(db, text.strip()):
        return sense
    lexicon, is_lower = db.part(Lexicon), text == text.lower()
    term, entity = lexicon.term(text), lexicon.entity(text)
    if term is not None:
        typed = _content_words(text if entity is None else bare_title(text))
        return Subject("term" if is_lower else "name", typed, term, entity, is_word=is_lower)
    if entity is not None:
        return Subject("entity", _name_words(db, entity), entity=entity)
    return Subject("words", _content_words(text), is_word=is_lower)


def resolve_term(db: Database, text: str) -> Subject:
    """As `resolve`, for the questions that can do nothing with mere words, and so look further for a term."""
    subject, folded = resolve(db, text), normalize(text)
    if subject.kind != "words":
        return subject
    if len(text) > 2 and (many := plural(folded, db.part(Lexicon).rows)):  # as a catalogue's categories are
        return replace(subject, kind="term", term=many)
    # A word that no source names, such as a team's jargon, is known if it has a vector.
    known = db.part(Crx).word_rows
    word = folded if folded in known else singular(folded, known)
    return replace(subject, kind="term", term=word) if word and word not in FUNCTION_WORDS else subject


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
    found = mean_direction(
        [
            space.word(term),
            space.word(plural(term, space.word_rows) or ""),
            _likeliest_vector(db, space, term),
        ]
    )
    if found is None:
        found = space.text(term.split())
    if found is None and len(space.words) and (meanings := db.part(Lexicon).meanings(term)):
        # A word that the texts hardly use may still have a definition.
        definition = db.value("SELECT description FROM kg_entity WHERE id = ?", [meanings[0].entity_id])
        found = text_vector(db, space, definition or "")
    return found
