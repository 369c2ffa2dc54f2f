"""The token sequences that CRX and CCX are trained on (Shalaby and Zadrozny 2018, sections 3.1 and 3.2)."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, groupby
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa

from kgstore.pipeline.knowledge_tables import known
from kgstore.pipeline.linked import meanings
from kgstore.pipeline.shards import read_rows, shard_number, write_rows
from kgstore.pipeline.stage import Job
from kgstore.store.arrays import Folder
from kgstore.text.tokens import words


@dataclass(frozen=True)
class EmbedSettings:
    dimensions: int = 200
    window: int = 9
    negative: int = 5
    sample: float = 3e-5  # thins frequent words, which buys more per minute than another epoch would
    # The CRX corpus has each paragraph twice, as words and with entities, so an epoch is two readings.
    crx_epochs: int = 2
    ccx_epochs: int = 3
    # A small corpus gets more epochs, until it has been given about this many tokens.
    least_tokens: int = 20_000_000
    most_epochs: int = 20
    word_count: int = 8  # four occurrences, each read twice
    entity_count: int = 3
    # An entity with a text of its own is put into it at this interval, so that it gets a vector though no
    # other text mentions it. A long text has it once a paragraph, lest it drown the real mentions.
    own_interval: int = 8
    short_text_sentences: int = 6
    own_text_words: int = 8  # a record with less has only its name, which says nothing new
    # A gloss never holds the word that it defines. Where glosses are most of the corpus, each is read between
    # the names of its synset and of that one's parents, or most words would hardly be seen at all.
    named_glosses: bool = False
    # When a store is extended, a known word moves in proportion to how much of its use is new, up to this.
    most_drift: float = 0.5


PRESETS = {
    "default": EmbedSettings(),
    "paper": EmbedSettings(dimensions=500, sample=1e-3, crx_epochs=10, ccx_epochs=10),
    "starter": EmbedSettings(
        dimensions=100, crx_epochs=2, ccx_epochs=2, least_tokens=0, word_count=6, named_glosses=True
    ),
    "quick": EmbedSettings(dimensions=100, window=5, crx_epochs=1, ccx_epochs=2, least_tokens=0),
}


ENTITY = "#"  # no word starts with it
JOINER = "_"  # no word holds it
_LINE = 120  # tokens after which a line ends with its sentence
END_OF_LINE = -1
_COUNTS = pa.schema([("token", "string"), ("count", "int32")])
# Per entity: whether it goes into its own text, and whether a found mention of it is worth a CCX token.
HAS_TEXT, IS_TOPIC = 1, 2


def _plain(text: str) -> list[str]:
    return [word for word in words(text) if not word.isdigit() or len(word) == 4]  # of numbers, only years


def _with_entities(text: str, mentions: Sequence[dict[str, Any]], met: set[int]) -> list[str]:
    """Names become one token each. A common noun does so only once a line, since it is a word too."""
    tokens: list[str] = []
    position = 0
    for mention in mentions:
        entity, start, end = mention["entity_id"], mention["start"], mention["end"]
        if entity is None and " " not in mention["term"]:
            continue
        if entity in met and text[start:end].islower() and " " not in mention["term"]:
            continue
        tokens += _plain(text[position:start])
        if entity is None:
            tokens.append(mention["term"].replace(" ", JOINER))
        else:
            tokens.append(f"{ENTITY}{entity}")
            met.add(entity)
        position = end
    return tokens + _plain(text[position:])


def interleaved(tokens: list[str], own: str, interval: int) -> list[str]:
    return [
        token
        for start in range(0, len(tokens), interval)
        for token in (own, *tokens[start : start + interval])
    ]


def _crx_lines(
    sentences: Sequence[Any], own: str | None, settings: EmbedSettings
) -> Iterator[tuple[list[str], list[str]]]:
    plain: list[str] = []
    linked: list[str] = []
    met: set[int] = set()
    for number, (_, _, text, mentions) in enumerate(sentences, 1):
        plain += _plain(text)
        linked += _with_entities(text, mentions, met)
        is_opening = number == min(settings.short_text_sentences, len(sentences))
        if len(plain) >= _LINE or number == len(sentences) or is_opening:
            if own:
                interval = settings.own_interval if number <= settings.short_text_sentences else _LINE // 2
                linked = interleaved(linked, own, interval)
            yield plain, linked
            plain, linked, met = [], [], set()


def _ccx_line(sentences: Sequence[Any], own: str | None, flags: Any, settings: EmbedSettings) -> list[str]:
    """The entities in reading order, leaving out the repeats that would fill a window with one of them."""
    tokens: list[str] = []
    for _, _, _, mentions in sentences:
        for mention in mentions:
            entity = mention["entity_id"]
            if (
                entity is not None
                and mention["how"] != "own"
                and (mention["how"] == "link" or flags[entity] & IS_TOPIC)
            ):
                token = f"{ENTITY}{entity}"
                if token not in tokens[-settings.window :]:
                    tokens.append(token)
    if own:
        opening = 3 * settings.window
        return interleaved(tokens[:opening], own, 3) + interleaved(tokens[opening:], own, 2 * settings.window)
    return tokens


def write_lines(lines: Sequence[list[str]], out: Path, name: str) -> None:
    """Writes the tokens with their counts, and an array of the text in which each token is its row there."""
    counts = Counter(chain.from_iterable(lines))
    write_rows(out / f"{name}.parquet", _COUNTS, list(counts.items()))
    rows = {token: row for row, token in enumerate(counts)}
    text = np.fromiter(map(rows.__getitem__, chain.from_iterable(lines)), np.int32)
    ends = np.cumsum([len(line) for line in lines], dtype=np.int64)
    Folder(out).save_array(name, np.insert(text, ends, END_OF_LINE))


def write_contexts(shard: Path, out: Path, settings: EmbedSettings) -> None:
    """Writes `words-N`, `linked-N` and `ccx-N`, as `write_lines` does."""
    flags, names = Folder(out).array("flags").data, Folder(out).strings("names")
    plain, linked, ccx = [], [], []
    for entity, group in groupby(
        read_rows(shard, "entity_id", "kind", "text", "mentions"), lambda row: row[0]
    ):
        sentences = list(group)
        own = f"{ENTITY}{entity}" if flags[entity] & HAS_TEXT else None
        name, _, parents = names[entity].partition("\n") if settings.named_glosses else ("", "", "")
        for as_words, with_entities in _crx_lines(sentences, own, settings):
            if name:
                as_words = [*words(parents), *words(name), *as_words]
                with_entities = interleaved(
                    [*words(name), *with_entities], f"{ENTITY}{entity}", settings.own_interval
                )
            plain.append(as_words)
            linked.append(with_entities)
        if len(line := _ccx_line(sentences, own, flags, settings)) > 1:
            ccx.append(line)
    for name, lines in (("words", plain), ("linked", linked), ("ccx", ccx)):
        write_lines(lines, out, f"{name}-{shard_number(shard)}")


_OWN_INTERVAL = 4  # so that the shortest line has its entity often enough to be trained
_ENTITIES_A_SHARD = 10_000
_CLEAR_PRIOR = 0.6  # from which a word or a phrase stands for its likeliest entity


def write_known_contexts(job: Job, sql: duckdb.DuckDBPyConnection) -> None:
    """Writes `linked-known-N` and `ccx-known-N`, as `write_contexts` does for a shard of text."""
    sql.execute(
        f"""WITH item AS (
                SELECT entity_id, word AS term, position FROM {known(job, "distinctive")}
                UNION ALL SELECT entity_id, regexp_extract(concept, '\\S+$'), 0 FROM {known(job, "concepts")}
                          WHERE position <= 2
                UNION ALL SELECT entity_id, phrase, 1000 + 1 / count FROM {known(job, "contexts")} WHERE role = 'np'
            ), topic AS (
                SELECT term, entity_id AS other FROM {meanings(job)}
                JOIN {job.table("identify", "kg_entity")} e ON id = entity_id
                WHERE prior >= {_CLEAR_PRIOR} AND (kind <> 'synset' OR e.proper)
            )
            SELECT entity_id, list(term ORDER BY position, term) FILTER (position < 1000),
                   list(other ORDER BY position, term) FILTER (position > 0 AND other <> entity_id)
            FROM item LEFT JOIN topic USING (term)
            WHERE entity_id IN (SELECT entity_id FROM {known(job, "distinctive")})
            GROUP BY entity_id ORDER BY md5(entity_id::VARCHAR)"""
    )
    shard = 0
    while rows := sql.fetchmany(_ENTITIES_A_SHARD):
        linked, ccx = [], []
        for entity, signature, others in rows:
            own = f"{ENTITY}{entity}"
            linked.append([*interleaved(signature, own, _OWN_INTERVAL), own])
            if others:
                ccx.append(
                    [*interleaved([f"{ENTITY}{other}" for other in dict.fromkeys(others)], own, 3), own]
                )
        write_lines(linked, job.scratch, f"linked-known-{shard}")
        write_lines(ccx, job.scratch, f"ccx-known-{shard}")
        shard += 1
