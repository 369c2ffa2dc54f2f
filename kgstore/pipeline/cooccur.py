"""The `cooccur` stage: plain co-occurrence and the instance representations (Simoncic 2015, chapters 4 and 8).

Terms and referents are numbers here, since the pairs run to hundreds of millions. A referent is an entity's
id, or for a sense without an entity, -1 minus the sense's id.
"""

from dataclasses import dataclass

import duckdb

from kgstore.pipeline.knowledge_tables import known
from kgstore.pipeline.roles import OWN_ENTITY, sentences
from kgstore.pipeline.stage import Counts, Job, Stage
from kgstore.store.packed_contexts import CONTEXT_TABLES


@dataclass(frozen=True)
class CooccurSettings:
    piece: int = 24  # mentions; a longer sentence is a list, and its pairs would grow with the square
    topic_sentences: int = 20  # further down, an article is often about something else
    # Section 8.2 asks for 1,000 occurrences on the web. The threshold here is 1 at this many mentions and
    # grows with their square root: 3 for 40M words, and about 30 for English Wikipedia.
    vocabulary_scale: int = 1_200_000
    # A context seen once matters while little else is known. After that it is noise, and most of the rows.
    singles_until: int = 150
    rarest_share: float = 1 / 8000  # of an owner's contexts, which bounds its rows


SETTINGS = CooccurSettings()


PIECE_BITS = 16


def _load(job: Job, sql: duckdb.DuckDBPyConnection) -> None:
    queries = job.table("queries", "queries")
    sql.execute(
        f"""CREATE MACRO line(shard, number) AS (shard::BIGINT << 24) + number;
            CREATE MACRO piece(line, place) AS
                line * {1 << PIECE_BITS} + least((place - 1) // {SETTINGS.piece}, {(1 << PIECE_BITS) - 1});
            CREATE TYPE way AS ENUM
                ('link', 'own', 'repeat', 'alias', 'context', 'none', 'rule', 'sole', 'query', 'topic');
            CREATE VIEW written AS
                SELECT piece(line(shard, row), generate_subscripts(mentions, 1)) AS piece,
                       unnest(mentions, recursive := true), 1 AS weight
                FROM {sentences(job)}
                UNION ALL BY NAME
                SELECT piece(-id, generate_subscripts(terms, 1)) AS piece, unnest(terms) AS term,
                       'query' AS how, weight
                FROM {queries};
            CREATE TABLE term AS
                SELECT row_number() OVER (ORDER BY term)::INTEGER AS id, term, sum(weight) AS mentions
                FROM written WHERE term IN (SELECT term FROM {job.table("terms", "kg_term")}) GROUP BY term;
            CREATE TABLE found AS
                SELECT piece, start, id AS term, entity_id, how::way AS how, weight
                FROM written LEFT JOIN term USING (term);  -- a link's one-off wording is no term
            CREATE VIEW all_senses AS
                SELECT *, coalesce(entity_id, -1 - id) AS referent FROM {job.table("senses", "kg_sense")};
            CREATE TABLE sense AS
                SELECT s.id, term.id AS term, referent, count(*) OVER (PARTITION BY term.id) AS senses
                FROM all_senses s JOIN term USING (term);
            CREATE TABLE referent AS
                SELECT id, key FROM {job.table("identify", "kg_entity")}
                UNION ALL SELECT referent, key FROM all_senses WHERE entity_id IS NULL"""
    )


def concept_rule(job: Job, sql: duckdb.DuckDBPyConnection) -> None:
    """Section 8.3: a term has the sense whose concepts are in its sentence, if no other sense's are."""
    sql.execute(
        f"""CREATE TABLE ruled AS
            WITH cue AS (
                SELECT sense.term, term.id AS concept, sense.id AS sense, referent
                FROM sense JOIN {job.table("senses", "kg_sense_concept")} c ON c.sense_id = sense.id
                JOIN term ON term.term = c.concept
                WHERE senses > 1 AND (depth = 0 OR (sense.id, c.concept) IN (SELECT id, concept FROM all_senses)))
            SELECT a.piece, a.term, min(sense) AS sense, min(referent) AS referent
            FROM found a JOIN found b USING (piece) JOIN cue ON cue.term = a.term AND cue.concept = b.term
            WHERE a.how IN ('link', 'context', 'none', 'query') AND a.term <> b.term
            GROUP BY ALL HAVING min(sense) = max(sense)"""
    )


def _check_rule(job: Job, sql: duckdb.DuckDBPyConnection) -> Counts:
    """Editors' links are a test of the rule that every linked corpus brings with it."""
    tested, right = sql.execute(
        f"""SELECT count(*), count(*) FILTER (e.sense_id = ruled.sense)
            FROM found JOIN ruled USING (piece, term) JOIN sense USING (term)
            JOIN {job.table("senses", "kg_sense_entity")} e
              ON e.sense_id = sense.id AND e.entity_id = found.entity_id
            WHERE how = 'link'"""
    ).fetchall()[0]
    return {"links that the rule labels too": tested, "links that the rule agrees with": right}


