"""The `corrections` stage: the user's rules, from files, the base store and the store being replaced."""

from pathlib import Path

from kgstore.errors import InputError
from kgstore.pipeline.options import BuildOptions
from kgstore.pipeline.shards import create_table
from kgstore.pipeline.stage import Counts, Job, Stage
from kgstore.sources.lists import read_aliases, read_corrections
from kgstore.store.database import attach, private_connection
from kgstore.text.tokens import normalize

_ACTIONS = ("add", "block")
_KINDS = ("edge", "alias", "sense")
Correction = tuple[str, str, str, str]


def _stored(store: Path | None) -> list[Correction]:
    if store is None:
        return []
    with private_connection() as connection:
        attach(connection, store, "store")
        rows = connection.execute("SELECT action, kind, term, target FROM store.kg_correction ORDER BY ALL")
        corrections = [
            (a.strip().lower(), k.strip().lower(), term, target) for a, k, term, target in rows.fetchall()
        ]
    for action, kind, term, target in corrections:
        if action not in _ACTIONS or kind not in _KINDS:
            raise InputError(
                f"kg_correction in {store} has the row {(action, kind, term, target)}. The action must be "
                f"{' or '.join(_ACTIONS)} and the kind one of {', '.join(_KINDS)}. Update or delete the row."
            )
    return corrections


def gather(options: BuildOptions) -> list[Correction]:
    """Every rule once. Where two disagree, a file overrules a store, and a later file an earlier one."""
    rules = [rule for store in dict.fromkeys((options.base, options.previous)) for rule in _stored(store)]
    for path in options.aliases:
        rules += [("add", "alias", *pair) for pair in read_aliases(path, encoding=options.encoding)]
    for path in options.corrections:
        rules += read_corrections(path, options.encoding)
    return sorted({(rule[1], normalize(rule[2]), normalize(rule[3])): rule for rule in rules}.values())


def run(job: Job) -> Counts:
    rules = gather(job.options)
    rows = [(*rule, normalize(rule[2]), normalize(rule[3])) for rule in rules]
    columns = dict.fromkeys(("action", "kind", "typed", "target_key", "term", "target"), "string")
    with job.sql() as sql:
        create_table(sql, "rule", columns, rows)
        return {"rules": job.write(sql, "rules", "FROM rule")}


STAGE = Stage("corrections", run, parameters=gather)
