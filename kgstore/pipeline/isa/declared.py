"""Edges that need no parser: labels on articles, pointers, knowledge tables, and lists that somebody typed.

Each step adds rows to the table `said`, and spellings to the table `display`.
"""

import re
from collections.abc import Callable, Container, Iterable

import duckdb

from kgstore.pipeline.isa.extraction import written
from kgstore.pipeline.isa.words import (
    ADMINISTRATIVE,
    KIND,
    LAYOUT,
    LOOSE,
    PRIVATIVE,
    RELATIONAL,
    TOPIC,
    is_role,
)
from kgstore.pipeline.knowledge_tables import known
from kgstore.pipeline.shards import create_table
from kgstore.pipeline.stage import Job
from kgstore.sources.wiki.wikitext import DESCRIPTION, INFOBOX
from kgstore.store.sql import LATER_CONCEPT
from kgstore.text.names import split_title
from kgstore.text.plurals import plurals, singular, singulars
from kgstore.text.tokens import normalize
from kgstore.text.wordlists import FUNCTION_WORDS

_MAX_WORDS = 3
_COMPLEMENT = re.compile(
    r",| \(| (?:\w+ed |born |made |set |shot |written |built |known |\w+ing (?=in |to |for |from |the ))?"
    r"(?:of|in|on|at|by|for|from|with|to|about|who|that|which|under|during|involving|featuring|using|containing) "
)


_CONJUNCT = re.compile(r",? and |, | & |/")
_AFTER_THE_NOUNS = re.compile(
    _COMPLEMENT.pattern.replace(",| ", ";| ", 1) + r"| (?:since|between|near|as|where|born) "
)
_KIND_OF = re.compile(
    rf"^(?:an? |the )?(?:(?:\w+ )?(?:{'|'.join(sorted(KIND))}) of (?:an? )?)?", re.IGNORECASE
)
_NO_KIND = re.compile(
    r"none|noreplace|topics? referred|(?:wikimedia )?lists? |overview |index ", re.IGNORECASE
)


def _narrowed(modifiers: list[str], head: str) -> str | None:
    """The head with its nearest modifiers. A hyphenated one is kept whole or not at all."""
    units = [normalize(modifier).split() for modifier in modifiers]
    if head in RELATIONAL or any(PRIVATIVE.intersection(unit) for unit in units):
        return None
    kept = head.split()
    for unit in reversed(units):
        plain = all(word.isalpha() and word not in LOOSE and word not in FUNCTION_WORDS for word in unit)
        if not plain or "century" in unit or len(kept) + len(unit) > _MAX_WORDS:
            break
        kept[:0] = unit
    return " ".join(kept)


def qualifier_concept(title: str, count_nouns: Container[str]) -> str | None:
    """`movie` from `Titanic (1997 movie)`, but nothing from `Field (physics)` or `Paris (Texas)`."""
    *modifiers, last = _COMPLEMENT.split(split_title(title)[1])[0].split() or [""]
    head = normalize(last)
    if not last.islower() or head not in count_nouns or head in TOPIC or head.endswith("ics"):
        return None
    # In "(Beatles album)" the name only tells two albums apart.
    return _narrowed(modifiers if all(word.islower() or word == "TV" for word in modifiers) else [], head)


def category_concept(category: str, count_nouns: Container[str]) -> str | None:
    """`american chess player` from `American chess players`. A singular head names a topic, not a kind."""
    *modifiers, last = _COMPLEMENT.split(category.removeprefix("Category:").replace("_", " "))[0].split() or [
        ""
    ]
    if (modifiers and not last.islower()) or "and" in modifiers:
        return None
    *prefix, word = normalize(last).split() or [""]
    head = singular(word, count_nouns)
    if head is None or head in ADMINISTRATIVE or head in TOPIC:
        return None
    if not modifiers and re.search(r" in (?:[a-z]|popular)", category):
        return None  # "Horses in art" holds paintings
    # Half of a name is no modifier: "Columbia University scientists".
    names = [position for position, word in enumerate(modifiers) if position and not word.islower()]
    return _narrowed(modifiers[names[-1] + 1 :] if names else modifiers, " ".join([*prefix, head]))


