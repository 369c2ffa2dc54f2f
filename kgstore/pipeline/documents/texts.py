"""Which documents a store holds: those of its base that were not replaced, and the new ones."""

import duckdb

from kgstore.pipeline.stage import Job

_TEXTS = """
    CREATE TABLE given AS
    SELECT * REPLACE (coalesce(id, printf('%016x', (digest::HUGEINT & 18446744073709551615)::UBIGINT)) AS id)
    FROM read_text;

    -- Two files that number their rows from the same start, and share no document, are two collections.
    CREATE TABLE apart AS
    SELECT old.source AS old_source, given.source
    FROM (SELECT *, number = min(number) OVER (PARTITION BY source) AS opens FROM base.kg_text) old
    JOIN (SELECT *, position = min(position) OVER (PARTITION BY source) AS opens FROM given) given USING (id)
    WHERE old.source <> given.source GROUP BY ALL
    HAVING count(*) > 1 AND bool_or(old.opens AND given.opens) AND NOT bool_or(old.digest = given.digest);

    CREATE TABLE replaced AS
    SELECT DISTINCT number, id FROM base.kg_text old JOIN given USING (id)
    WHERE (old.source, given.source) NOT IN (SELECT (old_source, source) FROM apart)
      AND (id, old.digest) NOT IN (SELECT (id, digest) FROM given);

    -- The copy of a content that was linked is the one to show, since offsets count in it.
    CREATE TABLE content AS
    SELECT digest, title, text, entity_id FROM (
        SELECT digest, title, text, entity_id, number AS position FROM base.kg_text
        UNION ALL SELECT digest, title, text, entity_id, position FROM given JOIN owner USING (digest))
    QUALIFY row_number() OVER (PARTITION BY digest ORDER BY position) = 1;

    CREATE TABLE text AS
    SELECT row_number() OVER (ORDER BY is_new, position) - 1 AS number, id, title, text, source, entity_id, digest
    FROM (FROM (SELECT false AS is_new, number AS position, id, source, digest
                FROM base.kg_text ANTI JOIN replaced USING (number)
                UNION ALL SELECT true, position, id, source, digest FROM given)
          QUALIFY row_number() OVER (PARTITION BY id, digest ORDER BY is_new, position) = 1)
    JOIN content USING (digest)
"""


def _warn_of_ids(job: Job, sql: duckdb.DuckDBPyConnection) -> None:
    count, example = sql.execute("SELECT count(*), min(id) FROM replaced").fetchall()[0]
    if count:
        job.warn(
            f"New texts replace {count:,} of the base's documents that have the same ids, such as {example!r}."
        )
    count, example = sql.execute(
        """SELECT count(*), min(id)
           FROM (SELECT id FROM text SEMI JOIN given USING (id) GROUP BY id HAVING count(*) > 1)"""
    ).fetchall()[0]
    if count:
        job.warn(
            f"Different documents share {count:,} of the ids, such as {example!r}. All are kept, so a join on the "
            "id finds each. If another column holds the ids, name it with --id-column."
        )


def write_texts(job: Job, sql: duckdb.DuckDBPyConnection) -> int:
    """Leaves the tables `text`, and `owner` for the documents that this build linked."""
    sql.execute(
        f"""CREATE VIEW read_text AS FROM {job.table("read", "texts")};
            CREATE TABLE owner AS
            SELECT digest, entity_id FROM {job.table("read", "documents-*")} d
            JOIN {job.table("identify", "owners")} o USING (doc) WHERE kind = 'text'"""
    )
    sql.execute(_TEXTS)
    _warn_of_ids(job, sql)
    return job.write(sql, "kg_text", "FROM text")
