"""A classifier that is compiled once from labels, and then used on any number of texts."""

import copy
import os
import re
import warnings
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, replace
from functools import lru_cache, partial
from itertools import chain, islice, repeat, tee, zip_longest
from pathlib import Path
from typing import Any

import numpy as np

from kgstore.errors import KGStoreWarning, UsageError, check_positive, warn
from kgstore.io.files import whole_file
from kgstore.model.features import Features
from kgstore.model.labels import Labels, LabelTree
from kgstore.model.reader import read_batch
from kgstore.model.second_encoder import lasting_name
from kgstore.model.word_vectors import WordVectors
from kgstore.paths import StrPath, earlier_starter_paths, is_starter, user_path
from kgstore.processes import map_in_order
from kgstore.query.classify import checking, saving
from kgstore.query.classify.checking import Check, Checked
from kgstore.query.classify.counts import Counts, Tally, row_key
from kgstore.query.classify.default import RECALIBRATION, DefaultScorer
from kgstore.query.classify.literal import LiteralScorer, read_names
from kgstore.query.classify.paper import PaperScorer
from kgstore.query.classify.periods import BLANK, by_period, check_period
from kgstore.query.classify.predictions import best_leaves, label_scores, predictions
from kgstore.query.classify.review import ROWS, Review, Reviewer
from kgstore.query.classify.scorer import Doubles, Explanation, Learned, Options, Scorer, without
from kgstore.results import Prediction, Predictions, html_table
from kgstore.sources.labelled import LabelledRow, read_corrected
from kgstore.store.database import Database
from kgstore.text.batches import ENCODED_TEXTS, Texts, batches, sample, strings
from kgstore.text.cleaning import clean_all, without_markup

# Texts and characters. A large batch has fewer distinct words for its size; a small one keeps a stream lean.
_BATCH = 10_000, 16_000_000
_STREAM_BATCH = 2_000, 2_000_000
_LABELS_A_BATCH = 200
_BATCHES_WORTH_A_POOL = 4
_FOLDS = 5
_NAMED = 5  # labels or pairs in one warning


def _scorer(db: Database, tree: LabelTree, options: Options) -> Scorer:
    if options.literal:
        return LiteralScorer(tree)
    if options.method == "default":
        return DefaultScorer(db, tree, options)
    return PaperScorer(db, tree, options.method, options.dimensions)


def _cleaned(tree: LabelTree) -> LabelTree:
    labels = tree.by_name.values()
    messages = clean_all(text for label in labels for text in label.examples)
    return LabelTree(
        [
            replace(
                label,
                description=without_markup(label.description),
                examples=tuple(islice(messages, len(label.examples))),
            )
            for label in labels
        ]
    )


def _store_of(db: Database, build_id: str) -> Database:
    """A classifier that was saved with an earlier starter store goes on using that one."""
    is_elsewhere = db.meta.get("build_id") != build_id and is_starter(db.path)
    for earlier in map(Database, earlier_starter_paths() if is_elsewhere else ()):
        if earlier.meta.get("build_id") == build_id:
            return earlier
        earlier.close()
    return db


def _some(items: Sequence[str]) -> str:
    return "; ".join(items[:_NAMED]) + (f"; and {len(items) - _NAMED} more" if len(items) > _NAMED else "")


def _warn_of_foreign(count: int) -> None:
    if count:
        what = (
            "1 text is not in English, so it has"
            if count == 1
            else f"{count:,} texts are not in English, so they have"
        )
        warn(f"{what} no label. To label such texts, translate them first.")


def _beside(texts: Iterable[str], values: Texts | None, name: str) -> Iterator[tuple[str, str | None]]:
    if values is None:
        yield from zip(texts, repeat(None))
        return
    for text, value in zip_longest(texts, strings(values)):
        if text is None or value is None:
            raise UsageError(
                f"{name} must have one value for each text, and has {'more' if text is None else 'fewer'}."
            )
        yield text, value.strip()


