import duckdb
import pytest

from kgstore.store.schema import metadata

_OF_THE_RUN = {"kg_meta", "kg_stage"}
_VECTORS = {"kg_word_vector", "kg_entity_vector"}


@pytest.fixture(scope="session")
def contents():
    """`contents(store)` is every table in Arrow form, without the vectors' values unless asked for."""

    def read(path, vectors=False):
        with duckdb.connect(path, read_only=True) as connection:
            return {
                name: connection.execute(f"SELECT {columns} FROM {name} ORDER BY ALL").to_arrow_table()
                for name in metadata.tables.keys() - _OF_THE_RUN
                for columns in ["* EXCLUDE (vector, scale)" if name in _VECTORS and not vectors else "*"]
            }

    return read
