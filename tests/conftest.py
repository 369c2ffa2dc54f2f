"""Shared fixtures. Every store here is made by the real pipeline, from the project's own sample text."""

import json
import os
from dataclasses import dataclass
from itertools import count

import pytest
from filelock import FileLock
from hypothesis import settings

import kgstore
from kgstore import resources
from kgstore.cli.app import main
from kgstore.encoder import DEFAULT_ENCODER
from kgstore.paths import packaged

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

ARTICLES = packaged("data", "examples", "articles.xml")


@pytest.fixture(scope="session")
def shared_folder(tmp_path_factory):
    """One folder for the whole run, also when pytest-xdist spreads it over processes."""
    base = tmp_path_factory.getbasetemp()
    return base.parent if "PYTEST_XDIST_WORKER" in os.environ else base


@pytest.fixture(scope="session", autouse=True)
def private_folders(shared_folder):
    """Keep the tests out of the user's cache and stores. Only the spaCy pipeline comes from there."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("KGSTORE_SPACY_MODEL", resources.spacy_pipeline())
        patch.setenv("KGSTORE_WORDNET", str(resources.wordnet()))
        patch.setenv("KGSTORE_CACHE", str(shared_folder / "cache"))
        patch.setenv("KGSTORE_DATA", str(shared_folder / "data"))
        patch.setenv("KGSTORE_ENCODER", "none")  # it costs seconds a build, so a test that needs one names it
        patch.delenv("KGSTORE_PATH", raising=False)
        yield


@pytest.fixture(scope="session")
def articles():
    return ARTICLES


@pytest.fixture(scope="session")
def store_path(shared_folder, private_folders):
    """The example articles, without WordNet. Copy it before changing it."""
    path = shared_folder / "example.duckdb"
    with FileLock(shared_folder / "example.lock"):
        if not path.exists():
            kgstore.build(ARTICLES, path, wordnet=False, encoder=DEFAULT_ENCODER, workers=1)
    return path


@pytest.fixture(scope="session")
def plain_store(shared_folder, private_folders):
    """The same without an encoder, which takes half the time to extend."""
    path = shared_folder / "plain.duckdb"
    with FileLock(shared_folder / "plain.lock"):
        if not path.exists():
            kgstore.build(ARTICLES, path, wordnet=False, workers=1)
    return path


@pytest.fixture(scope="session")
def kg(store_path):
    with kgstore.open(store_path) as store:
        yield store


@pytest.fixture(scope="session")
def build_store(tmp_path_factory):
    """`build_store(documents, **options)` gives a store's path. A document is a JSON record or a text."""

    def build(documents=(), **options):
        folder = tmp_path_factory.mktemp("build")
        sources = list(options.pop("sources", []))
        if documents:
            records = [
                {"text": document} if isinstance(document, str) else document for document in documents
            ]
            sources.append(folder / "documents.jsonl")
            sources[-1].write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")
        return kgstore.build(
            sources, folder / "store.duckdb", **{"wordnet": False, "workers": 1} | options
        ).store

    return build


@dataclass
class Ran:
    exit_code: int
    stdout: str
    stderr: str

    def json(self):
        assert self.exit_code == 0, self.stderr
        return json.loads(self.stdout)


@pytest.fixture
def run(request, capsys, monkeypatch, tmp_path_factory):
    """`run("concepts", "apple", stdin="…")` is the command line, in this process, on the example store."""
    numbers = count()

    def command(*arguments, stdin=None):
        if not {"--store", "--help", "build", "cache"} & set(arguments):
            monkeypatch.setenv("KGSTORE_PATH", str(request.getfixturevalue("store_path")))
        piped = tmp_path_factory.mktemp("stdin") / str(next(numbers))
        piped.write_bytes(stdin.encode() if isinstance(stdin, str) else stdin or b"")
        capsys.readouterr()
        with piped.open(encoding="utf-8") as file, pytest.raises(SystemExit) as exit:
            monkeypatch.setattr("sys.stdin", file)
            main([str(argument) for argument in arguments])
        return Ran(exit.value.code or 0, *capsys.readouterr())

    return command


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


def pytest_collection_modifyitems(items):
    """The starter takes minutes to build. One worker starts on it at once, while the others do the rest."""
    items.sort(key=lambda item: item.path.name != "test_floors.py")
