"""Fit data/senses.json, the weights of the one scorer of senses: python -m benchmarks.fit_senses STORE DATA [METHOD].

Most examples are text drawn at random: the labelled web queries that are not set aside, SemCor's sentences, and text
with links (GERDAQ's training queries and Wikipedia's paragraphs). The context seldom decides in those, so the rest are
ambiguous on purpose: the odd rows of contrast_more.tsv and of CoarseWSD-20, and generated queries.
With a METHOD of the thesis, it prints that model's weights for `query.understand.methods.MODELS`.
"""

import json
import random
import sys
from collections import defaultdict
from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import cast

import numpy as np

import kgstore
from benchmarks.fit_mentions import TRAINING, paragraphs
from benchmarks.fit_segmentation import Array, Example, fit, tuning_patterns
from benchmarks.quality_mentions import read_gold
from benchmarks.quality_reading import LexicographerFiles
from benchmarks.web_queries import Labelled, is_right, labelled_queries
from kgstore.choices import UnderstandMethod
from kgstore.evaluation.understanding import generate
from kgstore.evaluation.understanding.queries import Titles
from kgstore.evaluation.understanding.sentences import title_map
from kgstore.io.streams import Source
from kgstore.query.understand.inventory import Candidate, Inventory
from kgstore.query.understand.lattice import Lattice, occurrences, passages
from kgstore.query.understand.methods import MODELS, WEIGHTS_FILE, SenseModel
from kgstore.query.understand.prose import ProseReader
from kgstore.query.understand.scorer import FIXED, OWN_FEATURES, field_of
from kgstore.sources.labelled import read_answers
from kgstore.text.sentence import sentences
from kgstore.text.tokens import normalize, tokenize, words

IsRight = Callable[[Candidate], bool]
Labels = dict[tuple[int, int], IsRight]  # by the offsets of the words
SHARES = {
    "queries": 0.45,
    "semcor": 0.12,
    "gerdaq": 0.07,
    "links": 0.11,
    "contrast": 0.14,
    "coarse": 0.07,
    "patterns": 0.04,
}
# A source whose items were selected gets weights of its own on top, which are then dropped. Otherwise links would teach
# that every word is a name, and the sets that are ambiguous on purpose that the commonest sense is no likelier.
_OF_LINKS = ("proper", "untyped", "listed", "article", "is_title", "plural_name")
_PRIORS = ("prior", "first", "lexicon_first", "lexicon_prior", "lexicon_name")
SELECTED_BY = {
    "links": _OF_LINKS,
    "gerdaq": _OF_LINKS,
    "contrast": _PRIORS,
    "coarse": FIXED,
    "patterns": FIXED,
}
SENTENCES_PER_WORD, SEMCOR_SENTENCES, PARAGRAPHS = 20, 900, 350
CONTEXT = ("ir", "cr", "cr_concepts", "tc_concept", "entity_vector", "concept_vector", "title")


def _cells(path: Path, *names: str) -> list[tuple[str, ...]]:
    return [row.texts(*names) for row in read_answers(path, *names)]


def _has(field: str, wanted: Container[str]) -> IsRight:
    return lambda candidate: getattr(candidate, field) in wanted


def _where(text: str, term: str, is_right: IsRight) -> Labels:
    tokens = tokenize(text)
    found = occurrences([token.word for token in tokens], normalize(term))[:1]
    return {(tokens[start].start, tokens[end - 1].end): is_right for start, end in found}


