"""The knowledge table: what a store knows about its best-known entities, as counts and without its texts.

It is a Parquet file with a row for each entity, and for each word or phrase that has counts of its own.
docs/network.md describes the columns.
"""

from typing import TYPE_CHECKING

from kgstore.io.streams import Source
from kgstore.io.tables.binary import check_size, seekable

if TYPE_CHECKING:
    import pyarrow as pa

ENTITY_KINDS = ("article", "record", "synset", "target", "field")
TERM_KINDS = ("term", "jargon")
# Each column with its DuckDB type.
# `texts` is how many texts refer to the entity, and `links` how many of those link to it. In `names`, `name` is null
# for the title, and `lower` and `upper` count documents. In `concepts`, `name` is the name that it was said of, and
# `entity` is the concept's. `telling_words` has the most characteristic first. A `jargon` row is from documents.
COLUMNS = {
    **dict.fromkeys(("kind", "key", "name", "synset", "external_id"), "VARCHAR"),
    "proper": "BOOLEAN",
    **dict.fromkeys(("count", "lower", "upper", "words", "texts", "links"), "INTEGER"),
    "names": """STRUCT(name VARCHAR, source VARCHAR, links INTEGER, mentions INTEGER, lower INTEGER, upper INTEGER,
                       prior REAL)[]""",
    "concepts": """STRUCT(concept VARCHAR, source VARCHAR, pattern VARCHAR, count REAL, trusted BOOLEAN,
                          name VARCHAR, entity VARCHAR)[]""",
    "telling_words": "STRUCT(word VARCHAR, count INTEGER)[]",
    "contexts": "STRUCT(role VARCHAR, phrase VARCHAR, count INTEGER)[]",
}
LICENCE = b"licence"  # the key of the file's metadata that credits its sources


def is_knowledge(source: Source) -> bool:
    """Whether a Parquet file is one. Its columns tell, so that one that was edited in SQL is one too."""
    import pyarrow.parquet as pq

    with seekable(source, "Parquet") as file:
        return {"kind", "key", "telling_words"} <= set(pq.read_schema(file).names)


def read_knowledge(source: Source) -> tuple["pa.Table", str | None]:
    """The rows, and their licence."""
    import pyarrow.parquet as pq

    with seekable(source, "Parquet") as file:
        check_size(file, source.name)
        rows = pq.ParquetFile(file).read(use_threads=False)
    return rows, (rows.schema.metadata or {}).get(LICENCE, b"").decode(errors="replace") or None
