"""Fit `data/mentions.json`, after `fit_senses`: python -m benchmarks.fit_mentions STARTER DATA.

Queries are GERDAQ's training and development parts and contrast_more.tsv. Prose is paragraphs of the reference corpus
with their editors' links.
"""

import json
import random
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

import kgstore
from benchmarks.conditional_logit import fit_choices
from benchmarks.quality_mentions import Gold, read_gold
from kgstore.evaluation.understanding.queries import Titles
from kgstore.io.streams import Source
from kgstore.numeric.linalg import Floats
from kgstore.paths import packaged
from kgstore.query.understand.mentions import linking
from kgstore.query.understand.mentions.signals import (
    COLUMN,
    FIXED,
    Described,
    Describer,
    FormMeaning,
    noun_rows,
)
from kgstore.query.understand.mentions.spotting import Spot, blocks, is_query
from kgstore.query.understand.methods import MODELS
from kgstore.query.understand.prose import ProseReader
from kgstore.sources.labelled import read_answers
from kgstore.text.names import bare_title
from kgstore.text.tokens import normalize, words

PARAGRAPHS = 800
TRAINING = ("trainingA", "trainingB", "devel")
LOWERED = 0.3  # the share of paragraphs that are read in lower case
CARELESS = 0.1  # in the others, the share of links that lose their capitals, as names do in messages
PENALTY = 2.0
_PROPER = FIXED.index("proper")


class Example(NamedTuple):
    term: Described
    in_query: bool
    right: list[bool]  # for each meaning
    is_linked: bool  # whether people linked any of these words
    is_part: bool  # of a longer link
    was_capital: bool  # before any lowering


class Passage(NamedTuple):
    text: str
    original: str
    links: Sequence[Gold]
    elsewhere: frozenset[str] = frozenset()  # titles that the rest of the article links to


def paragraphs(path: Path, count: int) -> Iterator[Passage]:
    """The first paragraph of each article, where editors link most fully."""
    chance = random.Random(0)
    for line in islice(Source.of(path).lines(), count):
        article = json.loads(line)
        original = text = article["text"].partition("\n")[0][:900]
        links = [Gold(each["start"], each["end"], each["target"]) for each in article["links"]]
        here = [link for link in links if link.end <= len(text)]
        if len(here) < 3 or len(text.lower()) != len(text):
            continue
        for start, end, _ in here:
            if chance.random() < CARELESS:
                text = text[:start] + text[start:end].lower() + text[end:]
        elsewhere = frozenset([article["title"], *(link.title for link in links)])
        yield Passage(text.lower() if chance.random() < LOWERED else text, original, here, elsewhere)


def _meanings(describer: Describer, spot: Spot) -> list[FormMeaning]:
    return [describer.meaning(spot.form, spot.phrase, option) for option in range(len(noun_rows(spot.form)))]


def _has_longer(describer: Describer, term: Described, terms: Sequence[Described], entity: int) -> bool:
    start, end = term.spot[:2]
    around = (x for x in terms if x.spot.start <= start and end <= x.spot.end and x.spot[:2] != (start, end))
    return any(each.entity == entity for x in around for each in _meanings(describer, x.spot))


