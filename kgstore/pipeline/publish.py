"""The last step: the stages' tables go into a new file, which then takes the store's place."""

import json
import shutil
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

import duckdb

from kgstore import progress
from kgstore.errors import BuildError, StoreError
from kgstore.io.notes import capturing
from kgstore.io.permissions import restrict
from kgstore.pipeline import mentions
from kgstore.pipeline.corrections import gather
from kgstore.pipeline.options import BuildOptions
from kgstore.pipeline.patches import key_of_patch, patched, replaced_by, rows_in, rows_of, stored_name
from kgstore.pipeline.plan import DEFERRED
from kgstore.pipeline.shards import create_table
from kgstore.pipeline.stage import connect
from kgstore.pipeline.work import Work
from kgstore.pipeline.workings import keep_workings
from kgstore.store import views
from kgstore.store.additions import carry_over, has_additions
from kgstore.store.cache import drop_arrays, hand_over_arrays, log_of
from kgstore.store.database import Database, attach
from kgstore.store.migrate import upgrade
from kgstore.store.packed_contexts import CONTEXT_TABLES
from kgstore.store.replace import draft_of, replace_store, scratch_for_duckdb
from kgstore.store.schema import metadata
from kgstore.store.sql import parquet
from kgstore.version import __version__

_OF_THE_BUILD = {"kg_meta", "kg_stage", "kg_source", "kg_correction", "kg_working", *mentions.TABLES}
_OF_VECTORS = ("kg_word_vector", "kg_entity_vector", "kg_word", "kg_phrase")  # what their means rest on
_SMALL_PATCH = 0.2  # of a table's rows
_NOT_MARKS = f"key <> '{views.MARKS}'"


def load_table(connection: duckdb.DuckDBPyConnection, name: str, source: str, scratch: Path) -> None:
    """Append rows to a table of the current database, in the table's look-up order."""
    if contexts := CONTEXT_TABLES.get(name):
        contexts.pack(connection, f"FROM {source} ORDER BY {contexts.order}", scratch)
    else:
        order = metadata.tables[name].info["order"]
        connection.execute(f"INSERT INTO {name} BY NAME FROM {source} ORDER BY {order}")


def _insert(
    sql: duckdb.DuckDBPyConnection, table: str, columns: dict[str, str], rows: list[tuple[object, ...]]
) -> None:
    create_table(sql, "memory.incoming_rows", columns, rows)
    sql.execute(f"INSERT INTO {table} BY NAME FROM memory.incoming_rows")


def _record_stages(sql: duckdb.DuckDBPyConnection, work: Work) -> None:
    versions = json.dumps(
        {"kgstore": __version__} | {name: version(name) for name in ("duckdb", "numba", "spacy")}
    )
    texts = dict.fromkeys(("name", "key", "parameters", "counts", "versions"), "string")
    _insert(
        sql,
        "kg_stage",
        {"position": "int32", **texts, "seconds": "float64", "cpu_seconds": "float64"},
        [
            (position, r.name, r.key, r.parameters, json.dumps(r.counts), versions, r.seconds, r.cpu_seconds)
            for position, r in enumerate(work.records.values())
        ],
    )


def _record_provenance(
    sql: duckdb.DuckDBPyConnection, work: Work, options: BuildOptions, build_id: str
) -> None:
    meta: list[tuple[object, ...]] = [
        ("build_id", build_id),
        ("built_at", datetime.now(UTC).isoformat(timespec="seconds")),
        ("kgstore_version", __version__),
    ]
    _insert(sql, "kg_meta", {"key": "string", "value": "string"}, meta)
    folders = [folder for folder in work.folders.values() if (folder / "sources.parquet").exists()]
    new = "".join(f" UNION ALL BY NAME FROM {parquet(folder, 'sources.parquet')}" for folder in folders)
    sql.execute(
        f"""INSERT INTO kg_source BY NAME FROM (FROM base.kg_source {new})
            QUALIFY row_number() OVER (PARTITION BY digest ORDER BY records DESC, name) = 1 ORDER BY name"""
    )
    # Read again now, since a row added to the old store while the build ran must not be lost.
    with capturing():
        corrections = list(gather(options))
    _insert(
        sql,
        "kg_correction",
        dict.fromkeys(("action", "kind", "term", "target"), "string"),
        [*corrections],
    )


def _outputs(work: Work) -> dict[str, list[Path]]:
    """The stages' files for each table that they change."""
    files = defaultdict(list)
    for folder in work.folders.values():
        for file in sorted(folder.glob("kg_*.parquet")):
            if not replaced_by(file).exists() or rows_in([file, replaced_by(file)]):
                files[file.stem].append(file)
    return files


def _is_small_patch(sql: duckdb.DuckDBPyConnection, name: str, files: list[Path]) -> bool:
    """Such rows are added at the end of the table. More would slow its look-ups, so it is then sorted anew."""
    (rows,) = sql.execute(f"SELECT count(*) FROM base.{stored_name(name)}").fetchall()[0]
    return all(replaced_by(file).exists() for file in files) and rows_in(files) <= _SMALL_PATCH * rows


