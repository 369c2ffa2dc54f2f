"""The views and macros that analysts use. They are stored in the file, and need no kgstore to run."""

import re
import zlib
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import get_args

import duckdb
import jinja2
import numpy as np

from kgstore.choices import VectorModel
from kgstore.errors import warn
from kgstore.numeric.linalg import Floats, matrix_of, unit
from kgstore.numeric.vectors import common_direction
from kgstore.store import sql as constants
from kgstore.store.catalog import CatalogEntry, entries
from kgstore.store.packed_contexts import CONTEXT_TABLES
from kgstore.store.sql import identifier, literal
from kgstore.text.plurals import ENDINGS, LISTED
from kgstore.text.wordlists import FUNCTION_WORDS, word_list

_FOLDER = Path(__file__).parent
_DEFINITION = re.compile(
    r'^-- (?P<comment>[^\n]+)\n(?P<sql>CREATE OR REPLACE (?P<kind>VIEW|MACRO) "?(?P<name>\w+).*?);$',
    re.MULTILINE | re.DOTALL,
)
_VECTORS = {
    "word": """SELECT vector, coalesce(w.count, p.count, 1) AS count FROM kg_word_vector v
               LEFT JOIN kg_word w USING (word) LEFT JOIN kg_phrase p ON p.term = v.word""",
    "entity": "SELECT vector, count FROM kg_entity_vector",
}
_BUILD_ID, _MEANS = "<build id>", "<means>"  # all that differs between stores, so the rest is rendered once
MARKS = "views"  # the key in kg_meta of a checksum for each that was installed
_UNMARKED = [
    "aliases",
    "concept_contexts",
    "concepts",
    "context",
    "entities",
    "entity_vectors",
    "evidence",
    "instances",
    "isa",
    "kg_vector_mean",
    "links",
    "meanings",
    "sense_concepts",
    "sense_contexts",
    "senses",
    "senses",
    "similar",
    "sources",
    "term_contexts",
    "terms",
    "to_term",
    "vector_relatedness",
    "verb_concepts",
    "word_vectors",
]  # those of stores from before that
_COLUMN = re.compile(r'(\w+)"?,?  -- (.+)')


def _table(name: str) -> str:
    """A macro's tables are looked up in the caller's database, unless its `store` argument names another."""
    return f"""query(concat('FROM ', '"' || replace(store, '"', '""') || '".main.', '{name}'))"""


def _list(words: Iterable[str]) -> str:
    # One constant to parse and bind, where a list would be hundreds.
    return f"string_split({literal(' '.join(words))}, ' ')"


def _vector_means(connection: duckdb.DuckDBPyConnection) -> Iterator[tuple[str, str, Floats]]:
    """The mean that `model.embeddings` takes out of each kind of vector. SQL would need seconds to find it."""
    for model in get_args(VectorModel):
        for kind, query in _VECTORS.items():
            rows = f"{query} WHERE model = '{model}'"
            if connection.execute(f"{rows} LIMIT 1").fetchall():
                batches = connection.execute(rows).to_arrow_reader(8192)
                blocks = ((unit(matrix_of(batch)), np.log1p(batch["count"].to_numpy())) for batch in batches)
                yield model, kind, common_direction(blocks)


def _templates() -> jinja2.Environment:
    singulars, plurals = zip(*((one, each) for one, many in LISTED.items() for each in many), strict=True)
    templates = jinja2.Environment(loader=jinja2.FileSystemLoader(_FOLDER), undefined=jinja2.StrictUndefined)
    templates.filters["literal"] = literal
    templates.globals.update(
        table=_table,
        constants=constants,
        contexts=CONTEXT_TABLES,
        build_id=_BUILD_ID,
        singular_words=_list(singulars),
        plural_words=_list(plurals),
        endings=ENDINGS,
        function_words=_list(sorted(FUNCTION_WORDS)),
        qualifiers=[line.split(": ") for line in word_list("qualifiers.txt")],
        means=_MEANS,
    )
    return templates


@cache
def _definitions() -> list[tuple[CatalogEntry, str]]:
    """Each view and macro, with its definition and then its comments, which replacing it erases."""
    templates, definitions = _templates(), []
    for file in ("views.sql", *sorted(f"macros/{file.name}" for file in _FOLDER.glob("macros/*.sql"))):
        for found in _DEFINITION.finditer(templates.get_template(file).render()):
            sql, name = found["sql"], identifier(found["name"])
            kind = "MACRO TABLE" if " AS TABLE\n" in sql else found["kind"]
            statements = [sql, f"COMMENT ON {kind} {name} IS {literal(found['comment'])}"]
            for column, comment in _COLUMN.findall(sql) if kind == "VIEW" else ():
                statements.append(f"COMMENT ON COLUMN {name}.{identifier(column)} IS {literal(comment)}")
            definitions.append(
                (CatalogEntry(kind, "main", found["name"], found["comment"]), ";\n".join(statements))
            )
    return definitions


def _mark(entry: CatalogEntry) -> str:
    return f"{zlib.crc32(f'{entry.name} {entry.comment}'.encode()):08x}"


def installed(
    connection: duckdb.DuckDBPyConnection, database: str, listed: list[CatalogEntry]
) -> list[CatalogEntry]:
    """The `listed` views and macros that are ours. One that an analyst has replaced has lost our comment."""
    marks = connection.execute(
        f"SELECT value FROM {identifier(database)}.kg_meta WHERE key = '{MARKS}'"
    ).fetchone()
    return [
        entry
        for entry in listed
        if entry.schema == "main" and entry.comment and entry.kind.startswith(("VIEW", "MACRO"))
        if (_mark(entry) in marks[0] if marks else entry.name in _UNMARKED)
    ]


def install(connection: duckdb.DuckDBPyConnection, *, has_same_vectors: bool = False) -> None:
    """Create or replace them in the connection's current database, once its tables are filled.

    An analyst's own table, view or macro keeps its name, and ours of that name is left out.
    `has_same_vectors` says that no vector has changed since they were last installed.
    """
    (database,) = connection.execute("SELECT current_database()").fetchall()[0]
    listed = entries(connection, database)
    ours = installed(connection, database, listed)
    theirs = {entry.key for entry in listed if entry not in ours}
    means = _vector_means(connection)
    if has_same_vectors and any(entry.name == "kg_vector_mean" for entry in ours):
        rows = connection.execute("FROM kg_vector_mean").fetchall()
        means = ((model, kind, np.array(mean, np.float32)) for model, kind, mean in rows)
    of_means = "".join(
        f", ('{model}', '{kind}', '[{', '.join(map(str, mean))}]')" for model, kind, mean in means
    )
    build = connection.execute("SELECT value FROM kg_meta WHERE key = 'build_id'").fetchone()
    marks = []
    connection.begin()  # or each of some hundred statements would wait for the disk
    for entry, statements in _definitions():
        if entry.key in theirs:
            warn(f"Your own {entry.name} is kept, so kgstore's of that name is left out.")
            continue
        marks.append(_mark(entry))
        connection.execute(
            statements.replace(_MEANS, of_means).replace(_BUILD_ID, literal(build[0]) if build else "NULL")
        )
    connection.execute(f"DELETE FROM kg_meta WHERE key = '{MARKS}'")
    connection.execute(f"INSERT INTO kg_meta (key, value) VALUES ('{MARKS}', '{' '.join(marks)}')")
    connection.commit()
