"""Every mention, with its sense where that can be told.

Terms and referents are numbers here, since the pairs run to hundreds of millions. A referent is an entity's
id, or for a sense without an entity, -1 minus the sense's id.
"""

import duckdb

from kgstore.pipeline.cooccur.settings import SETTINGS
from kgstore.pipeline.roles import sentences
from kgstore.pipeline.stage import Counts, Job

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
    """Creates the table `mention`, and writes kg_labelled and the `referents` in the user's documents.

    The surest way wins: a link, the document's own entity, a repeat or a plain alias; then the rule; then
    the linker's guess from context; then a term's sole sense. The opening sentences of a document also count
    for its own entity where they do not name it, as a mention without a term (`topic`).
    """
    _load(job, sql)
    concept_rule(job, sql)
    sql.execute(
        f"""CREATE MACRO used(way) AS way IN {SETTINGS.ways!r};
            CREATE TABLE topic AS
                SELECT line(shard, row) AS line, entity_id, kind,
                       list_contains([m.entity_id FOR m IN mentions], entity_id) AS is_named
                FROM {sentences(job)}
                WHERE kind <> 'text' AND position < {SETTINGS.topic_sentences} AND used('topic');
            CREATE TABLE mention AS
                SELECT piece, start, term, weight, if(how = 'query', how, way::way) AS how,
                       CASE WHEN way = 'rule' THEN by_rule WHEN way = 'sole' THEN only_one
                            WHEN way IS NOT NULL THEN entity_id END AS referent
                FROM (SELECT found.*, ruled.referent AS by_rule, sole.referent AS only_one,
                             CASE WHEN how IN ('link', 'own', 'repeat', 'alias') AND used(how::VARCHAR)
                                      THEN how::VARCHAR
                                  WHEN by_rule IS NOT NULL AND used('rule') THEN 'rule'
                                  WHEN how = 'context' AND used('context') THEN 'context'
                                  WHEN only_one IS NOT NULL AND used('sole') THEN 'sole' END AS way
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
    job.write(
        sql,
        "referents",
        f"""SELECT shard, row, start, referent
            FROM mention JOIN {sentences(job)} s ON line(shard, row) = piece >> {PIECE_BITS}
            WHERE kind = 'text' AND referent IS NOT NULL""",
    )
    ways = sql.execute(
        """SELECT if(referent IS NULL, 'mentions without a sense', 'labelled by ' || how), count(*)
           FROM mention GROUP BY ALL ORDER BY ALL"""
    )
    counts = {**dict(ways.fetchall()), **_check_rule(job, sql)}
    sql.execute("DROP TABLE found")
    return counts
