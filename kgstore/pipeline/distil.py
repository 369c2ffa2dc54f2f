"""The `distil` stage: a static vector for each word, from a pretrained sentence encoder."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from kgstore.encoder import Encoder, locate
from kgstore.pipeline.embed.tables import write_vectors
from kgstore.pipeline.options import BuildOptions
from kgstore.pipeline.stage import Counts, Job, Stage


@dataclass(frozen=True)
class DistilSettings:
    words: int = 100_000  # the most frequent; rarer ones are a few pieces that the encoder has to guess from
    words_a_task: int = 5_000


SETTINGS = DistilSettings()


@lru_cache(maxsize=1)
def _encoder(folder: Path, stage_folder: Path) -> Encoder:
    """Loaded once a worker and build. The workers are the parallelism, so it gets one thread."""
    return Encoder(folder, threads=1)


def _encode(folder: Path, words: list[str], counts: list[int], target: Path) -> None:
    write_vectors(target, [(words, counts, _encoder(folder, target.parent).encode(words))])


def run(job: Job) -> Counts:
    # Without an encoder the base's vectors stay. With one, all are made again, since it may be another.
    vectors = "SELECT model, word, vector FROM base.kg_word_vector WHERE model = 'encoder'"
    if job.options.encoder:
        folder = locate(job.options.encoder)
        with job.sql() as sql:
            rows = sql.execute(
                f"""SELECT word, least(count, 1e9)::INT FROM {job.table("identify", "kg_word")}
                    WHERE regexp_matches(word, '\\pL') ORDER BY count DESC, word LIMIT {SETTINGS.words}"""
            ).fetchall()
        tasks = []
        for start in range(0, len(rows), SETTINGS.words_a_task):
            words, counts = zip(*rows[start : start + SETTINGS.words_a_task], strict=True)
            tasks.append((folder, list(words), list(counts), job.scratch / f"encoded-{start}.parquet"))
        job.map("words", _encode, tasks)
        if tasks:
            encoded = job.table(job.name, "scratch/encoded-*")
            vectors = f"SELECT 'encoder' AS model, token AS word, vector FROM {encoded}"
    with job.sql() as sql:
        return {"word vectors": job.write(sql, "kg_word_vector", vectors, wide=True)}


def _parameters(options: BuildOptions) -> object:
    """A folder counts by its content, a hub model by its name."""
    if options.encoder and Path(options.encoder).expanduser().is_dir():
        return Path(options.encoder).expanduser()
    return options.encoder


STAGE = Stage("distil", run, needs=("identify",), settings=SETTINGS, parameters=_parameters)
