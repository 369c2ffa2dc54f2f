"""A sparse matrix that answers a few hundred scattered look-ups in one call.

Rows and columns are named by digests, and a cell's key is the exclusive or of the two. The cells are in a
cuckoo hash table: each is in one of three slots, where a binary search would miss the cache twenty times. A slot
keeps 24 bits of the key, so about one missing cell in six million is taken for another.
"""

import hashlib

import numpy as np
from numpy.typing import NDArray

from kgstore.linalg import Floats
from kgstore.loops.arrays import cuckoo_bytes
from kgstore.store.arrays import Folder

Keys = NDArray[np.int64]

_VALUE_BITS = 8  # a cell's value shares a word with its key
_KEY_MASK = (1 << 63) - (1 << _VALUE_BITS)
_STEP = np.float32(1 / 24)  # values are logarithms, and kept to this precision
_SHIFTS = np.array([_VALUE_BITS, 17, 27], np.int64)
_ROUNDS = 5000


def digest(kind: str, name: str) -> int:
    """The name of a row or a column."""
    text = f"{kind} {name}".encode(errors="replace")
    return int.from_bytes(hashlib.md5(text, usedforsecurity=False).digest()[8:], "little") & _KEY_MASK


def sql_digest(kind: str, name: str) -> str:
    """`digest` of two SQL expressions; 0, which names nothing, where one is null."""
    return f"coalesce((md5_number_lower({kind} || ' ' || {name}) & {_KEY_MASK})::BIGINT, 0)"


def _place(cells: Keys, size: int) -> Keys | None:
    """All cells move at once. One that loses a slot, or is pushed out of one, tries another of its own."""
    table, homeless, dice = np.zeros(size, np.int64), cells, np.random.default_rng(0)
    for _ in range(_ROUNDS):
        if not len(homeless):
            return table
        slots = (homeless >> dice.choice(_SHIFTS, len(homeless))) % size
        before = table[slots]
        table[slots] = homeless
        homeless = np.where(table[slots] == homeless, before, homeless)
        homeless = homeless[homeless != 0]
    return None


class PairTable:
    """Holds values between 0 and 10. A missing cell is 0."""

    @staticmethod
    def save(folder: Folder, name: str, keys: Keys, values: Floats) -> None:
        steps = np.clip(np.rint(values / _STEP), 0, (1 << _VALUE_BITS) - 1).astype(np.uint8)
        cells = np.unique((keys | steps)[steps > 0])
        size = int(len(cells) * 1.16) + 16  # three slots a key work up to nine tenths full
        # The size is odd, since the keys of a grid agree in their low bits more often than chance.
        while (table := _place(cells, size | 1)) is None:
            size += size // 8
        folder.save_array(name, table.astype(np.uint32))

    def __init__(self, folder: Folder, name: str) -> None:
        self._table = folder.array(name)

    def get(self, keys: Keys) -> Floats:
        return cuckoo_bytes(self._table, keys, _SHIFTS) * _STEP
