"""Edges that need no parser: labels on articles, pointers, and knowledge tables.

Each step adds rows to the table `said`, and spellings to the table `display`.
"""

from collections.abc import Callable, Iterable

import duckdb

from kgstore.pipeline.isa.extraction import written
from kgstore.pipeline.isa.labels import (
    category_concept,
    description_concepts,
    infobox_concept,
    qualifier_concept,
)
from kgstore.pipeline.knowledge import known
from kgstore.pipeline.shards import create_table
from kgstore.pipeline.stage import Job
from kgstore.sources.wiki.templates import DESCRIPTION, INFOBOX
from kgstore.text.number import plural, singulars

_DEFINITIONS = 50  # that make a word a kind of thing beyond doubt
_COUNTABLE = 0.02  # a noun whose plural is rarer than this share of its singular names a field or a substance


def name_entities(job: Job, sql: duckdb.DuckDBPyConnection) -> None:
    """Make `main_term`, the term that stands for each entity that an edge may be about."""
    sql.execute(
        f"""CREATE TABLE main_term AS
            WITH wanted AS (
                SELECT id AS entity_id, name, normalized(if(kind = 'record', name, bare_title(name))) AS spelled
                FROM entity WHERE coalesce(pos, 'n') = 'n' AND id IN (
                    SELECT entity_id FROM {job.table("identify", "titles")}
                    UNION SELECT entity_id FROM {job.table("identify", "categories")}
                    UNION SELECT entity_id FROM {job.table("identify", "known")}
                    UNION SELECT unnest([entity_id, parent_id]) FROM {job.table("identify", "parents")})
            )
            SELECT w.entity_id, name, coalesce(one.term, spelled) AS term
            FROM wanted w LEFT JOIN plural_form p ON p.form = spelled
            LEFT JOIN meaning one ON one.term = p.term AND one.entity_id = w.entity_id AND NOT one.proper
            WHERE spelled <> ''"""
    )


def _count_nouns(sql: duckdb.DuckDBPyConnection) -> set[str]:
    words = dict(sql.execute("SELECT word, lower FROM word WHERE lower > 0").fetchall())
    nouns = {word for (word,) in sql.execute("SELECT word FROM word WHERE noun > 0").fetchall()}
    seen = {word for word, count in words.items() if words.get(plural(word), 0) >= _COUNTABLE * count}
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


def add_learned(job: Job, sql: duckdb.DuckDBPyConnection) -> None:
    """What the terms of the user's documents were found to be."""
    sql.execute(
        f"INSERT INTO said BY NAME SELECT *, 'text' AS source, 1 AS count FROM {job.table('identify', 'learned_kinds')}"
    )