def _make_room(
    sql: duckdb.DuckDBPyConnection, outputs: Mapping[str, list[Path]], *, is_copy: bool
) -> dict[str, str]:
    """Delete the rows that go from a copy of the base. Gives SQL for the rows that each table is then to get."""
    if not is_copy:
        unpacked = {table.packed: name for name, table in CONTEXT_TABLES.items()}
        names = (unpacked.get(name, name) for name in metadata.tables if name not in _OF_THE_BUILD)
        return {name: patched(name, outputs.get(name, [])) for name in names}
    for name in _OF_THE_BUILD:
        sql.execute(f"DELETE FROM {name} WHERE {_NOT_MARKS if name == 'kg_meta' else 'true'}")
    incoming = {}
    for name, files in outputs.items():
        if _is_small_patch(sql, name, files):
            for file in files:
                key = key_of_patch(file)
                gone = f"SELECT ({key}) FROM {rows_of(replaced_by(file))}"
                sql.execute(f"DELETE FROM {stored_name(name)} WHERE ({key}) IN ({gone})")
            incoming[name] = f"({' UNION ALL BY NAME '.join(f'FROM {rows_of(file)}' for file in files)})"
        else:
            sql.execute(f"DELETE FROM {stored_name(name)}")
            incoming[name] = patched(name, files)
    sql.execute("CHECKPOINT store")  # frees the deleted rows' space for the new ones
    return incoming


@contextmanager
def _writing(draft: Path, options: BuildOptions, scratch: Path) -> Iterator[duckdb.DuckDBPyConnection]:
    with connect(options, scratch / "spill", ordered=True) as sql:
        attach(sql, draft, "store", read_only=False)
        sql.execute("USE store")
        yield sql
        sql.execute("CHECKPOINT store")


def _add_mentions(work: Work, draft: Path, options: BuildOptions, scratch: Path) -> None:
    """The draft has all that a question reads, so it can be asked what its own documents mention."""
    restrict(draft, [*options.originals, *filter(None, [options.previous])])  # its arrays get its readers
    drop_arrays(draft)  # those of a killed build's draft
    stage = mentions.stage(draft, tuple(work.records))
    work.run(stage)
    with _writing(draft, options, scratch) as sql:
        for name in mentions.TABLES:
            load_table(sql, name, parquet(work.folders[stage.name], f"{name}.parquet"), scratch)
        _record_stages(sql, work)


def _id_if_begun(begun: Path, work: Work) -> str | None:
    """The id of a build that left some stages out, if those that it ran are this build's."""
    with suppress(StoreError), closing(Database(begun)) as db:
        if set(db.texts("SELECT key FROM kg_stage")) <= {record.key for record in work.records.values()}:
            return db.meta["build_id"]
    return None


def publish(
    work: Work,
    base: Path,
    options: BuildOptions,
    check_interrupt: Callable[[], None],
    *,
    is_scrubbed: bool,
) -> None:
    outputs = _outputs(work)
    # DuckDB leaves the bytes of deleted rows where they were, so a store that loses documents is a new file.
    is_copy = not (is_scrubbed or log_of(base).exists() or (options.base and has_additions(base)))
    with draft_of(options.store) as draft, scratch_for_duckdb(options.work_dir) as scratch:
        build_id = uuid.uuid4().hex
        if options.begun and (begun_id := _id_if_begun(options.begun, work)):
            late = [work.folders[stage.name] for stage in DEFERRED]
            outputs = {
                name: files for name, files in outputs.items() if any(file.parent in late for file in files)
            }
            shutil.copyfile(options.begun, draft)
            build_id = begun_id
        elif is_copy:
            shutil.copyfile(base, draft)
        else:
            upgrade(draft)
        with _writing(draft, options, scratch) as sql:
            attach(sql, base, "base")
            incoming = _make_room(sql, outputs, is_copy=is_copy)
            sizes = {name: sum(file.stat().st_size for file in outputs.get(name, ())) for name in incoming}
            with progress.bar("tables", sum(sizes.values()), "B") as advance:
                for name, rows in incoming.items():
                    check_interrupt()
                    load_table(sql, name, rows, scratch)
                    advance(sizes[name])
            keep_workings(sql, work.folders.values())
            _record_provenance(sql, work, options, build_id)
            views.install(sql, has_same_vectors=is_copy and outputs.keys().isdisjoint(_OF_VECTORS))
            has_documents = bool(sql.execute("FROM kg_text LIMIT 1").fetchall())
            if not has_documents:
                _record_stages(sql, work)
        if has_documents:
            _add_mentions(work, draft, options, scratch)
        finished = draft
        for earlier in dict.fromkeys(filter(None, (options.previous, options.base))):
            if not (is_copy and earlier == base):  # which has no additions
                carried = carry_over(earlier, finished, scratch)
                if (
                    is_scrubbed and carried != finished
                ):  # it is the old file, with the old bytes in its free blocks
                    raise BuildError(
                        f"What you added to {earlier} cannot be copied into a new file, and the old file would "
                        "keep the removed text. Drop the tables that refer to each other, and build again."
                    )
                finished = carried
        check_interrupt()
        replace_store(finished, options.store, options.originals)
        if has_documents:
            hand_over_arrays(draft, options.store)
        elif options.begun and build_id == begun_id:
            hand_over_arrays(options.begun, options.store, keep=True)
