"""Everything that each mentioned sense is a kind of, worked out once so that SQL needs no recursion.

A node is a concept with the entity that it names there, so that a factory is never alive by way of `plant`.
"""

import duckdb

from kgstore.pipeline.stage import Job

_STEPS = 20  # WordNet's longest chain
_FIT = 0.35  # a sense's concept that fits less rests on one stray statement, as that a train is a country
_USUAL = 0.5  # the share of a bare term's edges from which one is followed upwards


def _prepare(job: Job, sql: duckdb.DuckDBPyConnection) -> None:
    sql.execute(
        f"""CREATE VIEW edge AS FROM {job.table("senses", "kg_isa")};
            CREATE TABLE blocked AS
            SELECT term, target AS concept FROM {job.table("corrections", "rules")}
            WHERE action = 'block' AND kind = 'edge';
            CREATE TABLE mentioned AS FROM sense WHERE id IN (SELECT sense_id FROM mention);

            -- Steps up from an entity, and from a term. Every path below goes through them, so only sure ones.
            CREATE TABLE pointer AS
            SELECT DISTINCT instance_entity_id AS entity, concept, coalesce(concept_entity_id, -1) AS parent
            FROM {job.table("isa", "kg_evidence")} e
            ANTI JOIN blocked b ON b.term = e.instance AND b.concept = e.concept WHERE pattern = 'parent';
            CREATE TABLE step AS
            SELECT instance, coalesce(instance_entity_id, -1) AS entity, concept,
                   coalesce(concept_entity_id, -1) AS parent, trusted
            FROM edge WHERE trusted OR (p_concept >= {_USUAL} AND wordnet_weight = 0
                                        AND coalesce(instance_entity_id, -1) NOT IN (SELECT entity FROM pointer));

            CREATE TABLE reached AS
            SELECT sense_id, concept, coalesce(concept_entity_id, -1) AS entity, depth + 1 AS steps
            FROM {job.table("senses", "kg_sense_concept")} c
            SEMI JOIN mentioned s ON s.id = sense_id AND (weight >= {_FIT} OR s.concept = c.concept)
            UNION SELECT id, term, coalesce(entity_id, -1), 0 FROM mentioned;

            -- A sense's own concept is also what the store calls it first: an airline is a company.
            INSERT INTO reached
            SELECT r.sense_id, c.concept, coalesce(c.concept_entity_id, -1), 2
            FROM reached r SEMI JOIN mentioned m ON m.id = r.sense_id AND m.concept = r.concept
            JOIN sense s ON s.term = r.concept AND coalesce(s.entity_id, -1) = r.entity
            JOIN {job.table("senses", "kg_sense_concept")} c ON c.sense_id = s.id AND c.concept = s.concept"""
    )


def write_kinds(job: Job, sql: duckdb.DuckDBPyConnection) -> int:
    _prepare(job, sql)
    for steps in range(_STEPS):
        sql.execute(
            f"""INSERT INTO reached
                WITH node AS (FROM reached WHERE steps = {steps})
                SELECT DISTINCT *, {steps + 1} FROM (
                    SELECT sense_id, p.concept, parent AS entity FROM node JOIN pointer p USING (entity)
                    UNION ALL
                    SELECT sense_id, s.concept, parent FROM node JOIN step s ON s.instance = node.concept
                    WHERE s.entity = node.entity OR (trusted AND s.entity = -1 AND steps > 0))
                ANTI JOIN reached USING (sense_id, concept, entity)"""
        )
    return job.write(
        sql,
        "kg_kind",
        """SELECT sense_id, r.concept, min(steps) AS steps FROM reached r JOIN mentioned s ON s.id = sense_id
           ANTI JOIN blocked b ON b.term = s.term AND b.concept = r.concept GROUP BY ALL""",
    )
