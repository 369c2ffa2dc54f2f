import hashlib
import os
import subprocess
import sys
from importlib.metadata import version

import pytest
import starter_key

import kgstore
from kgstore.paths import cache_dir, starter_path

# Read on import, before the tests get a cache folder of their own.
KEPT = cache_dir() / "tests"


@pytest.fixture(scope="session")
def starter(private_folders):
    """The real starter store. It takes minutes, so it is kept until something that it depends on changes."""
    inputs = [*sorted(starter_key.digests()), *map(version, ("duckdb", "numba", "spacy"))]
    inputs += [os.environ["KGSTORE_WORDNET"], os.environ["KGSTORE_SPACY_MODEL"]]
    folder = KEPT / hashlib.sha256(repr(inputs).encode()).hexdigest()[:16]
    # One worker trains the same vectors every time. Stages that have not changed are reused from the cache.
    settings = {"KGSTORE_DATA": str(folder), "KGSTORE_CACHE": str(KEPT.parent), "LOKY_MAX_CPU_COUNT": "1"}
    settings["KGSTORE_ENCODER"] = ""
    subprocess.run(
        [sys.executable, "-c", "from kgstore.api.starter import ensure_starter; ensure_starter()"],
        env=os.environ | settings,
        check=True,
    )
    with kgstore.open(folder / starter_path().name) as kg:
        yield kg
