"""The `link` stage: what each term can mean, and every mention of one in the texts."""

from functools import lru_cache
from pathlib import Path

import duckdb

from kgstore.pipeline.functions import add_text_functions
from kgstore.pipeline.knowledge_tables import known
from kgstore.pipeline.link import scope
from kgstore.pipeline.link.candidates import (
    adopt_network_terms,
    count_usage,
    final_meanings,
    gather_candidates,
    list_discovered,
    weigh_meanings,
)
from kgstore.pipeline.link.dictionary import SETTINGS, LinkInventory, save_inventory
from kgstore.pipeline.link.linker import DocumentLinker, Link
from kgstore.pipeline.linked import citations
from kgstore.pipeline.shards import SENTENCES, read_rows, shard_number, sizes, write_rows
from kgstore.pipeline.stage import Counts, Job, Stage
from kgstore.pipeline.workings import earlier_working


@lru_cache(maxsize=1)
def _inventory(path: Path, written: int) -> LinkInventory:
    """A worker keeps the entries that it has unpacked from one shard to the next."""
    return LinkInventory(path)


def _link_shard(shard: Path, path: Path, out: Path) -> int:
    inventory = _inventory(path, (path / "forms.trie").stat().st_mtime_ns)
    folder = inventory.folder
    docs, owners = folder.array("docs"), folder.array("owners")
    titles = folder.index("targets")
    rows = []
    for doc, kind, text, links in read_rows(shard, "doc", "kind", "text", "links"):
        if kind in ("redirect", "disambiguation") or not text:
            continue
        own = int(owners[docs.searchsorted(doc)])
        resolved: list[Link] = [(link["start"], link["end"], titles.get(link["target"])) for link in links]
        sentences = DocumentLinker(inventory, own).sentences(
            text, [link for link in resolved if link[2] >= 0]
        )
        rows += [(own, kind, position, *sentence) for position, sentence in enumerate(sentences)]
    write_rows(out / f"sentences-{shard_number(shard)}.parquet", SENTENCES, rows)
    return len(rows)


def _save_for_workers(job: Job, sql: duckdb.DuckDBPyConnection) -> Path:
    folder = save_inventory(job.scratch / "inventory", sql)
    owners = sql.execute(f"FROM {job.table('identify', 'owners')} ORDER BY doc").to_arrow_table()
    folder.save_array("docs", owners["doc"].to_numpy())
    folder.save_array("owners", owners["entity_id"].to_numpy())
    targets = sql.execute(f"FROM {job.table('identify', 'targets')}").to_arrow_table()
    folder.save_index("targets", targets["title"].to_pylist(), targets["entity_id"].to_numpy())
    return folder.path


