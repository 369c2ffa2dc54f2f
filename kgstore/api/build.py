"""`kgstore.build`: checks its arguments, and only then loads the pipeline."""

import os
import re
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from kgstore.api.arguments import checked
from kgstore.api.starter import ensure_starter
from kgstore.choices import SPACY_MODEL
from kgstore.errors import InputError, UsageError, check_choice, check_positive, warn
from kgstore.io.streams import check_encoding
from kgstore.paths import StrPath, cache_dir, user_path
from kgstore.pipeline.options import BuildOptions
from kgstore.processes import cores
from kgstore.sources.catalogue import CatalogueColumns
from kgstore.sources.curated import NETWORK

Paths = StrPath | Iterable[StrPath]
_LEAST_MEMORY = 250_000_000
_SIZE = re.compile(r"(\d+(?:\.\d+)?)\s*([KMGT])(i?)B?", re.IGNORECASE)


@dataclass(frozen=True)
class BuildReport:
    """What a build did."""

    store: Path
    """The file that was written."""
    seconds: float
    """How long the build took, by the clock."""
    counts: Mapping[str, int | float]
    """What each stage counted, under keys such as `read.documents` and `read.skipped`."""
    warnings: tuple[str, ...]
    """The build's warnings."""


def _existing(path: StrPath) -> Path:
    found = user_path(path).absolute()
    if not found.exists():
        raise InputError(f"There is no file or folder {os.fspath(path)}.")
    return found


def _all_existing(paths: Paths) -> tuple[Path, ...]:
    listed = list(paths) if isinstance(paths, Iterable) and not isinstance(paths, str | bytes) else [paths]
    if odd := [path for path in listed if not isinstance(path, str | os.PathLike)]:
        raise UsageError(f"A build reads files and folders by their paths, not {odd[0]!r:.60}.")
    return tuple(dict.fromkeys(map(_existing, listed)))


def _bytes(size: int | str) -> int:
    if isinstance(size, str):
        match = _SIZE.fullmatch(size.strip())
        if not match:
            raise UsageError(f"memory_limit must be a size such as 2GB or 500MB, not {size!r}.")
        size = int(float(match[1]) * (1024 if match[3] else 1000) ** ("KMGT".index(match[2].upper()) + 1))
    if size < _LEAST_MEMORY:
        raise UsageError(f"memory_limit must be at least {_LEAST_MEMORY // 1_000_000}MB.")
    return size


def _downloaded(wikipedia: str | None, progress: bool) -> tuple[Path, ...]:
    if wikipedia is None:
        return ()
    from kgstore.progress import showing, transfer
    from kgstore.sources.wikipedia import download

    with showing(progress), transfer("download") as report:
        return tuple(download(wikipedia, cache_dir() / "downloads", progress=report))


