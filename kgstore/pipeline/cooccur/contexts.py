"""Counting the contexts of terms and of senses, and adding them to those of the base store and of knowledge tables."""

import duckdb

from kgstore.pipeline.cooccur.mentions import PIECE_BITS
from kgstore.pipeline.cooccur.settings import SETTINGS
from kgstore.pipeline.knowledge import known
from kgstore.pipeline.roles import OWN_ENTITY
from kgstore.pipeline.stage import Counts, Job
from kgstore.store.contexts import CONTEXT_TABLES


def _earlier(job: Job, sql: duckdb.DuckDBPyConnection) -> None:
    """Creates a view `earlier_kg_x` of each table: the base store's counts, with those of knowledge tables."""
    sql.execute(
        f"""CREATE VIEW earlier_kg_context_phrase AS
                FROM base.kg_context_phrase UNION ALL BY NAME FROM {job.table("knowledge", "background")};
            CREATE TABLE told AS FROM {known(job, "contexts")}"""
    )
    told = {
        (
            "kg_instance_context",
            "referent",
        ): "SELECT key, role, phrase, count FROM told JOIN referent ON id = entity_id",
        # An entity's contexts are those of its names, by their shares of its mentions.
        ("kg_term_context", "term"): f"""
            FROM (SELECT name.term, role, phrase, round(count * share) AS count FROM told JOIN (
                      SELECT entity_id, term, mentions / sum(mentions) OVER (PARTITION BY entity_id) AS share
                      FROM {known(job, "names")} WHERE mentions > 0) name USING (entity_id)
                  UNION ALL SELECT term, role, phrase, count FROM told WHERE term IS NOT NULL)
            WHERE count > 0 AND term IN (SELECT term FROM {job.table("terms", "kg_term")})""",
    }
    for (table, owner), query in told.items():
        stored = CONTEXT_TABLES[table]
        base = stored.unpacked(f"base.{stored.packed}")
        sql.execute(
            f"""CREATE TABLE told_{table} AS FROM ({query}) t({owner}, role, phrase, count);
                CREATE VIEW earlier_{table} AS
                SELECT *, (count / sum(count) OVER (PARTITION BY {owner}, role))::REAL AS probability FROM (
                    SELECT {owner}, role, phrase, sum(count)::INTEGER AS count
                    FROM (FROM told_{table} UNION ALL BY NAME FROM {base} SEMI JOIN told_{table} USING ({owner}))
                    GROUP BY ALL)
                UNION ALL BY NAME FROM {base} ANTI JOIN told_{table} USING ({owner})"""
        )


def _vocabulary(job: Job, sql: duckdb.DuckDBPyConnection) -> int:
    """Section 8.2. Creates `neighbour` and `argument`: the mentions and roles whose phrase is common enough."""
    (mentions,) = sql.execute("SELECT count(*) FROM mention").fetchall()[0]
    threshold = max(1, round((mentions / SETTINGS.vocabulary_scale) ** 0.5))
    roles = f"(SELECT line(shard, row) AS line, * FROM {job.table('roles', 'roles-*')})"
    sql.execute(
        f"""CREATE MACRO in_base(name, text) AS (name, text) IN (SELECT role, phrase FROM earlier_kg_context_phrase);
            CREATE TABLE neighbour AS
                SELECT piece, term AS phrase, referent AS meant FROM mention
                WHERE term IN (SELECT id FROM term WHERE mentions >= {threshold} OR in_base('np', term));
            CREATE TABLE argument AS
                FROM (SELECT term, referent, role, phrase
                      FROM {roles} r JOIN mention m ON m.piece >> {PIECE_BITS} = r.line AND m.start = r.start
                      UNION ALL
                      SELECT NULL, entity_id, role, phrase FROM {roles} JOIN topic USING (line)
                      WHERE start = {OWN_ENTITY} AND kind = 'article')
                QUALIFY count(*) OVER (PARTITION BY role, phrase) >= {threshold} OR in_base(role, phrase)"""
    )
    return job.write(
        sql,
        "kg_context_phrase",
        """SELECT role, phrase, sum(count)::BIGINT AS count
           FROM (SELECT 'np' AS role, term.term AS phrase, count
                 FROM (SELECT phrase, sum(greatest(others, 1)) AS count
                       FROM neighbour
                       JOIN (SELECT piece, sum(weight) - min(weight) AS others FROM mention GROUP BY piece)
                       USING (piece) GROUP BY phrase)
                 JOIN term ON term.id = phrase
                 UNION ALL SELECT role, phrase, count(*) FROM argument GROUP BY ALL
                 UNION ALL SELECT role, phrase, count FROM earlier_kg_context_phrase)
           GROUP BY ALL""",
    )


