"""Finds WordNet and spaCy pipelines: where the user says, installed, in the cache, or by fetching them."""

import importlib.util
import os
import shutil
from collections.abc import Iterable
from pathlib import Path

from kgstore.choices import SPACY_MODEL
from kgstore.errors import ResourceError
from kgstore.io.streams import Source
from kgstore.paths import StrPath, cache_dir, switched_on, user_path
from kgstore.resources.manifest import Resource, manifest
from kgstore.sources.formats import sniff


def _holding(marker: str, folder: Path) -> Path | None:
    """The folder itself or one just below it, as in `WordNet-3.0/dict`, if it has that file."""
    found = [folder / marker, *sorted(folder.glob(f"*/{marker}"))]
    return next((file.parent.absolute() for file in found if file.is_file()), None)


def _given(resource: Resource, path: StrPath) -> Path:
    found = _holding(resource.marker, user_path(path))
    if found is None:
        raise ResourceError(
            f"{resource.title} is not in {path}, which has no {resource.marker}. Name its folder."
        )
    return found


def _fetch(resource: Resource, home: Path) -> list[str]:
    """Fill `home`, or return how each route failed."""
    from filelock import FileLock

    from kgstore.resources.routes import routes

    failures = []
    work = home.with_name(f".{home.name}.work")
    home.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(home.with_name(f".{home.name}.lock")):
        for name, route in routes(resource, mirrors_only=switched_on("KGSTORE_MIRRORS_ONLY")).items():
            if (home / resource.marker).is_file():  # another process may have held the lock
                break
            shutil.rmtree(work, ignore_errors=True)  # left by one that was killed
            work.mkdir()
            try:
                route(resource, work)
                marker = next(work.rglob(resource.marker), None)
                if marker is None:
                    raise ResourceError(f"the package has no {resource.marker}")
                # A copy, since conda's files may be links into its own cache.
                staged = shutil.copytree(marker.parent, work / ".staged", ignore=shutil.ignore_patterns(".*"))
                shutil.rmtree(home, ignore_errors=True)
                staged.rename(home)
            except ResourceError as error:
                failures.append(f"{name}: {error}")
            finally:
                shutil.rmtree(work, ignore_errors=True)
    return failures


def _locate(resource: Resource, installed: Iterable[Path]) -> Path:
    if given := os.environ.get(resource.variable):
        return _given(resource, given)
    home = cache_dir() / "resources" / f"{resource.name}-{resource.version}"
    for folder in (*installed, home):
        if found := _holding(resource.marker, folder):
            return found
    try:
        offline = switched_on("KGSTORE_OFFLINE")
        failures = ["the network: KGSTORE_OFFLINE is set"] if offline else _fetch(resource, home)
    except OSError as error:
        failures = [f"writing to the cache: {error}. Set KGSTORE_CACHE to another folder."]
    if (home / resource.marker).is_file():
        return home
    tried = ["an installed copy: there is none", f"the cache: there is no {home}", *failures]
    raise ResourceError(
        "\n  - ".join([f"{resource.title} is needed, and was not found. Tried:", *tried])
        + f"\nRun: {resource.command}\nOr unpack {resource.url} and set {resource.variable} to its folder."
    )


def wordnet(path: StrPath | None = None) -> Path:
    """The folder of WordNet's database files, or the WN-LMF file that `path` names."""
    resource = manifest()["wordnet"]
    if path is not None and Path(path).is_file() and sniff(Source.of(Path(path))) == "lmf":
        return Path(path).absolute()
    if path is not None:
        return _given(resource, path)
    return _locate(resource, (Path(os.path.expandvars(place)).expanduser() for place in resource.installed))


def spacy_pipeline(name: str = SPACY_MODEL) -> str:
    """The folder of a pipeline, for `spacy.load`, from its package's name or its path."""
    resource = manifest()[SPACY_MODEL]
    spec = importlib.util.find_spec(name) if name.isidentifier() else None
    installed = [Path(folder) for folder in (spec and spec.submodule_search_locations) or ()]
    if name == SPACY_MODEL:
        return str(_locate(resource, installed))
    for folder in (user_path(name), *installed):
        if found := _holding(resource.marker, folder):
            return str(found)
    raise ResourceError(
        f"The spaCy pipeline {name!r} is neither installed nor a folder with a {resource.marker}. "
        "Check the path, or install it by name with: python -m spacy download NAME"
    )
