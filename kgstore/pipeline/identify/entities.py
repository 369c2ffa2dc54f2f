"""From documents to entities: one thing is one entity, however many sources have it."""

from collections.abc import Iterable, Iterator
from typing import Any

import duckdb

from kgstore.pipeline.identify.registry import Entity, Registry
from kgstore.pipeline.identify.synsets import Synsets
from kgstore.pipeline.identify.targets import Targets
from kgstore.pipeline.shards import create_table
from kgstore.store.database import texts_of
from kgstore.text.names import split_title, title_key
from kgstore.text.tokens import words

_DESCRIPTION = 400  # characters kept of each text's opening
_TEXT_NAME = 60  # characters of an untitled text that stand for it
ITEM = "wd:"  # before Wikidata's ids, since `Q10` is also the title of an article
_KEYED = """SELECT 1 FROM document WHERE kind <> 'text' UNION ALL SELECT 1 FROM known_entity
            UNION ALL SELECT 1 FROM anchor LIMIT 1"""


def _stream(sql: duckdb.DuckDBPyConnection, query: str) -> Iterator[Any]:
    result = sql.execute(query)
    while rows := result.fetchmany(10_000):
        yield from rows


def _opening(text: str, kind: str) -> str:
    """On one line. A gloss is followed by examples of use, which describe nothing."""
    return " ".join((text.partition("\n")[0] if kind == "synset" else text).split())


