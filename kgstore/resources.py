"""What kgstore needs and does not ship, WordNet and a spaCy pipeline: where the user says, installed, or fetched."""

import importlib.util
import os
import shlex
import shutil
import subprocess
import sys
import tarfile
import tomllib
import zipfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from kgstore import progress
from kgstore.choices import SPACY_MODEL
from kgstore.errors import ResourceError
from kgstore.io.streams import Source
from kgstore.paths import StrPath, cache_dir, packaged, switched_on, user_path
from kgstore.sources.formats import sniff


@dataclass(frozen=True)
class Resource:
    name: str
    title: str
    version: str
    licence: str
    variable: str  # the environment variable that may name its folder
    marker: str  # a file that its folder holds
    url: str
    sha256: str
    installed: Sequence[str] = ()
    copy: Mapping[str, str] | None = None  # the `name`, `url` and `sha256` of a second archive
    module: str | None = None  # what `python -m` can run to install it
    conda: str | None = None
    apt: str | None = None


def manifest() -> dict[str, Resource]:
    entries = tomllib.loads(packaged("data", "resources.toml").read_text(encoding="utf-8"))
    return {name: Resource(name, **entry) for name, entry in entries.items()}


Route = Callable[[Resource, Path], None]

_TIMEOUT = 300  # seconds for one command; a mirror answers in a few


def _run(work: Path, *command: str) -> None:
    if not shutil.which(command[0]):
        raise ResourceError(f"{command[0]} is not installed")
    print(f"Running: {shlex.join(command)}", file=sys.stderr)
    try:
        result = subprocess.run(
            command,
            cwd=work,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            timeout=_TIMEOUT,
        )
    except subprocess.TimeoutExpired:
        raise ResourceError(f"{command[0]} did not finish in {_TIMEOUT} seconds") from None
    if result.returncode:
        last = (result.stderr.strip() or result.stdout.strip()).rpartition("\n")[2]
        raise ResourceError(f"{command[0]} failed: {last.strip()}")


def from_publisher(resource: Resource, work: Path) -> None:
    from kgstore.io.download import Checksum, Downloader, RetryPolicy

    # Few retries, since a mirror is still to be tried.
    downloader = Downloader(RetryPolicy(attempts=3, longest_pause=10, connect_timeout=4, read_timeout=20))
    archive = downloader.file(resource.url, work / "archive", Checksum("sha256", resource.sha256))
    if zipfile.is_zipfile(archive):
        shutil.unpack_archive(archive, work, "zip")
    else:
        with tarfile.open(archive) as tar:
            # Python before 3.11.4 has no filters; the checksum has vouched for the content.
            tar.extraction_filter = getattr(tarfile, "data_filter", None)
            tar.extractall(work)


def from_copy(resource: Resource, work: Path) -> None:
    assert resource.copy
    from_publisher(replace(resource, url=resource.copy["url"], sha256=resource.copy["sha256"]), work)


def from_conda(resource: Resource, work: Path) -> None:
    program = next(filter(shutil.which, ("micromamba", "mamba", "conda")), "micromamba")
    channel = ("--override-channels", "-c", "conda-forge")
    _run(
        work,
        program,
        "create",
        "-y",
        "-q",
        "--no-deps",
        "-p",
        str(work / "prefix"),
        *channel,
        str(resource.conda),
    )


def from_apt(resource: Resource, work: Path) -> None:
    """With lists and a cache of its own, apt needs no root and leaves the system alone."""
    for folder in ("lists/partial", "cache"):
        (work / folder).mkdir(parents=True)
    settings = (
        f"Dir::State::Lists={work / 'lists'}",
        f"Dir::Cache={work / 'cache'}",
        "Acquire::Retries=0",
        "Acquire::http::Timeout=15",
    )
    options = [word for setting in settings for word in ("-o", setting)]
    failure = None
    try:
        _run(work, "apt-get", *options, "update")
    except ResourceError as error:  # one broken repository fails the update, and the others may still serve
        failure = error
    try:
        _run(work, "apt-get", *options, "download", str(resource.apt))
    except ResourceError as error:
        raise failure or error from None
    for package in work.glob("*.deb"):
        _run(work, "dpkg-deb", "-x", str(package), str(work / "unpacked"))


def routes(resource: Resource, *, mirrors_only: bool) -> dict[str, Route]:
    """In the order in which they are tried."""
    offered: list[tuple[object, str, Route]] = [
        (not mirrors_only, "its publisher", from_publisher),
        (resource.copy and not mirrors_only, (resource.copy or {}).get("name", ""), from_copy),
        (resource.conda, "conda-forge", from_conda),
        (resource.apt and shutil.which("apt-get"), "apt", from_apt),
    ]
    return {name: route for wanted, name, route in offered if wanted}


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
                with progress.bar(f"download {resource.title}"):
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


def _python(module: str) -> str:
    """A bare `python` would be another one, unless the virtual environment is activated."""
    return f"{shlex.quote(sys.executable)} -m {module}"


def _remedy(resource: Resource) -> str:
    unpack = f"{resource.url} and set {resource.variable} to its folder."
    if resource.module:
        return f"Run: {_python(resource.module)}\nOr unpack {unpack}"
    if resource.apt and shutil.which("apt-get"):
        return f"Run: sudo apt-get install {resource.apt}\nOr unpack {unpack}"
    return f"Unpack {unpack}"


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
        + f"\n{_remedy(resource)}"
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
        f"Check the path, or install it by name with: {_python('spacy download NAME')}"
    )
