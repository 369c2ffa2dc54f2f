"""The one way from a string to what it stands for: a sense, an entity, a term, or just its words."""

from dataclasses import dataclass, replace
from typing import Literal

from kgstore.query.embeddings import Crx
from kgstore.query.entities import Entities
from kgstore.query.lexicon import Lexicon
from kgstore.store.database import Database
from kgstore.store.quoting import literal
from kgstore.text.number import plural, singular
from kgstore.text.titles import bare_title
from kgstore.text.tokens import FUNCTION_WORDS, content_words, normalize, words


@dataclass(frozen=True, slots=True)
class Subject:
    """What a question is about. Its `kind` says what the string was.

    sense    a sense's key, such as `apple/company`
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


def _telling_words(text: str) -> tuple[str, ...]:
    return tuple(content_words(text) or words(text))


def _name_words(db: Database, entity: int) -> tuple[str, ...]:
    return _telling_words(bare_title(db.part(Entities).names[entity]))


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
    named = _telling_words(text) if entity is None else _name_words(db, entity)
    return Subject("sense", named, term, entity, sense)


def resolve(db: Database, text: str) -> Subject:
    """A sense's key, else a term, else an entity's key or title, else words."""
    if sense := _by_sense_key(db, text.strip()):
        return sense
    lexicon, is_lower = db.part(Lexicon), text == text.lower()
    term, entity = lexicon.term(text), lexicon.entity(text)
    if term is not None:
        typed = _telling_words(text if entity is None else bare_title(text))
        return Subject("term" if is_lower else "name", typed, term, entity, is_word=is_lower)
    if entity is not None:
        return Subject("entity", _name_words(db, entity), entity=entity)
    return Subject("words", _telling_words(text), is_word=is_lower)


def resolve_term(db: Database, text: str) -> Subject:
    """As `resolve`, for the questions that can do nothing with mere words, and so look further for a term."""
    subject, folded = resolve(db, text), normalize(text)
    if subject.kind != "words":
        return subject
    if (
        plural(folded) in db.part(Lexicon).rows and len(text) > 2
    ):  # a catalogue's categories are in the plural
        return replace(subject, kind="term", term=plural(folded))
    # A word that no source names, such as a team's jargon, is known if it has a vector.
    known = db.part(Crx).word_rows
    word = folded if folded in known else singular(folded, known)
    return replace(subject, kind="term", term=word) if word and word not in FUNCTION_WORDS else subject
