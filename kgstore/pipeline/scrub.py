"""A copy of the base without some documents and what only they gave. The stages then build on that."""

from collections.abc import Sequence
from pathlib import Path

import duckdb

from kgstore.pipeline.options import BuildOptions
from kgstore.pipeline.publish import load_table
from kgstore.pipeline.shards import create_table
from kgstore.pipeline.stage import connect
from kgstore.store.database import attach
from kgstore.store.migrate import upgrade
from kgstore.store.packed_contexts import CONTEXT_TABLES
from kgstore.store.schema import metadata
from kgstore.store.sql import identifier
from kgstore.store.subtraction import subtract

_LEFT_EMPTY = ("kg_kind", "kg_concept_context", "kg_verb_concept", "kg_ancestor")  # made anew
_DOCUMENTS = """
    SELECT entity_id AS doc, min(title) AS title, min(coalesce(message, text)) AS message,
           bool_and(number IN (FROM memory.gone)) AS leaves
    FROM kg_text GROUP BY entity_id
    UNION ALL
    -- Up to format 0003, a replaced document left its entity behind.
    SELECT id, NULL, description, true FROM kg_entity
    WHERE kind = 'text' AND id NOT IN (SELECT entity_id FROM kg_text)
      AND external_id IN (SELECT id FROM kg_text SEMI JOIN memory.gone USING (number))
"""
_PREPARE = """
    CREATE TEMP TABLE kept_text AS FROM kg_text ANTI JOIN memory.gone USING (number);
    CREATE TEMP TABLE new_id AS
    SELECT id AS old, (row_number() OVER (ORDER BY id) - 1)::INTEGER AS new FROM less_kg_entity;

    -- The senses of these are worked out afresh, since a build keeps those that its base has.
    CREATE TEMP TABLE unsettled AS
    WITH lost AS (SELECT instance, concept, instance_entity_id FROM kg_evidence
                  EXCEPT SELECT instance, concept, instance_entity_id FROM less_kg_evidence)
    SELECT instance AS term FROM lost UNION FROM lost_term
    UNION SELECT term FROM kg_meaning
          WHERE entity_id IN (SELECT instance_entity_id FROM lost UNION FROM lost_entity)
    UNION SELECT instance FROM kg_isa WHERE concept IN (FROM lost_term);
    CREATE TEMP TABLE kept_sense AS FROM kg_sense ANTI JOIN unsettled USING (term)
"""
_KEPT = {
    "kg_text": "SELECT * REPLACE (row_number() OVER (ORDER BY number) - 1 AS number) FROM kept_text",
    "kg_document": """FROM kg_document WHERE digest NOT IN (
                          SELECT digest FROM kg_text EXCEPT SELECT digest FROM kept_text)""",
    "kg_source": """FROM kg_source WHERE licence IS NOT NULL OR name NOT IN (
                        SELECT source FROM kg_text EXCEPT SELECT source FROM kept_text)""",
    # An entity that stands for several documents bears the id of one.
    "kg_entity": """
        SELECT e.* REPLACE (coalesce(heir, external_id) AS external_id,
                            coalesce(heir || name[len(external_id) + 1:], name) AS name)
        FROM less_kg_entity e LEFT JOIN (
            SELECT entity_id, min(t.id) AS heir FROM kept_text t JOIN kg_entity e ON e.id = entity_id
            GROUP BY entity_id HAVING NOT bool_or(t.id = external_id)) ON id = entity_id""",
    "kg_form": "FROM kg_form ANTI JOIN lost_term USING (term)",
    "kg_stem": """
        FROM (SELECT id, stem, greatest(documents - coalesce(taken, 0), postings) AS documents FROM kg_stem
              LEFT JOIN (SELECT stem, count(DISTINCT doc) AS taken FROM word_of WHERE leaves GROUP BY stem) USING (stem)
              LEFT JOIN (SELECT stem_id AS id, count(*) AS postings FROM kg_posting
                         WHERE entity_id NOT IN (FROM lost_entity) GROUP BY stem_id) USING (id))
        WHERE documents > 0""",
    "kg_word_vector": """FROM kg_word_vector WHERE word NOT IN (
                             FROM lost_word UNION FROM spent_term WHERE contains(term, ' '))""",
    "kg_entity_vector": """
        SELECT v.* FROM kg_entity_vector v LEFT JOIN (
            SELECT entity_id, sum(old.mentions - new.mentions) AS taken FROM kg_meaning old
            JOIN less_kg_meaning new USING (term, entity_id) GROUP BY entity_id HAVING sum(new.mentions) = 0)
        USING (entity_id) WHERE count > coalesce(taken, 0) OR coalesce(taken, 0) = 0""",
    "kg_isa": "FROM kg_isa WHERE instance NOT IN (FROM unsettled)",
    # A document without mentions is read again.
    "kg_mention": """FROM kg_mention WHERE text_id NOT IN (
                         SELECT text_id FROM kg_mention WHERE term IN (FROM unsettled)
                             OR sense_id IN (SELECT id FROM kg_sense SEMI JOIN unsettled USING (term)))""",
    "kg_conflict": "FROM kg_conflict WHERE instance NOT IN (FROM unsettled)",
    # These stand whatever has changed. Without the others, the stages that keep them start from nothing.
    "kg_working": "FROM kg_working WHERE name IN ('cosines', 'digests', 'named', 'usage')",
    "kg_sense": "FROM kept_sense",
    "kg_sense_concept": """FROM kg_sense_concept
                           WHERE sense_id IN (SELECT id FROM kept_sense) AND concept NOT IN (FROM lost_term)""",
    "kg_sense_entity": "FROM kg_sense_entity WHERE sense_id IN (SELECT id FROM kept_sense)",
}