def description_concepts(description: str) -> list[str]:
    """`american singer` and `songwriter` from the short description `American singer-songwriter (born 1989)`."""
    if _NO_KIND.match(description):
        return []
    opening = _KIND_OF.sub("", description)
    # In "2020 film directed by" the participle goes with the complement; a year may end the phrase too.
    phrases = _CONJUNCT.split(re.sub(r"[ \d–-]+$", "", _AFTER_THE_NOUNS.split(opening)[0]))
    found = []
    for position, phrase in enumerate(phrases):
        *modifiers, last = phrase.split() or [""]
        parts = last.split("-")
        heads = [normalize(part) for part in (parts if all(map(is_role, parts)) else [last])]
        is_name = not last.islower() and bool(modifiers or position) and not is_role(heads[0])
        # "Film and television actor" is no film.
        shares_head = position < len(phrases) - 1 and " " in phrases[-1] and is_role(phrases[-1])
        if is_name or (shares_head and not is_role(heads[0])) or not heads[0].replace(" ", "").isalpha():
            continue
        found += [_narrowed(modifiers, heads[0]), *heads[1:]]
    return [concept for concept in found if concept and concept not in FUNCTION_WORDS]


def infobox_concept(name: str, count_nouns: Container[str]) -> str | None:
    """`video game` from `Infobox video game`. `Infobox football biography` names a layout, and not a kind."""
    *modifiers, head = normalize(name).split() or [""]
    if head not in count_nouns or head in TOPIC or head in LAYOUT:
        return None
    return _narrowed(modifiers, head)


_DEFINITIONS = 50  # that make a word a kind of thing beyond doubt
_COUNTABLE = 0.02  # a noun whose plural is rarer than this share of its singular names a field or a substance


def name_entities(job: Job, sql: duckdb.DuckDBPyConnection) -> None:
    """Make `main_term`, the term that stands for each entity that an edge may be about."""
    sql.execute(
        f"""CREATE TABLE main_term AS
            WITH wanted AS MATERIALIZED (
                SELECT id AS entity_id, name, normalized(if(kind = 'record', name, bare_title(name))) AS spelled
                FROM entity WHERE coalesce(pos, 'n') = 'n' AND id IN (
                    SELECT entity_id FROM {job.table("identify", "titles")}
                    UNION SELECT entity_id FROM {job.table("identify", "categories")}
                    UNION SELECT entity_id FROM {job.table("identify", "known")}
                    UNION SELECT unnest([entity_id, parent_id]) FROM {job.table("identify", "parents")})
            )
            SELECT w.entity_id, name, coalesce(one.term, spelled) AS term
            FROM wanted w LEFT JOIN plural_form p ON p.form = spelled
            LEFT JOIN meaning one ON one.term = p.term AND one.entity_id = w.entity_id AND NOT one.proper;
            DELETE FROM main_term WHERE term = ''"""
    )


def _count_nouns(sql: duckdb.DuckDBPyConnection) -> set[str]:
    words = dict(sql.execute("SELECT word, lower FROM word WHERE lower > 0").fetchall())
    nouns = {word for (word,) in sql.execute("SELECT word FROM word WHERE noun > 0").fetchall()}
    seen = {
        word
        for word, count in words.items()
        if sum(words.get(many, 0) for many in plurals(word)) >= _COUNTABLE * count
    }
    if not nouns:  # without WordNet, the plural is all there is to go by
        return seen | {one for word in words for one in singulars(word)[:1]}
    # A small corpus says nothing of most nouns; only one that is often seen can be shown to have no plural.
    return {word for word in nouns if word in seen or words.get(word, 0) < 1 / _COUNTABLE}


