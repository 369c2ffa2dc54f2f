"""The evidence, edges and senses of the terms that new edges bear on."""

from kgstore.pipeline.isa import stage as isa
from kgstore.pipeline.isa.lists import LISTED, add_lists
from kgstore.pipeline.senses import rows, stage as senses
from kgstore.pipeline.senses.edges import write_network
from kgstore.pipeline.senses.lookups import amend_lookups
from kgstore.pipeline.stage import Counts, Job

_CHANGED = f"""
    CREATE TABLE earlier AS
    FROM base.kg_evidence WHERE pattern IN {LISTED} AND instance IN (
        SELECT instance FROM listed_said UNION SELECT instance FROM base.kg_evidence WHERE source = 'corrections');
    CREATE TABLE later AS {isa.listed_evidence("(FROM earlier WHERE source <> 'corrections')")};
    CREATE TABLE changed AS (FROM later EXCEPT FROM earlier) UNION (FROM earlier EXCEPT FROM later)
"""

_TOUCHED = """
    CREATE MACRO head(concept) AS regexp_extract(concept, '\\S+$');
    CREATE TABLE touched AS
    SELECT instance AS term FROM changed
    -- Whatever is a kind of an edge's instance is now a kind of its concept too.
    UNION SELECT term FROM base.kg_sense SEMI JOIN (
        FROM base.kg_sense_concept WHERE concept IN (SELECT instance FROM changed)) ON sense_id = id
    -- The user's own instances stay ahead of a new one.
    UNION SELECT instance FROM base.kg_isa WHERE trusted AND concept IN (SELECT concept FROM changed WHERE NOT trusted);

    CREATE TABLE near_meaning AS
    FROM meaning WHERE term IN (FROM touched) OR head(term) IN (SELECT head(concept) FROM changed);

    CREATE TABLE near_evidence AS
    FROM evidence WHERE instance IN (FROM touched) OR instance_entity_id IN (
        SELECT entity_id FROM near_meaning UNION SELECT entity_id FROM rule
        UNION SELECT instance_entity_id FROM evidence SEMI JOIN touched ON term = instance);

    CREATE VIEW alike_evidence AS FROM evidence WHERE head(concept) IN (SELECT head(concept) FROM changed)
"""
_NARROWED = """
    CREATE OR REPLACE VIEW meaning AS FROM near_meaning;
    CREATE OR REPLACE VIEW evidence AS FROM near_evidence;
    CREATE VIEW detailed AS FROM near_evidence;
    CREATE VIEW kept_sense AS FROM base.kg_sense SEMI JOIN touched USING (term)
"""


def add_evidence(job: Job) -> int:
    """Also writes the rows that have `changed`, and counts those."""
    with job.sql() as sql:
        isa.open_tables(job, sql)
        add_lists(job, sql)
        isa.write_displays(job, sql)
        sql.execute(_CHANGED)
        job.write(
            sql,
            "kg_evidence",
            f"""FROM base.kg_evidence WHERE NOT (pattern IN {LISTED} AND instance IN (SELECT instance FROM earlier))
                UNION ALL BY NAME FROM later""",
        )
        return job.write(sql, "changed", "FROM changed")


def weigh_again(job: Job) -> Counts:
    with job.sql() as sql:
        rows.open_tables(job, sql)
        sql.execute(f"CREATE VIEW changed AS FROM {job.table(job.name, 'changed')}; {_TOUCHED}")
        rows.rank_definitions(sql, "near_evidence")
        amend_lookups(job, sql, "alike_evidence")
        sql.execute(_NARROWED)
        senses.weigh_terms(job, sql, f"FROM ({rows.ROWS}) SEMI JOIN touched USING (term) ORDER BY term")
        counts = {
            "terms weighed again": job.write(sql, "touched", "FROM touched"),
            "edges": write_network(job, sql, is_partial=True),
            "senses": senses.write_senses(job, sql, is_partial=True),
        }
        senses.write_displays(job, sql)
    return counts
