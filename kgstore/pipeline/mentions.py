"""The `mentions` stage: what each of the user's documents mentions, and of which kinds.

It asks the draft of the new store, so it runs inside `publish`. Any new text or correction can change what the words
of the base's documents mean, so those are read again. If they are many, it is only those with a term that has changed.
"""

from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

from kgstore.fingerprint import code_digest
from kgstore.pipeline.executors import PoolExecutor
from kgstore.pipeline.functions import add_text_functions
from kgstore.pipeline.options import Annotator, BuildOptions
from kgstore.pipeline.shards import as_table
from kgstore.pipeline.stage import Counts, Job, Stage
from kgstore.pipeline.work import key_of
from kgstore.pipeline.workings import can_reuse
from kgstore.store.database import Database, attach
from kgstore.store.sql import WHOLE_TEXT, parquet
from kgstore.text.cleaning.message import clean

NAME = "mentions"
TABLES = ("kg_mention", "kg_kind")

_SHARD_CHARACTERS = 250_000
_MANY_CHARACTERS = 1_000_000  # fewer are read in less time than it takes to prepare the draft for reading
# A term has changed if it or a form of it is new or gone, or if it has other senses or has them in another order.
# A document that has the term has its rarest word.
_UNCHANGED = f"""
    CREATE MACRO readings(senses, terms, forms) AS TABLE
    SELECT term, hash(key, entity_id, trusted, id - min(id) OVER (PARTITION BY term)) FROM query_table(senses)
    UNION ALL SELECT term, 0 FROM query_table(terms) UNION ALL SELECT form, hash(term) FROM query_table(forms);
    CREATE TABLE changed_word AS
    WITH changed AS (
        SELECT DISTINCT term FROM (
            FROM readings('base.kg_sense', 'base.kg_term', 'base.kg_form') UNION ALL
            FROM readings('store.kg_sense', 'store.kg_term', 'store.kg_form')) t(term, reading)
        GROUP BY term, reading HAVING count(*) = 1),
    rarest AS (
        SELECT arg_min(word, (coalesce(count, 0), word)) AS word
        FROM (SELECT term, unnest(string_split(normalized(term), ' ')) AS word FROM changed)
        LEFT JOIN store.kg_word USING (word) GROUP BY term)
    SELECT DISTINCT unnest([word] || plurals(word)) AS word FROM rarest;

    CREATE TABLE earlier AS
    SELECT text_id, start, "end", m.term, s.key AS sense, e.key AS entity, score::DOUBLE AS score
    FROM base.kg_mention m LEFT JOIN base.kg_sense s ON s.id = sense_id LEFT JOIN base.kg_entity e
        ON e.id = m.entity_id;
    INSERT INTO unchanged
    SELECT text_id FROM earlier GROUP BY text_id
    HAVING bool_and(sense IS NULL OR sense IN (SELECT key FROM store.kg_sense))
    EXCEPT SELECT entity_id FROM (SELECT entity_id, unnest(string_split(normalized({WHOLE_TEXT}), ' ')) AS word
                                  FROM base.kg_text) SEMI JOIN changed_word USING (word)
"""
_SHARDS = f"""
    SELECT list(entity_id ORDER BY entity_id), sum(size)::BIGINT
    FROM (SELECT *, (sum(size) OVER (ORDER BY entity_id) - size) // $characters AS shard
          FROM (SELECT entity_id, max(length({WHOLE_TEXT})) AS size FROM store.kg_text
                WHERE entity_id NOT IN (FROM unchanged) GROUP BY entity_id))
    GROUP BY shard ORDER BY shard
"""
_TEXTS = f"""
    SELECT DISTINCT ON (entity_id) entity_id, {WHOLE_TEXT}, text, message IS NOT NULL
    FROM kg_text WHERE entity_id IN (SELECT unnest(?::INTEGER[])) ORDER BY entity_id, number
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


def _annotate_shard(annotate: Annotator, draft: Path, ids: list[int], out: Path) -> None:
    rows = []
    with closing(Database(draft)) as db:
        for id, text, body, was_changed in db.rows(_TEXTS, [ids]):
            # A body that kept what cleaning would take out is from a build that was told not to clean.
            found = annotate(db, text, was_changed or clean(body) == body)
            rows += [(id, x.start, x.end, x.term, x.sense, x.entity, x.score) for x in found]
    pq.write_table(as_table(_FOUND, rows), out)


def _keep_unchanged(job: Job, sql: duckdb.DuckDBPyConnection) -> None:
    """Make the table `unchanged` of the documents that keep their mentions, and write those."""
    sql.execute("CREATE TABLE unchanged (text_id INTEGER)")
    (characters,) = sql.execute("SELECT coalesce(sum(length(text)), 0) FROM base.kg_text").fetchall()[0]
    if characters > _MANY_CHARACTERS and can_reuse(job, sql):
        add_text_functions(sql)
        sql.execute(_UNCHANGED)
        job.write(sql, "scratch/found-earlier", "FROM earlier SEMI JOIN unchanged USING (text_id)")


def _run(draft: Path, job: Job) -> Counts:
    with job.sql() as sql:
        attach(sql, draft, "store")
        _keep_unchanged(job, sql)
        shards = sql.execute(_SHARDS, {"characters": _SHARD_CHARACTERS}).fetchall()
    tasks = [(job.options.annotate, draft, ids, job.scratch / f"found-{ids[0]}.parquet") for ids, _ in shards]
    # Not on a cluster, whose workers need not see the draft or its arrays.
    local = replace(job, executor=PoolExecutor(job.options.workers))
    local.map("documents", _annotate_shard, tasks, [size for _, size in shards])
    with job.sql() as sql:
        attach(sql, draft, "store")
        sql.execute(f"CREATE VIEW found AS FROM {parquet(job.scratch, 'found-*.parquet')}")
        return {
            "documents read": sum(len(ids) for ids, _ in shards),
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
