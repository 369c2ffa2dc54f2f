"""The size of a store and of its arrays."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.figure import Figure
from benchmarks.processes import KGSTORE, measure
from kgstore import Store


def ratios(kg: Store, data: Path) -> Iterator[Figure]:
    yield Figure("the store", "its file", "GB", kg.path.stat().st_size / 1e9)
    with tempfile.TemporaryDirectory() as cache:
        cost = measure((*KGSTORE, "warm", "--store", str(kg.path)), {"KGSTORE_CACHE": cache})
        size = sum(file.stat().st_size for file in Path(cache).rglob("*") if file.is_file())
    yield Figure("the store", "all its arrays", "GB", size / 1e9)
    yield Figure("the store", "kgstore warm", "CPU seconds", cost.cpu_seconds)
