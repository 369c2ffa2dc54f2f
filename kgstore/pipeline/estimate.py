"""The words and the disk space of a build, guessed from the size of its inputs before it starts."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from kgstore.pipeline.options import BuildOptions
from kgstore.sources import documents

# Measured on 42 million words of Wikipedia; see docs/benchmarks/build.md.
_BYTES_A_WORD = 7.0
_COMPRESSION = 3.4
_PROSE_SHARE = {"curated": 0.3, "mediawiki": 0.35, "wordnet": 0.3, "knowledge": 0.15}  # the rest is markup
_WORK_BYTES_A_WORD = 55
_STORE_BYTES_A_WORD = 17
_WORDS_A_DOCUMENT = 500
# Measured on the starter. WordNet's network and the encoder's vectors take this much, however few the texts are.
_WORDNET_BYTES = 150_000_000  # in the work folder, and as much in the store
_ENCODER_BYTES = 450_000_000, 100_000_000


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


def estimate(options: BuildOptions) -> Iterator[str]:
    """What to tell the user. It looks at every source, so a missing one stops the build before any work."""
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
    work, store = (words * size + base + 3 * edges for size in (_WORK_BYTES_A_WORD, _STORE_BYTES_A_WORD))
    if options.wordnet:
        work, store = work + _WORDNET_BYTES, store + _WORDNET_BYTES
        if options.encoder_folder:  # without WordNet, a small corpus has few words to encode
            work, store = work + _ENCODER_BYTES[0], store + _ENCODER_BYTES[1]
    about = f"About {int(float(f'{words:.2g}')):,} words. " if words >= 1 else ""
    yield f"{about}Expect roughly {max(work + store, 1e8) / 1e9:.1f} GB of disk."
    for folder, size in ((options.work_dir, work), (options.store.parent, store)):
        if (free := shutil.disk_usage(folder).free) < size:
            yield f"{folder} has {free / 1e9:.1f} GB free, and the build may need {size / 1e9:.1f} GB there."
