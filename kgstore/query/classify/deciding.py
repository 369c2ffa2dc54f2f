"""From a method's scores for the leaves to the answers that users see."""

import numpy as np

from kgstore.linalg import Ints
from kgstore.query.classify.options import Options
from kgstore.query.classify.scorer import Doubles, Explanation
from kgstore.query.labels import LabelTree
from kgstore.results import Prediction

_DECIMALS = 6  # beyond them, the order in which a library adds up would show
_LIKELY = 0.5


def best_leaves(raw: Doubles) -> Ints:
    return np.where(np.isfinite(raw).any(axis=1), raw.round(_DECIMALS).argmax(axis=1), -1)


def label_scores(raw: Doubles, tree: LabelTree, options: Options) -> Doubles:
    """Texts x all labels, parents included. The row of a text that nothing is known of is NaN."""
    exclusive = options.method == "default" and not options.multi_label
    scores = np.where(np.isfinite(raw), raw, 0)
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
