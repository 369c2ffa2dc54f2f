"""The step of the `identify` stage that adds a field's entities and names to those of the other sources."""

from typing import Any

import duckdb

from kgstore.pipeline.distil import stem_vectors
from kgstore.pipeline.field.backbone import Backbone
from kgstore.pipeline.field.hierarchy import FieldNode, Hierarchy
from kgstore.pipeline.field.kinds import infer_kinds
from kgstore.pipeline.field.meanings import MeaningChooser, find_options
from kgstore.pipeline.field.usage import read_contexts
from kgstore.pipeline.field.vocabulary import SETTINGS, find_terms
from kgstore.pipeline.shards import SHARD_SPAN, create_table
from kgstore.pipeline.stage import Counts, Job
from kgstore.text.terms.terminology import English, WordClasses
from kgstore.text.tokens import normalize

_EXAMPLE = 400  # characters
_COLUMNS = {
    "learned": {
        "id": "int32",
        **dict.fromkeys(("key", "name", "description", "signature"), "string"),
        "proper": "bool",
    },
    "learned_name": {"term": "string", "entity_id": "int32", "display": "string", "count": "float64"},
    "learned_kind": {
        "instance_entity_id": "int32",
        "concept_entity_id": "int32",
        **dict.fromkeys(("instance", "concept", "pattern", "example"), "string"),
    },
}


def _rows(
    hierarchy: Hierarchy, judge: MeaningChooser, first_id: int, listed: set[str]
) -> dict[str, list[tuple[Any, ...]]]:
    """The rows of the tables in `_COLUMNS`. `listed` are the terms that have senses of their own in the store."""
    vocabulary = judge.vocabulary
    rows: dict[str, list[tuple[Any, ...]]] = {name: [] for name in _COLUMNS}
    nodes = list(dict.fromkeys(node for _, node in sorted(hierarchy.terms.items())))
    entities: dict[FieldNode, int] = {}
    for node in nodes:
        entities[node] = first_id + len(rows["learned"]) if node.entity is None else node.entity
        if node.entity is None:
            term = vocabulary.terms[node.name]
            examples = [kind.example for _, kind in node.parents if kind.pattern == "usage"]
            examples += judge.contexts.examples[node.name]
            signature = " ".join(list(judge.distinctive(node.name))[: SETTINGS.signature_stems])
            description = " ".join(examples[0].split())[:_EXAMPLE] if examples else None
            rows["learned"].append(
                (entities[node], f"field:{node.name}", term.singular, description, signature, term.is_name)
            )
    for node in nodes:
        for parent, kind in node.parents:
            # A noun that is no term gets no entity, so what it is stands in for it.
            is_passed = parent.entity is None and parent not in entities and parent.parents
            above = parent.parents[0][0] if is_passed else parent
            row = (node.name, above.name, kind.pattern, kind.example[:_EXAMPLE])
            rows["learned_kind"].append((entities[node], entities.get(above, above.entity), *row))
    names = [(term, node, 1.0) for term, node in sorted(hierarchy.terms.items())]
    for short, longs in sorted(vocabulary.long_forms.items()):
        names += [
            (short, hierarchy.terms[long], uses / longs.total()) for long, uses in sorted(longs.items())
        ]
    for name, node, share in names:
        term = vocabulary.terms[name]
        rows["learned_name"].append((name, entities[node], term.singular, round(share * term.spread, 3)))
        # `APIs` would stay a genus of bees, where any other plural leads to its singular.
        plurals = {normalize(each.written): each for each in sorted(term.spellings, key=lambda x: x.uses)}
        for form in sorted((plurals.keys() & listed) - vocabulary.terms.keys()):
            written, spread = plurals[form][:2]
            display = written if term.is_name else written.lower()
            rows["learned_name"].append((form, entities[node], display, round(share * spread, 3)))
    return rows


def _listed(sql: duckdb.DuckDBPyConnection) -> set[str]:
    rows = sql.execute(
        "SELECT term FROM lexicon WHERE share > 0 UNION SELECT term FROM base.kg_meaning"
    ).fetchall()
    return {term for (term,) in rows}


def _english(job: Job, sql: duckdb.DuckDBPyConnection) -> English:
    """The words of every source but the documents themselves."""
    rows = sql.execute(
        f"""SELECT word, count - in_documents, noun, verb, modifier
            FROM {job.table("identify", "kg_word")} JOIN word USING (word, count)"""
    ).fetchall()
    return English({word: WordClasses(*rest) for word, *rest in rows})


def _known_kinds(judge: MeaningChooser) -> dict[str, str]:
    """The concepts of the names that surely mean here what they mean in the store."""
    found, options = {}, judge.options
    for term, each in judge.vocabulary.terms.items():
        if each.is_name and term in options and term not in judge.vocabulary.long_forms:
            option, is_clear = judge.choose(each, options[term], ())
            # A city may have nothing to do with the field, and is a city all the same.
            if option and option.concept and option.proper and (is_clear or option.prior >= SETTINGS.clear):
                found[term] = option.concept
    return found


def learn_field(job: Job, sql: duckdb.DuckDBPyConnection) -> Counts:
    """Add to the tables `entity`, `entity_key` and `evidence`, and write what the new entities are."""
    numbers = f"SELECT DISTINCT doc // {SHARD_SPAN} FROM document WHERE kind = 'text' ORDER BY ALL"
    shards = [
        job.inputs["read"] / f"documents-{number:06}.parquet" for (number,) in sql.execute(numbers).fetchall()
    ]
    rows: dict[str, list[tuple[Any, ...]]] = {name: [] for name in _COLUMNS}
    if shards:
        vocabulary = find_terms(job, sql, shards, _english(job, sql))
        contexts = read_contexts(job, shards, vocabulary)
        vectors = stem_vectors(job, sql)
        spelled = sql.execute("SELECT stem, row, weight FROM spelled").fetchall()
        by_stem = {stem: row for stem, row, _ in spelled}, {stem: weight for stem, _, weight in spelled}
        for name in ("backbone", "lexicon"):
            sql.execute(f"CREATE VIEW {name} AS FROM {job.table('identify', 'kg_' + name)}")
        options = find_options(sql, vocabulary)
        judge = MeaningChooser(vocabulary, contexts, vectors, *by_stem, Backbone(sql), options)
        known = _known_kinds(judge)
        kinds = infer_kinds(vocabulary, contexts, known)
        (first_id,) = sql.execute("SELECT count(*) FROM entity").fetchall()[0]
        rows = _rows(Hierarchy(judge, kinds, known), judge, first_id, _listed(sql))
    for name, columns in _COLUMNS.items():
        create_table(sql, name, columns, rows[name])
    sql.execute(
        """INSERT INTO entity BY NAME SELECT *, 'field' AS kind, 0 AS words FROM learned;
           INSERT INTO entity_key SELECT key, id FROM learned;
           INSERT INTO evidence BY NAME
           SELECT key[len('field:') + 1:] AS term, id AS entity_id, 'title' AS source, name AS display, 1 AS count
           FROM learned;
           INSERT INTO evidence BY NAME SELECT *, 'field' AS source FROM learned_name"""
    )
    job.write(sql, "learned_kinds", "FROM learned_kind")
    return {"terms of the field": len(rows["learned_name"]), "new to the store": len(rows["learned"])}
