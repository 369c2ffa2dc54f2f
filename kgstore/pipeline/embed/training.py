"""Skip-gram with negative sampling (equations 5 to 7), through gensim."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from gensim.models import Word2Vec

from kgstore.linalg import Floats
from kgstore.pipeline.embed.settings import EmbedSettings
from kgstore.pipeline.stage import Job

_FIRST_RATE, _LAST_RATE = 0.05, 0.0005  # twice gensim's start, since there are few epochs to learn in
_WORDS_A_THREAD = 100_000


@dataclass
class Vectors:
    tokens: list[str]
    matrix: Floats
    counts: list[int]


@dataclass(frozen=True)
class Corpus:
    """Shards of text, each with its number of tokens, and the vocabulary to train."""

    shards: Mapping[Path, int]
    counts: Mapping[str, int]


def _joined(shards: list[Path], target: Path) -> str:
    with target.open("wb") as file:
        for shard in shards:
            file.write(shard.read_bytes())
    return str(target)


def _rounds(corpus: Corpus, epochs: int, seed: int, tokens_a_round: int = 4_000_000) -> list[list[Path]]:
    """The shards of every epoch in a fresh order, so that no source is always read last, cut into rounds."""
    random = np.random.default_rng(seed)
    shards = sorted(corpus.shards)
    rounds: list[list[Path]] = [[]]
    size = 0
    for _ in range(epochs):
        for position in random.permutation(len(shards)):
            if size >= tokens_a_round:
                rounds.append([])
                size = 0
            rounds[-1].append(shards[position])
            size += corpus.shards[shards[position]]
    return rounds


def train(
    job: Job, label: str, corpus: Corpus, epochs: int, settings: EmbedSettings, known: Vectors | None
) -> Vectors:
    """Train a vector for each token. Those in `known` start from there, and move only a little."""
    total = sum(corpus.shards.values())
    dimensions = known.matrix.shape[1] if known else settings.dimensions
    if len(corpus.counts) < 2:
        return Vectors([], np.empty((0, dimensions), np.float32), [])
    model = Word2Vec(
        vector_size=dimensions,
        window=settings.window,
        negative=settings.negative,
        # In a small corpus every word passes for frequent, and the usual threshold would leave nothing.
        sample=min(max(settings.sample, 100 / total), 0.5),
        sg=1,
        min_count=1,
        seed=job.options.seed,
        workers=job.options.workers,
    )
    model.build_vocab_from_freq(dict(corpus.counts))
    tokens = list(model.wv.index_to_key)
    counts = [corpus.counts[token] for token in tokens]
    epochs = max(epochs, min(math.ceil(settings.least_tokens / total), settings.most_epochs))
    rounds = _rounds(corpus, epochs, job.options.seed)
    if known:
        rows = [model.wv.key_to_index[token] for token in known.tokens]
        model.wv.vectors[rows] = known.matrix
        new = np.array(counts, np.float32)[rows]
        model.wv.vectors_lockf = np.ones(len(tokens), np.float32)
        model.wv.vectors_lockf[rows] = settings.most_drift * new / (new + np.array(known.counts, np.float32))
    with job.progress.bar(f"{job.name}: {label}", total * epochs, "tokens") as advance:
        _run(model, rounds, corpus, total * epochs, job.scratch / "round.txt", advance)
    if label == "ccx" and not known:
        # Input vectors are alike when two entities have the same neighbours, which again means the same
        # kind. With the output vectors added, they are also alike when the two are each other's neighbours
        # (Levy, Goldberg and Dagan 2015), which is what CCX is for.
        model.wv.vectors += model.syn1neg
    return Vectors(tokens, model.wv.vectors, counts)


def _run(
    model: Word2Vec,
    rounds: list[list[Path]],
    corpus: Corpus,
    total: int,
    file: Path,
    advance: Callable[[float], None],
) -> None:
    done, workers = 0, model.workers
    for shards in rounds:
        size = sum(corpus.shards[shard] for shard in shards)
        first, last = (
            np.interp(position, [0, total], [_FIRST_RATE, _LAST_RATE]) for position in (done, done + size)
        )
        if size:
            # A thread may overrun its share by a batch of 10,000 words, which a short round would train twice.
            model.workers = max(1, min(workers, size // _WORDS_A_THREAD))
            model.train(
                corpus_file=_joined(shards, file),
                total_words=size,
                epochs=1,
                start_alpha=first,
                # Each thread reads its share of the words, but measures its progress against all of them.
                end_alpha=first - (first - last) * model.workers,
            )
        done += size
        advance(size)
