"""Runs filters and the synonym file in a real OpenSearch, and compares the products that it keeps with DuckDB's.

Run it with `make opensearch`. The server listens on loopback, with its data in a temporary folder, and gets the
settings that docs/shop.md gives. Without further arguments it checks two small shops. With some, it checks
yours instead:

    python tests/opensearch.py PREFIX [STORE CATALOGUE QUERIES]...

PREFIX is the conda environment that has OpenSearch, and QUERIES is a file with a query on each line.
"""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import contextmanager, suppress
from itertools import permutations
from pathlib import Path

import duckdb
import requests

import kgstore

HERE = Path(__file__).parent
PAGE = (HERE.parent / "docs" / "shop.md").read_text(encoding="utf-8")
INDEX = json.loads(re.search(r"```json\n(.*?)```", PAGE, re.DOTALL)[1])
SECONDS, RULES = 240, 200
ALIASES = "alias,term\nSettees,Sofas & Couches\nloo,Toilets\nvtx,Voltrex\n"
WISHES = (
    "{}",
    "red or blue {}",
    "{} not black",
    "{} under $50",
    "{} between $10 and $300",
    "gripp {} for pearl",
)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def server(prefix, folder):
    """Gives a function that asks it. It refuses to run as root, so root starts it as `nobody`."""
    home, port, name = prefix / "libexec" / "opensearch", free_port(), uuid.uuid4().hex
    (home / "plugins").mkdir(exist_ok=True)  # the package lacks it
    shutil.copytree(home / "config", folder / "config")
    options = folder / "config" / "jvm.options"  # its logs would go into the installation
    options.write_text(options.read_text().replace("logs/", f"{folder}/"))
    user = "nobody" if os.geteuid() == 0 else None
    for path in (folder, *folder.rglob("*")) if user else ():
        shutil.chown(path, user)
    settings = {
        **{
            "cluster.name": name,
            "discovery.type": "single-node",
            "network.host": "127.0.0.1",
            "http.port": port,
        },
        **{"transport.port": free_port(), "path.data": folder / "data", "path.logs": folder / "logs"},
        "cluster.routing.allocation.disk.threshold_enabled": "false",
    }
    environment = {
        "PATH": os.defpath,
        "OPENSEARCH_JAVA_HOME": str(prefix / "lib" / "jvm"),
        "OPENSEARCH_JAVA_OPTS": "-Xms512m -Xmx512m -XX:TieredStopAtLevel=1",
        "OPENSEARCH_PATH_CONF": str(folder / "config"),
        "OPENSEARCH_TMPDIR": str(folder),
    }
    command = [home / "bin" / "opensearch", *(f"-E{key}={value}" for key, value in settings.items())]
    with (
        (folder / "output.txt").open("w") as log,
        subprocess.Popen(command, env=environment, user=user, cwd=folder, stdout=log, stderr=log) as process,
        requests.Session() as session,
    ):
        session.trust_env = False  # no proxy

        def ask(method, route, **more):
            reply = session.request(method, f"http://127.0.0.1:{port}/{route}", timeout=SECONDS, **more)
            assert reply.ok, reply.text
            return reply.json()

        try:
            deadline, found = time.monotonic() + SECONDS, None
            while found is None:
                if process.poll() is not None or time.monotonic() > deadline:
                    sys.exit(f"OpenSearch did not start:\n{Path(log.name).read_text()[-3000:]}")
                time.sleep(1)
                with suppress(requests.ConnectionError):
                    found = ask("GET", "")
            assert found["cluster_name"] == name, "Another server has taken the port."
            print("OpenSearch", found["version"]["number"])
            yield ask
        finally:
            process.terminate()


def index(ask, name, text_field, documents, synonyms):
    """The page's mapping, under this catalogue's header for the names."""
    body = json.loads(json.dumps(INDEX).replace("synonyms.txt", synonyms.name))
    body["mappings"]["properties"] = {text_field: body["mappings"]["properties"]["name"]}
    ask("PUT", name, json=body)
    lines = (json.dumps(line) for n, each in enumerate(documents) for line in ({"index": {"_id": n}}, each))
    headers = {"Content-Type": "application/x-ndjson"}
    assert not ask("POST", f"{name}/_bulk?refresh", data="\n".join(lines) + "\n", headers=headers)["errors"]


