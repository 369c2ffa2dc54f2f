"""What a stage is, and what it is given to work with."""

import json
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import duckdb

from kgstore import progress
from kgstore.errors import warn
from kgstore.io.files import replacing
from kgstore.io.notes import CapturedMessages, capturing
from kgstore.pipeline.executors import Executor
from kgstore.pipeline.options import BuildOptions
from kgstore.pipeline.patches import columns_of, patched, replaced_by, rows_of
from kgstore.store.database import attach
from kgstore.store.sql import literal, parquet

Counts = Mapping[str, int | float]
_BYTES_A_THREAD = 400_000_000  # with less, DuckDB's threads run out of memory instead of spilling


def _nothing(options: BuildOptions) -> object:
    return None


@dataclass(frozen=True)
class Stage:
    """One step of the build. Its output is kept under a digest of everything here, the code of `run` too.

    `run` writes into `job.out`. Each `kg_*.parquet` that it leaves there is published as that table, or as a patch to
    the base's, and each `working-*.parquet` as a row of kg_working.
    """

    name: str
    run: Callable[["Job"], Counts]
    needs: tuple[str, ...] = ()
    settings: object = None  # a frozen dataclass of tuned constants
    parameters: Callable[[BuildOptions], object] = _nothing  # the options it reads; a Path counts by content


@contextmanager
def connect(
    options: BuildOptions, spill: Path, *, ordered: bool = False
) -> Iterator[duckdb.DuckDBPyConnection]:
    """An in-memory database that keeps to the build's limits by spilling into a folder."""
    config: dict[str, Any] = {
        "memory_limit": f"{options.memory_limit}B",
        "threads": max(1, min(options.workers, options.memory_limit // _BYTES_A_THREAD)),
        "temp_directory": str(spill),
        "preserve_insertion_order": ordered,
        "autoinstall_known_extensions": False,
    }
    shutil.rmtree(spill, ignore_errors=True)  # what a killed build left
    with duckdb.connect(config=config) as connection:
        connection.execute("SET enable_progress_bar = false")
        yield connection


def _run_task(function: Callable[..., Any], arguments: tuple[Any, ...], marker: Path) -> None:
    with capturing() as captured:
        result = function(*arguments)
    with replacing(marker) as draft:
        draft.write_text(json.dumps({"result": result, "captured": asdict(captured)}))


@dataclass(frozen=True)
class Job:
    """One run of one stage."""

    name: str
    out: Path
    inputs: Mapping[str, Path]  # the output folder of each stage that it needs
    base: Path  # the store being extended, or an empty one
    options: BuildOptions
    executor: Executor

    @property
    def scratch(self) -> Path:
        """A folder that outlives a kill, and is removed when the stage is done."""
        folder = self.out / "scratch"
        folder.mkdir(exist_ok=True)
        return folder

    def warn(self, message: str) -> None:
        """Tell the user at the end of this build, and of every later one that reuses this stage."""
        warn(message)

    def files(self, stage: str, pattern: str) -> list[Path]:
        """Files that an earlier stage wrote, in order."""
        return sorted(self.inputs[stage].glob(pattern))

    def _file(self, stage: str, name: str) -> Path:
        return (self.out if stage == self.name else self.inputs[stage]) / f"{name}.parquet"

    def table(self, stage: str, name: str) -> str:
        """SQL for what this stage or an earlier one wrote. `name` may hold `*`. A table of the store comes whole."""
        file = self._file(stage, name)
        if name.startswith("kg_"):
            return patched(name, [file] if file.exists() else [])
        return parquet(self.out if stage == self.name else self.inputs[stage], f"{name}.parquet")

    def changed(self, stage: str, name: str) -> str:
        """SQL for rows that have the keys under which a stage has written a table of the store."""
        file = self._file(stage, name)
        return rows_of(replaced_by(file) if self.is_patch(stage, name) else file)

    def is_patch(self, stage: str, name: str) -> bool:
        return replaced_by(self._file(stage, name)).exists()

    def map(
        self,
        label: str,
        function: Callable[..., Any],
        tasks: Sequence[tuple[Any, ...]],
        sizes: Sequence[int] | None = None,
    ) -> list[Any]:
        """Call a module-level function on each tuple of arguments, on the workers.

        A task writes its own files and returns something small that JSON can hold. One that finished before
        a kill is not run again. `sizes` weigh the tasks on the progress bar.
        """
        markers = [self.scratch / f"{label}-{number}.done" for number in range(len(tasks))]
        todo = [number for number, marker in enumerate(markers) if not marker.exists()]
        weights = sizes or [1] * len(tasks)
        calls = [(function, tasks[number], markers[number]) for number in todo]
        total = sum(weights[number] for number in todo)
        with progress.bar(label, total, "B" if sizes else "shards") as advance:
            for finished in self.executor.run(_run_task, calls):
                advance(weights[todo[finished]])
        finished_tasks = [json.loads(marker.read_text()) for marker in markers]
        for task in finished_tasks:
            CapturedMessages(**task["captured"]).repeat()
        return [task["result"] for task in finished_tasks]

    @contextmanager
    def sql(self) -> Iterator[duckdb.DuckDBPyConnection]:
        """A connection that spills to disk, with the base store's tables as `base.kg_*`."""
        with connect(self.options, self.scratch / "spill") as connection:
            attach(connection, self.base, "base")
            yield connection

    def write(
        self, connection: duckdb.DuckDBPyConnection, name: str, query: str, *, wide: bool = False
    ) -> int:
        """Write a query's result to `<name>.parquet`, and count its rows. Rows with vectors are `wide`."""
        target = literal(self.out / f"{name}.parquet")
        options = ", COMPRESSION uncompressed, DICTIONARY_SIZE_LIMIT 0, ROW_GROUP_SIZE 8192" if wide else ""
        (rows,) = connection.execute(f"COPY ({query}) TO {target} (FORMAT parquet{options})").fetchall()[0]
        return int(rows)

    def patch(
        self,
        connection: duckdb.DuckDBPyConnection,
        name: str,
        query: str,
        replaced: str,
        *,
        wide: bool = False,
    ) -> int:
        """Write rows that take the place of the base's with the keys that the query `replaced` gives."""
        self.write(connection, f"replaced-{name}", replaced)
        return self.write(connection, name, query, wide=wide)

    def write_changes(self, connection: duckdb.DuckDBPyConnection, name: str, query: str, key: str) -> int:
        """As `write`, but only the keys whose rows differ from the base's are written."""
        if not connection.execute(f"FROM base.{name} LIMIT 1").fetchall():
            return self.write(connection, name, query)
        columns = columns_of(name)
        connection.execute(f"CREATE TEMP TABLE later AS SELECT {columns} FROM base.{name} LIMIT 0")
        (rows,) = connection.execute(f"INSERT INTO later BY NAME {query}").fetchall()[0]
        self.patch(
            connection,
            name,
            f"FROM later SEMI JOIN {rows_of(replaced_by(self._file(self.name, name)))} USING ({key})",
            f"""SELECT {key} FROM (SELECT {key}, hash({columns})::HUGEINT AS digest FROM later
                                   UNION ALL SELECT {key}, -(hash({columns})::HUGEINT) FROM base.{name})
                GROUP BY {key} HAVING sum(digest) <> 0""",
        )
        connection.execute("DROP TABLE later")
        return int(rows)
