"""An open store: its format, read-only SQL from any thread, and the parts derived from it."""

import errno
import os
import re
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar, cast

import duckdb
import numpy as np
from numpy.typing import NDArray

from kgstore import progress
from kgstore.errors import DamagedStoreError, StoreError
from kgstore.fingerprint import code_digest
from kgstore.io.files import is_duckdb, is_written_here, relock
from kgstore.store.arrays import Folder, Mapped, allow_many_files
from kgstore.store.cache import ArrayCache, Stamp
from kgstore.store.sql import identifier, literal

if TYPE_CHECKING:
    import pyarrow as pa


# Alembic revisions, oldest first. A test holds this list to the migrations folder.
REVISIONS = ("0001", "0002", "0003", "0004", "0005", "0006")
# These open as they are. They lack some tables, which `Database.has_table` tells, the vectors' scale, and
# the documents' messages. Before 0003, their contexts are tables, with the names and columns of today's views.
READABLE = REVISIONS
VERSION_TABLE = "kg_version"
# The oldest DuckDB whose clients can open a store.
STORAGE_VERSION = "v1.2.0"


Parameters = Sequence[Any] | Mapping[str, Any] | None
_ALIAS = "kg"
_DAMAGE = (
    *(duckdb.IOException, duckdb.CatalogException, duckdb.SerializationException),
    *(duckdb.FatalException, duckdb.PermissionException),
)


class Part(Mapped):
    """Hot data, derived from the store once and memory-mapped ever after.

    A subclass declares its arrays as fields, and `derive` saves each under its name. A field that is another `Part`
    is taken from the store. The files are derived again when the code changes.
    """

    is_deferred: ClassVar[bool] = False  # whether a store that is only begun lacks its rows

    @classmethod
    def applies(cls, db: "Database") -> bool:
        """Whether any question can ask for it of this store. Warming leaves out those that none can."""
        return True

    @classmethod
    def derive(cls, db: "Database", folder: Folder) -> None:
        raise NotImplementedError

    def __init__(self, db: "Database", folder: Folder) -> None:
        self._db = db
        super().__init__(folder)

    def _load(self, folder: Folder, name: str, kind: Any) -> Any:
        return (
            self._db.part(kind) if Part in getattr(kind, "__mro__", ()) else super()._load(folder, name, kind)
        )


P = TypeVar("P", bound=Part)
T = TypeVar("T")


def private_connection() -> duckdb.DuckDBPyConnection:
    """A database of our own plus ATTACH sees a replaced file, where duckdb.connect would not."""
    return duckdb.connect(config={"autoinstall_known_extensions": False})


def seal(connection: duckdb.DuckDBPyConnection) -> None:
    """Allow no file but those that are attached. Someone else's store may have views and macros that read any."""
    connection.execute("SET enable_external_access = false")


def _locked(path: Path, cause: str) -> StoreError:
    return StoreError(
        f"{path} is locked by another client. Close that client, or have it open the file read-only "
        f"(duckdb -readonly, or ATTACH … (READ_ONLY)). In Python, pass your connection to kgstore.open. {cause}"
    )


def _refusal(path: Path, message: str) -> StoreError:
    if re.search("Conflicting lock|already attached|already open|used by another process", message):
        return _locked(path, f"DuckDB says: {message}")
    if "Could not set lock" in message:
        return StoreError(
            f"The file system of {path} has no locks. Copy the store to a local disk. {message}"
        )
    try:
        if not is_duckdb(path):
            return DamagedStoreError(f"{path} is not a kgstore store: it is not a DuckDB file.")
    except OSError as error:
        return StoreError(f"Cannot read {path}: {error.strerror}.")
    return DamagedStoreError(
        f"{path} is damaged, or was written by a newer DuckDB. Copy or build it again. DuckDB says: {message}"
    )


def attach(connection: duckdb.DuckDBPyConnection, path: Path, alias: str, *, read_only: bool = True) -> None:
    """Attach a store, and put DuckDB's refusals into words that a user can act on."""
    if not path.is_file():
        raise StoreError(f"There is no store at {path}. Build one with: kgstore build SOURCES --store PATH")
    if is_written_here(path):  # even a failed attempt could cost that connection its lock
        raise _locked(path, "This process has it open for writing.")
    try:
        # Without the type, DuckDB would take a CSV or SQLite file for a database too.
        connection.execute(
            f"ATTACH {literal(path)} AS {alias} (TYPE duckdb{', READ_ONLY' if read_only else ''})"
        )
    except duckdb.Error as error:
        raise _refusal(path, str(error).splitlines()[0]) from error


