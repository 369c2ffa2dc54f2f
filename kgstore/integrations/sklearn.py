"""A scikit-learn classifier and transformer. `X` is a list, column or frame of texts, and may have nulls.

Two of its API checks assume a matrix of numbers, and fail: `check_n_features_in_after_fitting` and
`check_dont_overwrite_parameters`.
"""

import math
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from kgstore.api.store import Store
from kgstore.choices import ClassifyMethod, EmbedMethod
from kgstore.errors import KGStoreWarning, UsageError, require, warn
from kgstore.integrations.handle import Handle
from kgstore.model.labels import Label, LabelTree
from kgstore.numeric.linalg import Floats
from kgstore.paths import StrPath
from kgstore.query.classify.classifier import Classifier
from kgstore.text.batches import Texts, strings

require("sklearn", "sklearn")

from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin  # noqa: E402
from sklearn.utils.metaestimators import available_if  # noqa: E402
from sklearn.utils.validation import check_is_fitted  # noqa: E402

__all__ = ["TextClassifier", "TextEmbedder"]

_PAIRING_ROWS = 200  # of each class, to tell which label it is
_PAIRINGS = 100_000
_CLEARLY = 1.5  # how many times better its texts must fit one pairing than any other


def _path(store: StrPath | Store | None) -> StrPath | None:
    """An open store cannot be cloned or pickled, but its path can."""
    return store.path if isinstance(store, Store) else store


def _classes(y: Iterable[Any], rows: int) -> list[Any]:
    """Each row's class as a plain Python value, or None where it is missing."""
    given = np.asarray(y if hasattr(y, "__len__") else list(y), dtype=object).ravel().tolist()
    if len(given) != rows:
        raise UsageError(f"y must have one class for each of the {rows:,} texts, not {len(given):,}.")
    return [_plain(value) if text else None for value, text in zip(given, strings(given), strict=True)]


def _plain(value: Any) -> Any:
    """A column of whole numbers turns into floats when it has a null."""
    value = value.item() if isinstance(value, np.generic) else value
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _pairings(numbers: Sequence[int], classes: Sequence[Any]) -> list[tuple[Any, ...]]:
    """What the numbers in `y` may stand for. None is a class that is not among the labels."""
    # Ensembles and `cross_val_predict` number the sorted classes of their own `y`, which may lack some labels.
    size = max(numbers) + 1
    if math.comb(len(classes), size) > _PAIRINGS:
        raise UsageError(
            f"y numbers only {size:,} of the {len(classes):,} labels. Give a mapping from its numbers."
        )
    found = [tuple(subset[number] for number in numbers) for subset in combinations(sorted(classes), size)]
    if all(isinstance(name, str) for name in classes):  # data sets pair `y` with `target_names` by position
        found.append(tuple(classes[number] for number in numbers))
    else:
        found.append(tuple(number if number in classes else None for number in numbers))
    return list(dict.fromkeys(found))


def _clear_best(
    pairings: Sequence[tuple[Any, ...]], fits: Sequence[Mapping[Any, float]]
) -> tuple[Any, ...] | None:
    """`fits` has each label's mean score on the texts of each number. Rivals are compared where they differ."""

    def fit(pairing: tuple[Any, ...], unlike: Sequence[Any] | None = None) -> float:
        return sum(fits[i][name] for i, name in enumerate(pairing) if not unlike or name != unlike[i])

    best = max(pairings, key=fit)
    is_clear = all(fit(best, rival) > _CLEARLY * fit(rival, best) for rival in pairings if rival != best)
    return best if is_clear else None


class _TextEstimator(BaseEstimator):  # type: ignore[misc]
    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.one_d_array = tags.input_tags.allow_nan = True
        tags.target_tags.required = False
        return tags