def hits(ask, name, query):
    """A long list is compared by its length and the sum of its numbers."""
    body = {
        "query": query,
        "size": 1,
        "track_total_hits": True,
        "aggs": {"sum": {"sum": {"field": "row_number"}}},
    }
    found = ask("POST", f"{name}/_search", json=body)
    return found["hits"]["total"]["value"], round(found["aggregations"]["sum"]["value"])


def check_synonyms(ask, name, synonyms):
    """Each name of a rule finds a document that has only another."""
    lines = synonyms.read_text(encoding="utf-8").splitlines()[:RULES]
    rules = [[re.sub(r"\\(.)", r"\1", each) for each in re.split(r"(?<!\\), ", line)] for line in lines]
    phrases = {phrase: n for n, phrase in enumerate(sorted({phrase for rule in rules for phrase in rule}))}
    if phrases:
        index(
            ask, name, "name", [{"name": phrase, "row_number": n} for phrase, n in phrases.items()], synonyms
        )
    pairs = [pair for rule in rules for pair in permutations(rule, 2)]
    for typed, other in pairs:
        must = [
            {"match": {"name": {"query": typed, "operator": "and"}}},
            {"term": {"row_number": phrases[other]}},
        ]
        assert hits(ask, name, {"bool": {"must": must}})[0] == 1, f"{typed!r} does not find {other!r}"
    return len(pairs)


def check(ask, config, name, store, catalogue, queries):
    synonyms = config / f"{name}.txt"
    with kgstore.open(store) as kg, duckdb.connect() as sql:
        kg.export(synonyms, "synonyms")
        synonyms.chmod(0o644)
        sql.execute(
            "CREATE TABLE t AS SELECT row_number() OVER () AS row_number, * FROM read_csv(?)",
            [str(catalogue)],
        )
        text_field = kg.db.value("SELECT header FROM kg_cell WHERE role = 'name' LIMIT 1")
        index(ask, name, text_field, sql.execute("FROM t").to_arrow_table().to_pylist(), synonyms)
        narrowed = 0
        for query in queries:
            wanted = kg.understand(query, mend=True).filter
            where, parameters = wanted.sql()
            kept = sql.execute(
                f"SELECT count(*), sum(row_number) FROM t WHERE {where}", parameters
            ).fetchone()
            assert kept == hits(ask, name, wanted.opensearch()), f"They differ for {query!r}: {wanted}"
            narrowed += bool(wanted.conditions)
    assert narrowed, "No query had a condition."
    pairs = check_synonyms(ask, f"{name}-synonyms", synonyms)
    print(
        f"{Path(catalogue).name}: {len(queries)} filters agree, {narrowed} with conditions; {pairs} synonyms found."
    )


def small_shops(folder):
    (folder / "aliases.csv").write_text(ALIASES)
    for name, aliases in (("hardware", [folder / "aliases.csv"]), ("phones", [])):
        catalogue, store = HERE / "shop" / f"{name}.csv", folder / f"{name}.duckdb"
        kgstore.build(
            [], store, catalogue=catalogue, aliases=aliases, wordnet=False, encoder=False, workers=1
        )
        titles = duckdb.execute("SELECT #2 FROM read_csv(?)", [str(catalogue)]).fetchall()
        ends = {" ".join(part) for (title,) in titles for part in (title.split()[:2], title.split()[-1:])}
        yield store, catalogue, [wish.format(text.lower()) for text in sorted(ends) for wish in WISHES]


def main(prefix, *given):
    with tempfile.TemporaryDirectory() as stores, tempfile.TemporaryDirectory() as folder:
        shops = [
            (store, catalogue, Path(queries).read_text(encoding="utf-8").splitlines())
            for store, catalogue, queries in zip(given[::3], given[1::3], given[2::3], strict=True)
        ] or list(small_shops(Path(stores)))
        with server(Path(prefix).absolute(), Path(folder)) as ask:
            for number, shop in enumerate(shops):
                check(ask, Path(folder, "config"), f"shop{number}", *shop)


if __name__ == "__main__":
    main(*sys.argv[1:])