class Identities:
    """Reads the views `document`, `known_entity`, `anchor`, `word` and `stem`, and leaves its findings as tables."""

    def __init__(self, sql: duckdb.DuckDBPyConnection, embedded: Iterable[str]) -> None:
        """`embedded` are the names of the entities in a file of vectors, which count as link targets do."""
        self._sql, self._embedded = sql, list(embedded)
        # The user's documents refer to no entity by its key, so for them the base's others are left in the store.
        self._has_keys = bool(self._embedded or sql.execute(_KEYED).fetchall())
        self._registry = Registry.of_base(sql, f"kind = 'text' OR {self._has_keys}")
        self._synsets = Synsets()
        self._owners: list[tuple[int, Entity]] = []
        self._known: dict[str, Entity] = {}
        # Synsets and records refer to each other by their own ids, whatever key they end up with.
        self._by_id = {
            (entity.kind == "record", entity.external_id or entity.key): entity
            for entity in self._registry.entities
            if entity.kind == "record"
        }
        plain = f"SELECT word FROM word WHERE upper <= 2 * lower AND lower > 0 AND {self._has_keys}"
        self._plain = set(texts_of(sql, plain))

    def _looks_proper(self, name: str) -> bool:
        """For a name whose own text does not tell: by its later words, else by how the corpus writes it."""
        rest = name.partition(" ")[2]
        return rest != rest.lower() or next(iter(words(name)), "") not in self._plain

    def _documents(self, kind: str, columns: str) -> Iterator[Any]:
        return _stream(self._sql, f"SELECT doc, {columns} FROM document WHERE kind = '{kind}' ORDER BY doc")

    def _add_articles(self) -> None:
        for doc, title, lead, length, proper in self._documents(
            "article", f"title, text[:{_DESCRIPTION}], words, proper"
        ):
            key = title_key(title)
            entity = self._registry.find(key)
            if entity is not None and entity.kind == "record":
                key = f"{key} (article)"
                entity = self._registry.find(key)
            entity = entity or self._registry.add(Entity(key, title, "article"))
            # The fullest text speaks for the entity.
            if entity.kind != "article" or length > entity.words or entity.description is None:
                entity.kind, entity.name, entity.description = "article", title, " ".join(lead.split())
                entity.proper = self._looks_proper(split_title(title)[0]) if proper is None else proper
            entity.words += length
            self._registry.keys.setdefault(title, entity)
            self._owners.append((doc, entity))

    def _add_identified(self, kind: str) -> None:
        """Synsets or records: documents that come with a key."""
        is_record = kind == "record"
        columns = f"key, title, external_id, pos, text[:{_DESCRIPTION}], words, proper"
        for doc, key, title, external_id, pos, text, length, proper in self._documents(kind, columns):
            entity = self._by_id.get((is_record, key)) or (None if is_record else self._registry.find(key))
            if entity is None:
                free = key if key not in self._registry.keys else f"{key} ({kind})"
                entity = self._registry.add(Entity(free, title or key, kind, external_id or key, pos))
            if entity.kind == kind:  # a later version of a record replaces the earlier one
                entity.name, entity.description = title or key, _opening(text, kind) or entity.description
                entity.words, entity.proper = length, proper
            self._by_id[is_record, key] = entity
            if external_id:
                self._registry.keys.setdefault(external_id, entity)
            self._owners.append((doc, entity))

    def _add_items(self) -> None:
        """Wikidata's items are general knowledge, as articles are. A name and its own article are one entity."""
        columns = f"key, title, redirect, text[:{_DESCRIPTION}], proper"
        for doc, key, title, article, text, proper in self._documents("item", columns):
            entity = self._registry.find(ITEM + key)
            same = self._registry.find(title_key(article)) if article and proper else None
            if entity is None and same and same.proper and same.kind in ("article", "target"):
                entity = same
            entity = entity or self._registry.add(Entity(ITEM + key, title, "article", proper=proper))
            entity.external_id, entity.description = (
                entity.external_id or key,
                entity.description or text or None,
            )
            self._registry.keys[ITEM + key] = self._by_id[False, key] = entity
            self._registry.keys.setdefault(key, entity)
            self._owners.append((doc, entity))

    def _add_known(self, *kinds: str) -> None:
        """The entities of knowledge tables. One that another source has too is the same entity."""
        query = f"""SELECT subject, kind, key, name, synset, external_id, proper, words FROM known_entity
                    WHERE kind IN {list(kinds)} ORDER BY ALL"""
        for subject, kind, key, name, synset_key, external_id, proper, length in _stream(self._sql, query):
            entity = self._known.get(subject) or self._registry.find(key)
            if kind == "record":
                entity = self._by_id.get((True, external_id or key))
            elif entity is not None and entity.kind == "record":
                entity = None
            if entity is None and kind != "synset":
                free = key if key not in self._registry.keys else f"{key} ({kind})"
                entity = self._registry.add(Entity(free, name, kind, external_id, proper=proper))
            if entity is None:
                continue
            if kind == "record":
                self._by_id[True, external_id or key] = entity
                self._registry.keys.setdefault(external_id or key, entity)
            elif kind == "article" and entity.kind == "target":
                entity.kind, entity.proper = kind, proper
            entity.words = max(entity.words, length)
            if kind == "article" and synset_key and (synset := self._registry.find(synset_key)):
                self._registry.merge(entity, synset)
            self._known[subject] = entity

    def _add_texts(self) -> None:
        columns = f"digest, external_id, text[:{_DESCRIPTION}], words"
        for doc, digest, id, text, length in self._documents("text", columns):
            line = " ".join(text.partition("\n")[0].split())  # the title, if it has one
            name = line if len(line) <= _TEXT_NAME else line[: _TEXT_NAME - 1] + "…"
            key = f"text:{digest % (1 << 64):016x}"
            entity = self._registry.find(key) or self._registry.add(
                Entity(key, name, "text", description=" ".join(text.split()), words=length)
            )
            entity.name, entity.external_id = f"{id}: {name}" if id else name, id
            self._owners.append((doc, entity))

    def _pointers(self, column: str, kind: str) -> Iterator[tuple[int, Entity, Entity]]:
        query = f"""SELECT doc, kind = 'record', key, unnest({column}) AS other FROM document
                    WHERE kind = '{kind}' ORDER BY doc, other"""
        for doc, is_record, key, other in _stream(self._sql, query):
            if (
                found := self._registry.find(ITEM + other)
                if kind == "item"
                else self._by_id.get((is_record, other))
            ):
                yield doc, self._by_id[is_record, key], found

    def _merge_synsets(self) -> int:
        inherited = "SELECT entity_id, display, count FROM base.kg_alias WHERE source = 'lemma' ORDER BY ALL"
        for number, name, weight in _stream(self._sql, inherited):
            self._synsets.add_lemma(self._registry.entities[number], name, weight)
        for _, key, pos, names in self._documents("synset", "key, pos, names"):
            for name in names if pos == "n" else ():
                self._synsets.add_lemma(
                    self._by_id[False, key], name["text"], name["uses"] + 1 / name["rank"]
                )
        for _, child, parent in self._pointers("parents", "synset"):
            self._synsets.parents.setdefault(child, []).append(parent)
        return self._synsets.merge_with_articles(
            self._registry, dict(_stream(self._sql, "SELECT stem, idf FROM stem"))
        )

    def _resolve_targets(self) -> list[tuple[str, Entity]]:
        redirects = {
            title_key(a): title_key(b) for _, a, b in self._documents("redirect", "title, redirect") if b
        }
        pages = [title_key(title) for _, title in self._documents("disambiguation", "title")]
        # A target takes a capital if the anchors that spell it out do.
        titles = list(
            _stream(
                self._sql,
                """SELECT target, sum(CASE WHEN is_capital(text) THEN count ELSE -count END)
                                      FILTER (starts_with(lower(text), lower(split_part(target, ' (', 1)))) > 0
                   FROM anchor GROUP BY target ORDER BY length(target), target""",
            )
        )
        titles += [(title, None) for _, title in self._documents("redirect", "title")]
        if not titles:
            return []
        targets = Targets(self._registry, self._synsets, redirects, pages, self._looks_proper)
        resolved = {title: targets.resolve(title, proper) for title, proper in titles}
        return [(title, entity) for title, entity in resolved.items() if entity]

    def _resolve_embedded(self, names: list[str]) -> list[tuple[str, Entity]]:
        if not names:
            return []
        find, targets = (
            self._registry.find,
            Targets(self._registry, self._synsets, {}, (), self._looks_proper),
        )
        # Such files write a space as an underscore, so a key's own underscores arrive as spaces.
        resolved = {
            name: find(name) or find(name.replace(" ", "_")) or targets.resolve(name) for name in names
        }
        return [(name, entity) for name, entity in resolved.items() if entity]

    def settle(self) -> int:
        """Make the tables entity, entity_key, owner, known, target and pointer. Gives the number of merged synsets."""
        self._add_articles()
        self._add_identified("synset")
        self._add_known("article", "synset", "target", "field")
        merged = self._merge_synsets() if self._has_keys else 0
        targets = self._resolve_targets()
        self._add_items()
        self._add_known("record")
        self._add_identified("record")
        targets += self._resolve_embedded(self._embedded)
        self._add_texts()
        self._registry.number()
        pointers = [
            (doc, source.final.id, other.final.id, column == "parents")
            for column in ("parents", "related")
            for kind in ("synset", "record", "item")
            for doc, source, other in self._pointers(column, kind)
        ]
        sql, registry = self._sql, self._registry
        create_table(
            sql,
            "pointer",
            {"doc": "int64", "entity_id": "int32", "other_id": "int32", "is_parent": "bool"},
            pointers,
        )
        create_table(
            sql, "owner", {"doc": "int64", "entity_id": "int32"}, [(d, e.final.id) for d, e in self._owners]
        )
        known = [(subject, entity.final.id) for subject, entity in self._known.items()]
        create_table(sql, "known", {"subject": "string", "entity_id": "int32"}, known)
        create_table(
            sql,
            "target",
            {"title": "string", "entity_id": "int32"},
            [(t, e.final.id) for t, e in dict(targets).items()],
        )
        create_table(
            sql,
            "entity_key",
            {"key": "string", "entity_id": "int32"},
            [(k, e.final.id) for k, e in registry.keys.items()],
        )
        texts = dict.fromkeys(("key", "name", "kind", "external_id", "pos", "description"), "string")
        create_table(
            sql,
            "entity",
            {"id": "int32", **texts, "words": "int32", "proper": "bool"},
            [
                (e.id, e.key, e.name, e.kind, e.external_id, e.pos, e.description, e.words, e.proper)
                for e in registry.entities
            ],
        )
        sql.execute(
            f"""INSERT INTO entity_key SELECT key, entity_id FROM base.kg_entity_key ANTI JOIN entity ON id = entity_id;
                INSERT INTO entity BY NAME
                SELECT id, {", ".join(texts)}, words, proper FROM base.kg_entity ANTI JOIN entity USING (id)"""
        )
        return merged
