"""Builds on a Dask cluster of separate hosts, kills a worker midway, and compares the tables with a local build's.

Run it as root on Linux with `make cluster`. The scheduler and two workers are started by Dask's own commands, each in
a network namespace of its own. The build runs in a fourth, which also has the bridge that joins them. None has a
route to anywhere else, and the machine's own network is left alone.
"""

import os
import select
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path

import duckdb

from kgstore import resources
from kgstore.paths import packaged

HOSTS = {"build": "10.77.0.1", "scheduler": "10.77.0.2", "worker1": "10.77.0.3", "worker2": "10.77.0.4"}
SCHEDULER = f"tcp://{HOSTS['scheduler']}:8786"
DASK = str(Path(sys.executable).with_name("dask"))
KGSTORE = [sys.executable, "-c", "from kgstore.cli.app import main; main()"]
SHARDS, SECONDS = 6, 600
OF_THE_RUN = ("kg_meta", "kg_stage")

# Run beside the build: waits until the first worker is in the middle of a task, and says which.
WATCH = f"""
import sys, time
from distributed import Client

def busy(dask_worker):
    now = time.time()
    return [task.key for task in dask_worker.state.executing if now - (task.start_time or now) > 0.2]

with Client({SCHEDULER!r}, timeout=120) as client:
    client.wait_for_workers(2, timeout=120)
    (victim,) = [address for address in client.nthreads() if {HOSTS["worker1"]!r} in address]
    print("ready", flush=True)
    deadline = time.monotonic() + {SECONDS}
    while time.monotonic() < deadline:
        done = client.run(lambda dask_worker: dask_worker.state.executed_count, workers=[victim])[victim]
        if done >= {SHARDS} and (tasks := client.run(busy, workers=[victim])[victim]):
            sys.exit(print(f"after {{done}} tasks, while it ran", *tasks, flush=True))
        time.sleep(0.05)
"""


def namespace(host):
    return f"kgstore-{os.getpid()}-{host}"


def ip(host, *arguments):
    subprocess.run(["ip", "-n", namespace(host), *arguments], check=True)


def kill(host):
    """Every process of a host, as a power cut would."""
    for pid in subprocess.check_output(["ip", "netns", "pids", namespace(host)]).split():
        with suppress(ProcessLookupError):
            os.kill(int(pid), signal.SIGKILL)


def make_network(cleanup):
    for host, address in HOSTS.items():
        subprocess.run(["ip", "netns", "add", namespace(host)], check=True)
        cleanup.callback(subprocess.run, ["ip", "netns", "delete", namespace(host)])
        cleanup.callback(kill, host)
        if host == "build":
            ip(host, "link", "add", "eth0", "type", "bridge")
        else:
            ip("build", "link", "add", host, "type", "veth", "peer", "name", "eth0", "netns", namespace(host))
            ip("build", "link", "set", host, "master", "eth0", "up")
        ip(host, "address", "add", f"{address}/24", "dev", "eth0")
        for link in ("lo", "eth0"):
            ip(host, "link", "set", link, "up")


def start(host, *command, **options):
    return subprocess.Popen(["ip", "netns", "exec", namespace(host), *command], text=True, **options)


def write_dump(folder):
    head, *pages = packaged("data", "examples", "articles.xml").read_text().split("<page>")
    pages[-1] = pages[-1].removesuffix("</mediawiki>\n")
    folder.mkdir()
    for number in range(SHARDS):
        (folder / f"{number}.xml").write_text("<page>".join([head, *pages[number::SHARDS]]) + "</mediawiki>")


def build_command(name):
    """With one --workers the vectors are trained in one thread, so that they can be compared too."""
    options = ["--store", f"{name}.duckdb", "--work-dir", f"{name}-work", "--no-wordnet", "--workers", "1"]
    return [*KGSTORE, "build", "dump", *options]


def build_on_cluster(folder, cleanup):
    make_network(cleanup)
    log = cleanup.enter_context((folder / "dask.log").open("w"))
    quiet = {"stdout": log, "stderr": log, "cwd": "/"}  # not in the build's folder, as on another machine
    start("scheduler", DASK, "scheduler", "--host", HOSTS["scheduler"], "--no-dashboard", **quiet)
    for host in ("worker1", "worker2"):
        options = [
            "--host",
            HOSTS[host],
            "--nthreads",
            "1",
            "--no-dashboard",
            "--local-directory",
            folder / host,
        ]
        start(host, DASK, "worker", SCHEDULER, *options, **quiet)
    watcher = start("build", sys.executable, "-c", WATCH, stdout=subprocess.PIPE)
    assert watcher.stdout.readline() == "ready\n", (folder / "dask.log").read_text()
    build = start("build", *build_command("cluster"), "--scheduler", SCHEDULER, cwd=folder)
    while build.poll() is None and not select.select([watcher.stdout], [], [], 0.5)[0]:
        pass
    assert build.poll() is None, "The build ended before a worker could be killed."
    kill("worker1")
    moment = watcher.stdout.readline()
    assert moment, "The worker was never seen in the middle of a task."
    print(f"Killed worker1 {moment}", end="", file=sys.stderr)
    assert build.wait(SECONDS) == 0, (folder / "dask.log").read_text()


def tables(store):
    with duckdb.connect(store, read_only=True) as connection:
        names = [name for (name,) in connection.execute("SELECT table_name FROM duckdb_tables()").fetchall()]
        return {
            name: connection.execute(f"FROM {name} ORDER BY ALL").fetchall()
            for name in names
            if name not in OF_THE_RUN
        }


def main():
    if os.geteuid() or not shutil.which("ip"):
        sys.exit("This needs root, and the ip command of iproute2.")
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # so that it cleans up then too
    os.environ |= {"KGSTORE_SPACY_MODEL": resources.spacy_pipeline(), "KGSTORE_ENCODER": "none"}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_dump(folder / "dump")
        os.environ["KGSTORE_CACHE"] = str(folder / "cluster-cache")  # each build has to parse for itself
        with ExitStack() as cleanup:
            build_on_cluster(folder, cleanup)
        os.environ["KGSTORE_CACHE"] = str(folder / "local-cache")
        subprocess.run([*build_command("local"), "--quiet"], cwd=folder, check=True, timeout=SECONDS)
        ours, theirs = tables(folder / "cluster.duckdb"), tables(folder / "local.duckdb")
    if different := sorted(name for name in ours | theirs if ours.get(name) != theirs.get(name)):
        sys.exit(f"These tables differ: {', '.join(different)}.")
    print(
        f"All {len(ours)} tables, with {sum(map(len, ours.values())):,} rows, are the same as a local build's."
    )


if __name__ == "__main__":
    main()
