"""A whole build from nothing, beside parsing the whole corpus; and how it grows with the corpus."""

import json
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import spacy
from threadpoolctl import threadpool_limits

from benchmarks.classification_sets import KEYWORDS, sets
from benchmarks.figure import Figure
from benchmarks.processes import KGSTORE, Cost, measure
from benchmarks.quality_extension import write_texts
from kgstore import Store, resources
from kgstore.io.notes import Skips
from kgstore.sources import documents
from kgstore.sources.records import Document

_PARSED_EVERY = 250  # paragraphs


def _documents(corpus: Path) -> Iterator[Document]:
    for part in documents.plan(corpus):
        yield from documents.read(part, Skips(strict=True))


def parse_seconds(corpus: Path) -> float:
    """The CPU time that spaCy would take over the whole corpus, from a sample of its paragraphs."""
    paragraphs = [paragraph for document in _documents(corpus) for paragraph in document.text.split("\n")]
    sample = paragraphs[::_PARSED_EVERY]
    nlp = spacy.load(resources.spacy_pipeline(), exclude=["ner"])
    with threadpool_limits(1):
        started = time.process_time()
        for _ in nlp.pipe(sample, batch_size=64):
            pass
        seconds = time.process_time() - started
    return seconds * sum(map(len, paragraphs)) / sum(map(len, sample))


def write_tenth(corpus: Path, target: Path) -> Path:
    with target.open("w", encoding="utf-8") as file:
        for number, document in enumerate(_documents(corpus)):
            if number % 10 == 0:
                links = [link._asdict() for link in document.links]
                record = {
                    "title": document.title,
                    "text": document.text,
                    "links": links,
                    "categories": document.categories,
                }
                file.write(json.dumps(record) + "\n")
    return target


def build_cost(source: Path, store: Path, *options: str) -> Cost:
    """With a cache of its own, so that no stage and no parse is reused."""
    with tempfile.TemporaryDirectory(dir=store.parent) as cache:
        environment = {
            "KGSTORE_CACHE": cache,
            "KGSTORE_WORDNET": str(resources.wordnet()),
            "KGSTORE_SPACY_MODEL": resources.spacy_pipeline(),
        }
        return measure((*KGSTORE, "build", str(source), "--store", str(store), *options), environment)


def ratios(kg: Store, data: Path) -> Iterator[Figure]:
    corpus = data / "corpus"
    with tempfile.TemporaryDirectory(dir=kg.path.parent) as name:
        folder = Path(name)
        whole = build_cost(corpus, folder / "whole.duckdb")
        yield Figure(
            "build",
            "beside parsing the whole corpus",
            "CPU time",
            whole.cpu_seconds / parse_seconds(corpus),
        )
        yield Figure("build", "all processes", "peak GB", whole.peak_bytes / 1e9)
        tenth = build_cost(write_tenth(corpus, folder / "tenth.jsonl"), folder / "tenth.duckdb")
        yield Figure(
            "build",
            "beside a tenth of the corpus",
            "CPU time",
            whole.cpu_seconds / tenth.cpu_seconds,
        )
        yield Figure(
            "build", "beside a tenth of the corpus", "peak memory", whole.peak_bytes / tenth.peak_bytes
        )
        posts = write_texts(sets(data)[KEYWORDS], folder / "posts.jsonl")
        extension = build_cost(posts, folder / "extended.duckdb", "--base", str(folder / "whole.duckdb"))
        yield Figure(
            "extension by 20NG",
            "beside the whole build",
            "CPU time",
            extension.cpu_seconds / whole.cpu_seconds,
        )
