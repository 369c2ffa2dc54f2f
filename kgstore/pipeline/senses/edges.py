"""From each term's weighed edges to the network, with both typicalities."""

import duckdb

from kgstore.pipeline.senses.settings import SETTINGS
from kgstore.pipeline.stage import Job
from kgstore.pipeline.workings import earlier_working
from kgstore.store.sql import parquet

_S = SETTINGS

# Weights are whole millionths while they are summed, so that no sum depends on the order of the rows.
_STATED = f"""
    CREATE VIEW entity_edge AS
    SELECT instance, concept, (weight * 1e6)::BIGINT + 1 AS weight, trusted, proper
    FROM weighed_edge JOIN entity ON id = instance_entity_id;

    -- Where most instances are names, a narrower kind is no typical one: people name Toyota, and not `subsidiary`.
    -- All the edges of such a term lose alike, so its own concepts keep their order.
    CREATE MACRO factors(edges, shares) AS TABLE
    SELECT instance, round(1 / (1 + {_S.kind_among_names} * arg_max(share, (weight, concept)) ** 4), 3) AS factor
    FROM query_table(edges) LEFT JOIN query_table(shares) USING (concept) GROUP BY instance
    HAVING NOT arg_max(proper, (weight, concept)) AND NOT bool_or(trusted)
"""
_NAMED = (
    "SELECT concept, round(sum(weight * proper::INTEGER) / sum(weight), 4) AS share FROM {} GROUP BY concept"
)
# The settled terms' edges count as they were weighed, before they lost by their factor.
_UNSCALED = """
    CREATE VIEW earlier_share AS FROM {};
    CREATE VIEW scaled AS
    SELECT instance, concept, weight, trusted, proper FROM settled_edge JOIN entity ON id = instance_entity_id;
    CREATE VIEW every_entity_edge AS
    FROM entity_edge UNION ALL
    SELECT scaled.* REPLACE ((weight / coalesce(factor, 1))::BIGINT AS weight)
    FROM scaled LEFT JOIN factors('scaled', 'earlier_share') USING (instance)
"""
_EDGES = f"""
    -- Nine decimals take half the space of all.
    CREATE MACRO shortened(share) AS if(share < 1e-6, share, round(share, 9));

    CREATE VIEW name_share AS FROM {{named}};
    CREATE TABLE kind_among_names AS FROM factors('entity_edge', 'name_share');

    CREATE VIEW plain_edge AS
    SELECT e.* REPLACE (greatest((weight * coalesce(factor, 1) * 1e6)::BIGINT, 1) AS weight,
                        wordnet_weight * coalesce(factor, 1) AS wordnet_weight)
    FROM weighed_edge e LEFT JOIN kind_among_names USING (instance);

    CREATE TABLE lift AS
    WITH own AS MATERIALIZED (SELECT instance, concept FROM weighed_edge WHERE trusted)
    SELECT instance, concept, ({_S.trusted_lead} * greatest(others, rival))::BIGINT AS lift FROM own
    LEFT JOIN (SELECT instance, sum(weight) AS others FROM plain_edge SEMI JOIN own USING (instance)
               WHERE NOT trusted GROUP BY instance) USING (instance)
    LEFT JOIN (SELECT concept, max(weight) AS rival FROM (FROM plain_edge UNION ALL BY NAME FROM settled_edge)
               SEMI JOIN own USING (concept) WHERE NOT trusted GROUP BY concept) USING (concept)
    WHERE coalesce(others, rival) IS NOT NULL;

    CREATE TABLE edge AS
    SELECT plain_edge.* REPLACE (weight + coalesce(lift, 0) AS weight)
    FROM plain_edge LEFT JOIN lift USING (instance, concept)
    UNION ALL BY NAME
    -- New counts may tip which statements give edges, but the base's edges stay. Only the user takes one away,
    -- or a lexicon or a field that now settles the term's senses.
    FROM unsettled_edge ANTI JOIN weighed_edge USING (instance, concept)
    WHERE NOT trusted AND coalesce(instance_entity_id, -1) NOT IN (SELECT id FROM entity WHERE kind = 'record')
      AND instance NOT IN (SELECT term FROM rule WHERE action = 'block' UNION SELECT term FROM rules
          WHERE action = 'block'
                           UNION SELECT term FROM lexicon UNION SELECT term FROM of_field)
      AND (instance, concept) NOT IN (
          SELECT (instance, b.concept) FROM blocked b JOIN base_edge e ON e.concept = b.term
          UNION SELECT (other.term, concept)
          FROM blocked JOIN meaning m USING (term) JOIN meaning other ON other.entity_id = m.entity_id)
"""
_TOTALS = """
    CREATE TABLE concept_total AS
    SELECT concept, sum(weight)::DOUBLE AS of_concept, count(*) AS edges
    FROM (SELECT concept, weight FROM edge UNION ALL SELECT concept, weight FROM settled_edge) GROUP BY concept;

    -- The settled terms that have become a more or less typical instance, because the others have changed.
    CREATE TABLE shifted AS
    SELECT DISTINCT instance FROM settled_edge JOIN concept_total USING (concept)
    WHERE p_instance <> shortened(weight / of_concept)
"""
_TYPICAL = """
    SELECT instance, concept, instance_entity_id, concept_entity_id, weight / 1e6 AS weight, wordnet_weight, support,
           trusted, truth, usual, p_concept, shortened(weight / of_concept) AS p_instance
    FROM (SELECT edge.* REPLACE (least(round(wordnet_weight, 6), weight / 1e6) AS wordnet_weight,
                                 round(support, 6) AS support), shortened(weight / of_instance) AS p_concept
          FROM edge JOIN (SELECT instance, sum(weight)::DOUBLE AS of_instance FROM edge
              GROUP BY instance) USING (instance)
          UNION ALL BY NAME SELECT * EXCLUDE (p_instance) FROM settled_edge SEMI JOIN shifted USING (instance))
    JOIN concept_total USING (concept)
"""


def write_network(job: Job, sql: duckdb.DuckDBPyConnection, *, is_partial: bool) -> int:
    """Chapter 3: P(c|i) = n(i, c) / n(i), and P(i|c) = n(i, c) / n(c).

    If only the terms in the table `touched` were weighed, the others keep the base's edges.
    """
    is_settled = "instance NOT IN (FROM touched)" if is_partial else "false"
    sql.execute(
        f"""CREATE VIEW weighed_edge AS FROM {parquet(job.scratch, "weighed-edges-*.parquet")};
            CREATE VIEW base_edge AS
            SELECT * REPLACE (greatest((weight * 1e6)::BIGINT, 1) AS weight)
            FROM base.kg_isa;
            CREATE VIEW settled_edge AS FROM base_edge WHERE {is_settled};
            CREATE VIEW unsettled_edge AS SELECT * EXCLUDE (p_concept, p_instance) FROM base_edge
            WHERE NOT ({is_settled});
            {_STATED}"""
    )
    if is_partial:
        sql.execute(_UNSCALED.format(earlier_working(job, sql, "named")))
    job.write(sql, "working-named", _NAMED.format("every_entity_edge" if is_partial else "entity_edge"))
    sql.execute(_EDGES.format(named=job.table(job.name, "working-named")))
    sql.execute(_TOTALS)
    if is_partial:
        job.write(sql, "replaced-kg_isa", "SELECT term AS instance FROM touched UNION FROM shifted")
    job.write(sql, "kg_isa", _TYPICAL)
    return int(sql.execute("SELECT coalesce(sum(edges), 0) FROM concept_total").fetchall()[0][0])