def label_mentions(job: Job, sql: duckdb.DuckDBPyConnection) -> Counts:
    """Creates the table `mention`, and writes kg_labelled.

    The surest way wins: a link, the document's own entity, a repeat or a plain alias; then the rule; then
    the linker's guess from context; then a term's sole sense. The opening sentences of a document also count
    for its own entity where they do not name it, as a mention without a term (`topic`).
    """
    _load(job, sql)
    concept_rule(job, sql)
    sql.execute(
        f"""CREATE TABLE topic AS
                SELECT line(shard, row) AS line, entity_id, kind,
                       list_contains([m.entity_id FOR m IN mentions], entity_id) AS is_named
                FROM {sentences(job)}
                WHERE kind <> 'text' AND position < {SETTINGS.topic_sentences};
            CREATE TABLE mention AS
                SELECT piece, start, term, weight, if(how = 'query', how, way::way) AS how,
                       CASE WHEN way = 'rule' THEN by_rule WHEN way = 'sole' THEN only_one
                            WHEN way IS NOT NULL THEN entity_id END AS referent
                FROM (SELECT found.*, ruled.referent AS by_rule, sole.referent AS only_one,
                             CASE WHEN how IN ('link', 'own', 'repeat', 'alias') THEN how::VARCHAR
                                  WHEN by_rule IS NOT NULL THEN 'rule'
                                  WHEN how = 'context' THEN 'context'
                                  WHEN only_one IS NOT NULL THEN 'sole' END AS way
                      FROM found LEFT JOIN ruled USING (piece, term)
                      LEFT JOIN (FROM sense WHERE senses = 1) sole USING (term))
                UNION ALL
                SELECT piece(line, 1), NULL, NULL, 1, 'topic'::way, entity_id FROM topic WHERE NOT is_named"""
    )
    job.write(
        sql,
        "kg_labelled",
        """SELECT term, referent, how, sum(mentions)::BIGINT AS mentions
           FROM (SELECT term.term, key AS referent, how::VARCHAR AS how, m.mentions
                 FROM (SELECT term, referent, how, sum(weight) AS mentions FROM mention GROUP BY ALL) m
                 JOIN term ON term.id = m.term JOIN referent ON referent.id = m.referent
                 UNION ALL BY NAME
                 FROM base.kg_labelled WHERE referent IN (SELECT key FROM referent))
           GROUP BY ALL""",
    )
    ways = sql.execute(
        """SELECT if(referent IS NULL, 'mentions without a sense', 'labelled by ' || how), count(*)
           FROM mention GROUP BY ALL ORDER BY ALL"""
    )
    counts = {**dict(ways.fetchall()), **_check_rule(job, sql)}
    sql.execute("DROP TABLE found")
    return counts


def _earlier(job: Job, sql: duckdb.DuckDBPyConnection) -> None:
    """The counts of the base store and of knowledge tables. `told_kg_x` has both, for the owners in those tables."""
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
        sql.execute(
            f"""CREATE TABLE told_{table} AS FROM ({query}) t({owner}, role, phrase, count);
                CREATE OR REPLACE TABLE told_{table} AS
                SELECT {owner}, role, phrase, sum(count)::INTEGER AS count
                FROM (FROM told_{table} UNION ALL BY NAME
                      FROM {_in_base(table, f"SELECT {owner} FROM told_{table}")})
                GROUP BY ALL"""
        )


def _in_base(table: str, owners: str) -> str:
    stored = CONTEXT_TABLES[table]
    return stored.unpacked(f"(FROM base.{stored.packed} WHERE {stored.owner} IN ({owners}))")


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

    Only the owners that the new documents mention are counted again; the base's other rows stay.
    """
    s = SETTINGS
    # A sense without an entity may be gone from the extended taxonomy.
    alive = "referent IN (SELECT key FROM referent)" if owner == "referent" else "true"
    sql.execute(
        f"""CREATE OR REPLACE TABLE touched AS
                SELECT id, {name} AS name FROM {owner}
                WHERE id IN (SELECT {owner} FROM mention UNION SELECT {owner} FROM argument);
            CREATE OR REPLACE TABLE earlier AS
                SELECT id AS owner, role, phrase, count
                FROM (FROM told_{table} UNION ALL BY NAME
                      FROM {_in_base(table, f"SELECT name FROM touched EXCEPT SELECT {owner} FROM told_{table}")})
                JOIN touched ON name = {owner};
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
            DROP TABLE pair;
            INSERT INTO kept FROM told_{table} WHERE {owner} NOT IN (SELECT name FROM touched) AND {alive}"""
    )
    return job.patch(
        sql,
        table,
        f"""SELECT {owner}, role, phrase, count, (count / total)::REAL AS probability
            FROM kept JOIN (SELECT {owner}, role, sum(count) AS total FROM kept GROUP BY ALL) USING ({owner}, role)""",
        f"""SELECT name AS {owner} FROM touched UNION SELECT {owner} FROM told_{table}
            UNION SELECT {owner} FROM base.{CONTEXT_TABLES[table].packed} WHERE NOT {alive}""",
    )


def count_contexts(job: Job, sql: duckdb.DuckDBPyConnection) -> Counts:
    _earlier(job, sql)
    return {
        "phrases": _vocabulary(job, sql),
        "term contexts": _contexts(job, sql, "kg_term_context", "term", "term"),
        "instance contexts": _contexts(job, sql, "kg_instance_context", "referent", "key"),
    }


def run(job: Job) -> Counts:
    with job.sql() as sql:
        return {**label_mentions(job, sql), **count_contexts(job, sql)}


STAGE = Stage(
    "cooccur", run, ("knowledge", "identify", "link", "senses", "terms", "roles", "queries"), SETTINGS
)
