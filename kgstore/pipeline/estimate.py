"""What a build will need, guessed from the size of its inputs before it starts."""

import shutil
from dataclasses import dataclass
from pathlib import Path

import psutil

from kgstore.pipeline.options import BuildOptions
from kgstore.sources import documents

# Measured on 42 million words of Wikipedia; see docs/benchmarks/build.md.
_BYTES_A_WORD = 7.0
_COMPRESSION = 3.4
_PROSE_SHARE = {"mediawiki": 0.35, "wordnet": 0.3, "knowledge": 0.15}  # the rest is markup
_CPU_SECONDS_A_WORD = 65e-6
_SMALL_CORPUS_WORDS = 1e6  # a small corpus gets more epochs and parses, as if it had up to this many more
_CPU_SECONDS_AN_ENCODER = 100  # to encode a whole vocabulary
_CPU_SECONDS_AN_ISA_BYTE = 1.8e-6
_WORK_BYTES_A_WORD = 55
_STORE_BYTES_A_WORD = 17
_REFERENCE_WORDS, _VOCABULARY_BYTES, _HEAPS = 42e6, 1.3e9, 0.7  # a vocabulary grows as a power of the corpus
_WORKER_BYTES = 0.45e9
_WORDS_A_DOCUMENT = 500


@dataclass(frozen=True)
class Estimate:
    words: int
    seconds: float
    memory: float
    work_disk: float
    store_disk: float

    def __str__(self) -> str:
        minutes = self.seconds / 60
        time = (
            f"{minutes / 60:.0f} hours"
            if minutes > 120
            else f"{minutes:.0f} minutes"
            if minutes > 1.5
            else "a minute"
        )
        size = f"About {self.words:,} words. " if self.words else ""
        return (
            f"{size}Expect roughly {time}, {self.memory / 1e9:.1f} GB of memory and "
            f"{(self.work_disk + self.store_disk) / 1e9:.1f} GB of disk; less if earlier work can be reused."
        )


def _expanded(file: Path, size: int) -> float:
    return size * (_COMPRESSION if file.suffix in (".gz", ".bz2", ".xz", ".zst", ".parquet", ".xlsx") else 1)


def _words(paths: tuple[Path, ...], options: BuildOptions, *, catalogue: bool = False) -> float:
    parts = [
        part
        for path in paths
        for part in documents.plan(path, columns=options.columns if catalogue else None)
    ]
    size = sum(_expanded(p.files[0], p.size) * _PROSE_SHARE.get(p.format, 1) for p in parts if p.files)
    return size / _BYTES_A_WORD


def estimate(options: BuildOptions) -> Estimate:
    """Also the first look at every source, so that a missing one stops the build before any work."""
    words = _words((*options.sources, *options.articles, *options.documents), options)
    if options.limit is not None:
        words = min(words, options.limit * _WORDS_A_DOCUMENT)
    words += _words((options.wordnet,) if options.wordnet else (), options) + _words(
        options.catalogue, options, catalogue=True
    )
    edges = sum(
        _expanded(file, file.stat().st_size) for file in (*options.isa, *options.trusted) if file.is_file()
    )
    base = options.base.stat().st_size if options.base else 0
    inherited = base / _STORE_BYTES_A_WORD
    work = words + min(words, _SMALL_CORPUS_WORDS) + inherited / 8
    distilling = _CPU_SECONDS_AN_ENCODER * min(words / _SMALL_CORPUS_WORDS, 1) * bool(options.encoder_folder)
    cpu = distilling + work * _CPU_SECONDS_A_WORD + edges * _CPU_SECONDS_AN_ISA_BYTE
    vocabulary = _VOCABULARY_BYTES * ((words + inherited) / _REFERENCE_WORDS) ** _HEAPS
    counting = min(options.memory_limit, 200 * (words + inherited) + 4 * edges)
    return Estimate(
        words=int(float(f"{words:.2g}")),
        seconds=cpu / options.workers,
        memory=vocabulary + max(counting, options.workers * _WORKER_BYTES),
        work_disk=words * _WORK_BYTES_A_WORD + base + 3 * edges,
        store_disk=words * _STORE_BYTES_A_WORD + base + 3 * edges,
    )


def shortages(needed: Estimate, options: BuildOptions) -> list[str]:
    found = [
        f"{folder} has {free / 1e9:.1f} GB free, and the build may need {size / 1e9:.1f} GB there."
        for folder, size in ((options.work_dir, needed.work_disk), (options.store.parent, needed.store_disk))
        if (free := shutil.disk_usage(folder).free) < size
    ]
    if (total := psutil.virtual_memory().total) < needed.memory:
        found.append(f"This machine has {total / 1e9:.1f} GB of memory. Lower --workers or --memory-limit.")
    return found
