"""Training lines for the entities of knowledge tables, which have telling words and contexts in place of a text."""

import duckdb

from kgstore.pipeline.embed.contexts import ENTITY, interleaved, write_lines
from kgstore.pipeline.knowledge import known
from kgstore.pipeline.stage import Job

_OWN_INTERVAL = 4  # so that the shortest line has its entity often enough to be trained
_ENTITIES_A_SHARD = 10_000
_CLEAR_PRIOR = 0.6  # from which a word or a phrase stands for its likeliest entity


def write_known_contexts(job: Job, sql: duckdb.DuckDBPyConnection) -> None:
    """Writes `linked-known-N` and `ccx-known-N`, as `write_contexts` does for a shard of text."""
    sql.execute(
        f"""WITH item AS (
                SELECT entity_id, word AS term, position FROM {known(job, "telling")}
                UNION ALL SELECT entity_id, regexp_extract(concept, '\\S+$'), 0 FROM {known(job, "concepts")}
                          WHERE position <= 2
                UNION ALL SELECT entity_id, phrase, 1000 + 1 / count FROM {known(job, "contexts")} WHERE role = 'np'
            ), topic AS (
                SELECT term, entity_id AS other FROM {job.table("link", "meanings")}
                JOIN {job.table("identify", "kg_entity")} e ON id = entity_id
                WHERE prior >= {_CLEAR_PRIOR} AND (kind <> 'synset' OR e.proper)
            )
            SELECT entity_id, list(term ORDER BY position, term) FILTER (position < 1000),
                   list(other ORDER BY position, term) FILTER (position > 0 AND other <> entity_id)
            FROM item LEFT JOIN topic USING (term)
            WHERE entity_id IN (SELECT entity_id FROM {known(job, "telling")})
            GROUP BY entity_id ORDER BY md5(entity_id::VARCHAR)"""
    )
    shard = 0
    while rows := sql.fetchmany(_ENTITIES_A_SHARD):
        linked, ccx = [], []
        for entity, words, others in rows:
            own = f"{ENTITY}{entity}"
            linked.append([*interleaved(words, own, _OWN_INTERVAL), own])
            if others:
                ccx.append(
                    [*interleaved([f"{ENTITY}{other}" for other in dict.fromkeys(others)], own, 3), own]
                )
        write_lines(linked, job.scratch, f"linked-known-{shard}")
        write_lines(ccx, job.scratch, f"ccx-known-{shard}")
        shard += 1
