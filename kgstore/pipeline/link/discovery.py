"""The jargon and multiword names of untitled texts, which no title or anchor announces."""

import re
from collections import Counter
from pathlib import Path

import duckdb
import pyarrow as pa

from kgstore.paths import word_list
from kgstore.pipeline.link.settings import SETTINGS
from kgstore.pipeline.shards import read_rows, shard_number, write_rows
from kgstore.pipeline.stage import Job
from kgstore.store.quoting import parquet
from kgstore.text.tokens import FUNCTION_WORDS, words

_GRAMS = pa.schema([("gram", "string"), ("texts", "int32")])
_PAUSE = re.compile(r"[\n,;:!?()\[\]{}<>\"|=*/\\]|\.(?!\w)|\s-+\s")
_IN_NO_NAME = FUNCTION_WORDS.union(*map(str.split, word_list("past_forms.txt")))
_LONGEST = 3
_MOST_ADOPTED = 1_000_000  # of a network's terms, the most frequent; the rest are too rare to get a context


def _grams(text: str) -> set[str]:
    """The runs of up to three content words that no punctuation interrupts."""
    found: set[str] = set()
    for clause in _PAUSE.split(text):
        run: list[str] = []
        for word in words(clause):
            if word in _IN_NO_NAME or len(word) > 30 or not any(map(str.isalpha, word)):
                run = []
            else:
                run = [*run[1 - _LONGEST :], word]
                found.update(" ".join(run[first:]) for first in range(len(run)))
    return found


def _count_shard(shard: Path, out: Path) -> int:
    texts = [text for kind, text in read_rows(shard, "kind", "text") if kind == "text"]
    counts = Counter(gram for text in texts for gram in _grams(text))
    write_rows(out / f"grams-{shard_number(shard)}.parquet", _GRAMS, list(counts.items()))
    return len(texts)


def discover(job: Job, sql: duckdb.DuckDBPyConnection) -> None:
    """Make the table `discovered(term)`, with what the base store had discovered too."""
    tasks = [(shard, job.scratch) for shard in job.files("read", "documents-*.parquet")]
    total = sum(job.map("phrases", _count_shard, tasks)) + 1
    sql.execute(
        f"""
        CREATE TABLE discovered AS
        WITH gram AS MATERIALIZED (
            SELECT gram, sum(texts) / {total} AS p, string_split(gram, ' ') AS parts
            FROM {parquet(job.scratch, "grams-*.parquet")} GROUP BY gram HAVING sum(texts) >= {SETTINGS.phrase_texts}
        ), joint AS (
            SELECT gram, p, array_to_string(parts[:cut], ' ') AS head, array_to_string(parts[cut + 1:], ' ') AS tail,
                   parts[-1] AS last
            FROM gram, (VALUES (1), (2)) AS cuts(cut) WHERE cut < len(parts)
        ), english AS MATERIALIZED (
            SELECT stem, sum(noun) AS noun, sum(verb + modifier) AS other
            FROM word GROUP BY stem HAVING sum(noun + verb + modifier) > 0
        )
        SELECT joint.gram AS term
        FROM joint JOIN gram h ON h.gram = head JOIN gram t ON t.gram = tail JOIN word ON word = last
        LEFT JOIN english USING (stem)
        -- A name ends in a noun, or in a word that the dictionary lacks.
        WHERE (english.stem IS NULL AND NOT ends_with(last, 'ed')) OR word.noun > 0.3 * (word.verb + word.modifier)
           OR (ends_with(last, 's') AND english.noun > 0)
        GROUP BY joint.gram
        HAVING min(ln(joint.p / (h.p * t.p)) / -ln(joint.p)) >= {SETTINGS.phrase_association}
        UNION
        SELECT gram FROM gram JOIN word ON word = gram ANTI JOIN english USING (stem)
        WHERE length(gram) > 2 AND NOT contains(gram, '''')
        UNION
        SELECT term FROM base.kg_phrase WHERE discovered
        UNION
        SELECT term FROM {job.table("knowledge", "terms")} WHERE discovered
        """
    )


def adopt_network_terms(job: Job, sql: duckdb.DuckDBPyConnection) -> None:
    """Look for the terms of imported IsA networks too, so that they get contexts and vectors."""
    sql.execute(
        f"""INSERT INTO discovered
            SELECT term FROM (SELECT unnest([instance, concept]) AS term, count FROM {job.table("networks", "rows-*")})
            SEMI JOIN (FROM word ANTI JOIN function_word USING (word)) a ON a.word = split_part(term, ' ', 1)
            SEMI JOIN (FROM word ANTI JOIN function_word USING (word)) z ON z.word = split_part(term, ' ', -1)
            ANTI JOIN alias USING (term) ANTI JOIN discovered USING (term)
            WHERE len(string_split(term, ' ')) <= {_LONGEST} AND regexp_matches(term, '\\pL')
            GROUP BY term ORDER BY sum(count) DESC, term LIMIT {_MOST_ADOPTED}"""
    )
