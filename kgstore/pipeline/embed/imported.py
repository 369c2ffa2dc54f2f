"""Vectors from a word2vec or Wikipedia2Vec file, in place of training."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np

from kgstore.linalg import Floats
from kgstore.pipeline.embed.contexts import ENTITY, JOINER
from kgstore.pipeline.embed.tables import BATCH, write_vectors
from kgstore.pipeline.stage import Job
from kgstore.sources.vectors import read_vectors
from kgstore.store.quoting import parquet
from kgstore.text.tokens import normalize


def _batches(path: Path) -> Iterator[tuple[list[str], list[int], Floats]]:
    rows = enumerate(read_vectors(path))
    while batch := list(islice(rows, BATCH)):
        tokens = [
            ENTITY + name if kind == "entity" else normalize(name).replace(" ", JOINER)
            for _, (kind, name, _) in batch
        ]
        yield tokens, [position for position, _ in batch], np.stack([vector for _, (_, _, vector) in batch])


def import_vectors(job: Job, path: Path, target: Path) -> None:
    """Such files list the most frequent first, so of `Apple` and `apple` the earlier one is kept."""
    write_vectors(job.scratch / "imported.parquet", _batches(path), exact=True)
    with job.sql() as sql:
        sql.execute(
            f"""CREATE VIEW imported AS FROM {parquet(job.scratch, "imported.parquet")};
                CREATE TABLE kept AS
                SELECT coalesce('{ENTITY}' || entity_id, token) AS token, min(count) AS position
                FROM imported LEFT JOIN {job.table("identify", "targets")} ON '{ENTITY}' || title = token
                WHERE token <> '' AND (entity_id IS NOT NULL OR NOT starts_with(token, '{ENTITY}')) GROUP BY ALL"""
        )
        # Zipf's law turns a position into the count that the file does not give.
        job.write(
            sql,
            str(target.relative_to(job.out).with_suffix("")),
            """SELECT kept.token, (100 + 1e8 // (position + 10))::INT AS count, vector, scale
               FROM imported JOIN kept ON position = imported.count""",
        )