def _write_tables(job: Job, sql: duckdb.DuckDBPyConnection, *, is_narrowed: bool) -> Counts:
    sql.execute(
        f"""CREATE VIEW mention AS
            SELECT source_id, m.term, m.entity_id, m.how
            FROM (SELECT entity_id AS source_id, unnest(mentions) AS m FROM {job.table("link", "sentences-*")});
            CREATE TABLE mentioned AS
            SELECT term, entity_id, sum(count)::BIGINT AS count FROM (
                SELECT term, entity_id, count(*) AS count FROM mention GROUP BY ALL
                UNION ALL SELECT term, entity_id, mentions FROM {known(job, "names")}
                UNION ALL SELECT term, NULL, count FROM {job.table("knowledge", "terms")} WHERE count > 0)
            GROUP BY ALL"""
    )
    job.write(sql, "working-plurals", "FROM plural_form")
    job.write(
        sql,
        "kg_phrase",
        """SELECT term, known.display, coalesce(new.count, 0) + coalesce(old.count, 0) AS count,
                  coalesce(usage.lower, 0) AS lower, coalesce(usage.upper, 0) AS upper,
                  term IN (FROM discovered) AS discovered
           FROM (
               -- A term that is ever a common noun shows as one, unless that is far from its main use.
               SELECT term, arg_max(display, (round(prior * if(proper AND NOT is_field, 1, 10), 6), display)) AS display
               FROM (SELECT term, display, prior, proper, is_field FROM meaning
                     WHERE NOT is_listed OR term NOT IN (SELECT term FROM lexicon
                         WHERE share > 0.5 AND entity_id IS NULL)
                     UNION ALL SELECT term, display, share, is_capital(display), false FROM lexicon
                     WHERE share > 0 AND entity_id IS NULL
                     UNION ALL SELECT term, term, 0, false, false FROM discovered)
               GROUP BY term) known
           LEFT JOIN (SELECT term, sum(count)::BIGINT AS count FROM mentioned GROUP BY term) new USING (term)
           LEFT JOIN usage USING (term) LEFT JOIN base.kg_phrase old USING (term)
           WHERE in_scope(term)""",
    )
    if is_narrowed:
        job.write(sql, "replaced-kg_phrase", "FROM scope")
    # An anchor that is too seldom a link is no term. Without its counts, the next build would take it for one.
    job.write(
        sql,
        "working-usage",
        f"""FROM usage SEMI JOIN (FROM {job.table("identify", "kg_alias")} WHERE source = 'anchor') USING (term)
            ANTI JOIN {job.table(job.name, "kg_phrase")} USING (term)""",
    )
    job.write(
        sql,
        "kg_link",
        f"""SELECT target_id, source_id, bool_or(explicit) AS explicit FROM (
                -- Of the mentions that were found, those that an editor might have linked.
                SELECT entity_id AS target_id, source_id, how = 'link' AS explicit FROM mention
                WHERE how = 'link' OR (how IN ('alias', 'context') AND entity_id IN (
                    SELECT id FROM entity WHERE kind <> 'synset' OR proper))
                UNION ALL SELECT other_id, entity_id, true FROM {job.table("identify", "pointers")}
                -- A record that comes again brings all its categories and facets.
                UNION ALL SELECT target_id, source_id, explicit FROM base.kg_link
                WHERE source_id NOT IN (SELECT entity_id FROM {job.table("identify", "names")} WHERE kind = 'record'))
            WHERE target_id <> source_id GROUP BY ALL""",
    )
    job.write(
        sql,
        "kg_citation",
        f"""SELECT entity_id, sum(texts)::INTEGER AS texts, sum(links)::INTEGER AS links
            FROM (SELECT entity_id, texts, links FROM {known(job, "entities")} UNION ALL FROM base.kg_citation)
            GROUP BY entity_id""",
    )
    job.write(sql, "meanings", final_meanings(citations(job)))
    totals = "SELECT coalesce(sum(count), 0)::BIGINT, (SELECT count(*) FROM discovered) FROM mentioned"
    return dict(zip(("mentions", "discovered phrases"), sql.execute(totals).fetchall()[0], strict=True))


def run(job: Job) -> Counts:
    with job.sql() as sql:
        add_text_functions(sql)
        for name in ("alias", "entity", "word", "lexicon"):
            sql.execute(f"CREATE VIEW {name} AS FROM {job.table('identify', 'kg_' + name)}")
        list_discovered(job, sql)
        adopt_network_terms(job, sql)
        sql.execute("CREATE MACRO in_scope(term) AS true")
        if plurals := earlier_working(job, sql, "plurals"):
            scope.narrow(job, sql, plurals)
        gather_candidates(sql)
        if plurals:
            sql.execute(scope.OTHER_PLURALS)
        count_usage(job, sql)
        sql.execute("DELETE FROM discovered WHERE term NOT IN (SELECT term FROM usage) OR NOT in_scope(term)")
        weigh_meanings(sql)
        inventory = _save_for_workers(job, sql)
        shards = job.files("read", "documents-*.parquet")
        sentences = job.map(
            "mentions", _link_shard, [(shard, inventory, job.out) for shard in shards], sizes(shards)
        )
        return {"sentences": sum(sentences), **_write_tables(job, sql, is_narrowed=bool(plurals))}


STAGE = Stage("link", run, needs=("knowledge", "networks", "read", "identify"), settings=SETTINGS)
