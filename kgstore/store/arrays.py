"""Memory-mapped arrays, tables, string lists and string indexes, kept as files in one folder."""

import json
import math
import mmap
import os
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence, Sized
from inspect import get_annotations
from itertools import repeat
from pathlib import Path
from typing import IO, Any, ClassVar, get_origin

import marisa_trie
import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from kgstore.numeric.linalg import Ints, chunks
from kgstore.numeric.vectors import NIBBLES, VectorTable, quantise
from kgstore.text.matcher import PhraseMatcher

_BLOCK = 1 << 20
_OF_VECTORS = ("scales", "shifts", "mean")
_DESCRIPTORS = 10_240  # the most that macOS grants


class _MappedTrie(marisa_trie.Trie):  # type: ignore[misc]
    memory: mmap.mmap  # marisa does not keep it alive


class Strings:
    """A list of strings, by row."""

    def __init__(self, text: bytes | mmap.mmap, offsets: Ints) -> None:
        self._text = text
        self._offsets = offsets

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def __getitem__(self, row: int | np.integer[Any]) -> str:
        return self._text[self._offsets.item(row) : self._offsets.item(row + 1)].decode()

    def __iter__(self) -> Iterator[str]:
        return (self[row] for row in range(len(self)))


class Index:
    """A map from strings to integers."""

    def __init__(self, trie: marisa_trie.Trie, values: Ints) -> None:
        self.trie = trie
        self._values = values

    def __len__(self) -> int:
        return len(self._values)

    def __contains__(self, key: object) -> bool:
        return isinstance(key, str) and self.get(key) >= 0

    def get(self, key: str) -> int:
        """The value of a key, or -1."""
        try:
            slot = self.trie.get(key)
        except UnicodeEncodeError:  # a lone surrogate, which no key holds
            return -1
        return -1 if slot is None else int(self._values.item(slot))

    def many(self, keys: Sequence[str]) -> Ints:
        try:
            found = np.fromiter(map(self.trie.get, keys, repeat(-1)), np.int64, len(keys))
        except UnicodeEncodeError:
            return np.fromiter(map(self.get, keys), np.int64, len(keys))
        is_found = found >= 0
        found[is_found] = self._values[found[is_found]]
        return found


class SharedRows:
    """A table in which equal rows are stored once. It is indexed as an array is."""

    def __init__(self, distinct: NDArray[Any], places: Ints) -> None:
        self.distinct, self.places = distinct, places

    def __len__(self) -> int:
        return len(self.places)

    def __getitem__(self, key: Any) -> Any:
        if type(key) is tuple:
            return self.distinct[self.places[key[0]], key[1]]
        return self.distinct[self.places[key]]

    def take(self, rows: Any) -> NDArray[Any]:
        taken: NDArray[Any] = self.distinct.take(self.places.take(rows), 0)
        return taken


def _write_zeros(file: IO[bytes], size: int) -> None:
    """Filling a sparse file through a mapping, on a full disk, would end the process with SIGBUS."""
    for done in range(0, size, _BLOCK):
        file.write(bytes(min(_BLOCK, size - done)))
    file.flush()