def _on_purpose(kg: kgstore.Store, data: Path) -> Iterator[tuple[str, str, Labels]]:
    def is_among(accepted: set[str]) -> IsRight:
        return lambda candidate: not accepted.isdisjoint(words(candidate.concept))

    for pattern in tuning_patterns():
        for query in generate(kg, pattern, 40):
            for part in (part for part in query.parts if part.ambiguous):
                yield "patterns", query.text, _where(query.text, part.text, _has("sense", part.senses))
    for text, term, accepted in _cells(
        Path(__file__).parent / "contrast_more.tsv", "query", "term", "accepted"
    )[::2]:
        yield "contrast", text, _where(text, term, is_among(set(accepted.split())))
    by_word = defaultdict(list)
    for word, title, text in _cells(
        data / "eval/understanding/coarsewsd20_test.tsv", "word", "sense", "sentence"
    )[::2]:
        by_word[word].append((title, text))
    for word, rows in by_word.items():
        titles = title_map(kg, word, sorted({title for title, _ in rows}))
        for title, text in rows[:: max(1, len(rows) // SENTENCES_PER_WORD)]:
            yield (
                "coarse",
                text,
                _where(text, word, _has("sense", {key for key in titles if titles[key] == title})),
            )


def _at_random(kg: kgstore.Store, data: Path) -> Iterator[tuple[str, str, Labels]]:
    def accepts(gold: Labelled) -> IsRight:
        return lambda candidate: is_right(candidate.concept, gold, "")

    for text, segments in labelled_queries(data, set_aside=False):
        yield "queries", text, {each[:2]: accepts(each) for each in segments}
    files, titles = LexicographerFiles(kg), Titles(kg)

    def in_files(keys: list[str]) -> IsRight:
        return lambda candidate: files.agree(candidate.entity, candidate.concept, keys)

    tagged = [line for line in Source.of(data / "knowledge/semcor.jsonl.gz").lines() if "%1:" in line]
    for row in map(json.loads, random.Random(0).sample(tagged, SEMCOR_SENTENCES)):
        # A name has the key of `person`, `group` or `location`.
        nouns = (
            each for each in row["senses"] if "%1:" in each["keys"][0] and "%1:03:" not in each["keys"][0]
        )
        yield "semcor", row["text"], {(each["start"], each["end"]): in_files(each["keys"]) for each in nouns}
    linked = [
        *(("gerdaq", *each) for each in read_gold(data / "eval/understanding/gerdaq.tsv", TRAINING).items()),
        *(
            ("links", each.text, each.links)
            for each in paragraphs(data / "corpus/enwiki-linked-00.jsonl.zst", PARAGRAPHS)
        ),
    ]
    for source, text, links in linked:
        yield source, text, {link[:2]: _has("entity", {titles.resolved(link.title)}) for link in links}


def _features(reader: ProseReader, lattice: Lattice, names: Sequence[str], in_prose: bool) -> Array:
    """What each weight adds to each candidate's score, with the other segments as they are now read."""
    named = set(reader.named) if in_prose else None
    path, model, scorer = reader.read(lattice).path, reader.model, reader.scorer

    def field(changed: SenseModel) -> Array:
        return field_of(scorer.scores(lattice, changed, named), path)

    own, now = dict(zip(OWN_FEATURES, scorer.own_features(lattice, named).T, strict=True)), field(model)
    return np.column_stack(
        [
            own[name] if name in own else field(_with(model, [name], [getattr(model, name) + 1])) - now
            for name in names
        ]
    )


def examples(
    kg: kgstore.Store, data: Path, model: SenseModel, names: Sequence[str]
) -> dict[str, list[Example]]:
    inventory, found = kg.db.part(Inventory), defaultdict(list)
    for source, text, labels in chain(_at_random(kg, data), _on_purpose(kg, data)):
        reader = ProseReader(kg.db, model)
        for offset, sentence in sentences(text):
            for passage in passages(inventory, sentence):
                starts = {token.start + offset: n for n, token in enumerate(passage.tokens)}
                ends = {token.end + offset: n for n, token in enumerate(passage.tokens)}
                wanted = {
                    (starts[a], ends[b] + 1): test
                    for (a, b), test in labels.items()
                    if a in starts and b in ends
                }
                if not wanted:
                    continue
                lattice = reader.lattice(passage, sorted(wanted))
                features = _features(reader, lattice, names, source in ("semcor", "links", "coarse"))
                for start, end, low, high in lattice.extents:
                    if test := wanted.get((start, end)):
                        right = np.array(
                            [test(inventory.candidate(row)) for row in lattice.candidates[low:high]]
                        )
                        if right.any() and not right.all():
                            found[source].append(Example(features[low:high], right, 1.0))
    return found


def _with(model: SenseModel, names: Sequence[str], values: Sequence[float]) -> SenseModel:
    return replace(model, **dict(zip(names, values, strict=True)))  # type: ignore[arg-type]


def free_weights(method: UnderstandMethod) -> list[str]:
    """The weights of the roles multiply those of the tables, so they are left as they are.

    So are `named`, since these texts are too short to repeat a name, and `remote`, since they have too few such senses.
    """
    if method == "combined":
        return [name for name in (*OWN_FEATURES, *CONTEXT) if name not in ("cr_concepts", "named", "remote")]
    return [name for name in ("prior", "proper", *CONTEXT) if getattr(MODELS[method], name)]


def fitted(found: dict[str, list[Example]], method: UnderstandMethod) -> SenseModel:
    total, names = sum(map(len, found.values())), free_weights(method)
    extra = [
        (source, n) for source, own in SELECTED_BY.items() for n, name in enumerate(names) if name in own
    ]
    columns = [*range(len(names)), *(n for _, n in extra)]
    weighed = []
    for source, own in found.items():
        used = np.array([True] * len(names) + [each == source for each, _ in extra])
        weight = total * SHARES[source] / len(own)
        weighed += [Example(each.features[:, columns] * used, each.right, weight) for each in own]
    return _with(MODELS[method], names, fit(weighed, penalty=1.0)[: len(names)].round(2).tolist())


if __name__ == "__main__":
    asked = cast(UnderstandMethod, sys.argv[3] if len(sys.argv) > 3 else "combined")
    with kgstore.open(sys.argv[1]) as store:
        best = fitted(examples(store, Path(sys.argv[2]), MODELS[asked], free_weights(asked)), asked)
    print(best)
    if asked == "combined":
        WEIGHTS_FILE.write_text(json.dumps(vars(best), indent=1) + "\n", encoding="utf-8")