def _contexts(job: Job, sql: duckdb.DuckDBPyConnection, table: str, owner: str, name: str) -> int:
    """Count the contexts of each `owner`, a column of `mention` and the table that has its `name`.

    Only the owners that the new documents mention are counted again; the base's other rows pass through.
    """
    s = SETTINGS
    # A sense without an entity may be gone from the extended taxonomy.
    alive = "referent IN (SELECT key FROM referent)" if owner == "referent" else "true"
    sql.execute(
        f"""CREATE OR REPLACE TABLE touched AS
                SELECT id, {name} AS name FROM {owner}
                WHERE id IN (SELECT {owner} FROM mention UNION SELECT {owner} FROM argument);
            CREATE OR REPLACE TABLE earlier AS
                SELECT id AS owner, role, phrase, count FROM earlier_{table} JOIN touched ON name = {owner};
            CREATE OR REPLACE TABLE phrase AS
                SELECT id, 'np' AS role, term AS phrase FROM term
                UNION ALL
                SELECT (-row_number() OVER (ORDER BY role, phrase))::INTEGER, role, phrase
                FROM (SELECT role, phrase FROM earlier UNION SELECT role, phrase FROM argument
                      EXCEPT SELECT 'np', term FROM term);
            CREATE OR REPLACE TABLE pair AS
                SELECT owner, id, np, sum(count)::INTEGER AS count
                FROM (SELECT m.{owner} AS owner, phrase AS id, true AS np, weight AS count
                      FROM mention m JOIN neighbour USING (piece)
                      WHERE m.{owner} IS NOT NULL AND m.term IS DISTINCT FROM phrase
                        AND coalesce(m.referent <> meant, true)
                      UNION ALL
                      SELECT owner, id, role = 'np', count
                      FROM (SELECT {owner} AS owner, role, phrase, 1 AS count FROM argument
                            WHERE {owner} IS NOT NULL UNION ALL FROM earlier)
                      JOIN phrase USING (role, phrase))
                GROUP BY ALL;
            CREATE OR REPLACE TABLE kept AS
                WITH total AS (SELECT owner, sum(count) AS total FROM pair WHERE np GROUP BY owner)
                SELECT name AS {owner}, role, phrase, count
                FROM (SELECT owner, id, count FROM pair LEFT JOIN total USING (owner)
                      WHERE NOT np OR count >= greatest(total * {s.rarest_share}, if(total > {s.singles_until}, 2, 1))
                      ) p
                JOIN phrase USING (id) JOIN touched ON touched.id = p.owner;
            DROP TABLE pair"""
    )
    return job.write(
        sql,
        table,
        f"""SELECT {owner}, role, phrase, count, (count / total)::REAL AS probability
            FROM kept JOIN (SELECT {owner}, role, sum(count) AS total FROM kept GROUP BY ALL) USING ({owner}, role)
            UNION ALL BY NAME
            FROM earlier_{table} WHERE {owner} NOT IN (SELECT name FROM touched) AND {alive}""",
    )


def count_contexts(job: Job, sql: duckdb.DuckDBPyConnection) -> Counts:
    _earlier(job, sql)
    return {
        "phrases": _vocabulary(job, sql),
        "term contexts": _contexts(job, sql, "kg_term_context", "term", "term"),
        "instance contexts": _contexts(job, sql, "kg_instance_context", "referent", "key"),
    }
