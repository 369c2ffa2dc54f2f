"""A classifier that is compiled once from labels, and then used on any number of texts."""

import copy
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from itertools import chain, islice
from pathlib import Path

import numpy as np

from kgstore.errors import KGStoreWarning, StoreError, check_positive
from kgstore.io.files import whole_file
from kgstore.paths import StrPath
from kgstore.processes import map_in_order
from kgstore.query.classify import deciding
from kgstore.query.classify.options import Options
from kgstore.query.classify.scorer import Doubles, Explanation, Learned, Scorer
from kgstore.query.classify.settings import SETTINGS
from kgstore.query.labels import Labels, LabelTree
from kgstore.query.texts import Texts, batches, sample, strings
from kgstore.results import Prediction
from kgstore.store.database import Database

# Texts and characters. A large batch has fewer distinct words for its size; a small one keeps a stream lean.
_BATCH = 10_000, 16_000_000
_STREAM_BATCH = 2_000, 2_000_000
_BATCHES_WORTH_A_POOL = 4
_NAMED = 5  # labels or pairs in one warning


def _scorer(db: Database, tree: LabelTree, options: Options) -> Scorer:
    if options.method == "default":
        from kgstore.query.classify.default import DefaultScorer

        return DefaultScorer(db, tree, options.encoder, options.multi_label)
    from kgstore.query.classify.paper import PaperScorer

    return PaperScorer(db, tree, options.method, options.dimensions)


def _some(items: Sequence[str]) -> str:
    return "; ".join(items[:_NAMED]) + (f"; and {len(items) - _NAMED} more" if len(items) > _NAMED else "")


