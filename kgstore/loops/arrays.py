"""The inner loops of reading tables of numbers."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from kgstore.linalg import Floats, Ints
from kgstore.loops import extension

compiled = extension("arrays")

_ROWS_IN_CACHE = 256
_STEPS = [*range(8), *range(-8, 0)]  # what each half of a byte stands for
_PAIRS = np.array([complex(high, low) for high in _STEPS for low in _STEPS], np.complex64)


def weighted_sums(starts: Ints, rows: Ints, weights: Floats, table: NDArray[Any]) -> Floats:
    """For each run of cells between two `starts`, the sum of their rows of a table of floats or signed bytes."""
    weights = np.ascontiguousarray(weights, np.float32)
    if not (compiled and table.shape[1]):
        from scipy.sparse import csr_array

        return np.asarray(csr_array((weights, rows, starts), (len(starts) - 1, len(table))) @ table)
    sums, is_bytes = np.zeros((len(starts) - 1, table.shape[1]), np.float32), table.dtype == np.int8
    table = np.ascontiguousarray(table, np.int8 if is_bytes else np.float32)
    places = (np.ascontiguousarray(numbers, np.int64) for numbers in (starts, rows))
    compiled.weighted_sums(sums, *places, weights, table, table.shape[1], is_bytes)
    return sums


def row_products(table: NDArray[Any], vector: Floats) -> Floats:
    """`table @ vector`, also for a table of signed bytes, which NumPy would first turn into floats as a whole."""
    vector, products = np.ascontiguousarray(vector, np.float32), np.zeros(len(table), np.float32)
    if table.dtype != np.int8:
        return np.asarray(table @ vector)
    if compiled:
        compiled.row_products(products, table, vector)
    else:
        for start in range(0, len(table), _ROWS_IN_CACHE):
            products[start : start + _ROWS_IN_CACHE] = table[start : start + _ROWS_IN_CACHE] @ vector
    return products


def unit_rows(table: NDArray[np.uint8], rows: Ints) -> Floats:
    """Some rows, at length one or zero, of a table with two signed numbers in each byte, the high half first."""
    if not compiled:
        vectors: Floats = _PAIRS.take(table.take(rows, 0)).view(np.float32)
        vectors *= 1 / np.sqrt(np.maximum(np.vecdot(vectors, vectors), 1))[:, None]
        return vectors
    vectors = np.empty((len(rows), 2 * table.shape[1]), np.float32)
    compiled.unit_rows(vectors, table, table.shape[1], np.ascontiguousarray(rows, np.int32))
    return vectors


def cuckoo_bytes(
    table: NDArray[np.uint32], keys: NDArray[np.int64], shifts: NDArray[np.int64]
) -> NDArray[np.uint8]:
    """The byte that a hash table has for each key, or 0.

    A key's slots are the key, moved right by each of three `shifts`, modulo the size. A key's low byte is 0, and
    its slot holds its low 32 bits with the value in that byte.
    """
    if not compiled:
        found = table.take((keys[..., None] >> shifts) % len(table)) ^ keys[..., None].astype(np.uint32)
        least = found.min(axis=-1)  # the value where the key is the same, and far more elsewhere
        return np.asarray(np.where(least < 256, least, 0), np.uint8)
    values = np.empty(keys.shape, np.uint8)
    compiled.cuckoo_bytes(values, table, np.ascontiguousarray(keys, np.int64), shifts)
    return values
