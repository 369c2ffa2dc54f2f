"""Learning from labelled rows: logistic regression that starts from the scores that the labels' names give."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from kgstore.linalg import Floats, softmax
from kgstore.query.classify.layers import Basis, Features, Layer
from kgstore.query.weights import WEIGHTS

_STEPS = 60
_BIAS = 0.4  # the input of the bias, which learns how common each label is
_MANY_ROWS = 5000  # from here on, a stem that is in one row is left out


def train(scores: NDArray[Any], right: NDArray[np.bool_], features: Features) -> Layer:
    """`right` is rows x leaves. A row may have several, if its label is a parent or it has several labels."""
    from scipy.optimize import minimize

    labels, keep, penalty = scores.shape[1], WEIGHTS["training"]["keep"], WEIGHTS["training"]["penalty"]
    basis = Basis.of(features, labels, least=1 if len(scores) < _MANY_ROWS else 2)
    rows, vectors = basis.inputs(features)
    columns, offset = rows.T.tocsr(), (keep * scores).astype(np.float32)
    dense = np.column_stack([vectors, np.full(len(vectors), _BIAS, np.float32)])

    def split(flat: NDArray[Any]) -> list[Floats]:
        return np.split(flat.astype(np.float32).reshape(-1, labels), [rows.shape[1]])

    def loss(flat: NDArray[Any]) -> tuple[float, NDArray[Any]]:
        of_stems, of_dense = split(flat)
        shares = softmax(offset + rows @ of_stems + dense @ of_dense) + 1e-20
        found = (shares * right).sum(axis=1, keepdims=True)
        errors = shares - shares * right / found
        gradient = np.concatenate([columns @ errors, dense.T @ errors]).ravel() + penalty * flat
        return float(penalty / 2 * flat @ flat - np.log(found).sum(dtype=np.float64)), gradient

    start = np.zeros((rows.shape[1] + dense.shape[1]) * labels)
    options = {"maxiter": _STEPS, "maxcor": 4, "ftol": 1e-4}
    of_stems, of_dense = split(minimize(loss, start, jac=True, method="L-BFGS-B", options=options).x)
    return Layer(basis, np.array(keep, np.float32), _BIAS * of_dense[-1], of_stems, of_dense[:-1])
