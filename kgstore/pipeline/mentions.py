"""The `mentions` stage: what each of the user's documents mentions, and of which kinds.

It asks the draft of the new store, so it runs inside `publish`. The base's documents are read again, since any
new text or correction can change what their words mean.
"""

from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from kgstore.fingerprint import code_digest
from kgstore.pipeline.executors import InlineExecutor, PoolExecutor
from kgstore.pipeline.options import Annotator, BuildOptions
from kgstore.pipeline.shards import as_table
from kgstore.pipeline.stage import Counts, Job, Stage
from kgstore.pipeline.work import key_of
from kgstore.store.database import Database, attach
from kgstore.store.sql import WHOLE_TEXT, parquet
from kgstore.text.cleaning.message import clean

NAME = "mentions"
TABLES = ("kg_mention", "kg_kind")

_SHARD_CHARACTERS = 250_000
_SHARDS = f"""
    SELECT min(entity_id), max(entity_id), sum(size)::BIGINT
    FROM (SELECT *, (sum(size) OVER (ORDER BY entity_id) - size) // $characters AS shard
          FROM (SELECT entity_id, max(length({WHOLE_TEXT})) AS size FROM store.kg_text GROUP BY entity_id))
    GROUP BY shard ORDER BY shard
"""
_TEXTS = f"""
    SELECT DISTINCT ON (entity_id) entity_id, {WHOLE_TEXT}, text, message IS NOT NULL
    FROM kg_text WHERE entity_id BETWEEN ? AND ? ORDER BY entity_id, number
"""
_FOUND = pa.schema(
    dict.fromkeys(("text_id", "start", "end"), pa.int32())
    | dict.fromkeys(("term", "sense", "entity"), pa.string())
    | {"score": pa.float64()}
)
# Rounded scores compress well.
_MENTIONS = """
    SELECT text_id, start, "end", found.term, e.id AS entity_id, s.id AS sense_id, round(score, 3) AS score
    FROM found LEFT JOIN store.kg_entity e ON e.key = entity LEFT JOIN store.kg_sense s ON s.key = sense
"""
# What each mentioned sense is a kind of: the paths that `isa` takes for true.
_KINDS = """
    WITH mentioned AS MATERIALIZED (FROM store.kg_sense WHERE key IN (SELECT sense FROM found)),
    first AS MATERIALIZED (
        SELECT sense_id, term, c.concept, c.concept_entity_id, truth
        FROM store.kg_sense_concept c JOIN mentioned ON id = sense_id
        JOIN store.kg_isa e ON e.instance = term AND e.concept = c.concept WHERE depth = 0),
    reached AS (
        SELECT id AS sense_id, term, term AS concept, 0 AS steps FROM mentioned
        -- An `LM` is a language model, though no edge leads from one name of a thing to another.
        UNION ALL SELECT id, term, name, 0 FROM mentioned JOIN (
            SELECT entity_id, concept AS name FROM store.kg_backbone
            UNION SELECT entity_id, term FROM store.kg_alias WHERE source = 'field') USING (entity_id)
        UNION ALL SELECT sense_id, term, concept, 1 FROM first WHERE truth >= 0.5
        UNION ALL SELECT sense_id, term, ancestor, steps + 1 FROM first f JOIN store.kg_ancestor a
        ON coalesce(a.concept_entity_id::VARCHAR, a.concept) = coalesce(f.concept_entity_id::VARCHAR, f.concept)
        WHERE truth * score >= 0.5)
    SELECT sense_id, concept, min(steps) AS steps FROM reached
    ANTI JOIN (SELECT concept AS term, ancestor AS concept FROM store.kg_ancestor WHERE score = 0) USING (term, concept)
    GROUP BY ALL
"""


def _annotate_shard(annotate: Annotator, draft: Path, first: int, last: int, out: Path) -> None:
    rows = []
    with closing(Database(draft)) as db:
        for id, text, body, was_changed in db.rows(_TEXTS, [first, last]):
            # A body that kept what cleaning would take out is from a build that was told not to clean.
            found = annotate(db, text, was_changed or clean(body) == body)
            rows += [(id, x.start, x.end, x.term, x.sense, x.entity, x.score) for x in found]
    pq.write_table(as_table(_FOUND, rows), out)


def _run(draft: Path, job: Job) -> Counts:
    with job.sql() as sql:
        attach(sql, draft, "store")
        shards = sql.execute(_SHARDS, {"characters": _SHARD_CHARACTERS}).fetchall()
    tasks = [
        (job.options.annotate, draft, first, last, job.scratch / f"found-{first}.parquet")
        for first, last, _ in shards
    ]
    # Not on a cluster, whose workers need not see the draft or its arrays.
    workers = min(job.options.workers, len(tasks))
    local = replace(job, executor=PoolExecutor(workers) if workers > 1 else InlineExecutor())
    local.map("documents", _annotate_shard, tasks, [size for *_, size in shards])
    with job.sql() as sql:
        attach(sql, draft, "store")
        sql.execute(f"CREATE VIEW found AS FROM {parquet(job.scratch, 'found-*.parquet')}")
        return {
            "mentions": job.write(sql, "kg_mention", _MENTIONS),
            "kinds": job.write(sql, "kg_kind", _KINDS),
        }


def _parameters(draft: Path, options: BuildOptions) -> object:
    """The draft's corrections may be newer than those that the other stages had."""
    with closing(Database(draft)) as db:
        corrections = db.rows("SELECT action, kind, term, target FROM kg_correction ORDER BY ALL")
    assert options.annotate
    return key_of([code_digest(options.annotate.__module__), corrections])


def stage(draft: Path, needs: tuple[str, ...]) -> Stage:
    """`needs` are the stages that made the draft."""

    def run(job: Job) -> Counts:
        return _run(draft, job)

    return Stage(NAME, run, needs, parameters=partial(_parameters, draft))