def examples(kg: kgstore.Store, passages: Iterable[Passage]) -> Iterator[Example]:
    describer, titles = kg.db.once(Describer), Titles(kg)
    for text, original, links, elsewhere in passages:
        anywhere, reader = set(map(titles.resolved, elsewhere)), ProseReader(kg.db, MODELS["combined"])
        for number, block in enumerate(blocks(describer.inventory, text)):
            in_query = not elsewhere and not number and is_query(block)
            (terms,) = describer.describe(reader, text, [block], in_query)
            for term in terms:
                first, last = block[term.spot.start], block[term.spot.end - 1]
                here = {titles.resolved(x.title) for x in links if x.start < last.end and first.start < x.end}
                options = _meanings(describer, term.spot)
                meanings = [each.candidate for each in options]
                right = [each.entity in (here or anywhere) for each in meanings]
                # A dictionary's meaning stands in for an article of the same name that the store lacks.
                lacking = {normalize(bare_title(title)) for title in here if title not in titles}
                if not any(right) and not options[0].fixed[_PROPER]:
                    right[0] = meanings[0].term in lacking and meanings[0].entity not in titles
                # A link to `Little Rock, Arkansas` does not make `Arkansas` wrong.
                is_region = original[: first.start].endswith(", ") and any(
                    x.start < first.start < x.end for x in links
                )
                if is_region and not in_query and not any(right):
                    continue
                is_part = any(
                    x.start <= first.start
                    and last.end <= x.end
                    and x.end - x.start > last.end - first.start + 2
                    for x in links
                )
                # Where the store has the whole name, its parts are not mentions too.
                if (
                    is_part
                    and any(right)
                    and _has_longer(describer, term, terms, options[right.index(True)].entity)
                ):
                    continue
                written = original[first.start : last.end]
                yield Example(term, in_query, right, bool(here), is_part, written != written.lower())


def contrasts(kg: kgstore.Store) -> Iterator[Example]:
    """Ambiguous words whose context decides, of which real queries have too few to learn from."""
    describer = kg.db.once(Describer)
    for row in read_answers(Path(__file__).with_name("contrast_more.tsv"), "query", "term", "accepted"):
        text, wanted, accepted = row.texts("query", "term", "accepted")
        reader = ProseReader(kg.db, MODELS["combined"])
        for term in describer.describe(reader, text, [next(blocks(describer.inventory, text))], True)[0]:
            concepts = (describer.inventory.candidate(each).concept for each in noun_rows(term.spot.form))
            right = [not set(words(accepted)).isdisjoint(words(concept)) for concept in concepts]
            if term.spot.phrase == normalize(wanted) and any(right):
                yield Example(term, True, right, is_linked=True, is_part=False, was_capital=False)


def _logistic(rows: Sequence[tuple[Floats, bool]]) -> Floats:
    options = [np.vstack([np.zeros_like(features), features]) for features, _ in rows]
    return fit_choices(options, [int(is_right) for _, is_right in rows], PENALTY).astype(np.float32)


def fit(found: Sequence[Example]) -> linking.Weights:
    rows = defaultdict(list)
    for term, in_query, right, is_linked, _, was_capital in found:
        is_right, features = right[term.option], np.array(term.features, np.float32)
        if term.meaning.is_own:
            continue
        # Editors leave much unlinked. Such words are known to be wrong only if their case says so.
        is_misread = bool(features[COLUMN["proper"]]) != was_capital and not features[COLUMN["opens"]]
        if in_query or is_linked or is_right or is_misread:
            rows[linking.model_for(term, in_query)].append((features, is_right))
        if not in_query and not is_misread and (is_right or not is_linked):
            rows["worth"].append((features, is_right))
    return {model: _logistic(each) for model, each in sorted(rows.items())}


def training(kg: kgstore.Store, data: Path) -> list[Example]:
    gold = read_gold(data / "eval/understanding/gerdaq.tsv", TRAINING)
    queries = [Passage(text, text, links) for text, links in gold.items()]
    prose = paragraphs(data / "corpus/enwiki-linked-00.jsonl.zst", PARAGRAPHS)
    return [*examples(kg, [*queries, *prose]), *contrasts(kg)]


def save(weights: linking.Weights) -> None:
    named = {
        model: {name: round(float(w), 2) for name, w in zip(COLUMN, row, strict=True) if w}
        for model, row in weights.items()
    }
    lines = ",\n".join(f"{json.dumps(model)}: {json.dumps(row)}" for model, row in named.items())
    packaged("data", "mentions.json").write_text(f"{{\n{lines}\n}}\n", encoding="utf-8")


if __name__ == "__main__":
    with kgstore.open(sys.argv[1]) as starter:
        save(fit(training(starter, Path(sys.argv[2]))))
