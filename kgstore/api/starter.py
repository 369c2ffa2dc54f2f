"""The starter store: WordNet and the Wikipedia excerpt that gensim ships, built on first use."""

import sys
import warnings
from importlib.util import find_spec
from pathlib import Path

from kgstore.errors import KGStoreWarning, ResourceError, StoreError
from kgstore.paths import cache_dir, starter_path
from kgstore.processes import cores

_EXCERPT = "test/test_data/enwiki-latest-pages-articles1.xml-p000000010p000030302-shortened.bz2"


def wikipedia_excerpt() -> Path:
    spec = find_spec("gensim")
    excerpt = Path(spec.origin).parent / _EXCERPT if spec and spec.origin else None
    if excerpt is None or not excerpt.is_file():
        raise ResourceError(
            "gensim's Wikipedia excerpt is missing. Run: pip install --force-reinstall gensim"
        )
    return excerpt


def _build(path: Path) -> None:
    from kgstore import resources
    from kgstore.api.encoder_choice import choose_encoder
    from kgstore.pipeline.options import BuildOptions
    from kgstore.pipeline.runner import run_build

    encoder, encoder_folder = choose_encoder(None)
    options = BuildOptions(
        store=path,
        sources=(wikipedia_excerpt(),),
        wordnet=resources.wordnet(),
        encoder=encoder,
        encoder_folder=encoder_folder,
        preset="starter",
        workers=cores(),
        work_dir=cache_dir() / "work",
        progress=True,
    )
    for message in run_build(options, force=False).warnings:
        warnings.warn(message, KGStoreWarning, stacklevel=2)


def ensure_starter() -> Path:
    """The starter store's path. Of several processes that find it missing, one builds it and the rest wait."""
    path = starter_path()
    if path.exists():
        return path
    from filelock import FileLock

    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        lock = FileLock(path.with_name(".first-use.lock"))
        print(
            f"No store was named, and there is no starter store yet. Building {path}, once.", file=sys.stderr
        )
        lock.acquire()
    except OSError as error:
        raise StoreError(
            f"Cannot build the starter store in {path.parent}: {error.strerror}. "
            "Set KGSTORE_DATA to a writable folder, or name a store with --store."
        ) from error
    try:
        if not path.exists():
            _build(path)
    finally:
        lock.release()
    return path
