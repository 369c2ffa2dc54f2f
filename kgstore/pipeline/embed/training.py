"""Skip-gram with negative sampling: equations 5 to 7 of Shalaby and Zadrozny (2018)."""

import math
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from kgstore import progress
from kgstore.numeric.linalg import Floats
from kgstore.pipeline.embed.sequences import END_OF_LINE, EmbedSettings
from kgstore.pipeline.shards import read_rows
from kgstore.pipeline.stage import Job

_FIRST_RATE, _LAST_RATE = 0.05, 0.0005  # twice word2vec's start, since there are few epochs to learn in
_NOISE_POWER = 0.75  # of a token's count, which gives its chance to be a negative sample
_DRAWS_A_TOKEN = 16  # the size of the table that those are drawn from


@dataclass
class Vectors:
    tokens: list[str]
    matrix: Floats
    counts: list[int]


@dataclass(frozen=True)
class Corpus:
    """The token counts of each shard, with its number of tokens; and the vocabulary to train."""

    shards: Mapping[Path, int]
    counts: Mapping[str, int]


class _SkipGram:
    def __init__(self, corpus: Corpus, dimensions: int, settings: EmbedSettings, seed: int) -> None:
        from kgstore.pipeline.embed.skip_gram import compiled_descent  # numba takes a while to load

        self._settings, self._seed = settings, seed
        self._descend = compiled_descent(dimensions, settings.negative + 1)
        self.rows = {token: row for row, token in enumerate(corpus.counts)}
        counts = np.array(list(corpus.counts.values()), np.float64)
        self.inputs = np.random.default_rng(seed).random((len(counts), dimensions), np.float32)
        self.inputs -= 0.5
        self.inputs *= 2 / dimensions
        self.outputs = np.zeros_like(self.inputs)
        self.freedom = np.ones(len(counts), np.float32)  # how far each input vector follows its gradient
        # In a small corpus every word passes for frequent, and the usual threshold would leave nothing.
        frequent = counts.sum() * min(max(settings.sample, 100 / sum(corpus.shards.values())), 0.5)
        self._chances = (np.sqrt(counts / frequent) + 1) * frequent / counts
        noise = np.cumsum(counts**_NOISE_POWER)
        draws = _DRAWS_A_TOKEN * len(counts)
        self._noise = noise.searchsorted((np.arange(draws) + 0.5) * noise[-1] / draws).astype(np.int32)

    def read(self, shard: Path, turn: int, first_rate: float, last_rate: float) -> None:
        """Train on one shard. Threads may do so at once, and then race for the vectors, as in word2vec."""
        random = np.random.default_rng([self._seed, turn])
        rows = np.array([self.rows.get(token, -1) for (token,) in read_rows(shard, "token")], np.int32)
        tokens = np.load(shard.with_suffix(".npy"))
        lines, tokens = (
            np.cumsum(tokens == END_OF_LINE)[tokens != END_OF_LINE],
            rows[tokens[tokens != END_OF_LINE]],
        )
        is_kept = (tokens >= 0) & (random.random(len(tokens)) < self._chances[tokens])
        lines, tokens = lines[is_kept], tokens[is_kept]
        places, reach = np.arange(len(tokens)), random.integers(1, self._settings.window + 1, len(tokens))
        starts = np.maximum(places - reach, lines.searchsorted(lines))
        ends = np.minimum(places + reach + 1, lines.searchsorted(lines, "right"))
        negatives = random.choice(self._noise, (len(tokens), self._settings.negative))
        self._descend(
            self.inputs,
            self.outputs,
            self.freedom,
            np.column_stack([tokens, negatives]),
            np.column_stack([starts, ends]).astype(np.int32),
            np.linspace(first_rate, last_rate, len(tokens), dtype=np.float32),
        )


def schedule(shards: Mapping[Path, int], epochs: int, seed: int) -> list[tuple[Path, int, float, float]]:
    """Each epoch's shards in a fresh order, so that no source is always read last, with a steadily falling rate."""
    random, paths = np.random.default_rng(seed), sorted(shards)
    order = [paths[place] for _ in range(epochs) for place in random.permutation(len(paths))]
    done = np.cumsum([0, *(shards[path] for path in order)])
    rates = np.interp(done, [0, done[-1]], [_FIRST_RATE, _LAST_RATE]).tolist()
    return [(path, turn, rates[turn], rates[turn + 1]) for turn, path in enumerate(order)]


def train(
    job: Job, label: str, corpus: Corpus, epochs: int, settings: EmbedSettings, known: Vectors | None
) -> Vectors:
    """Train a vector for each token. Those in `known` start from there, and move only a little."""
    total = sum(corpus.shards.values())
    dimensions = known.matrix.shape[1] if known else settings.dimensions
    if len(corpus.counts) < 2:
        return Vectors([], np.empty((0, dimensions), np.float32), [])
    model, counts = _SkipGram(corpus, dimensions, settings, job.options.seed), list(corpus.counts.values())
    if known:
        rows = [model.rows[token] for token in known.tokens]
        model.inputs[rows] = known.matrix
        new = np.array(counts, np.float32)[rows]
        model.freedom[rows] = settings.most_drift * new / (new + np.array(known.counts, np.float32))
    epochs = max(epochs, min(math.ceil(settings.least_tokens / total), settings.most_epochs))
    turns = schedule(corpus.shards, epochs, job.options.seed)
    with (
        progress.bar(label, total * epochs, "tokens") as advance,
        ThreadPoolExecutor(job.options.workers) as threads,
        # An interrupt closes it, which cancels the shards that have not begun.
        closing(threads.map(model.read, *zip(*turns, strict=True))) as finished,  # type: ignore[type-var]
    ):
        for (shard, *_), _ in zip(turns, finished, strict=True):
            advance(corpus.shards[shard])
    if label == "ccx" and not known:
        # Input vectors are alike when two entities have the same neighbours, which again means the same
        # kind. With the output vectors added, they are also alike when the two are each other's neighbours
        # (Levy, Goldberg and Dagan 2015), which is what CCX is for.
        model.inputs += model.outputs
    return Vectors(list(corpus.counts), model.inputs, counts)