class Folder:
    """Writes each kind of file, and maps them back in."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def save_array(self, name: str, array: NDArray[Any]) -> None:
        np.save(self.path / f"{name}.npy", array, allow_pickle=False)

    def new_array(self, name: str, shape: tuple[int, ...], dtype: Any) -> NDArray[Any]:
        """An array of zeros on disk, to be filled in place when it may not fit in memory."""
        path = self.path / f"{name}.npy"
        array: NDArray[Any] = np.lib.format.open_memmap(path, "w+", dtype, shape)
        with path.open("rb+") as file:
            file.seek(-array.nbytes, os.SEEK_END)
            _write_zeros(file, array.nbytes)
        return array

    def draft_array(self, shape: tuple[int, ...], dtype: Any) -> NDArray[Any]:
        """As `new_array`, in a file that goes when the array does."""
        with tempfile.TemporaryFile(dir=self.path) as file:
            _write_zeros(file, math.prod(shape) * np.dtype(dtype).itemsize + 1)
            return np.asarray(np.memmap(file, dtype, "r+", shape=shape))

    def save_rows(self, name: str, table: NDArray[Any]) -> None:
        digests = np.fromiter(map(xxh3_64_intdigest, table), np.uint64, len(table))
        _, first, places = np.unique(digests, return_index=True, return_inverse=True)
        kept = np.sort(first)
        fill(
            self.new_array(name, (len(kept), *table.shape[1:]), table.dtype),
            (table[rows] for rows in chunks(kept)),
        )
        self.save_array(f"{name}.places", kept.searchsorted(first).astype(np.int32)[places])

    def rows(self, name: str) -> SharedRows:
        return SharedRows(self.array(name), self.array(f"{name}.places"))

    def save_vectors(
        self,
        name: str,
        shape: tuple[int, int],
        blocks: Iterable[NDArray[Any]],
        dtype: Any = np.int8,
        centring: NDArray[Any] | None = None,
    ) -> None:
        """A `VectorTable`. Blocks of another type than `dtype` are quantised, and rows beyond them are zeros."""
        codes = self.draft_array((shape[0], (shape[1] + 1) // 2 if dtype == NIBBLES else shape[1]), dtype)
        fill(codes, (block if block.dtype == dtype else quantise(block, dtype) for block in blocks))
        self.save_rows(name, codes)
        rows = self.rows(name)
        table = VectorTable.of(rows.distinct, rows.places, shape[1], centring)
        for part in _OF_VECTORS:
            self.save_array(f"{name}.{part}", getattr(table, part))

    def vectors(self, name: str) -> VectorTable:
        return VectorTable(
            self.array(name), *(self.array(f"{name}.{part}") for part in ("places", *_OF_VECTORS))
        )

    def save_value(self, name: str, value: object) -> None:
        """A number, a string, or a short list."""
        (self.path / f"{name}.json").write_text(json.dumps(value))

    def value(self, name: str) -> Any:
        return json.loads((self.path / f"{name}.json").read_bytes())

    def array(self, name: str) -> NDArray[Any]:
        # A plain view, since indexing a np.memmap costs several times more.
        return np.asarray(np.load(self.path / f"{name}.npy", mmap_mode="r", allow_pickle=False))

    def save_strings(self, name: str, strings: Iterable[str]) -> None:
        with (self.path / f"{name}.text").open("wb") as file:
            sizes = np.fromiter((file.write(text.encode()) for text in strings), np.int64)
        offsets = np.concatenate([[0], np.cumsum(sizes)])
        self.save_array(f"{name}.offsets", offsets.astype(np.min_scalar_type(offsets[-1])))

    def strings(self, name: str) -> Strings:
        offsets = self.array(f"{name}.offsets")
        with (self.path / f"{name}.text").open("rb") as file:
            text = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if offsets[-1] else b""
        return Strings(text, offsets)

    def save_trie(self, name: str, trie: marisa_trie.Trie) -> None:
        """Python opens the file: marisa hides why a write failed, and on Windows takes only ASCII paths."""
        (self.path / f"{name}.trie").write_bytes(trie.tobytes())

    def trie(self, name: str) -> marisa_trie.Trie:
        trie = _MappedTrie()
        with (self.path / f"{name}.trie").open("rb") as file:
            trie.memory = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        return trie.map(trie.memory)

    def matcher(self, name: str) -> PhraseMatcher:
        return PhraseMatcher(self.trie(name))

    def save_index(self, name: str, keys: Iterable[str], values: Ints | None = None) -> None:
        """Index distinct keys. A key's value is its position, unless `values` are given."""
        if not isinstance(keys, Sized):  # a stream, which may not fit in memory
            self.save_strings("keys.draft", keys)
            self.save_index(name, self.strings("keys.draft"), values)
            for draft in self.path.glob("keys.draft.*"):
                draft.unlink()
            return
        trie = marisa_trie.Trie(iter(keys))
        self.save_trie(name, trie)
        by_slot = np.empty(len(trie), np.int32)
        slots = np.fromiter((trie[key] for key in keys), np.int64, len(keys))
        by_slot[slots] = np.arange(len(keys)) if values is None else values
        self.save_array(f"{name}.values", by_slot)

    def index(self, name: str) -> Index:
        return Index(self.trie(name), self.array(f"{name}.values"))


_LOADERS = {
    np.ndarray: Folder.array,
    Strings: Folder.strings,
    Index: Folder.index,
    SharedRows: Folder.rows,
    VectorTable: Folder.vectors,
    PhraseMatcher: Folder.matcher,
    **dict.fromkeys((int, float, str, list), Folder.value),
}


class Mapped:
    """Each annotated field is mapped from the file of its name, less any leading underscore, by its type."""

    def __init__(self, folder: Folder) -> None:
        for owner in type(self).__mro__:
            for name, kind in get_annotations(owner).items():
                if getattr(kind, "__origin__", None) is not ClassVar:
                    setattr(self, name, self._load(folder, name.lstrip("_"), kind))

    def _load(self, folder: Folder, name: str, kind: Any) -> Any:
        while kind not in _LOADERS and get_origin(kind):  # NumPy's aliases are generic
            kind = getattr(kind, "__value__", get_origin(kind))
        return _LOADERS[kind](folder, name)


def allow_many_files() -> None:
    """Each mapped file keeps a descriptor, and macOS starts a process with 256 of them."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = _DESCRIPTORS if hard == resource.RLIM_INFINITY else min(hard, _DESCRIPTORS)
        if 0 <= soft < wanted:
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def fill(target: NDArray[Any], blocks: Iterable[NDArray[Any]]) -> None:
    """Write blocks of rows into an array, one after the other."""
    done = 0
    for block in blocks:
        target[done : done + len(block)] = block
        done += len(block)


def row_starts(rows: Ints, count: int) -> Ints:
    """For sorted row numbers, where each of `count` rows starts: the `indptr` of a CSR matrix."""
    starts = np.concatenate([[0], np.cumsum(np.bincount(rows, minlength=count))])
    return starts.astype(np.int32 if len(rows) < 2**31 else np.int64)


def numbered(texts: NDArray[Any]) -> tuple[list[str], Ints]:
    """The distinct texts in order, and each text's place among them. `np.unique` would sort every repeat too."""
    distinct = sorted(set(texts))
    places = {text: place for place, text in enumerate(distinct)}
    return distinct, np.fromiter(map(places.__getitem__, texts), np.int64, len(texts))
