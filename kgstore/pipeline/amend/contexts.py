"""The contexts of the concepts whose instances have changed, and of the senses that are gone."""

from dataclasses import replace

import duckdb

from kgstore.pipeline import generalise
from kgstore.pipeline.amend.job import Amendment
from kgstore.pipeline.stage import Counts
from kgstore.store.contexts import CONTEXT_TABLES

_OF_SENSES, _OF_CONCEPTS = CONTEXT_TABLES["kg_instance_context"], CONTEXT_TABLES["kg_concept_context"]


def _drop_lost_senses(job: Amendment, sql: duckdb.DuckDBPyConnection) -> None:
    """A new edge can make one sense of two."""
    sql.execute(
        """CREATE TABLE lost AS
            SELECT key AS referent FROM base.kg_sense SEMI JOIN touched USING (term) WHERE entity_id IS NULL
            EXCEPT SELECT key FROM sense WHERE entity_id IS NULL"""
    )
    for table in (_OF_SENSES.packed, "kg_labelled"):
        if sql.execute(f"FROM base.{table} SEMI JOIN lost USING (referent)").fetchone():
            job.write(sql, table, f"FROM base.{table} ANTI JOIN lost USING (referent)")


def _narrowed(job: Amendment, sql: duckdb.DuckDBPyConnection) -> Amendment:
    """Makes `moved`, the concepts that have gained an instance or in which one weighs otherwise."""
    isa, members = job.table("senses", "kg_isa"), job.table("senses", "kg_sense_entity")
    sql.execute(
        f"""CREATE TABLE moved AS
            WITH earlier AS (SELECT instance, concept, weight FROM base.kg_isa SEMI JOIN touched ON term = instance),
            later AS (SELECT instance, concept, weight FROM {isa} SEMI JOIN touched ON term = instance)
            SELECT concept FROM (FROM later EXCEPT FROM earlier)
            UNION SELECT concept FROM (FROM earlier EXCEPT FROM later);
            CREATE TABLE near_edge AS FROM {isa} SEMI JOIN moved USING (concept);
            CREATE TABLE near_sense AS FROM sense SEMI JOIN near_edge ON instance = term;
            CREATE TABLE near_context AS FROM {job.table("cooccur", _OF_SENSES.packed)} WHERE referent IN (
                SELECT key FROM near_sense UNION SELECT key FROM base.kg_entity WHERE id IN (
                    SELECT concept_entity_id FROM near_edge
                    UNION SELECT entity_id FROM {members} SEMI JOIN near_sense ON id = sense_id))"""
    )
    narrowed = {
        "kg_isa": "(FROM near_edge)",
        "kg_sense": "(FROM near_sense)",
        _OF_SENSES.name: _OF_SENSES.unpacked("near_context"),
    }
    return replace(job, narrowed=narrowed)


def generalise_again(job: Amendment) -> Counts:
    packed = _OF_CONCEPTS.packed
    with job.sql() as sql:
        sql.execute(
            f"""CREATE VIEW touched AS FROM {job.table(job.name, "touched")};
                CREATE VIEW sense AS FROM {job.table("senses", "kg_sense")}"""
        )
        _drop_lost_senses(job, sql)
        generalise.find_members(_narrowed(job, sql), sql)
        others = f"FROM {job.table('generalise', 'working-roles')} ANTI JOIN moved USING (concept)"
        job.write(sql, "working-roles", f"{generalise.OBSERVED} UNION ALL {others}")
        sql.execute(f"CREATE TABLE {packed} AS FROM base.{packed} ANTI JOIN moved USING (concept)")
        found = generalise.concept_representation(job, sql)
        _OF_CONCEPTS.pack(sql, f"FROM ({found}) ORDER BY {_OF_CONCEPTS.order}", job.scratch)
        job.write(sql, packed, f"FROM {packed}")
        return {"verb concepts": generalise.verb_representation(job, sql, _OF_CONCEPTS.unpacked(packed))}
