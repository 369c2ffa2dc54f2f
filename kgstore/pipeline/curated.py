"""The curated tables, as rows of the `knowledge` stage and as the store's backbone, lexicon and verbs.

A row replaces what the base store or an earlier table has for its concept, term, name or verb.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

from kgstore.io.notes import Skips
from kgstore.io.streams import Source, decode
from kgstore.pipeline.shards import as_table
from kgstore.pipeline.stage import Job
from kgstore.sources.curated import (
    BackboneRow,
    LexiconRow,
    NameRow,
    curated_kind,
    normalised,
    read_curated,
    top_kinds,
)
from kgstore.text.names import title_key
from kgstore.text.tokens import normalize

_SYNSET = r"\.n\.\d+$"
_LESSER_SENSE = (
    0.1  # the share of a backbone concept among its word's senses, where the lexicon leaves it out
)
_TEXTS = (
    "round(1.5 * 4 ** fame)::INTEGER"  # that would refer to a name, in an encyclopedia of 200,000 articles
)
_TEXT, _LIST, _REAL = pa.string(), pa.list_(pa.string()), pa.float64()
_SCHEMAS = {
    "backbone": {
        "concept": _TEXT,
        "display": _TEXT,
        "key": _TEXT,
        "parents": _LIST,
        "kind": _TEXT,
        "covers": _LIST,
    },
    "lexicon": {
        **{"term": _TEXT, "display": _TEXT, "noun": _REAL, "share": _REAL},
        **{"same": _TEXT, "concepts": _LIST, "key": _TEXT},
    },
    "named": {
        "key": _TEXT,
        "name": _TEXT,
        "concepts": _LIST,
        "fame": _REAL,
        "aliases": _LIST,
        "is_plain": pa.bool_(),
    },
    "verb": {"verb": _TEXT, "role": _TEXT, "concepts": _LIST},
}

# An entity that no other source has is a target. A synset that the store lacks is left out.
_ROWS = f"""
    CREATE MACRO kind_of(key) AS if(regexp_matches(key, '{_SYNSET}'), 'synset', 'target');
    CREATE MACRO a_name(name, source, links, mentions, upper) AS
        {{'name': name, 'source': source, 'links': links, 'mentions': mentions, 'lower': if(upper > 0, 0, NULL),
          'upper': upper, 'prior': NULL}};
    INSERT INTO row BY NAME
    SELECT 'target' AS kind, key, display AS name, false AS proper, [a_name(display, 'title', 0, 0, NULL)] AS names
    FROM backbone
    UNION ALL BY NAME
    SELECT 'target' AS kind, key, name, is_capital(name) AS proper, texts, texts // 2 AS links,
           [a_name(name, 'title', texts // 2, texts, if(is_plain OR NOT is_capital(name), NULL, texts))]
           || [a_name(alias, 'redirect', 0, 1 + texts // 4, NULL) FOR alias IN aliases] AS names
    FROM (SELECT *, {_TEXTS} AS texts FROM named)
    UNION ALL BY NAME
    SELECT if(key IN (SELECT key FROM backbone), 'target', kind_of(key)) AS kind, key,
           bool_and(is_capital(display)) AS proper, list(a_name(display, 'redirect', 0, 0, NULL) ORDER BY display)
               AS names
    FROM lexicon WHERE key IS NOT NULL GROUP BY key
    UNION ALL BY NAME
    SELECT 'synset' AS kind, unnest(covers) AS key FROM backbone
"""


def _key(written: str) -> str:
    """As articles are keyed, so that a name and its article are one entity."""
    return written if re.search(_SYNSET, written) else title_key(written)


def _last_of_each(tables: Iterable[list[Any]], key: Any) -> dict[Any, list[Any]]:
    """The rows by their key, from the last table that has it."""
    found: dict[Any, list[Any]] = {}
    for rows in tables:
        own = defaultdict(list)
        for row in rows:
            own[key(row)].append(row)
        found |= own
    return found


def _backbone(sql: duckdb.DuckDBPyConnection, given: dict[str, BackboneRow]) -> list[tuple[Any, ...]]:
    """All of it, since a row that changes can change the top kind of those below."""
    rows: dict[str, tuple[str, str, list[str], list[str]]] = {
        concept: (display, key, parents, [])
        for concept, display, key, parents in sql.execute(
            """SELECT concept, coalesce(display, concept), key, parents FROM base.kg_backbone
               JOIN base.kg_entity ON id = entity_id LEFT JOIN base.kg_term ON term = concept"""
        ).fetchall()
    }
    tops = {
        top for (top,) in sql.execute("SELECT concept FROM base.kg_backbone WHERE kind = concept").fetchall()
    }
    tops = (tops - given.keys()) | {concept for concept, row in given.items() if row.top}
    for concept, row in given.items():
        key = row.synset or (rows[concept][1] if concept in rows else f"{row.concept} (concept)")
        rows[concept] = (row.concept, key, normalised(row.parents), row.covers)
    kinds = top_kinds({concept: row[2] for concept, row in rows.items()}, tops)
    return [(concept, *row[:3], kinds[concept], row[3]) for concept, row in rows.items()]


def _senses(
    listed: dict[str, list[LexiconRow]],
    concepts: Iterable[BackboneRow],
    names: Iterable[NameRow],
    settled: set[str],
) -> dict[str, list[LexiconRow]]:
    """The lexicon, with the senses that the other tables imply. The `settled` terms have theirs in the base."""
    for row in concepts:
        for written in (row.concept, *row.synonyms):
            senses = listed.setdefault(normalize(written), [])
            if not any(each.same and normalize(each.same) == normalize(row.concept) for each in senses):
                noun, share = (senses[0].noun, _LESSER_SENSE) if senses else (1.0, 1.0)
                senses.append(LexiconRow(written, noun or _LESSER_SENSE, share, row.concept, [], None))
    for name in names:
        if name.share is not None and (term := normalize(name.name)) not in settled:
            senses = listed.setdefault(term, [])
            noun = max(senses[0].noun, name.share) if senses else name.share
            senses.append(
                LexiconRow(name.name, noun, name.share, None, name.concepts, name.article or name.name)
            )
    return listed


def load(job: Job, sql: duckdb.DuckDBPyConnection, paths: Iterable[Path]) -> list[tuple[int, int]]:
    """Add to the table `row`, and write the outputs `curated-*`. Gives each file's sound rows and its others."""
    tables: dict[str | None, list[list[Any]]] = defaultdict(list)
    counts = []
    for path in paths:
        kind = curated_kind(decode(Source.of(path).head()).lstrip())
        skips = Skips(job.options.strict)
        tables[kind].append(list(read_curated(path, kind or "", skips, job.options.encoding)))
        counts.append((len(tables[kind][-1]), skips.count))
        for example in skips.examples:
            job.warn(f"Skipped: {example}")
    given = {normalize(row.concept): row for rows in tables["backbone"] for row in rows}
    backbone = _backbone(sql, given) if given or tables["lexicon"] else []
    keys = {row[0]: row[2] for row in backbone}
    names = {_key(row.article or row.name): row for rows in tables["names"] for row in rows}
    listed = _last_of_each(tables["lexicon"], lambda row: normalize(row.term))
    settled = {term for (term,) in sql.execute("SELECT term FROM base.kg_lexicon").fetchall()} - listed.keys()
    lexicon = []
    for term, senses in _senses(listed, given.values(), names.values(), settled).items():
        total = max(sum(each.share for each in senses if each.same or each.concepts), 1)
        for each in senses if term not in settled else ():
            same = normalize(each.same or "")
            if same and same not in keys:
                job.warn(
                    f"The lexicon says that {each.term!r} is {each.same!r}, which is not in the backbone."
                )
                continue
            share = each.share / total if same or each.concepts else 0.0
            noun = max(other.noun for other in senses)
            lexicon.append(
                (
                    term,
                    each.term,
                    noun,
                    share,
                    same or None,
                    normalised(each.concepts),
                    keys.get(same) or (each.entity and _key(each.entity)),
                )
            )
    concepts_of = cache(lambda concepts: normalised(concepts))  # a few thousand lists serve all the names
    rows = {
        "backbone": backbone,
        "lexicon": lexicon,
        "named": [
            (key, row.name, concepts_of(tuple(row.concepts)), row.fame, row.aliases, row.share is not None)
            for key, row in names.items()
        ],
        "verb": [
            (normalize(row.verb), row.role, normalised(row.concepts))
            for each in tables["verbs"]
            for row in each
        ],
    }
    for name, columns in _SCHEMAS.items():
        sql.register(name, as_table(pa.schema(columns), rows[name]))
        job.write(sql, f"curated-{name}", f"FROM {name}")
    written = {
        concept for each in (*tables["names"], *tables["lexicon"]) for row in each for concept in row.concepts
    }
    sql.register("written", pa.table({"display": pa.array(sorted(written), _TEXT)}))
    job.write(sql, "curated-displays", "SELECT normalized(display) AS term, display FROM written")
    sql.execute(_ROWS)
    return counts


def write_tables(job: Job, sql: duckdb.DuckDBPyConnection) -> None:
    """For the `identify` stage, once its table `entity_key` tells the entities."""

    def given(name: str) -> str:
        return job.table("knowledge", f"curated-{name}")

    job.write(
        sql,
        "kg_backbone",
        f"""SELECT concept, entity_id, parents, kind FROM {given("backbone")} JOIN entity_key USING (key)
            UNION ALL BY NAME FROM base.kg_backbone ANTI JOIN {given("backbone")} USING (concept)""",
    )
    job.write_changes(
        sql,
        "kg_lexicon",
        f"""SELECT l.* EXCLUDE (key), entity_id FROM {given("lexicon")} l LEFT JOIN entity_key USING (key)
            UNION ALL BY NAME FROM base.kg_lexicon ANTI JOIN {given("lexicon")} USING (term)""",
        "term",
    )
    job.write(
        sql,
        "kg_verb_lexicon",
        f"""SELECT verb, role, last(concepts) AS concepts FROM {given("verb")} GROUP BY ALL
            UNION ALL BY NAME FROM base.kg_verb_lexicon ANTI JOIN {given("verb")} USING (verb, role)""",
    )