def add_labels(job: Job, sql: duckdb.DuckDBPyConnection) -> None:
    """Title qualifiers, and the categories, short descriptions and infobox types of articles."""
    sql.execute(
        f"""CREATE TABLE label AS
            SELECT entity_id, 'qualifier' AS pattern, title AS label FROM {job.table("identify", "titles")}
            WHERE ends_with(title, ')')
            UNION SELECT entity_id,
                         CASE WHEN starts_with(category, '{DESCRIPTION}') THEN 'description'
                              WHEN starts_with(category, '{INFOBOX}') THEN 'infobox' ELSE 'category' END,
                         regexp_replace(category, '^({DESCRIPTION}|{INFOBOX})', '')
            FROM {job.table("identify", "categories")} WHERE kind = 'article'"""
    )
    labels = sql.execute("SELECT DISTINCT pattern, label FROM label").fetchall()
    nouns = _count_nouns(sql) if labels else set()
    readers: dict[str, Callable[[str], Iterable[str | None]]] = {
        "qualifier": lambda label: [qualifier_concept(label, nouns)],
        "category": lambda label: [category_concept(label, nouns)],
        "description": description_concepts,
        "infobox": lambda label: [infobox_concept(label, nouns)],
    }
    rows = [
        (
            pattern,
            label,
            concept,
            written(concept, f"in {label}" if _keeps_capital(label) else label, is_concept=True),
        )
        for pattern, label in labels
        for concept in readers[pattern](label)
        if concept
    ]
    create_table(sql, "read_label", dict.fromkeys(("pattern", "label", "concept", "display"), "string"), rows)
    sql.execute(
        f"""CREATE VIEW defined AS
           SELECT instance_entity_id AS entity_id, regexp_extract(concept, '\\S+$') AS head
           FROM (FROM said UNION ALL BY NAME FROM inherited) WHERE pattern = 'definition';

           INSERT INTO said BY NAME
           SELECT term AS instance, concept, entity_id AS instance_entity_id, 'text' AS source, pattern,
                  1 AS count, min(label) AS example
           FROM label JOIN read_label USING (pattern, label) JOIN main_term USING (entity_id)
           -- An article is filed under its own name too: Works by Alfred Jarry. And a common noun's
           -- qualifier is often its field, so it must be a word that definitions use.
           WHERE if(pattern = 'category', NOT contains(lower(label), lower(bare_title(name))),
                    pattern = 'description' OR entity_id IN (SELECT id FROM entity WHERE proper)
                    OR (entity_id, concept) IN (SELECT (entity_id, head) FROM defined)
                    OR concept IN (SELECT head FROM defined GROUP BY head HAVING count(*) >= {_DEFINITIONS}))
           GROUP BY ALL;

           INSERT INTO display SELECT concept, display, 1 FROM read_label"""
    )


def _keeps_capital(label: str) -> bool:
    """Every category begins with a capital; that of a nationality is its own."""
    return label.partition(" ")[0].endswith(("an", "ish", "ese", "ch", "i"))


def add_parents(job: Job, sql: duckdb.DuckDBPyConnection) -> None:
    """The pointers of WordNet and of ontologies. A synset goes by the lemma that is most used for it."""
    sql.execute(
        f"""INSERT INTO said BY NAME
            WITH usual AS (
                SELECT entity_id, arg_min(term, (-uses, position, term)) AS term
                FROM {job.table("identify", "names")} WHERE kind = 'synset' AND term <> '' GROUP BY entity_id)
            SELECT child.term AS instance, coalesce(usual.term, parent.term) AS concept,
                   p.entity_id AS instance_entity_id, parent_id AS concept_entity_id,
                   if(kind = 'synset' AND NOT trusted, 'wordnet', 'records') AS source, 'parent' AS pattern,
                   trusted, 1 AS count
            FROM {job.table("identify", "parents")} p
            JOIN main_term child ON child.entity_id = p.entity_id
            JOIN main_term parent ON parent.entity_id = parent_id
            LEFT JOIN usual ON usual.entity_id = parent_id"""
    )