def revision_of(connection: duckdb.DuckDBPyConnection, catalog: str, path: Path) -> str:
    """The format version of an attached store. Other databases and newer stores are refused."""
    try:
        rows = connection.execute(f"FROM {identifier(catalog)}.main.{VERSION_TABLE}").fetchall()
    except duckdb.CatalogException:
        rows = []
    except duckdb.Error as error:
        raise DamagedStoreError(f"{path} is damaged. Copy or build it again. DuckDB says: {error}") from error
    if not rows:
        raise StoreError(f"{path} is a DuckDB file, but not a kgstore store.")
    if rows[0][0] not in REVISIONS:
        raise StoreError(
            f"{path} has format {rows[0][0]}, from a newer kgstore; this one reads up to {REVISIONS[-1]}. "
            "Upgrade kgstore."
        )
    return str(rows[0][0])


def _first_column(result: duckdb.DuckDBPyConnection) -> Iterator[str]:
    for batch in result.to_arrow_reader(1 << 16):
        yield from batch.column(0).to_pylist()


def texts_of(connection: duckdb.DuckDBPyConnection, query: str) -> Iterator[str]:
    """Stream the one text column of a query, on a connection that may have temporary tables."""
    yield from _first_column(connection.execute(query))


def _find_store(connection: duckdb.DuckDBPyConnection) -> tuple[str, Path]:
    """The store among a connection's databases: the current one, else the only one."""
    found = connection.execute(
        f"""SELECT database_name, path, database_name = current_database() AS is_current
            FROM duckdb_databases() JOIN duckdb_tables() USING (database_name)
            WHERE table_name = '{VERSION_TABLE}' AND path IS NOT NULL ORDER BY is_current DESC"""
    ).fetchall()
    if not found:
        raise StoreError("That connection has no kgstore store. ATTACH one first, or pass its path.")
    if len(found) > 1 and not found[0][2]:
        raise StoreError("That connection has several stores. Choose one with USE.")
    return found[0][0], Path(found[0][1])