class TextClassifier(ClassifierMixin, _TextEstimator):  # type: ignore[misc]
    """Labels texts from the names or descriptions of the labels. It needs no `y`, but uses one as examples.

    Args:
        labels: As for `Store.classify`; a mapping's keys may be numbers. Default: the classes in `y`.
        store: A path or an open store. Default: as for `kgstore.open`.
        bootstrap: Learn from the texts that `fit` is given.
        unknown: What `predict` gives a text with no known word, or with no label above the threshold.

    The other arguments are as for `Store.classify`.
    """

    def __init__(
        self,
        labels: Sequence[str | Label] | Mapping[Any, str] | None = None,
        *,
        store: StrPath | Store | None = None,
        bootstrap: bool = False,
        method: ClassifyMethod = "default",
        dimensions: int | None = None,
        threshold: float | None = None,
        encoder: StrPath | None = None,
        unknown: Any = None,
        clean: bool = True,
    ) -> None:
        self.clean = clean
        self.labels, self.store, self.bootstrap, self.unknown = labels, _path(store), bootstrap, unknown
        self.method, self.dimensions, self.threshold, self.encoder = method, dimensions, threshold, encoder

    def _numbered(
        self, kg: Store, labels: Mapping[Any, Label], examples: Mapping[Any, list[str]]
    ) -> Mapping[Any, Label]:
        """The labels, under the numbers that `y` has for them. Where there is doubt, the texts decide."""
        numbers = sorted(examples)
        pairings = _pairings(numbers, list(labels))
        best: tuple[Any, ...] | None = pairings[0]
        if len(pairings) > 1:
            classifier, fits = kg.classifier(labels.values(), clean=self.clean), []
            for number in numbers:
                scores = np.nan_to_num(classifier.scores(examples[number][:_PAIRING_ROWS] or [""]))
                means = dict(zip(classifier.labels, scores.mean(axis=0).tolist(), strict=True))
                fits.append(
                    {name: means[label.name] for name, label in labels.items()} | {None: 1 / len(labels)}
                )
            best = _clear_best(pairings, fits)
        if best is None and all(isinstance(name, str) for name in labels):
            raise UsageError(
                "y has numbers, and its texts do not show which label each stands for. "
                "Sort the labels, or give a mapping from the numbers: dict(enumerate(labels))."
            )
        if best is None or None in best:
            return labels
        if numbers[-1] + 1 == len(labels):  # those that y skips are known by their places
            order = next(o for o in (sorted(labels), list(labels)) if best == tuple(o[n] for n in numbers))
            return {number: labels[name] for number, name in enumerate(order)}
        left_out = ", ".join(repr(name) for name in labels if name not in best)
        warn(
            f"y has no number for {left_out}, so no text gets that. To keep it, give a mapping from the numbers."
        )
        return {int(number): labels[name] for number, name in zip(numbers, best, strict=True)}

    def _labels(self, kg: Store, examples: Mapping[Any, list[str]]) -> dict[Any, Label]:
        """Each class with its label, which has the class's text for a name."""
        given = dict.fromkeys(sorted(examples)) if self.labels is None else self.labels
        if self.labels is None and not examples:
            raise UsageError("Give the labels, or fit with a y that has them.")
        is_mapping = isinstance(given, Mapping)
        classes = {str(key): key for key in given} if is_mapping else {}
        tree = LabelTree(
            {str(key): text for key, text in given.items()} if isinstance(given, Mapping) else given
        )
        labels: Mapping[Any, Label] = {classes.get(name, name): label for name, label in tree.by_name.items()}
        if set(examples) - set(labels) and all(
            type(n) in (int, bool) and 0 <= n < len(labels) for n in examples
        ):
            labels = self._numbered(kg, labels, examples)
        if strangers := [name for name in examples if name not in labels]:
            raise UsageError(f"y has the class {strangers[0]!r}, which is not among the labels. Add it.")
        return {
            name: replace(label, examples=(*label.examples, *examples.get(name, ())))
            for name, label in labels.items()
        }

    def fit(self, X: Texts = (), y: Iterable[Any] | None = None) -> Self:
        """Compile the labels. A row of `X` is an example of its class in `y`, unless that is null."""
        texts = list(strings(X))
        examples: dict[Any, list[str]] = {}
        for text, name in zip(texts, () if y is None else _classes(y, len(texts)), strict=False):
            if name is not None:
                examples.setdefault(name, []).extend([text] if text.strip() else [])
        handle = Handle(_path(self.store))
        labels = self._labels(handle.kg, examples)
        classifier = handle.kg.classifier(
            labels.values(),
            method=self.method,
            dimensions=self.dimensions,
            threshold=self.threshold,
            encoder=self.encoder,
            clean=self.clean,
        )
        handle.keep(classifier.adapt(texts) if self.bootstrap else classifier)
        self._handle = handle
        self._class_of = {label.name: name for name, label in labels.items()}
        self.classes_ = np.array(sorted(labels))
        return self

    @property
    def classifier_(self) -> Classifier:
        """The fitted `kgstore.Classifier`, to explain or save."""
        check_is_fitted(self)
        assert self._handle.classifier is not None
        return self._handle.classifier

    def _predicted(self, X: Texts) -> list[Any]:
        found = self.classifier_.predict(X)
        return [self.unknown if each.label is None else self._class_of[each.label] for each in found]

    def predict(self, X: Texts) -> NDArray[Any]:
        """The class of each text, or `unknown`."""
        classes = self._predicted(X)
        return np.array(classes, object if len(set(map(type, classes))) > 1 else None)

    @available_if(lambda self: self.method == "default")  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Texts) -> NDArray[np.float64]:
        """A column for each of `classes_`, and each row sums to 1. A text with no known word favours none."""
        classifier = self.classifier_
        column = {self._class_of[name]: position for position, name in enumerate(classifier.labels)}
        scores = classifier.scores(X)[:, [column[name] for name in self.classes_.tolist()]].astype(np.float64)
        scores[~(scores.sum(axis=1) > 0)] = 1
        return np.asarray(scores / scores.sum(axis=1, keepdims=True))

    def score(self, X: Texts, y: Iterable[Any], sample_weight: Any = None) -> float:
        """The accuracy on the rows that have a class. A text that gets none counts as a miss."""
        found = self._predicted(X)
        gold = _classes(y, len(found))
        weights = np.array([name is not None for name in gold]) * np.asarray(
            1 if sample_weight is None else sample_weight
        )
        if not weights.any():
            raise UsageError("y has no class to score against.")
        return float(np.average([a == b for a, b in zip(found, gold, strict=True)], weights=weights))


