"""`understand` and `mentions` beside en_core_web_sm, one call for each Webis query or news text."""

import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

import kgstore
from benchmarks.figure import Figure
from benchmarks.quality_reading import records
from kgstore import Store, resources
from kgstore.evaluation.understanding.queries import read_segmentations

_BLOCK = 250  # queries; the two take turns, so that a busy spell slows both
_OPENING = "Ann Lee flew to Oslo."  # loads the code and the arrays


def seconds(call: Callable[[str], object], queries: Sequence[str]) -> NDArray[np.float64]:
    """The CPU time of each call."""
    times = []
    for query in queries:
        start = time.thread_time()
        call(query)
        times.append(time.thread_time() - start)
    return np.array(times)


def webis_queries(data: Path) -> list[str]:
    return list(read_segmentations(data / "eval" / "understanding" / "webis_qsec10.tsv"))


def speed_beside_spacy(kg: Store, name: str, queries: Sequence[str]) -> Iterator[Figure]:
    """Neither keeps answers between calls. A first pass brings the store's arrays and spaCy's model into memory."""
    import spacy

    nlp = spacy.load(resources.spacy_pipeline())
    seconds(kg.understand, queries)
    seconds(nlp, queries[:_BLOCK])
    blocks = [queries[start : start + _BLOCK] for start in range(0, len(queries), _BLOCK)]
    timed = [(seconds(kg.understand, block), seconds(nlp, block)) for block in blocks]
    ours, theirs = (np.concatenate(times) for times in zip(*timed, strict=True))
    yield Figure(name, "kgstore", "mean ms", float(ours.mean() * 1000))
    yield Figure(name, "kgstore", "p99 ms", float(np.quantile(ours, 0.99) * 1000))
    yield Figure(name, "en_core_web_sm", "mean ms", float(theirs.mean() * 1000))
    yield Figure(name, "en_core_web_sm", "times faster", float(theirs.sum() / ours.sum()))
    tail = float(np.median(theirs) / np.quantile(ours, 0.99))
    yield Figure(name, "en_core_web_sm", "its median over our p99", tail)


def mentions_beside_spacy(store: Path, texts: Sequence[str]) -> Iterator[Figure]:
    """Both remember the words that they have met, and no answers. At the first pass they have met none."""
    import spacy

    nlp, words = spacy.load(resources.spacy_pipeline()), sum(len(text.split()) for text in texts)
    with kgstore.open(store) as kg:
        kg.mentions(_OPENING)
        nlp(_OPENING)
        for name in ("mentions, news texts, first pass", "mentions, news texts, later pass"):
            timed = [(seconds(kg.mentions, [text]), seconds(nlp, [text])) for text in texts]
            ours, theirs = np.sum(timed, axis=(0, 2)).tolist()
            yield Figure(name, "kgstore", "words a second", words / ours)
            yield Figure(name, "en_core_web_sm", "words a second", words / theirs)
            yield Figure(name, "en_core_web_sm", "times faster", theirs / ours)


def ratios(kg: Store, data: Path) -> Iterator[Figure]:
    news = [row["text"] for row in records(data / "eval/linking/news.jsonl.gz")]
    with threadpool_limits(1):
        yield from speed_beside_spacy(kg, "understand, Webis queries", webis_queries(data))
        yield from mentions_beside_spacy(kg.path, news)