class Database:
    def __init__(
        self, source: Path | duckdb.DuckDBPyConnection, complete: Callable[[], Path] | None = None
    ) -> None:
        """With `complete`, the store is only begun, and that function gives the whole one."""
        self._complete = complete
        self._whole: Database | None = None
        self._threads = threading.local()
        self._lock = threading.RLock()
        self._parts: dict[type[Part], Part] = {}
        self.made: dict[object, Any] = {}  # by `once`
        self._closed = False
        self._is_sealed = isinstance(source, Path)
        self._unsealed: duckdb.DuckDBPyConnection | None = None
        allow_many_files()
        if isinstance(source, Path):
            self._connection = private_connection()
            self.catalog, self.path = _ALIAS, source.absolute()
        else:
            self.catalog, self.path = _find_store(source)
            self._connection = source.cursor()
        file = Path(os.path.realpath(self.path))
        self.cache = ArrayCache(file, Stamp.of(file))
        try:
            if isinstance(source, Path):
                attach(self._connection, self.path, _ALIAS)
                seal(self._connection)
            self._check_format()
            self.meta: dict[str, str] = dict(self.rows("SELECT key, value FROM kg_meta"))
            self._identity = self.path.stat()
            self.size = self._identity.st_size
        except StoreError:
            self.close()
            raise

    def _check_format(self) -> None:
        self.revision = revision_of(self._connection, self.catalog, self.path)
        if self.revision not in READABLE:
            raise StoreError(f"{self.path} has an older format. Run: kgstore migrate --store {self.path}")

    def new_cursor(self) -> duckdb.DuckDBPyConnection:
        """A cursor of the caller's own, on which the store's tables need no prefix."""
        self._check_open()
        return self._cursor(self._connection)

    def _cursor(self, connection: duckdb.DuckDBPyConnection) -> duckdb.DuckDBPyConnection:
        with self._lock:
            cursor = connection.cursor()
        cursor.execute(f"USE {identifier(self.catalog)}; SET enable_progress_bar = false")
        return cursor

    def user_cursor(self) -> duckdb.DuckDBPyConnection:
        """As `new_cursor`, for the user's own SQL, which may read and write files.

        That takes a second connection. If the store was replaced before it was made, the sealed one must do.
        """
        self._check_open()
        with self._lock:
            is_same = self.path.exists() and os.path.samestat(self.path.stat(), self._identity)
            if self._is_sealed and is_same and not self._unsealed:
                connection = private_connection()
                attach(connection, self.path, _ALIAS)
                self._unsealed = connection
        return self._cursor(self._unsealed or self._connection)

    @contextmanager
    def explaining(self) -> Iterator[None]:
        """Turns what a damaged store does to our own queries into an error with a remedy."""
        try:
            yield
        except (*_DAMAGE, OSError) as error:
            said = str(error).partition("\n")[0]
            if (
                isinstance(error, OSError) and error.errno
            ):  # without a number, it is DuckDB's, by way of Arrow
                raise
            if "No space left" in said:  # in a scratch database
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC)) from error
            if "Permission Error" in said:
                raise StoreError(
                    f"{self.path} has a view or macro that reads other files, which kgstore's own queries "
                    f"may not. DuckDB says: {said}"
                ) from error
            raise DamagedStoreError(
                f"{self.path} is damaged. Copy or build it again. DuckDB says: {said}"
            ) from error

    def _check_open(self) -> None:
        if self._closed:
            raise StoreError("This store is closed. Open it again with kgstore.open.")

    def _execute(self, sql: str, parameters: Parameters, *, own: bool = False) -> duckdb.DuckDBPyConnection:
        self._check_open()
        if not hasattr(self._threads, "cursor"):
            self._threads.cursor = self.new_cursor()
        cursor: duckdb.DuckDBPyConnection = self.new_cursor() if own else self._threads.cursor
        return cursor.execute(sql, parameters)

    def rows(self, sql: str, parameters: Parameters = None) -> list[Any]:
        with self.explaining():
            return self._execute(sql, parameters).fetchall()

    def value(self, sql: str, parameters: Parameters = None) -> Any:
        """The first value of the first row, or None."""
        rows = self.rows(sql, parameters)
        return rows[0][0] if rows else None

    def columns(self, sql: str, parameters: Parameters = None) -> dict[str, NDArray[Any]]:
        with self.explaining():
            found = self._execute(sql, parameters).fetchnumpy()
        return {name: np.asarray(values) for name, values in found.items()}

    def batches(
        self, sql: str, parameters: Parameters = None, size: int = 1 << 16
    ) -> Iterator["pa.RecordBatch"]:
        """Stream a result that may not fit in memory."""
        with self.explaining(), self._execute(sql, parameters, own=True) as cursor:
            yield from cursor.to_arrow_reader(size)

    def texts(self, sql: str, parameters: Parameters = None) -> Iterator[str]:
        """Stream the one text column of a result."""
        with self.explaining(), self._execute(sql, parameters, own=True) as cursor:
            yield from _first_column(cursor)

    def has_table(self, name: str) -> bool:
        """A store of an earlier format lacks the tables that were added since."""
        here = f"database_name = {literal(self.catalog)} AND schema_name = 'main'"
        return bool(self.rows(f"FROM duckdb_tables() WHERE {here} AND table_name = {literal(name)}"))

    def has_column(self, table: str, name: str) -> bool:
        here = f"database_name = {literal(self.catalog)} AND schema_name = 'main' AND table_name = {literal(table)}"
        return bool(self.rows(f"FROM duckdb_columns() WHERE {here} AND column_name = {literal(name)}"))

    def _derive(self, kind: type[Part], folder: Folder) -> None:
        with self.explaining(), progress.bar(f"preparing {kind.__name__}"):
            kind.derive(self, folder)

    @property
    def whole(self) -> "Database":
        """This store, or if it is only begun, the whole one. That is built when it is first asked for."""
        if self._complete and not self._whole:
            with self._lock:
                self._check_open()
                self._whole = self._whole or Database(self._complete())
        return self._whole or self

    @property
    def current_path(self) -> Path:
        """For other processes to open. A begun store is removed once it has been completed."""
        return self.whole.path if self._complete and not self.path.exists() else self.path

    def part(self, kind: type[P]) -> P:
        self._check_open()
        if kind not in self._parts:
            if self._complete and (kind.is_deferred or self._whole):  # the whole store gets this one's arrays
                return self.whole.part(kind)
            with self._lock:
                if kind not in self._parts:
                    name = f"{kind.__module__}.{kind.__name__}-{code_digest(kind.__module__)}"
                    folder = self.cache.folder(name, lambda folder: self._derive(kind, folder))
                    self._parts[kind] = kind(self, folder)
        return cast(P, self._parts[kind])

    def once(self, make: Callable[["Database"], T]) -> T:
        """What `make` gives for this store, kept while it is open: for what remembers words between calls."""
        if make not in self.made:
            self.made.setdefault(make, make(self))
        return cast(T, self.made[make])

    def close(self) -> None:
        self._closed = True
        self._parts.clear()
        self.made.clear()
        self._threads = threading.local()
        self._connection.close()
        if self._unsealed:
            self._unsealed.close()
        if self._whole:
            self._whole.close()
        relock(self.path)
