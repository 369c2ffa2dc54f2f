"""From a method's scores for the leaves to the answers that users see."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from kgstore.linalg import Ints
from kgstore.query.classify.options import Options
from kgstore.query.classify.scorer import Doubles, Explanation
from kgstore.query.labels import LabelTree
from kgstore.results import Prediction

_DECIMALS = 6  # beyond them, the order in which a library adds up would show
_LIKELY = 0.5


def fits(evidence: Doubles) -> Doubles:
    """The probability that a label fits a text, whatever the other labels are."""
    return np.asarray(0.5 + 0.5 * np.tanh(evidence / 2))


def shares(evidence: NDArray[Any]) -> NDArray[Any]:
    """The probability of each label, given that exactly one is right."""
    top = evidence.max(axis=1, keepdims=True)
    odds = np.exp(evidence - np.where(np.isfinite(top), top, 0))
    return np.asarray(odds / np.maximum(odds.sum(axis=1, keepdims=True), 1))


def best_leaves(raw: Doubles) -> Ints:
    return np.where(np.isfinite(raw).any(axis=1), raw.round(_DECIMALS).argmax(axis=1), -1)


def label_scores(raw: Doubles, tree: LabelTree, options: Options) -> Doubles:
    """Texts x all labels, parents included. The row of a text that nothing is known of is NaN."""
    exclusive = options.method == "default" and not options.multi_label
    if exclusive:
        # A label is right only if it is the best and it fits, so it is no likelier than either.
        scores = shares(raw)
        top = scores.max(axis=1, keepdims=True)
        scores *= np.minimum(fits(raw.max(axis=1, keepdims=True)) / np.maximum(top, 1e-30), 1)
    else:
        scores = fits(raw) if options.method == "default" else np.where(np.isfinite(raw), raw, 0)
    if not tree.is_flat:
        gather = np.sum if exclusive else np.max
        scores = np.column_stack([gather(scores[:, leaves], axis=1) for leaves in tree.covered])
    scores[~np.isfinite(raw).any(axis=1)] = np.nan
    return scores.round(_DECIMALS)


def predictions(
    raw: Doubles, tree: LabelTree, options: Options, explanations: list[Explanation]
) -> list[Prediction]:
    threshold = options.threshold
    if threshold is None:
        threshold = _LIKELY if options.multi_label else -np.inf
    answers = []
    rows = label_scores(raw, tree, options).tolist()
    for number, (leaf, row) in enumerate(zip(best_leaves(raw).tolist(), rows, strict=True)):
        if leaf < 0:
            answers.append(Prediction(None, 0.0, {}))
            continue
        scores = dict(zip(tree.names, row, strict=True))
        best = tree.leaves[leaf].name
        # Too unsure of the leaf, it may yet be sure enough of an ancestor.
        path = tuple(name for name in tree.paths[best] if scores[name] >= threshold)
        chosen = path[-1:]
        if options.multi_label:
            others = (
                other.name for other in tree.leaves if other.name != best and scores[other.name] >= threshold
            )
            chosen += tuple(sorted(others, key=scores.__getitem__, reverse=True))
        label = path[-1] if path else None
        words, entities = explanations[number] if explanations else ((), ())
        answers.append(Prediction(label, scores[label or best], scores, chosen, path, words, entities))
    return answers
