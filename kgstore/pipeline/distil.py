"""The stages `encoder` and `distil`: a pretrained sentence encoder, and a static vector from it for each word."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa

from kgstore.encoder import Encoder, licence_of, small_files, unpack_encoder
from kgstore.numeric.linalg import Floats, chunks, matrix_of
from kgstore.numeric.vectors import Whitening
from kgstore.pipeline.embed.vector_files import write_vectors
from kgstore.pipeline.options import BuildOptions
from kgstore.pipeline.read import SOURCES
from kgstore.pipeline.shards import write_rows
from kgstore.pipeline.stage import Counts, Job, Stage
from kgstore.pipeline.work import digest, key_of
from kgstore.store.sql import WORD_SMOOTHING


@dataclass(frozen=True)
class DistilSettings:
    words: int = 150_000  # the most frequent; the rest get the mean of their pieces
    words_a_task: int = 8_000
    sample: int = 20_000  # vectors that the whitening is estimated from


SETTINGS = DistilSettings()
_SPELLED = f"""
    CREATE TABLE spelled AS
    SELECT stem, arg_max(row, (count, word)) AS row,
           {WORD_SMOOTHING} / ({WORD_SMOOTHING} + sum(count) / greatest((SELECT sum(count) FROM word), 1e6)) AS weight
    FROM word JOIN vector_row USING (word) GROUP BY stem
"""
_FILES = pa.schema([("name", pa.string()), ("content", pa.large_binary())])


@lru_cache(maxsize=1)
def _encoder(folder: Path) -> Encoder:
    """Loaded once a worker and build. The workers are the parallelism, so it gets one thread."""
    return Encoder(folder, threads=1, small=True)


def _encode_pieces(folder: Path, pieces: range, target: Path) -> None:
    vectors = _encoder(folder).encode_pieces(pieces)
    write_vectors(target, [([""] * len(pieces), pieces, vectors)])


def _encode_words(folder: Path, words: list[str], target: Path) -> None:
    write_vectors(target, [(words, [0] * len(words), _encoder(folder).encode(words))])


def _slices(count: int) -> list[slice]:
    return [slice(start, start + SETTINGS.words_a_task) for start in range(0, count, SETTINGS.words_a_task)]


def _files(options: BuildOptions) -> dict[str, Path]:
    folder = options.encoder_folder
    return {name: folder / name for name in small_files(folder)} if folder else {}


def keep_encoder(job: Job) -> Counts:
    """Put the encoder's files and the vectors of its pieces into the store. Without one, the base's stay."""
    folder, files = job.options.encoder_folder, _files(job.options)
    if folder is None:
        return {}
    contents = [(name, path.read_bytes()) for name, path in files.items()]
    with job.sql() as sql:
        if set(contents) <= set(sql.execute("SELECT name, content FROM base.kg_encoder_file").fetchall()):
            return {}
    write_rows(job.out / "kg_encoder_file.parquet", _FILES, contents)
    pieces = range(_encoder(folder).pieces.count)
    tasks = [
        (folder, pieces[part], job.scratch / f"pieces-{part.start}.parquet") for part in _slices(len(pieces))
    ]
    job.map("pieces", _encode_pieces, tasks)
    key = key_of([digest(path) for path in files.values()])
    source = (key, job.options.encoder, "encoder", len(pieces), 0, licence_of(folder))
    write_rows(job.out / "sources.parquet", SOURCES, [source])
    with job.sql() as sql:
        encoded = f"SELECT count AS id, vector FROM {job.table(job.name, 'scratch/pieces-*')}"
        return {"pieces of words": job.write(sql, "kg_piece_vector", encoded, wide=True)}


def distil(job: Job) -> Counts:
    """The base's vectors stay unless the encoder is another, and new words get theirs."""
    is_new = (job.inputs["encoder"] / "sources.parquet").exists()
    earlier = "SELECT model, word FROM base.kg_word_vector WHERE model = 'encoder'"
    encoder, folder = job.table("encoder", "kg_encoder_file"), job.scratch / "encoder"
    with job.sql() as sql:
        rows = sql.execute(
            f"""FROM (SELECT word FROM {job.table("count", "vocabulary")}
                      WHERE regexp_matches(word, '\\pL') AND EXISTS (FROM {encoder})
                      ORDER BY count DESC, word LIMIT {SETTINGS.words})
                ANTI JOIN ({earlier} AND NOT {is_new}) USING (word) ORDER BY word"""
        ).fetchall()
        if not rows:
            return {}
        unpack_encoder(sql.execute(f"SELECT name, content FROM {encoder}").fetchall(), folder)
    words = [word for (word,) in rows]
    tasks = [
        (folder, words[part], job.scratch / f"words-{part.start}.parquet") for part in _slices(len(words))
    ]
    job.map("words", _encode_words, tasks)
    new = f"SELECT 'encoder' AS model, token AS word, vector, scale FROM {job.table(job.name, 'scratch/words-*')}"
    with job.sql() as sql:
        return {"word vectors": job.patch(sql, "kg_word_vector", new, f"{earlier} AND {is_new}", wide=True)}


def distilled(job: Job) -> str:
    """SQL for the rows of kg_word_vector that come from the encoder."""
    return f"(FROM {job.table('distil', 'kg_word_vector')} WHERE model = 'encoder')"


def stem_vectors(job: Job, sql: duckdb.DuckDBPyConnection) -> Floats:
    """The whitened word vectors. Makes `vector_row(word, row)` and `spelled(stem, row, weight)` from `word`."""
    table = sql.execute(f"SELECT word, vector FROM {distilled(job)}").to_arrow_table()
    sql.register("vector_row", pa.table({"word": table["word"], "row": np.arange(len(table))}))
    sql.execute(_SPELLED)
    if not len(table):
        return np.zeros((0, 1), np.float32)
    vectors = np.vstack([matrix_of(batch) for batch in table.to_batches() if len(batch)])
    order = np.argsort(table["word"].to_numpy(), kind="stable")
    whitening = Whitening.fit(vectors[order[:: len(order) // SETTINGS.sample + 1]])
    for rows in chunks(order):
        vectors[rows] = whitening.apply(vectors[rows])
    return vectors


ENCODER_STAGE = Stage(
    "encoder", keep_encoder, settings=SETTINGS, parameters=lambda options: (options.encoder, _files(options))
)
STAGE = Stage("distil", distil, needs=("count", "encoder"), settings=SETTINGS)
