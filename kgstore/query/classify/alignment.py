"""Song and Roth's three ways to compare two bags through the similarity of their entities.

Each takes the weights of a text's bag and of a label's, and the matrix of their entities' similarities.
"""

import numpy as np

from kgstore.linalg import Floats
from kgstore.query.embeddings import Space
from kgstore.query.esa import Bag

LEAST_SIMILARITY = 0.85  # the paper's, for the two ways that pick a match


def vectors_of(bag: Bag, space: Space) -> Floats:
    """A row for each entity, of zeros if it has no vector."""
    rows = space.entity_rows[bag.entities]
    vectors = np.zeros((len(rows), space.dimensions), np.float32)
    vectors[rows >= 0] = space.entity_vectors[rows[rows >= 0]]
    return vectors


def many_to_many(text: Floats, label: Floats, similarity: Floats) -> float:
    """The weighted mean over all pairs."""
    return float(text @ similarity @ label / (text.sum() * label.sum()))


def best_match(text: Floats, label: Floats, similarity: Floats) -> float:
    """A cosine in which each of the text's entities stands for the label's entity most like it."""
    match, closeness = similarity.argmax(axis=1), similarity.max(axis=1)
    total = (text * label[match] * closeness)[closeness >= LEAST_SIMILARITY].sum()
    return float(total / (np.linalg.norm(text) * np.linalg.norm(label)))


def hungarian(text: Floats, label: Floats, similarity: Floats) -> float:
    """The same, with the one-to-one matching that has the greatest total similarity."""
    from scipy.optimize import linear_sum_assignment

    close = similarity >= LEAST_SIMILARITY
    rows, columns = np.flatnonzero(close.any(axis=1)), np.flatnonzero(close.any(axis=0))
    candidates = (similarity[np.ix_(rows, columns)] * close[np.ix_(rows, columns)]).astype(np.float64)
    first, second = linear_sum_assignment(candidates, maximize=True)
    total = text[rows[first]] * label[columns[second]] @ candidates[first, second]
    return float(total / (np.linalg.norm(text) * np.linalg.norm(label)))


ALIGN = {"many-to-many": many_to_many, "best-match": best_match, "hungarian": hungarian}