@checked
def build(
    sources: Paths,
    store: StrPath,
    *,
    documents: Paths = (),
    articles: Paths = (),
    isa: Paths = (),
    trusted: Paths = (),
    catalogue: Paths = (),
    columns: CatalogueColumns | None = None,
    aliases: Paths = (),
    queries: Paths = (),
    query_column: str | None = None,
    count_column: str | None = None,
    corrections: Paths = (),
    base: StrPath | None = None,
    remove: Paths = (),
    same_id: str | None = None,
    wikipedia: str | None = None,
    wordnet: bool | StrPath | None = None,
    spacy_model: StrPath = SPACY_MODEL,
    vectors: StrPath | None = None,
    encoder: bool | StrPath | None = None,
    preset: str = "default",
    limit: int | None = None,
    seed: int = 0,
    encoding: str | None = None,
    clean: bool = True,
    strict: bool = False,
    force: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    memory_limit: int | str = "1.5GB",
    work_dir: StrPath | None = None,
    progress: bool = False,
) -> BuildReport:
    """Build a store. A build that fails leaves the old store as it was, and resumes when run again.

    Args:
        sources: Files or folders of documents or articles. The build detects which of the two each holds.
        store: The DuckDB file to write.
        documents: Sources to treat as documents, such as tickets. They are kept for search and SQL.
        articles: Sources to treat as encyclopedia articles. Each title becomes an entity.
        isa: IsA networks and ontologies to import.
        trusted: The same, for your own taxonomies. Their edges outrank those extracted from text.
        catalogue: Tables with a row per product or other thing.
        columns: Which of a catalogue's columns hold what, if the headers do not say. With no catalogue,
            its `id`, `name` and `text` are the id, title and text in a table of documents.
        aliases: Tables of `alias,term` rows.
        queries: Query logs, with or without counts.
        query_column: The column of a log that holds the queries, if the headers do not say.
        count_column: The column of a log that holds the counts, likewise.
        corrections: Edited glossaries, or tables of `action,kind,term,target` rows.
        base: A store to extend, or "starter". Its sources are not needed.
        remove: Files that name documents to take out of the `base`: a list of ids, or the documents themselves.
        same_id: Whether a new text under an id that the `base` has is to "replace" the old one, or to "keep" it
            as another collection's. Default: replace it, and refuse where that is unclear.
        wikipedia: An edition (`simple`, `en`) or the URL of a dump, to download and read.
        wordnet: Whether to include WordNet, or the folder of the one to include. Default: include it,
            unless there is a `base`, which has it if it was wanted.
        spacy_model: The name or folder of the spaCy pipeline.
        vectors: A word2vec or Wikipedia2Vec file, used in place of training the `crx` vectors.
        encoder: The hub name or folder of the sentence encoder that word vectors are distilled from, or False
            for none. Default: that of the `base`, else `KGSTORE_ENCODER`, else all-MiniLM-L6-v2.
        preset: Training parameters: "default", "quick", "paper", or "starter" for a corpus that is mostly WordNet.
        limit: Read only this many documents of the sources.
        seed: Seeds the training. With one worker, the same seed gives the same vectors.
        encoding: The encoding of your files. Default: UTF-8, UTF-16 or Windows-1252, whichever each is in.
        clean: Take markup, web addresses, quoted replies and footers out of the texts.
        strict: Stop at the first record that cannot be read, instead of skipping and counting it.
        force: Replace an existing store. Its corrections, and tables and views added to it, are kept.
        workers: The number of processes. Default: all cores.
        scheduler: The address of a Dask scheduler, whose workers must see `work_dir` and the sources.
        memory_limit: The memory for counting and sorting, beyond which they spill to disk.
        work_dir: Where the stages' outputs are kept. Default: in the cache folder.
        progress: Show progress on stderr.
    """
    from kgstore import resources
    from kgstore.api.annotation import occurrences
    from kgstore.api.encoder_choice import choose_encoder
    from kgstore.pipeline.embed.sequences import PRESETS

    started = time.monotonic()
    check_choice("preset", preset, tuple(PRESETS))
    for name, value in (("limit", limit), ("workers", workers)):
        if value is not None:
            check_positive(name, value)
    if same_id is not None:
        check_choice("same_id", same_id, ("replace", "keep"))
    if not 0 <= seed < 2**32:
        raise UsageError(f"seed must be from 0 to {2**32 - 1}, not {seed}.")
    check_encoding(encoding)
    if wordnet is None:
        wordnet = not base
    given = {"sources": sources, "isa": isa, "trusted": trusted, "catalogue": catalogue}
    given |= {"aliases": aliases, "queries": queries, "corrections": corrections}
    given |= {"documents": documents, "articles": articles, "remove": remove}
    files = {name: _all_existing(paths) for name, paths in given.items()}
    if both := [path for path in files["documents"] if path in files["articles"]]:
        raise UsageError(f"{both[0]} is given both as documents and as articles. Choose one.")
    if files["remove"] and not base:
        raise UsageError("--remove takes documents out of a store. Name that store with --base.")
    told = files["documents"] + files["articles"]
    if not (any(files.values()) or wikipedia or base or vectors):
        raise UsageError(
            "There is nothing to build from. Name a file or folder of documents, or an IsA network."
        )
    base_path = ensure_starter() if base == "starter" else _existing(base).resolve() if base else None
    encoder_name, encoder_folder = choose_encoder(encoder, base_path)
    options = BuildOptions(
        store=user_path(store).resolve(),
        memory_limit=_bytes(memory_limit),
        vectors=_existing(vectors) if vectors else None,
        sources=(NETWORK if wordnet is True else ())
        + tuple(path for path in files["sources"] if path not in told)
        + _downloaded(wikipedia, progress),
        documents=files["documents"],
        articles=files["articles"],
        isa=files["isa"],
        trusted=files["trusted"],
        catalogue=files["catalogue"],
        aliases=files["aliases"],
        queries=files["queries"],
        corrections=files["corrections"],
        columns=columns or CatalogueColumns(),
        base=base_path,
        remove=files["remove"],
        same_id=same_id,
        wordnet=resources.wordnet(None if wordnet is True else _existing(wordnet)) if wordnet else None,
        spacy_model=os.fspath(spacy_model),
        encoder=encoder_name,
        encoder_folder=encoder_folder,
        preset=preset,
        limit=limit,
        seed=seed,
        encoding=encoding,
        query_column=query_column,
        count_column=count_column,
        clean=clean,
        annotate=occurrences,
        strict=strict,
        workers=workers or cores(),
        scheduler=scheduler,
        work_dir=user_path(work_dir).absolute() if work_dir else cache_dir() / "work",
        progress=progress,
    )
    from kgstore.pipeline.runner import run_build

    outcome = run_build(options, force=force)
    for message in outcome.warnings:
        warn(message)
    return BuildReport(options.store, time.monotonic() - started, outcome.counts, tuple(outcome.warnings))
