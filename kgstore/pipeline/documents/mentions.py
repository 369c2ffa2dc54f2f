"""The mentions in the user's documents, with their senses and their places in the whole text."""

from collections.abc import Iterator

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

from kgstore.pipeline.roles import sentences
from kgstore.pipeline.shards import as_table
from kgstore.pipeline.stage import Job
from kgstore.store.constants import WHOLE_TEXT
from kgstore.store.quoting import parquet
from kgstore.text.sentences import sentence_spans

_PLACES = pa.schema({"text_id": pa.int32(), "place": pa.int32(), "text": pa.string()})
_LIKELY = 0.5  # the prior from which a mention that nothing labelled gets its term's first sense

_NEW = """
    -- A line that many documents repeat was linked in only one of them, and the others borrow from that.
    CREATE TABLE placed AS
    SELECT text_id, place, coalesce(own.line, other.line) AS line FROM place
    LEFT JOIN (SELECT entity_id AS text_id, text, min(line) AS line FROM sentence GROUP BY ALL) own
        USING (text_id, text)
    JOIN (SELECT text, min(line) AS line FROM sentence GROUP BY text) other USING (text);

    CREATE VIEW new_mention AS
    SELECT text_id, place + m.start AS start, place + m."end" AS "end", m.term,
           CASE WHEN referent IS NULL THEN m.entity_id WHEN referent >= 0 THEN referent END AS entity_id, sense.key
    FROM placed
    JOIN (SELECT line, shard, row, unnest(mentions, recursive := true) FROM sentence) m USING (line)
    LEFT JOIN referent USING (shard, row, start) LEFT JOIN sense ON sense.id = -1 - referent
"""
# The numbers of senses change in every build, so the base's mentions find theirs again.
OF_THE_BASE = """
    SELECT text_id, start, "end", m.term, m.entity_id, old.key
    FROM base.kg_mention m LEFT JOIN base.kg_sense old ON old.id = m.sense_id
"""
_WITH_SENSES = f"""
    CREATE TABLE mention AS
    SELECT text_id, start, "end", term, found.entity_id,
           coalesce(of_entity.id, same.id, if(found.entity_id IS NULL, likely.id, NULL)) AS sense_id
    FROM found SEMI JOIN term USING (term)
    LEFT JOIN (SELECT term, e.entity_id, min(id) AS id FROM sense JOIN sense_entity e ON sense_id = id GROUP BY ALL)
        of_entity USING (term, entity_id)
    LEFT JOIN (SELECT key, id FROM sense) same USING (key)
    LEFT JOIN (SELECT term, id FROM sense WHERE prior > {_LIKELY}) likely USING (term)
"""


def _places(text: str) -> Iterator[tuple[int, str]]:
    """Each sentence as the linker saw it, with its offset."""
    offset = 0
    for line in text.split("\n"):
        indent, bare = len(line) - len(line.lstrip()), line.strip()
        yield from ((offset + indent + first, bare[first:last]) for first, last in sentence_spans(bare))
        offset += len(line) + 1


def _write_places(job: Job, sql: duckdb.DuckDBPyConnection) -> None:
    texts = sql.execute(f"SELECT entity_id, {WHOLE_TEXT} FROM content SEMI JOIN owner USING (digest)")
    with pq.ParquetWriter(job.scratch / "places.parquet", _PLACES) as writer:
        while batch := texts.fetchmany(2000):
            writer.write_table(
                as_table(_PLACES, [(id, *place) for id, text in batch for place in _places(text)])
            )


def open_senses(job: Job, sql: duckdb.DuckDBPyConnection) -> None:
    sql.execute(
        f"""CREATE VIEW term AS FROM {job.table("terms", "kg_term")};
            CREATE VIEW sense AS FROM {job.table("senses", "kg_sense")};
            CREATE VIEW sense_entity AS FROM {job.table("senses", "kg_sense_entity")}"""
    )


def find_mentions(job: Job, sql: duckdb.DuckDBPyConnection) -> str:
    """A query for the mentions in the new documents, and in those of the base that stay."""
    _write_places(job, sql)
    sql.execute(
        f"""CREATE VIEW place AS FROM {parquet(job.scratch, "places.parquet")};
            CREATE VIEW sentence AS SELECT *, (shard::BIGINT << 32) + row AS line FROM {sentences(job)}
                                    WHERE kind = 'text';
            CREATE VIEW referent AS FROM {job.table("cooccur", "referents")};
            {_NEW}"""
    )
    return f"FROM new_mention UNION ALL {OF_THE_BASE} WHERE text_id IN (SELECT entity_id FROM text)"


def write_mentions(job: Job, sql: duckdb.DuckDBPyConnection, found: str) -> int:
    """Leaves the table `mention`."""
    sql.execute(f"CREATE TABLE found AS {found}; {_WITH_SENSES}")
    return job.write(sql, "kg_mention", "FROM mention")
