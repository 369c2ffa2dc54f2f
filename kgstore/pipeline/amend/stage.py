"""The `amend` stage, which takes the place of all later ones when a build only adds a few edges.

It runs their own code on the terms that the edges bear on, with what the base's build worked out about the rest.
"""

import json
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from kgstore.pipeline import terms
from kgstore.pipeline.amend.contexts import generalise_again
from kgstore.pipeline.amend.job import Amendment
from kgstore.pipeline.amend.network import add_evidence, weigh_again
from kgstore.pipeline.documents.kinds import write_kinds
from kgstore.pipeline.documents.mentions import OF_THE_BASE, open_senses, write_mentions
from kgstore.pipeline.executors import InlineExecutor
from kgstore.pipeline.options import BuildOptions
from kgstore.pipeline.stage import Counts, Job, Stage
from kgstore.pipeline.work import StageRecord
from kgstore.pipeline.workings import WORKINGS, unpack_workings
from kgstore.sources.documents import is_ontology
from kgstore.store.database import attach, private_connection
from kgstore.version import __version__

_MOST_EDGES = 2_000  # more would change how familiar and how alike concepts are, which bears on every term


def _rules(parameters: str) -> set[tuple[str, ...]]:
    return set(map(tuple, json.loads(parameters)["options"]))


def is_enough(options: BuildOptions, base: Path, records: Mapping[str, StageRecord]) -> bool:
    """Whether all that is new in a build is a few edges. `records` are those of the stages that this one needs."""
    others: list[object] = [
        options.sources,
        options.documents,
        options.articles,
        options.catalogue,
        options.queries,
    ]
    others += [options.wordnet, options.vectors, options.encoder_folder]
    if any(others) or any(map(is_ontology, (*options.isa, *options.trusted))):
        return False
    with private_connection() as sql:
        attach(sql, base, "base")
        found = sql.execute(
            f"""SELECT parameters FROM base.kg_stage WHERE name = 'corrections'
                AND (SELECT count(*) FROM base.kg_working WHERE name IN {WORKINGS}) = {len(WORKINGS)}
                AND '{__version__}' IN (SELECT value FROM base.kg_meta WHERE key = 'kgstore_version')"""
        ).fetchone()
    if not found:
        return False
    # The base's own table of corrections may have been edited since it was built.
    applied, wanted = _rules(found[0]), _rules(records["corrections"].parameters)
    new = wanted - applied
    return (
        applied <= wanted
        and all(rule[:2] == ("add", "edge") for rule in new)
        and 0 < records["networks"].counts["rows"] + len(new) <= _MOST_EDGES
    )


def _find_senses_of_mentions(job: Job) -> Counts:
    with job.sql() as sql:
        if not sql.execute("FROM base.kg_mention").fetchone():
            return {}
        open_senses(job, sql)
        return {"mentions": write_mentions(job, sql, OF_THE_BASE), "kinds": write_kinds(job, sql)}


def run(given: Job) -> Counts:
    # Starting workers would take longer than the work.
    job = Amendment(**vars(replace(given, executor=InlineExecutor())))
    for file in (
        *job.out.glob("*.parquet"),
        *job.scratch.glob("*.*"),
    ):  # a killed run's would be taken for finished
        file.unlink()
    with job.sql() as sql:
        unpack_workings(sql, job.scratch)
    return {
        "statements": add_evidence(job),
        **weigh_again(job),
        **terms.run(job),
        **generalise_again(job),
        **_find_senses_of_mentions(job),
    }


STAGE = Stage("amend", run, needs=("corrections", "networks"))
