"""What a user of the starter waits for: the first answer, and each kind of update. The peer is the release 0.2.0.

That release is installed from this repository's history. Each row starts with only the downloads in its cache.
"""

import gzip
import random
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from benchmarks.figure import Figure
from benchmarks.processes import KGSTORE, measure
from kgstore import Store, resources

_RELEASE = "85f14d0"
_ROOT = Path(__file__).parents[1]
_CORRECTION = "action,kind,term,target\nadd,edge,quibberry,fruit\n"


@dataclass(frozen=True)
class Installation:
    code: Path
    folder: Path

    def seconds(self, *commands: tuple[object, ...]) -> float:
        """The CPU time of some commands, on one core."""
        environment = {
            "PYTHONPATH": str(self.code),
            "KGSTORE_PATH": "",
            "KGSTORE_DATA": str(self.folder),
            "KGSTORE_CACHE": str(self.folder / "cache"),
            "KGSTORE_WORDNET": str(resources.wordnet()),
            "KGSTORE_SPACY_MODEL": resources.spacy_pipeline(),
            **dict.fromkeys(("LOKY_MAX_CPU_COUNT", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1"),
        }
        return sum(measure((*KGSTORE, *map(str, each)), environment).cpu_seconds for each in commands)

    def extend(self, option: str, file: Path, base: object = "starter") -> float:
        shutil.rmtree(self.folder / "cache")
        store = self.folder / f"{file.stem}{option}.duckdb"
        return self.seconds(("build", option, file, "--base", base, "--store", store, "--quiet"))


def _release(folder: Path) -> Installation:
    target = folder / "code"
    install = (sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", target)
    subprocess.run((*install, f"git+{_ROOT.as_uri()}@{_RELEASE}"), check=True)
    return Installation(target, folder / "release")


def _compared(work: str, beside: str, ours: float, theirs: float) -> Iterator[Figure]:
    yield Figure(work, "kgstore", "CPU seconds", ours)
    yield Figure(work, beside, "times faster", theirs / ours)


def ratios(kg: Store, data: Path) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory(dir=kg.path.parent) as name:
        folder = Path(name)
        both = ours, _ = Installation(_ROOT, folder / "ours"), _release(folder)
        first = (
            ("classify", "The goalie stopped 40 shots", "-l", "sports", "-l", "business"),
            ("concepts", "apple"),
        )
        yield from _compared(
            "a first classify and concepts", "0.2.0", *(each.seconds(*first) for each in both)
        )
        yield Figure("completing the starter", "kgstore", "CPU seconds", ours.seconds(("info",)))

        lines = gzip.decompress((data / "eval/retrieval/cacm.jsonl.gz").read_bytes()).splitlines(
            keepends=True
        )
        cacm, ten, correction = (folder / name for name in ("cacm.jsonl", "ten.jsonl", "correction.csv"))
        cacm.write_bytes(b"".join(lines))
        ten.write_bytes(b"".join(random.Random(0).sample(lines, 10)))
        correction.write_text(_CORRECTION)
        yield from _compared("adding CACM", "0.2.0", *(each.extend("--documents", cacm) for each in both))
        adding, peer = (each.extend("--documents", ten) for each in both)
        for work, seconds in (
            ("adding ten documents", adding),
            ("removing them", ours.extend("--remove", ten, ours.folder / "ten--documents.duckdb")),
            ("one correction", ours.extend("--corrections", correction)),
        ):
            yield from _compared(work, "0.2.0, adding ten documents", seconds, peer)