def _renumbered(table: str, query: str) -> str:
    """Entities keep dense ids. A row that needs a lost entity goes, and one that can do without it does."""
    columns = [
        column
        for column in (metadata.tables[table].columns if table in metadata.tables else ())
        if column.name.endswith(("entity_id", "target_id", "source_id", "text_id"))
        or (table, column.name) == ("kg_entity", "id")
    ]
    for column in columns:
        name = identifier(column.name)
        query = f"""SELECT t.* REPLACE (new AS {name})
                    FROM ({query}) t {"LEFT" * bool(column.nullable)} JOIN new_id ON old = t.{name}"""
    return query


def _copy(sql: duckdb.DuckDBPyConnection, lessened: Sequence[str], scratch: Path) -> None:
    unpacked = {table.packed: name for name, table in CONTEXT_TABLES.items()}
    for stored, table in metadata.tables.items():
        name = unpacked.get(stored, stored)
        if name not in _LEFT_EMPTY:
            query = _KEPT.get(name) or f"FROM {'less_' * (name in lessened)}{name}"
            columns = "*" if stored in unpacked else ", ".join(map(identifier, table.columns.keys()))
            rows = f"SELECT {columns} FROM ({_renumbered(name, query)})"
            sql.execute(f"USE base; CREATE OR REPLACE TEMP TABLE moving AS {rows}; USE copy")
            load_table(sql, name, "moving", scratch)


def scrub(base: Path, numbers: Sequence[int], folder: Path, options: BuildOptions) -> Path:
    """The copy is a new file, since DuckDB leaves the bytes of deleted rows where they were."""
    copy = folder / "scrubbed.duckdb"
    upgrade(copy)
    with connect(options, folder / "spill", ordered=True) as sql:
        create_table(sql, "gone", {"number": "int32"}, [(number,) for number in numbers])
        attach(sql, base, "base")
        attach(sql, copy, "copy", read_only=False)
        sql.execute("USE base")
        for name, table in CONTEXT_TABLES.items():  # the base's own views may have been replaced
            sql.execute(f"CREATE TEMP VIEW {name} AS FROM {table.unpacked(f'base.{table.packed}')}")
        lessened = subtract(sql, _DOCUMENTS)
        sql.execute(_PREPARE)
        _copy(sql, lessened, folder)
        sql.execute("CHECKPOINT copy")
    return copy
