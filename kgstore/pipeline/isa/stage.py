"""The `isa` stage: everything that the sources say is a what, with raw counts. `senses` weighs it."""

import duckdb

from kgstore.pipeline.functions import add_text_functions
from kgstore.pipeline.isa import declared
from kgstore.pipeline.isa.extraction import parser_named, read_statements
from kgstore.pipeline.linked import meanings
from kgstore.pipeline.stage import Counts, Job, Stage
from kgstore.store.sql import ABOUT_AN_ENTITY, literal, parquet

# The same pointer or record in two sources says nothing new, and corrections are applied afresh in each build.
_EVIDENCE = """
    SELECT instance, concept, instance_entity_id, concept_entity_id, source, pattern, bool_or(trusted) AS trusted,
           if(pattern IN {once}, 1, sum(count::DECIMAL(24, 6)))::DOUBLE AS count,
           {example} AS example
    FROM ({rows}) WHERE instance <> '' AND concept <> '' AND (instance <> concept OR pattern = 'parent')
    GROUP BY instance, concept, instance_entity_id, concept_entity_id, source, pattern
"""
_ONCE = tuple(pattern for pattern in ABOUT_AN_ENTITY if pattern != "definition")


def _open_tables(job: Job, sql: duckdb.DuckDBPyConnection) -> None:
    add_text_functions(sql)
    sql.execute(
        f"""CREATE VIEW entity AS FROM {job.table("identify", "kg_entity")};
            CREATE VIEW word AS FROM {job.table("identify", "kg_word")};
            CREATE VIEW meaning AS FROM {meanings(job)};
            CREATE VIEW plural_form AS FROM {job.table("link", "working-plurals")};
            CREATE TABLE display (term VARCHAR, display VARCHAR, count BIGINT);
            CREATE TABLE said (
                instance VARCHAR, concept VARCHAR, instance_entity_id INTEGER, concept_entity_id INTEGER,
                source VARCHAR, pattern VARCHAR, trusted BOOLEAN DEFAULT false, count DOUBLE, example VARCHAR);
            CREATE TABLE filed (
                instance VARCHAR, concept VARCHAR, instance_entity_id INTEGER, concept_display VARCHAR)"""
    )


def _inherit(job: Job, sql: duckdb.DuckDBPyConnection) -> None:
    """A record that comes again replaces its earlier version, categories and all."""
    sql.execute(
        f"""CREATE VIEW inherited AS
            FROM base.kg_evidence WHERE source NOT IN ('corrections', 'backbone', 'lexicon', 'names')
                AND NOT (source = 'records' AND instance_entity_id IN (
                SELECT entity_id FROM {job.table("identify", "names")} WHERE kind IN ('record', 'item')))"""
    )


def _write_displays(job: Job, sql: duckdb.DuckDBPyConnection) -> None:
    job.write(
        sql,
        "spellings",
        """SELECT term, display FROM (SELECT term, display, sum(count) AS count FROM display GROUP BY ALL)
           QUALIFY row_number() OVER (PARTITION BY term ORDER BY count DESC, display) = 1 AND display <> term""",
    )


def _add_statements(job: Job, sql: duckdb.DuckDBPyConnection) -> None:
    sql.execute(
        f"""CREATE VIEW statement AS FROM {parquet(job.scratch, "statements-*.parquet")};
            INSERT INTO said BY NAME
            SELECT instance, concept, instance_entity_id, 'text' AS source, pattern, 1 AS count, example FROM statement;

            INSERT INTO display
            SELECT instance, instance_display, count(*) FROM statement WHERE instance_entity_id IS NULL GROUP BY ALL
            UNION ALL SELECT concept, concept_display, count(*) FROM statement GROUP BY ALL"""
    )


def run(job: Job) -> Counts:
    subjects = job.scratch / "subjects.parquet"
    with job.sql() as sql:
        _open_tables(job, sql)
        _inherit(job, sql)
        declared.name_entities(job, sql)
        sql.execute(
            f"""COPY (SELECT entity_id, main_term.name AS title, term FROM main_term JOIN entity ON id = entity_id
                      WHERE kind = 'article' AND NOT regexp_matches(entity.name, '^Lists? of |\\(disambiguation\\)$'))
                TO {literal(subjects)}"""
        )
        words = read_statements(job, job.files("link", "sentences-*.parquet"), subjects)
        _add_statements(job, sql)
        declared.add_labels(job, sql)
        declared.add_parents(job, sql)
        declared.add_known(job, sql)
        declared.add_learned(job, sql)
        declared.add_records(job, sql)
        declared.add_lists(job, sql)
        curated = declared.curated_evidence(job, sql)
        _write_displays(job, sql)
        quoted = _EVIDENCE.format(
            rows=f"FROM said UNION ALL BY NAME FROM inherited WHERE pattern NOT IN {declared.LISTED}",
            once=_ONCE,
            example="arg_min(example, (length(example), example))",
        )
        # Lists have no examples, and are grouped apart since the shortest of some texts cannot spill to disk.
        listed = _EVIDENCE.format(
            rows=f"FROM listed_said UNION ALL BY NAME FROM inherited WHERE pattern IN {declared.LISTED}",
            once=_ONCE,
            example="NULL::VARCHAR",
        )
        rows = f"({quoted} UNION ALL {listed}) UNION ALL BY NAME ({curated})"
        return {"evidence": job.write_changes(sql, "kg_evidence", rows, "instance"), "words parsed": words}


STAGE = Stage(
    "isa", run, needs=("corrections", "identify", "knowledge", "link", "networks"), parameters=parser_named
)
