"""Builds in real processes, which are killed, interrupted or raced."""

import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

import kgstore
from kgstore.encoder import DEFAULT_ENCODER
from kgstore.pipeline.executors import PoolExecutor
from kgstore.pipeline.plan import STAGES

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs fork and signals")

# Loads the libraries once, then forks a build for each stage and kills it at a random call within that stage.
KILLER = """
import os, random, signal, sys
import kgstore, spacy
from kgstore.pipeline.embed.skip_gram import compiled_descent

compiled_descent(200, 6)
from kgstore.pipeline import runner, work

source, store, folder = sys.argv[1:4]
before = open(store, "rb").read()
dice = random.Random(8)

def doomed(function, calls):
    def count(frame, event, argument):
        nonlocal calls
        calls -= event == "c_return" and "kgstore" in frame.f_code.co_filename
        if calls <= 0:
            os.kill(os.getpid(), signal.SIGKILL)
    def run(*arguments, **named):
        sys.setprofile(count)
        function(*arguments, **named)
        os.kill(os.getpid(), signal.SIGKILL)
    return run

for name in sys.argv[4:]:
    calls = int(2 ** dice.uniform(2, 11))
    if not (child := os.fork()):
        if name == "publish":
            import kgstore.pipeline.publish as publish
            publish.replace_store = lambda *paths: None
            runner.publish = doomed(runner.publish, calls)
        else:
            stage = next(stage for stage in runner.STAGES if stage.name == name)
            object.__setattr__(stage, "run", doomed(stage.run, calls))
        kgstore.build(source, store, work_dir=folder, force=True, wordnet=False, workers=1)
        os._exit(0)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGKILL, name
    assert open(store, "rb").read() == before, name
"""


def wait_for(condition):
    for _ in range(6000):
        if found := condition():
            return found
        time.sleep(0.02)
    pytest.fail("gave up waiting")


def test_a_kill_in_every_stage_loses_nothing(articles, store_path, tmp_path, contents, monkeypatch):
    monkeypatch.setenv("KGSTORE_ENCODER", DEFAULT_ENCODER)  # so that its stages run too
    store = shutil.copy(store_path, tmp_path / "wiki.duckdb")
    names = [stage.name for stage in STAGES]
    subprocess.run(
        [sys.executable, "-c", KILLER, articles, store, tmp_path / "work", *names, "publish"], check=True
    )
    kgstore.build(articles, store, work_dir=tmp_path / "work", force=True, wordnet=False, workers=1)
    assert contents(store) == contents(store_path)


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("blow", ["ctrl-c", "kill", "kill a worker"])
def test_no_worker_outlives_its_build(articles, store_path, tmp_path, blow):
    store = Path(shutil.copy(store_path, tmp_path / "wiki.duckdb"))
    command = [
        "build",
        articles,
        articles.with_name("tickets.csv"),  # a single task would be given no worker
        "--store",
        store,
        "--force",
        "--no-wordnet",
        "--workers",
        "2",
        "--work-dir",
        tmp_path,
    ]
    # The worker stays in its task, so that the blow cannot come too late.
    script = (
        "import time; from kgstore.pipeline import read; from kgstore.cli.app import main\n"
        f"read._read_part = lambda *task: (open({str(tmp_path / 'busy')!r}, 'w').close(), time.sleep(120))\n"
        "main()"
    )
    with subprocess.Popen(
        [sys.executable, "-c", script, *command], stderr=subprocess.PIPE, text=True, start_new_session=True
    ) as build:
        wait_for((tmp_path / "busy").exists)
        children = psutil.Process(build.pid).children(recursive=True)
        if blow == "ctrl-c":
            os.killpg(build.pid, signal.SIGINT)
        elif blow == "kill":
            build.kill()
        else:
            next(child for child in children if "LokyProcess" in " ".join(child.cmdline())).kill()
        said = build.stderr.read()
    wait_for(lambda: all(map(is_gone, children)))
    assert build.returncode == {"ctrl-c": 130, "kill": -signal.SIGKILL, "kill a worker": 1}[blow]
    assert "Traceback" not in said
    assert ("A worker was killed" in said) == (blow == "kill a worker")
    assert store.read_bytes() == store_path.read_bytes()


def test_a_tasks_error_comes_back_as_it_was_raised():
    with pytest.raises(kgstore.UnknownTermError, match="Did you mean 'b'"):
        list(
            PoolExecutor(2).run(
                exec, [("import kgstore; raise kgstore.UnknownTermError('a', ['b'])", {})] * 2
            )
        )


def test_two_first_queries_build_one_starter(articles, tmp_path):
    # The example articles stand in for WordNet and the knowledge table, which take minutes.
    script = (
        "import pathlib, sys; from kgstore import resources; from kgstore.api import starter\n"
        "from kgstore.cli.app import main\n"
        f"starter.KNOWLEDGE = pathlib.Path({str(articles)!r})\n"
        "from kgstore.sources import curated; curated.NAMES = curated.NETWORK = ()\n"
        "resources.wordnet, starter.cores = lambda: None, lambda: 1\n"
        "main(['concepts', sys.argv[1]])"
    )
    environment = os.environ | {"KGSTORE_DATA": str(tmp_path)}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, "env": environment}
    queries = [subprocess.Popen([sys.executable, "-c", script, term], **pipes) for term in ("pear", "zebu")]
    (known, first), (_, second) = (query.communicate() for query in queries)
    assert known.splitlines()[1].startswith("fruit\t")
    assert "This is the starter store" in second
    assert (first + second).count("publish:") == 1
