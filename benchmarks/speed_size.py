"""The size of a store and of its arrays, and the cost of adding two edges to the starter."""

import os
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.figure import Figure
from benchmarks.processes import measure
from kgstore import Store, resources
from kgstore.api.starter import ensure_starter
from kgstore.paths import cache_dir

_RELEASE = "dc2b1ae"  # 0.1.0
_EDGES = "instance,concept\nquibberry,fruit\napple,snack\n"
_KGSTORE = (sys.executable, "-P", "-c", "from kgstore.cli.app import main; main()")
_ROUNDS = 2


def _sizes(kg: Store) -> Iterator[Figure]:
    yield Figure("the store", "its file", "GB", kg.path.stat().st_size / 1e9, target=0.7)
    with tempfile.TemporaryDirectory() as cache:
        cost = measure((*_KGSTORE, "warm", "--store", str(kg.path)), {"KGSTORE_CACHE": cache})
        size = sum(file.stat().st_size for file in Path(cache).rglob("*") if file.is_file())
    yield Figure("the store", "all its arrays", "GB", size / 1e9, target=0.9)
    yield Figure("the store", "kgstore warm", "CPU seconds", cost.cpu_seconds)


def _release() -> dict[str, str]:
    """The environment in which 0.1.0 runs, from git's history. Its own starter store is built once, and kept."""
    folder = cache_dir() / "benchmarks" / _RELEASE
    environment = {
        "PYTHONPATH": str(folder / "code"),
        "KGSTORE_DATA": str(folder),
        "KGSTORE_WORDNET": str(resources.wordnet()),
        "KGSTORE_SPACY_MODEL": resources.spacy_pipeline(),
    }
    if not (folder / "starter.duckdb").exists():
        git = ("git", "-C", str(Path(__file__).parents[1]), "archive", _RELEASE)
        with (
            subprocess.Popen(git, stdout=subprocess.PIPE) as archive,
            tarfile.open(fileobj=archive.stdout, mode="r|") as files,
        ):
            files.extractall(folder / "code", filter="data")
        subprocess.run(
            (*_KGSTORE, "info"), env=os.environ | environment, stdout=subprocess.DEVNULL, check=True
        )
    return environment


def _extension_seconds(base: Path, environment: dict[str, str]) -> float:
    """With an empty cache, so that no stage is reused."""
    with tempfile.TemporaryDirectory() as name:
        (edges := Path(name, "edges.csv")).write_text(_EDGES)
        options = (
            "--base",
            str(base),
            "--isa",
            str(edges),
            "--store",
            f"{name}/new.duckdb",
            "--workers",
            "1",
        )
        return measure(
            (*_KGSTORE, "build", *options, "--quiet"), environment | {"KGSTORE_CACHE": name}
        ).cpu_seconds


def _two_edges() -> Iterator[Figure]:
    release = _release()
    pair: list[tuple[Path, dict[str, str]]] = [
        (ensure_starter(), {}),
        (Path(release["KGSTORE_DATA"], "starter.duckdb"), release),
    ]
    rounds = [[_extension_seconds(*each) for each in pair] for _ in range(_ROUNDS)]
    ours, theirs = map(min, zip(*rounds, strict=True))
    name = "adding two edges to the starter"
    yield Figure(name, "this version", "CPU seconds", ours)
    yield Figure(name, "beside 0.1.0 and its own starter", "share of its time", ours / theirs, target=0.25)


def ratios(kg: Store, data: Path) -> Iterator[Figure]:
    yield from _sizes(kg)
    yield from _two_edges()