def add_known(job: Job, sql: duckdb.DuckDBPyConnection) -> None:
    """The statements of knowledge tables, which count as they did in the store that made them."""
    sql.execute(
        f"""INSERT INTO said BY NAME
            SELECT coalesce(instance, term) AS instance, concept, k.entity_id AS instance_entity_id,
                   c.entity_id AS concept_entity_id, source, pattern, trusted, count, example
            FROM {known(job, "concepts")} k LEFT JOIN main_term USING (entity_id)
            LEFT JOIN {job.table("identify", "kg_entity_key")} c ON c.key = concept_key;

            INSERT INTO display
            SELECT concept, display, count(*) FROM {job.table("knowledge", "concepts")} GROUP BY ALL
            UNION ALL SELECT term, display, 1 FROM {job.table("knowledge", "terms")}"""
    )


def curated_evidence(job: Job, sql: duckdb.DuckDBPyConnection) -> str:
    """A query for what the curated tables say. The count of a row's first concept is 1, and the later get less."""
    backbone, named = (job.table("knowledge", f"curated-{name}") for name in ("backbone", "named"))
    sql.execute(
        f"""CREATE VIEW backbone AS FROM {job.table("identify", "kg_backbone")};
            CREATE VIEW entity_key AS FROM {job.table("identify", "kg_entity_key")};
            CREATE TABLE labelled AS
            SELECT term, entity_id, concepts, 'names' AS source
            FROM {named} JOIN entity_key USING (key) JOIN main_term USING (entity_id)
            UNION ALL SELECT term, entity_id, [concept], 'backbone'
            FROM (SELECT concept, unnest(covers) AS key FROM {backbone})
            JOIN entity_key USING (key) JOIN main_term USING (entity_id);
            INSERT INTO display SELECT term, display, 1 FROM {job.table("knowledge", "curated-displays")}"""
    )
    return f"""
        SELECT said.* EXCLUDE (place), b.entity_id AS concept_entity_id, false AS trusted,
               {LATER_CONCEPT} ** (place - 1) AS count
        FROM (SELECT term AS instance, unnest(concepts) AS concept, generate_subscripts(concepts, 1) AS place,
                     entity_id AS instance_entity_id, source, pattern
              FROM (SELECT *, 'labelled' AS pattern FROM labelled
                    UNION ALL SELECT term, entity_id, concepts, 'lexicon', 'labelled'
                    FROM {job.table("identify", "kg_lexicon")}
                    UNION ALL SELECT concept, entity_id, parents, 'backbone', 'parent' FROM backbone)) said
        LEFT JOIN backbone b USING (concept)
        UNION ALL BY NAME
        FROM base.kg_evidence WHERE source IN ('names', 'backbone') AND pattern = 'labelled'
         AND instance_entity_id NOT IN (SELECT entity_id FROM labelled)"""


def add_learned(job: Job, sql: duckdb.DuckDBPyConnection) -> None:
    """What the terms of the user's documents were found to be."""
    sql.execute(
        f"INSERT INTO said BY NAME SELECT *, 'text' AS source, 1 AS count FROM {job.table('identify', 'learned_kinds')}"
    )


LISTED = "('imported', 'record', 'added')"  # their patterns