class Classifier:
    """Made by `Store.classifier` or `Store.load_classifier`. It never changes, so threads can share it.

    A text is a string, or a tuple of the columns that make it up. A missing one gets `label=None`.
    """

    def __init__(
        self, db: Database, labels: Labels, options: Options, learned: Learned | None = None
    ) -> None:
        self._db = db
        self._tree = LabelTree(labels)
        self._options = options
        self._learned = learned or {}
        self._scorer = _scorer(db, self._tree, options)
        self._warn_of_weak_labels()

    def _warn_of_weak_labels(self) -> None:
        names = [repr(leaf.name) for leaf in self._tree.leaves]
        if unknown := [names[leaf] for leaf in np.flatnonzero(self._scorer.unknown)]:
            warnings.warn(
                f"The store knows no telling word of these labels: {_some(unknown)}. Describe each in common "
                "words or give it examples. For texts that fit no label, set a threshold.",
                KGStoreWarning,
                stacklevel=4,
            )
        pairs = np.argwhere(np.triu(self._scorer.likeness() > SETTINGS.alike, 1))
        if alike := [f"{names[first]} and {names[second]}" for first, second in pairs]:
            warnings.warn(
                f"The store can hardly tell these labels apart: {_some(alike)}. "
                "Describe what is special to each, or give them examples.",
                KGStoreWarning,
                stacklevel=4,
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

    def _adapt(self, texts: Sequence[str]) -> tuple["Classifier", Doubles]:
        adapted = copy.copy(self)
        adapted._learned, raw = self._scorer.adapt(texts)
        return adapted, raw

    def adapt(self, texts: Texts) -> "Classifier":
        """A new classifier, bootstrapped from the labels on a sample of up to 10,000 distinct texts.

        `texts` may be a stream of any length. It is read once.
        """
        return self._adapt(sample(strings(texts)))[0]

    def adapt_predict(self, texts: Texts, *, explain: bool = False) -> tuple["Classifier", list[Prediction]]:
        """Adapt to texts and label them, in one go. Returns the adapted classifier too."""
        texts = list(strings(texts))
        chosen = sample(texts)
        adapted, raw = self._adapt(chosen)
        rows = {text: row for row, text in enumerate(chosen)}
        rest = [text for text in dict.fromkeys(texts) if text not in rows]
        rows |= {text: row for row, text in enumerate(rest, len(chosen))}
        raw = np.concatenate([raw, adapted._raw(rest)])[[rows[text] for text in texts]]
        return adapted, adapted._decide(texts, raw, explain)

    def _raw(self, texts: Sequence[str]) -> Doubles:
        parts = [self._scorer.score(batch, self._learned) for batch in batches(texts, *_BATCH)]
        return np.concatenate([np.empty((0, len(self._tree.leaves))), *parts])

    def _decide(self, texts: Sequence[str], raw: Doubles, explain: bool) -> list[Prediction]:
        reasons: list[Explanation] = []
        if explain:
            leaves = deciding.best_leaves(raw)
            for batch in batches(texts, *_STREAM_BATCH):
                reasons += self._scorer.explain(batch, leaves[len(reasons) :][: len(batch)], self._learned)
        return deciding.predictions(raw, self._tree, self._options, reasons)

    def scores(self, texts: Texts) -> Doubles:
        """An array with a row for each text and a column for each of `labels`. An unknown text gets NaN."""
        return deciding.label_scores(self._raw(list(strings(texts))), self._tree, self._options)

    def predict(self, texts: Texts, *, explain: bool = False) -> list[Prediction]:
        """An answer for each text, which does not depend on the others. `explain` adds words and entities."""
        texts = list(strings(texts))
        return self._decide(texts, self._raw(texts), explain)

    def pipe(self, texts: Texts, *, explain: bool = False, workers: int = 1) -> Iterator[Prediction]:
        """As `predict`, for a stream of any length, in constant memory and in `workers` processes."""
        check_positive("workers", workers)
        return self._stream(batches(strings(texts), *_STREAM_BATCH), explain, workers)

    def _stream(self, stream: Iterator[list[str]], explain: bool, workers: int) -> Iterator[Prediction]:
        # An encoder uses all cores by itself.
        if workers > 1 and not self._options.encoder:
            head = list(islice(stream, _BATCHES_WORTH_A_POOL))
            stream = chain(head, stream)
            if len(head) == _BATCHES_WORTH_A_POOL:
                task = partial(_predict_in_worker, self._db.path, self.to_bytes(), explain)
                yield from chain.from_iterable(map_in_order(task, stream, workers))
                return
        for batch in stream:
            yield from self.predict(batch, explain=explain)

    def to_bytes(self) -> bytes:
        """What `save` writes. `Store.load_classifier` takes this too."""
        from kgstore.query.classify import saving

        labels = list(self._tree.by_name.values())
        return saving.dumps(
            saving.Model(labels, self._options, self._learned, self._db.meta.get("build_id", ""))
        )

    def save(self, path: StrPath) -> None:
        """Write the labels, the options and what `adapt` has learned. The store is needed to use it again."""
        with whole_file(Path(path)) as file:
            file.write(self.to_bytes())

    @classmethod
    def load(cls, db: Database, source: StrPath | bytes) -> "Classifier":
        from kgstore.query.classify import saving

        name = "The classifier" if isinstance(source, bytes) else str(source)
        model = saving.loads(source if isinstance(source, bytes) else saving.read(Path(source)), name)
        if model.build_id != db.meta.get("build_id", ""):
            cause = f"{name} was made with another store than {db.path}"
            if model.learned:
                raise StoreError(
                    f"{cause}, and what it has learned fits only that one. Use that store, or bootstrap again."
                )
            warnings.warn(f"{cause}, so some texts may get another label.", KGStoreWarning, stacklevel=3)
        return cls(db, model.labels, model.options, model.learned)


@lru_cache(maxsize=1)
def _in_worker(store: Path, model: bytes) -> Classifier:
    warnings.simplefilter("ignore", KGStoreWarning)  # the parent has given them
    return Classifier.load(Database(store), model)


def _predict_in_worker(store: Path, model: bytes, explain: bool, texts: list[str]) -> list[Prediction]:
    return _in_worker(store, model).predict(texts, explain=explain)
