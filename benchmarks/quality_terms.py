"""What an extension makes of a field's terms, and how well it finds the documents that mention a kind.

The starter is extended with a random sample of each corpus. `field_terms.tsv` has 80 terms drawn at random from the
500 commonest of each sample, with the concepts and the top kinds that are right for them. `field_kinds.tsv` has five
kinds for each corpus, with a pattern for the words that name one of that kind. Both are model-labelled.
"""

import gzip
import random
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean

import kgstore
from benchmarks.figure import Figure
from kgstore import KGStoreError, Store
from kgstore.api.starter import ensure_starter
from kgstore.sources.labelled import read_answers
from kgstore.text.tokens import normalize, without_addresses

CORPORA = {"advisories": "terms", "nlp_abstracts": "terms", "ohsumed": "suite"}
_DOCUMENTS = 800


def _labels(name: str, corpus: str, *columns: str) -> list[tuple[str, ...]]:
    rows = read_answers(Path(__file__).with_name(name), "corpus", *columns)
    return [tuple(row.texts(*columns)) for row in rows if row.texts("corpus")[0] == corpus]


def judged_terms(kg: Store, corpus: str) -> Iterator[tuple[str, str, bool, set[str]]]:
    """Each term with its first concept, whether that is right, and the wrong top kinds among its ancestors."""
    tops = set(kg.db.texts("SELECT DISTINCT kind FROM kg_backbone WHERE kind IS NOT NULL"))
    for term, concepts, kinds in _labels("field_terms.tsv", corpus, "term", "concepts", "top_kinds"):
        try:
            first = next((normalize(each.name) for each in kg.concepts(term, infer=False)), "")
            above = {each.name for each in kg.ancestors(term) if each.score >= 0.5}
        except KGStoreError:  # an unknown term is a miss
            first, above = "", set()
        is_right = any(f" {first}".endswith(f" {normalize(each)}") for each in concepts.split(","))
        yield term, first, is_right, (above & tops) - set(kinds.split(","))


def judged_kinds(kg: Store, corpus: str) -> Iterator[tuple[str, float, float]]:
    """Each kind with the recall and the precision of the documents that `mention_kinds` gives."""
    texts = dict(kg.db.rows("SELECT id, text FROM documents"))
    for kind, pattern in _labels("field_kinds.tsv", corpus, "kind", "pattern"):
        named = re.compile(rf"\b(?:{pattern})(?:e?s)?\b", re.IGNORECASE)
        gold = {id for id, text in texts.items() if named.search(without_addresses(text))}
        found = {id for (id,) in kg.db.rows("SELECT id FROM mention_kinds WHERE kind = ?", [kind])}
        yield kind, len(gold & found) / len(gold), len(gold & found) / max(len(found), 1)


def measure(kg: Store, corpus: str, method: str) -> Iterator[Figure]:
    terms = list(judged_terms(kg, corpus))
    yield Figure(corpus, method, "first concept right", fmean(right for _, _, right, _ in terms))
    yield Figure(corpus, method, "no false top kind", fmean(not wrong for *_, wrong in terms))


def figures(kg: Store, data: Path) -> Iterator[Figure]:
    for corpus, part in CORPORA.items():
        with kgstore.open(ensure_starter()) as starter:
            yield from measure(starter, corpus, "the starter")
        with gzip.open(data / "eval" / part / f"{corpus}.jsonl.gz", "rt", encoding="utf-8") as file:
            lines = random.Random(0).sample(file.readlines(), _DOCUMENTS)
        with tempfile.TemporaryDirectory(dir=kg.path.parent) as folder:
            sample = Path(folder, "sample.jsonl")
            sample.write_text("".join(lines), "utf-8")
            built = kgstore.build(sample, Path(folder, "field.duckdb"), base="starter")
            with kgstore.open(built.store) as store:
                yield from measure(store, corpus, "extended")
                _, recalls, precisions = zip(*judged_kinds(store, corpus), strict=True)
        yield Figure(corpus, "extended", "recall of five kinds", fmean(recalls))
        yield Figure(corpus, "extended", "precision of five kinds", fmean(precisions))
