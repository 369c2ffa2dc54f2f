"""How the texts use each candidate phrase: in how many documents, and whether with a capital."""

from collections import Counter
from pathlib import Path

import duckdb
import pyarrow as pa

from kgstore.pipeline.link.dictionary import Dictionary, save_dictionary
from kgstore.pipeline.link.settings import SETTINGS
from kgstore.pipeline.shards import read_rows, shard_number, sizes, write_rows
from kgstore.pipeline.stage import Job
from kgstore.store.quoting import parquet
from kgstore.text.sentences import sentence_spans
from kgstore.text.tokens import TOKEN, fold_all

_USAGE = pa.schema([("number", "int32"), ("upper", "bool"), ("documents", "int32")])


def _is_in_longer_name(spelled: list[str], index: int) -> bool:
    """The capital of `Bank` in `Nobody Bank` says nothing about how `bank` is written."""
    neighbours = spelled[max(index - 1, 1) : index] + spelled[index + 1 : index + 2]
    return spelled[index][0].isupper() and any(word[0].isupper() for word in neighbours)


def _count_shard(shard: Path, dictionary_path: Path, out: Path) -> None:
    dictionary = Dictionary(dictionary_path)
    counts: Counter[tuple[int, bool]] = Counter()
    for kind, text in read_rows(shard, "kind", "text"):
        if kind in ("redirect", "disambiguation"):
            continue
        seen = set()
        for paragraph in text[: SETTINGS.usage_characters].split("\n"):
            for first, last in sentence_spans(paragraph):
                spelled = TOKEN.findall(paragraph[first:last])
                words = fold_all(spelled)
                start = 0
                while start < len(words):
                    if not (found := dictionary.at(words, start)):
                        start += 1
                        continue
                    end, number = found[-1]
                    telling = "".join(spelled[start or 1 : end])  # a sentence's first capital tells nothing
                    if telling and not (end - start == 1 and _is_in_longer_name(spelled, start)):
                        seen.add((number, telling != telling.lower()))
                    start = end
        counts.update(seen)
    write_rows(out / f"usage-{shard_number(shard)}.parquet", _USAGE, [(*key, n) for key, n in counts.items()])


def count_usage(job: Job, sql: duckdb.DuckDBPyConnection) -> None:
    """Make the table `usage(term, lower, upper)` for the terms of the table `candidate`."""
    sql.execute(
        """CREATE TABLE sought AS
           SELECT row_number() OVER (ORDER BY form) - 1 AS number, form
           FROM (SELECT term AS form FROM candidate UNION SELECT term FROM discovered
                 UNION SELECT form FROM plural_form)"""
    )
    dictionary = save_dictionary(job.scratch / "sought", sql, "sought").path
    shards = job.files("read", "documents-*.parquet")
    job.map("usage", _count_shard, [(shard, dictionary, job.scratch) for shard in shards], sizes(shards))
    sql.execute(
        f"""CREATE TABLE usage AS
            SELECT term, sum(lower)::BIGINT AS lower, sum(upper)::BIGINT AS upper FROM (
                -- `apples` counts for `apple`; `Apples` is a name of its own, or nothing.
                SELECT if(u.upper, form, coalesce(plural_form.term, form)) AS term,
                       if(u.upper, 0, documents) AS lower, if(u.upper, documents, 0) AS upper
                FROM {parquet(job.scratch, "usage-*.parquet")} u
                JOIN sought USING (number) LEFT JOIN plural_form USING (form)
                UNION ALL FROM {job.table("knowledge", "usage")}
                UNION ALL SELECT term, lower, upper FROM base.kg_phrase)
            GROUP BY term;
            DROP TABLE sought"""
    )