class Classifier:
    """Made by `Store.classifier` or `Store.load_classifier`. It never changes, so threads can share it.

    A text is a string, or a tuple of the columns that make it up. A missing one gets `label=None`.
    """

    def __init__(self, db: Database, labels: Labels, learned: Learned | None = None, **options: Any) -> None:
        """`options` are the fields of `Options`."""
        self._db, self._options = db, Options(**options)
        if self._options.encoder and "encoder.keep" not in (learned or {}):
            self._options = replace(self._options, encoder=lasting_name(db, str(self._options.encoder)))
        if self._options.literal and isinstance(labels, os.PathLike):
            labels = read_names(labels)
        self._compile(LabelTree(labels), learned or {})
        self._warn_of_weak_labels()

    def _compile(self, tree: LabelTree, learned: Learned) -> None:
        self._tree, self._learned = tree, learned
        self._scorer = _scorer(self._db, _cleaned(tree) if self._options.clean else tree, self._options)
        if isinstance(self._scorer, DefaultScorer) and "trained.keep" not in learned:
            self._learned = {**learned, **self._scorer.learn_from_examples(learned)}

    def _warn_of_weak_labels(self) -> None:
        names = [repr(leaf.name) for leaf in self._tree.leaves]
        if len(names) == 1 and re.search("[,;|]", names[0]):
            warn(
                f"There is only one label, {names[0]}. To give several, repeat --label, or pass a list of names."
            )
        if unknown := [names[leaf] for leaf in np.flatnonzero(self._scorer.unknown)]:
            warn(
                f"The store knows no distinctive word of these labels: {_some(unknown)}. Describe each in common "
                "words or give it examples. For texts that fit no label, set a threshold."
            )
        if alike := [f"{names[first]} and {names[second]}" for first, second in self._scorer.alike()]:
            warn(
                f"The store can hardly tell these labels apart: {_some(alike)}. "
                "Describe what is special to each, or give them examples."
            )

    @property
    def labels(self) -> tuple[str, ...]:
        """The names of all labels, parents included, in the order of the columns of `scores`."""
        return self._tree.names

    @property
    def is_hierarchical(self) -> bool:
        """Whether any label has a parent."""
        return not self._tree.is_flat

    @property
    def is_multi_label(self) -> bool:
        """Whether a text may get several labels."""
        return self._options.multi_label

    def with_threshold(self, threshold: float | None) -> "Classifier":
        """The same classifier, with another threshold for "none of these"."""
        changed = copy.copy(self)
        changed._options = replace(self._options, threshold=threshold)
        return changed

    def _messages(self, texts: Texts) -> Iterator[str]:
        return clean_all(strings(texts)) if self._options.clean else strings(texts)

    def _adapt(self, texts: Sequence[str]) -> tuple["Classifier", Doubles]:
        adapted = copy.copy(self)
        adapted._learned, raw = self._scorer.adapt(texts)
        return adapted, raw

    def adapt(self, texts: Texts) -> "Classifier":
        """A new classifier, bootstrapped from the labels on a sample of up to 10,000 distinct texts.

        `texts` may be a stream of any length. It is read once.
        """
        return self._adapt(sample(self._messages(texts)))[0]

    def adapt_predict(self, texts: Texts, *, explain: bool = False) -> tuple["Classifier", list[Prediction]]:
        """Adapt to texts and label them, in one go. Returns the adapted classifier too."""
        texts = list(self._messages(texts))
        chosen = sample(texts)
        adapted, raw = self._adapt(chosen)
        rows = {text: row for row, text in enumerate(chosen)}
        rest = [text for text in dict.fromkeys(texts) if text not in rows]
        rows |= {text: row for row, text in enumerate(rest, len(chosen))}
        raw = np.concatenate([raw, adapted._raw(rest)])[[rows[text] for text in texts]]
        answers = adapted._decide(texts, raw, explain)
        _warn_of_foreign(self._count_foreign(texts, answers))
        return adapted, answers

    def learn_from_encoder(self, texts: Texts) -> "Classifier":
        """A new classifier that has learned the encoder's opinion of 2,000 of the texts, and needs it no more.

        `texts` may be a stream of any length. With no more than 2,000, the classifier stays as it is.
        """
        if not self._options.encoder or not isinstance(self._scorer, DefaultScorer):
            raise UsageError("This classifier has no encoder to learn from. Give it one, with encoder=.")
        chosen = sample(self._messages(texts), ENCODED_TEXTS + 1)
        if len(chosen) <= ENCODED_TEXTS:
            return self
        taught = copy.copy(self)
        taught._learned = self._scorer.learn_from_examples(
            {**self._learned, **self._scorer.learn_from_encoder(chosen)}
        )
        return taught

    def learn(self, texts: Texts, labels: Texts) -> "Classifier":
        """A new classifier that has also learned these rows, and how common each label is among them.

        A text that is given a label keeps it, and a later label replaces an earlier one. A row without a
        label is passed over. The rows become the labels' examples, and are saved with the classifier.
        """
        return Classifier(
            self._db,
            self._tree.with_examples(texts, labels, self.is_multi_label),
            without(self._learned, "trained", RECALIBRATION),
            **asdict(self._options),
        )

    def learn_from_file(self, path: StrPath, label_column: str | None = None) -> "Classifier":
        """As `learn`, from a table of texts and labels, such as a review that was corrected."""
        rows = read_corrected(path, self.labels, label_column=label_column)
        return self.learn(
            [row.text for row in rows for _ in row.labels], [name for row in rows for name in row.labels]
        )

    def _batches(self, texts: Iterable[str], limits: tuple[int, int]) -> Iterator[list[str]]:
        """Smaller for many labels, since each word of a batch gets a weight for each."""
        share = min(1, _LABELS_A_BATCH / len(self._tree.leaves))
        return batches(texts, int(share * limits[0]) + 1, int(share * limits[1]))

    def _raw(self, texts: Sequence[str]) -> Doubles:
        parts = [self._scorer.score(batch, self._learned) for batch in self._batches(texts, _BATCH)]
        return (
            parts[0] if len(parts) == 1 else np.concatenate([np.empty((0, len(self._tree.leaves))), *parts])
        )

    def _decide(self, texts: Sequence[str], raw: Doubles, explain: bool) -> list[Prediction]:
        reasons: list[Explanation] = []
        if explain:
            leaves = best_leaves(raw)
            for batch in self._batches(texts, _STREAM_BATCH):
                reasons += self._scorer.explain(batch, leaves[len(reasons) :][: len(batch)], self._learned)
        return Predictions(predictions(raw, self._tree, self._options, reasons), texts)

    def scores(self, texts: Texts) -> Doubles:
        """An array with a row for each text and a column for each of `labels`. An unknown text gets NaN."""
        return label_scores(self._raw(list(self._messages(texts))), self._tree, self._options)

    def predict(self, texts: Texts, *, explain: bool = False) -> list[Prediction]:
        """An answer for each text, on which the others bear only by a shared footer. `explain` adds the evidence."""
        answers = self._predict(messages := list(self._messages(texts)), explain)
        _warn_of_foreign(self._count_foreign(messages, answers))
        return answers

    def _count_foreign(self, texts: Sequence[str], answers: Sequence[Prediction]) -> int:
        left = [
            text
            for text, answer in zip(texts, answers, strict=True)
            if text and not (answer.label or answer.scores)
        ]
        return self._scorer.count_foreign(left) if left and isinstance(self._scorer, DefaultScorer) else 0

    def _predict(self, texts: Sequence[str], explain: bool) -> list[Prediction]:
        return self._decide(texts, self._raw(texts), explain)

    def pipe(self, texts: Texts, *, explain: bool = False, workers: int = 1) -> Iterator[Prediction]:
        """As `predict`, for a stream of any length, in constant memory and in `workers` processes."""
        check_positive("workers", workers)
        return self._stream(self._batches(self._messages(texts), _STREAM_BATCH), explain, workers)

    def _stream(self, stream: Iterator[list[str]], explain: bool, workers: int) -> Iterator[Prediction]:
        waiting, foreign = deque[list[str]](), 0

        def noted() -> Iterator[list[str]]:  # `tee` would hold dozens of batches
            for texts in stream:
                waiting.append(texts)
                yield texts

        for answers in self._answered(noted(), explain, workers):
            foreign += self._count_foreign(waiting.popleft(), answers)
            yield from answers
        _warn_of_foreign(foreign)

    def _answered(
        self, stream: Iterator[list[str]], explain: bool, workers: int
    ) -> Iterator[list[Prediction]]:
        # An encoder uses all cores by itself.
        if workers > 1 and (not self._options.encoder or "encoder.keep" in self._learned):
            head = list(islice(stream, _BATCHES_WORTH_A_POOL))
            stream = chain(head, stream)
            if len(head) == _BATCHES_WORTH_A_POOL:
                task = partial(_predict_in_worker, self._db.current_path, self.to_bytes(), explain)
                yield from map_in_order(task, stream, workers)
                return
        for batch in stream:
            yield self._predict(batch, explain)

    def _held_out(self, rows: Sequence[LabelledRow]) -> list[Prediction]:
        """An answer for each row from a classifier that has not learned it, since a learned row keeps its label."""
        labels, keys = self._tree.by_name.values(), [row_key(row.text) for row in rows]
        known = {row_key(text) for label in labels for text in label.examples}
        learned = [key for key in dict.fromkeys(keys) if key in known]
        answers = self._predict(list(self._messages(row.text for row in rows)), False)
        for fold in filter(None, (set(learned[start::_FOLDS]) for start in range(_FOLDS))):
            tree = LabelTree(
                replace(label, examples=[text for text in label.examples if row_key(text) not in fold])
                for label in labels
            )
            other = copy.copy(self)
            other._compile(tree, without(self._learned, "trained"))
            places = [place for place, key in enumerate(keys) if key in fold]
            for place, answer in zip(
                places,
                other._predict(list(self._messages(rows[place].text for place in places)), False),
                strict=True,
            ):
                answers[place] = answer
        return answers

    def check(self, checked: Checked) -> Check:
        """The accuracy on a random sample of checked rows, and a threshold to suggest.

        `checked` is a corrected file, a mapping from text to right label, or a tuple of texts and labels. The label
        `none` says that no label fits. Of a review, only the random rows are used.
        """
        rows = checking.random_rows(checked, self._tree)
        # With the paper's methods, several labels have no threshold but the user's.
        lowest = (
            self._options.threshold if self.is_multi_label and self._options.method != "default" else None
        )
        return checking.judge(self.with_threshold(lowest)._held_out(rows), rows)

    def recalibrate(self, checked: Checked) -> "Classifier":
        """A new classifier whose scores agree with how often it is right on the checked rows. The best labels stay.

        With `multi_label` or one of the paper's methods, the scores stay too.
        """
        rows = checking.random_rows(checked, self._tree)
        if self.is_multi_label or self._options.method != "default":
            return self
        plain, changed = self.with_threshold(None), copy.copy(self)
        plain._learned = without(self._learned, RECALIBRATION)
        changed._learned = {
            **self._learned,
            RECALIBRATION: checking.recalibration(plain._held_out(rows), rows),
        }
        return changed

    def counts(
        self,
        texts: Texts,
        checked: Checked | None = None,
        *,
        by: Texts | None = None,
        period: str | None = None,
        date_order: str | None = None,
    ) -> Counts:
        """Each label's count and share, also for each value of `by`, which has one for each text.

        `checked` is as for `check`, and must be a random sample of these texts. It corrects the counts and gives
        them 95% intervals. `texts` may be a stream of any length.

        With a `period` (`day`, `week`, `month`, `quarter` or `year`), `by` holds dates, and each count has its change
        from the period before. `date_order` (`dmy`, `mdy` or `ymd`) says how to read dates that leave it open.
        """
        check_period(period, date_order)
        unfinished = frozenset[str]()
        if period:
            if by is None:
                raise UsageError("To count by period, give the date of each text as by.")
            by, unfinished = by_period([value.strip() for value in strings(by)], period, date_order)
        tally, (read, ahead) = new_tally(self, checked), tee(strings(texts))
        for (text, group), answer in zip(_beside(read, by, "by"), self.pipe(ahead), strict=True):
            tally.add(text, answer, BLANK if group == "" else group)
        return tally.counts(unfinished)

    def review(
        self,
        texts: Texts,
        rows: int = ROWS,
        *,
        random_rows: int | None = None,
        checked: Checked | None = None,
        ids: Texts | None = None,
    ) -> Review:
        """The rows most worth checking. `random_rows` of them, by default half, are a random sample for `counts`.

        The others are unsure, typical of many, and unlike each other. Rows in `checked` do not come again.
        `ids` has your own id for each text, to show beside it.
        """
        reviewer, (read, ahead) = new_reviewer(self, rows, random_rows, checked), tee(strings(texts))
        for (text, id), answer in zip(_beside(read, ids, "ids"), self.pipe(ahead), strict=True):
            reviewer.add(text, answer, id)
        return reviewer.review()

    def _repr_html_(self) -> str:
        steps = {
            "bootstrap.keep": "bootstrapped",
            "trained.keep": "trained on examples",
            RECALIBRATION: "recalibrated",
        }
        facts = [
            f"method {self._options.method}",
            *(step for key, step in steps.items() if key in self._learned),
        ]
        facts += [] if self._options.threshold is None else [f"threshold {self._options.threshold:g}"]
        rows = [
            (" > ".join(self._tree.paths[name]), label.description, len(label.examples))
            for name, label in self._tree.by_name.items()
        ]
        return html_table(
            f"Classifier: {', '.join(facts)}", ["label", "description", "examples"], rows, len(rows)
        )

    def to_bytes(self) -> bytes:
        """What `save` writes. `Store.load_classifier` takes this too."""
        space = self._db.part(WordVectors).space if self._options.method == "default" else ""
        labels, build = list(self._tree.by_name.values()), self._db.meta.get("build_id", "")
        return saving.dumps(saving.SavedClassifier(labels, self._options, self._learned, build, space))

    def save(self, path: StrPath) -> None:
        """Write the labels, the options and all that was learned. A store is needed to use it again."""
        with whole_file(user_path(path)) as file:
            file.write(self.to_bytes())

    @classmethod
    def load(cls, db: Database, source: StrPath | bytes) -> "Classifier":
        name = "The classifier" if isinstance(source, bytes) else str(source)
        model = saving.loads(source if isinstance(source, bytes) else saving.read(user_path(source)), name)
        db = _store_of(db, model.build_id)
        return cls(db, model.labels, saving.learned_for(db, model, name), **asdict(model.options))


def new_tally(classifier: Classifier, checked: Checked | None) -> Tally:
    """What `counts` feeds its answers to, for a caller that has the answers already."""
    rows = [] if checked is None else checking.random_rows(checked, classifier._tree)
    return Tally(classifier._tree, classifier.is_multi_label, rows, classifier._held_out(rows))


def new_reviewer(
    classifier: Classifier, rows: int, random_rows: int | None, checked: Checked | None
) -> Reviewer:
    """The same for `review`."""
    tree = classifier._tree
    return Reviewer(
        lambda texts: Features.of(read_batch(classifier._db, list(classifier._messages(texts)))),
        tree.names,
        rows,
        random_rows,
        [text for label in tree.by_name.values() for text in label.examples],
        [] if checked is None else [row.text for row in checking.random_rows(checked, tree)],
    )


@lru_cache(maxsize=1)
def _in_worker(store: Path, model: bytes) -> Classifier:
    warnings.simplefilter("ignore", KGStoreWarning)  # the parent has given them
    return Classifier.load(Database(store), model)


def _predict_in_worker(store: Path, model: bytes, explain: bool, texts: list[str]) -> list[Prediction]:
    return _in_worker(store, model)._predict(texts, explain)
