"""The `embed` stage: the CRX and CCX models."""

from pathlib import Path

import duckdb
import numpy as np

from kgstore.pipeline.embed.sequences import (
    ENTITY,
    HAS_TEXT,
    IS_TOPIC,
    JOINER,
    PRESETS,
    EmbedSettings,
    write_contexts,
    write_known_contexts,
)
from kgstore.pipeline.embed.training import Corpus, Vectors, train
from kgstore.pipeline.embed.vector_files import BATCH, import_vectors, query_vectors, write_vectors
from kgstore.pipeline.options import BuildOptions
from kgstore.pipeline.shards import sizes
from kgstore.pipeline.stage import Counts, Job, Stage
from kgstore.store.arrays import Folder
from kgstore.store.sql import parquet

# The base store's vectors, named as the training corpus names them.
_KNOWN = f"""
    SELECT model, replace(word, ' ', '{JOINER}') AS token, 2 * coalesce(count, 10) AS count, vector, scale
    FROM base.kg_word_vector LEFT JOIN base.kg_word USING (word)
    UNION ALL SELECT model, '{ENTITY}' || entity_id, count, vector, scale FROM base.kg_entity_vector
"""


def _gloss_names(job: Job, sql: duckdb.DuckDBPyConnection) -> list[str]:
    """For each entity, its lemmas, a line break, and the names of its parents."""
    rows = sql.execute(
        f"""WITH entity AS (FROM {job.table("identify", "kg_entity")})
            SELECT concat(lemmas, chr(10), parents) FROM entity
            LEFT JOIN (SELECT entity_id AS id, string_agg(name, ' ' ORDER BY position, name) AS lemmas
                       FROM {job.table("identify", "names")} WHERE kind = 'synset' GROUP BY ALL) USING (id)
            LEFT JOIN (SELECT entity_id AS id, string_agg(name, ' ' ORDER BY name) AS parents
                       FROM {job.table("identify", "parents")} JOIN entity ON entity.id = parent_id
                       GROUP BY entity_id) USING (id)
            ORDER BY id"""
    )
    return [names for (names,) in rows.fetchall()]


def _write_corpora(job: Job, settings: EmbedSettings) -> None:
    with job.sql() as sql:
        flags = sql.execute(
            f"""SELECT (kind = 'article' OR (kind = 'record' AND words >= {settings.own_text_words}))::INT * {HAS_TEXT}
                       + (kind <> 'synset' OR proper)::INT * {IS_TOPIC} AS flags
                FROM {job.table("identify", "kg_entity")} ORDER BY id"""
        ).fetchnumpy()["flags"]
        Folder(job.scratch).save_array("flags", np.asarray(flags, np.uint8))
        Folder(job.scratch).save_strings("names", _gloss_names(job, sql) if settings.named_glosses else ())
        write_known_contexts(job, sql)
    shards = job.files("link", "sentences-*.parquet")
    tasks = [(shard, job.scratch, settings) for shard in shards]
    job.map("contexts", write_contexts, tasks, sizes(shards))


def _train(job: Job, model: str, target: Path, settings: EmbedSettings) -> None:
    names, epochs = (
        (("words", "linked"), settings.crx_epochs) if model == "crx" else (("ccx",), settings.ccx_epochs)
    )
    with job.sql() as sql:
        files = " UNION ALL ".join(
            f"SELECT *, filename FROM {parquet(job.scratch, name + '-*.parquet')}" for name in names
        )
        sql.execute(
            f"""CREATE VIEW counted AS {files};
                CREATE VIEW known AS FROM ({_KNOWN}) WHERE model = '{model}';
                CREATE TABLE vocabulary AS
                SELECT token, sum(count)::BIGINT AS count FROM counted GROUP BY token
                HAVING token IN (SELECT token FROM known) OR sum(count) >= CASE
                    WHEN (SELECT sum(count) FROM counted) < 100000 THEN 1
                    WHEN starts_with(token, '{ENTITY}') OR contains(token, '{JOINER}') THEN {settings.entity_count}
                    ELSE {settings.word_count} END"""
        )
        shards = sql.execute("SELECT filename, sum(count) FROM counted GROUP BY filename").fetchall()
        corpus = Corpus(
            {Path(name): size for name, size in shards},
            dict(sql.execute("FROM vocabulary ORDER BY count DESC, token").fetchall()),
        )
        known = Vectors(*query_vectors(sql, "FROM known SEMI JOIN vocabulary USING (token) ORDER BY token"))
        if dimensions := sql.execute("SELECT len(vector) FROM known LIMIT 1").fetchone():
            known.matrix = known.matrix.reshape(-1, dimensions[0])
    vectors = train(job, model, corpus, epochs, settings, known if dimensions else None)
    spans = (slice(start, start + BATCH) for start in range(0, len(vectors.tokens), BATCH))
    write_vectors(
        target, ((vectors.tokens[span], vectors.counts[span], vectors.matrix[span]) for span in spans)
    )


def _write_tables(job: Job) -> Counts:
    with job.sql() as sql:
        # Imported vectors are in a space of their own, so the base store's cannot stand beside them.
        dropped = f"FROM known WHERE model = 'crx' AND {bool(job.options.vectors)}"
        sql.execute(
            f"""CREATE VIEW trained AS
                SELECT 'crx' AS model, * FROM {parquet(job.scratch, "crx.parquet")}
                UNION ALL SELECT 'ccx', * FROM {parquet(job.scratch, "ccx.parquet")};
                CREATE TABLE known AS SELECT model, token, count FROM ({_KNOWN}) WHERE model <> 'encoder';
                CREATE VIEW replaced AS {dropped} UNION FROM known SEMI JOIN trained USING (model, token);
                CREATE VIEW vector AS
                SELECT model, token, trained.count + coalesce(old.count, 0) AS count, vector, scale
                FROM trained LEFT JOIN (FROM known EXCEPT {dropped}) old USING (model, token)"""
        )
        word, entity = f"replace(token, '{JOINER}', ' ') AS word", "token[2:]::INT AS entity_id"
        return {
            f"{kind} vectors": job.patch(
                sql,
                f"kg_{kind}_vector",
                f"SELECT model, {key}, {columns} FROM vector WHERE {test}",
                f"SELECT model, {key} FROM replaced WHERE {test}",
                wide=True,
            )
            for kind, key, columns, test in (
                ("word", word, "vector, scale", f"NOT starts_with(token, '{ENTITY}')"),
                ("entity", entity, "count, vector, scale", f"starts_with(token, '{ENTITY}')"),
            )
        }


def run(job: Job) -> Counts:
    settings = PRESETS[job.options.preset]
    _write_corpora(job, settings)
    for model in ("crx", "ccx"):
        target = job.scratch / f"{model}.parquet"
        if model == "crx" and job.options.vectors:
            import_vectors(job, job.options.vectors, target)
        elif not target.exists():
            _train(job, model, target, settings)
    return _write_tables(job)


def _parameters(options: BuildOptions) -> object:
    repeatable = options.workers == 1  # threads race, so their vectors cannot stand in for one worker's
    return {
        "settings": PRESETS[options.preset],
        "seed": options.seed,
        "vectors": options.vectors,
        "repeatable": repeatable,
    }


STAGE = Stage("embed", run, needs=("knowledge", "identify", "link"), parameters=_parameters)
