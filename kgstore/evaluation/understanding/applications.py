"""Selectional preference, triples and pronouns, each beside the same method without the store."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache

from kgstore.api.parsing import parse_function
from kgstore.api.store import Store
from kgstore.choices import SPACY_MODEL
from kgstore.errors import UsageError
from kgstore.evaluation.metrics import spearman
from kgstore.evaluation.understanding.result import WITHOUT_STORE, Result, mean
from kgstore.paths import StrPath
from kgstore.query.lexicon import Lexicon
from kgstore.query.sentences.coref import coreferences
from kgstore.query.sentences.parsed import ParseFunction
from kgstore.query.sentences.preferences import Preferences
from kgstore.query.sentences.triples import triples as find_triples
from kgstore.query.understand.interpretation import Segment
from kgstore.sources.labelled import read_answers
from kgstore.syntax.parse import Parse
from kgstore.text.tokens import normalize, words

Extraction = tuple[str, str, str]  # the relation, the first argument, and the others
_ROLES = {"nsubj": "subject", "dobj": "object"}
_BE = frozenset({"be", "is", "are", "was", "were", "been", "being", "am"})


def preferences(kg: Store, path: StrPath) -> Iterator[Result]:
    """Spearman's correlation with how plausible people find a noun as a verb's subject or object."""
    rows = read_answers(path, "relation", "head", "dependent", "score")
    fit, lexicon = Preferences(kg.db), kg.db.part(Lexicon)
    for relation, role in _ROLES.items():
        pairs = [
            (Segment(noun, 0, len(noun), term=lexicon.term(noun)), normalize(verb), row.number("score"))
            for row in rows
            for name, verb, noun in [row.texts("relation", "head", "dependent")]
            if name == relation
        ]
        methods = {
            "concepts and counts": fit.argument,
            "concepts (VR)": fit.by_concept,
            "plain counts": fit.seen,
        }
        for method, measure in methods.items() if pairs else ():
            scores = [measure(noun, role, verb) for noun, verb, _ in pairs]
            rho = spearman([score for _, _, score in pairs], scores)
            yield Result(relation, method, "Spearman", rho, len(pairs), mean(score > 0 for score in scores))
        if pairs:  # nothing else tells one noun from another
            yield Result(
                relation,
                WITHOUT_STORE,
                "Spearman",
                spearman([p[2] for p in pairs], [0] * len(pairs)),
                len(pairs),
                0.0,
            )


def _parsing_once(spacy_model: StrPath) -> ParseFunction:
    parse = parse_function(spacy_model)

    @cache
    def one(sentence: str) -> Parse:
        return next(parse([sentence]))

    def many(sentences: Iterable[str]) -> Iterator[Parse]:
        return map(one, sentences)

    return many


def overlap(gold: Extraction, found: Extraction) -> tuple[float, float]:
    """The precision and recall of one extraction's words, slot by slot. The relations must share a word."""
    wanted, given = (
        [Counter("be" if w in _BE else w for w in words(slot)) for slot in each] for each in (gold, found)
    )
    shared = [(a & b).total() for a, b in zip(wanted, given, strict=True)]
    if not shared[0]:
        return 0.0, 0.0
    return sum(shared) / sum(slot.total() for slot in given), sum(shared) / sum(
        slot.total() for slot in wanted
    )


def match(gold: Sequence[Extraction], found: Sequence[Extraction]) -> tuple[float, float]:
    """The summed precision and recall of a sentence. Only for precision is a gold extraction used up."""
    table = {(g, f): overlap(gold[g], found[f]) for g in range(len(gold)) for f in range(len(found))}
    recall = sum(max((table[g, f][1] for f in range(len(found))), default=0.0) for g in range(len(gold)))
    precision, used_gold, used_found = 0.0, set(), set()
    for g, f in sorted(table, key=lambda cell: -table[cell][0]):
        if g not in used_gold and f not in used_found:
            precision += table[g, f][0]
            used_gold.add(g)
            used_found.add(f)
    return precision, recall


def triples(kg: Store, path: StrPath, spacy_model: StrPath = SPACY_MODEL) -> Iterator[Result]:
    """Word-level precision, recall and F1 against gold extractions, in the manner of CaRB."""
    gold: dict[str, list[Extraction]] = defaultdict(list)
    for row in read_answers(path, "sentence", "relation", "arg1", "arg2", optional=("more_args",)):
        sentence, relation, first, second, more = row.cells.values()
        gold[sentence].append((relation, first, f"{second} {more}"))
    parse = _parsing_once(spacy_model)
    for method, fit in (("with the store", Preferences(kg.db)), (WITHOUT_STORE, None)):
        found = [
            [
                (t.verb, t.subject.text, t.object.text if t.object else "")
                for t in find_triples(fit, sentence, parse)
            ]
            for sentence in gold
        ]
        sums = list(map(match, gold.values(), found))
        precision = sum(p for p, _ in sums) / max(sum(map(len, found)), 1)
        recall = sum(r for _, r in sums) / sum(map(len, gold.values()))
        f1 = 2 * precision * recall / (precision + recall or 1)
        for metric, value in (("precision", precision), ("recall", recall), ("F1", f1)):
            yield Result("all", method, metric, value, len(gold))


def coref(kg: Store, path: StrPath, spacy_model: StrPath = SPACY_MODEL) -> Iterator[Result]:
    """Accuracy in choosing between two candidates for a pronoun. `answer` is A or B."""
    rows = read_answers(path, "sentence", "pronoun", "candidate_a", "candidate_b", "answer")
    parse = _parsing_once(spacy_model)
    for method, fit in (("with the store", Preferences(kg.db)), (WITHOUT_STORE, None)):
        answers: list[str | None] = []
        for row in rows:
            sentence, pronoun, first, second, _ = row.cells.values()
            try:
                chosen = coreferences(fit, sentence, parse, pronoun, [first, second])[0].antecedent.text
            except UsageError:  # the row's words are not in its sentence
                answers.append(None)
            else:
                answers.append(
                    "A"
                    if normalize(first) in normalize(chosen) and normalize(chosen) != normalize(second)
                    else "B"
                )
        right = [answer == row.cells["answer"].upper() for answer, row in zip(answers, rows, strict=True)]
        yield Result(
            "all", method, "accuracy", mean(right), len(rows), mean(answer is not None for answer in answers)
        )