class TextEmbedder(TransformerMixin, _TextEstimator):  # type: ignore[misc]
    """Turns each text into the vector that `Store.embed` gives.

    Args:
        store: A path or an open store. Default: as for `kgstore.open`.
        method: As for `Store.embed`.
        fill_value: The value of a row whose text is null or has no known word. Most estimators refuse NaN.
        clean: As for `Store.embed`.
    """

    def __init__(
        self,
        *,
        store: StrPath | Store | None = None,
        method: EmbedMethod = "words",
        fill_value: float = 0.0,
        clean: bool = True,
    ) -> None:
        self.clean = clean
        self.store, self.method, self.fill_value = _path(store), method, fill_value

    def fit(self, X: Texts = (), y: object = None) -> Self:
        """Open the store. Nothing is learned."""
        self._handle = Handle(_path(self.store))
        self.dimensions_ = self._handle.kg.embed([], method=self.method).shape[1]
        return self

    def transform(self, X: Texts) -> Floats:
        check_is_fitted(self)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*NaN", KGStoreWarning)
            vectors = self._handle.kg.embed(X, method=self.method, clean=self.clean)
        if (unknown := np.isnan(vectors[:, 0])).any():
            vectors[unknown] = self.fill_value
            warn(
                f"{unknown.sum():,} of {len(vectors):,} texts have no known word; their rows are {self.fill_value}."
            )
        return vectors

    def get_feature_names_out(self, input_features: object = None) -> NDArray[np.object_]:
        check_is_fitted(self)
        return np.array([f"{self.method}{column}" for column in range(self.dimensions_)], object)