def _fold_plurals(sql: duckdb.DuckDBPyConnection) -> None:
    """Make `folded`: the listed terms that are plurals, with their singulars.

    A term that the store knows as it stands is left alone. So is an instance that shares no concept with the
    instance that it looks like the plural of: `blues` is not `blue`.
    """
    sql.execute(
        """CREATE TABLE listed_term AS
           SELECT term, bool_or(is_concept) AS is_concept, NOT bool_and(is_concept) AS is_instance,
                  bool_and(is_capital(coalesce(typed, term))) AS capital
           FROM (SELECT instance AS term, false AS is_concept, instance_display AS typed FROM listed
                 UNION ALL SELECT concept, true, concept_display FROM listed) GROUP BY term;

           CREATE TABLE folded AS
           WITH maybe AS MATERIALIZED (
               FROM listed_term WHERE regexp_matches(term, '(s|[aeix]|[ae]n|eet|eeth|ople)$')
           ), guess AS MATERIALIZED (
               SELECT term AS form, capital, is_concept, unnest(singulars(term)) AS term FROM maybe
               WHERE term NOT IN (SELECT term FROM meaning)
           ), found AS (
               SELECT form, p.term, 1 AS rank FROM maybe JOIN plural_form p ON p.form = maybe.term
               WHERE is_concept OR NOT capital OR form NOT IN (SELECT term FROM meaning)
               UNION ALL
               SELECT form, term, 2 FROM guess JOIN listed_term one USING (term)
               WHERE guess.is_concept OR (NOT one.is_instance AND (one.capital OR NOT guess.capital))
               UNION ALL
               SELECT form, term, 2 FROM (FROM guess SEMI JOIN listed_term USING (term))
               JOIN listed many ON many.instance = form
               SEMI JOIN listed one ON one.instance = term AND one.concept = many.concept
               UNION ALL
               SELECT form, term, 3 FROM guess SEMI JOIN base.kg_term USING (term)
               UNION ALL
               -- Concepts are common nouns, so their last word decides.
               SELECT maybe.term, left(maybe.term, -length(form)) || p.term, 4
               FROM maybe JOIN plural_form p ON form = regexp_extract(maybe.term, '\\S+$')
               WHERE is_concept AND maybe.term NOT IN (SELECT term FROM meaning)
           )
           SELECT form, arg_min(term, (rank, term)) AS term FROM found GROUP BY form;

           DROP TABLE listed_term"""
    )


def add_records(job: Job, sql: duckdb.DuckDBPyConnection) -> None:
    sql.execute(
        f"""INSERT INTO filed
            WITH category AS MATERIALIZED (FROM {job.table("identify", "categories")} WHERE kind = 'record')
            SELECT term, concept, entity_id, category FROM category JOIN main_term USING (entity_id)
            JOIN (SELECT category, normalized(category) AS concept FROM (SELECT DISTINCT category FROM category))
                USING (category)"""
    )


def add_lists(job: Job, sql: duckdb.DuckDBPyConnection) -> None:
    """Make the view `listed_said`, and add the spellings to `display`."""
    sql.execute(
        f"""CREATE VIEW added AS FROM {job.table("corrections", "rules")} WHERE action = 'add' AND kind = 'edge';
            -- An edge of a field's term holds for the other names of that thing, unless they also name another.
            CREATE TABLE field_name AS
            SELECT term, min(entity_id) AS entity_id FROM {job.table("identify", "kg_alias")} WHERE source = 'field'
            GROUP BY term HAVING count(*) = 1;
            CREATE VIEW listed AS
            SELECT *, true AS trusted, 1.0::DOUBLE AS count FROM (
                SELECT *, 'records' AS source, 'record' AS pattern FROM filed
                UNION ALL BY NAME
                SELECT term AS instance, target AS concept, 'corrections' AS source, 'added' AS pattern,
                       typed AS instance_display, target_key AS concept_display
                FROM (FROM added UNION ALL BY NAME
                      SELECT DISTINCT other.term, target, target_key
                      FROM added JOIN field_name USING (term) JOIN field_name other USING (entity_id)
                      WHERE (other.term, target) NOT IN (SELECT (term, target) FROM added)))
            UNION ALL BY NAME SELECT *, 'imported' AS pattern FROM {job.table("networks", "rows-*")}"""
    )
    _fold_plurals(sql)
    sql.execute(
        """CREATE VIEW listed_said AS
           SELECT if(instance_entity_id IS NULL, coalesce(i.term, instance), instance) AS instance,
                  coalesce(c.term, concept) AS concept, instance_entity_id, source, pattern, trusted, count
           FROM listed LEFT JOIN folded i ON i.form = instance LEFT JOIN folded c ON c.form = concept;

           INSERT INTO display
           SELECT term, typed, count(*) FROM (
               SELECT instance AS term, instance_display AS typed FROM listed
               UNION ALL SELECT concept, concept_display FROM listed)
           WHERE typed IS NOT NULL AND term NOT IN (SELECT form FROM folded) GROUP BY ALL"""
    )
