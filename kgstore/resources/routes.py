"""The ways to fetch a resource. Each unpacks it somewhere under `work`, or raises ResourceError."""

import shlex
import shutil
import subprocess
import sys
import tarfile
import zipfile
from collections.abc import Callable
from pathlib import Path

from kgstore.errors import ResourceError
from kgstore.resources.manifest import Resource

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
        (resource.conda, "conda-forge", from_conda),
        (resource.apt, "apt", from_apt),
    ]
    return {name: route for wanted, name, route in offered if wanted}
