"""Arithmetic on vectors that the store, its views and every question share."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    import pyarrow as pa
    from scipy.sparse import csr_array


Floats = NDArray[np.float32]
Ints = NDArray[np.integer[Any]]

_CHUNK = 8192  # rows, since a matrix may not fit in memory


def lengths(rows: Any) -> Floats:
    """Of each row of a dense or SciPy sparse array."""
    squares = rows * rows if isinstance(rows, np.ndarray) else rows.multiply(rows)
    return np.sqrt(np.asarray(squares.sum(axis=1), np.float32).ravel())


def unit(rows: Any) -> Any:
    """One vector, or each row of a dense or sparse array, at length one. A row of zeros or NaN gives zeros."""
    if isinstance(rows, np.ndarray):
        rows = rows.astype(np.float32, copy=False)
        length = np.sqrt(np.einsum("...i,...i->...", rows, rows))[..., None]
        if np.isnan(length).any():
            return unit(np.nan_to_num(rows))
        return rows / np.maximum(length, 1e-30)
    scaled = rows.tocsr().astype(np.float32)
    scaled.data /= np.repeat(np.maximum(lengths(scaled), 1e-30), np.diff(scaled.indptr))
    return scaled


def best(scores: Floats, top: int) -> Ints:
    """The positions of the highest scores, in order."""
    chosen = np.argpartition(scores, -top)[-top:] if top < len(scores) else np.arange(len(scores))
    return chosen[np.lexsort((chosen, -scores[chosen]))]


def softmax(scores: NDArray[Any]) -> NDArray[Any]:
    """The shares within one vector, or each row. A row that is all minus infinity gives zeros."""
    top = scores.max(axis=-1, keepdims=True)
    odds = np.exp(scores - np.where(np.isfinite(top), top, 0))
    return np.asarray(odds / np.maximum(odds.sum(axis=-1, keepdims=True), 1))


def sigmoid(odds: Any) -> NDArray[np.float64]:
    return np.asarray(0.5 + 0.5 * np.tanh(odds / 2))


def chunks(rows: Ints, size: int = _CHUNK) -> Iterator[Ints]:
    return (rows[start : start + size] for start in range(0, len(rows), size))


def matrix_of(batch: "pa.RecordBatch") -> Floats:
    """The column `vector` of a batch."""
    return np.asarray(batch["vector"].flatten().to_numpy().reshape(len(batch), -1))


def spans(starts: Ints, sizes: Ints) -> Ints:
    """The ranges from each start, of each size, joined."""
    ends = sizes.cumsum()
    positions: Ints = (starts - (ends - sizes)).repeat(sizes)
    positions += np.arange(len(positions))
    return positions


def with_data(matrix: "csr_array", data: NDArray[Any]) -> "csr_array":
    """The same cells, with other values. A copy spares the checks of SciPy's constructor."""
    changed = object.__new__(type(matrix))
    vars(changed).update(vars(matrix), data=data)
    return changed
