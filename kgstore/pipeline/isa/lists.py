"""Edges between terms that somebody typed: imported networks, the categories of records, and corrections."""

import duckdb
import pyarrow as pa

from kgstore.pipeline.stage import Job
from kgstore.text.number import singulars

LISTED = "('imported', 'record', 'added')"  # their patterns


def _singulars(terms: pa.Array) -> pa.Array:
    return pa.array([singulars(term) for term in terms.to_pylist()], pa.list_(pa.string()))


def _fold_plurals(sql: duckdb.DuckDBPyConnection) -> None:
    """Make `folded`: the listed terms that are plurals, with their singulars.

    A term that the store knows as it stands is left alone. So is an instance that shares no concept with the
    instance that it looks like the plural of: `blues` is not `blue`.
    """
    sql.create_function("singulars", _singulars, ["VARCHAR"], "VARCHAR[]", type="arrow")  # type: ignore[call-overload]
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
        f"""CREATE VIEW listed AS
            SELECT *, true AS trusted, 1.0::DOUBLE AS count FROM (
                SELECT *, 'records' AS source, 'record' AS pattern FROM filed
                UNION ALL BY NAME
                SELECT term AS instance, target AS concept, 'corrections' AS source, 'added' AS pattern,
                       typed AS instance_display, target_key AS concept_display
                FROM {job.table("corrections", "rules")} WHERE action = 'add' AND kind = 'edge')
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
