"""Memory-mapped arrays, string lists and string indexes, kept as files in one folder."""

import mmap
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import marisa_trie
import numpy as np
from numpy.typing import NDArray

from kgstore.linalg import Ints

_BLOCK = 1 << 20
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
        return np.fromiter(map(self.get, keys), np.int64, len(keys))


class Folder:
    """Writes the three kinds of file, and maps them back in."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def save_array(self, name: str, array: NDArray[Any]) -> None:
        np.save(self.path / f"{name}.npy", array, allow_pickle=False)

    def new_array(self, name: str, shape: tuple[int, ...], dtype: Any) -> NDArray[Any]:
        """An array of zeros on disk, to be filled in place when it may not fit in memory."""
        path = self.path / f"{name}.npy"
        array: NDArray[Any] = np.lib.format.open_memmap(path, "w+", dtype, shape)
        # The file is sparse so far, and filling it on a full disk would end the process with SIGBUS.
        with path.open("rb+") as file:
            file.seek(-array.nbytes, os.SEEK_END)
            for done in range(0, array.nbytes, _BLOCK):
                file.write(bytes(min(_BLOCK, array.nbytes - done)))
        return array

    def array(self, name: str) -> NDArray[Any]:
        # A plain view, since indexing a np.memmap costs several times more.
        return np.asarray(np.load(self.path / f"{name}.npy", mmap_mode="r", allow_pickle=False))

    def save_strings(self, name: str, strings: Iterable[str]) -> None:
        with (self.path / f"{name}.text").open("wb") as file:
            sizes = np.fromiter((file.write(text.encode()) for text in strings), np.int64)
        self.save_array(f"{name}.offsets", np.concatenate([[0], np.cumsum(sizes)]))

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

    def save_index(self, name: str, keys: Sequence[str] | Strings, values: Ints | None = None) -> None:
        """Index distinct keys. A key's value is its position, unless `values` are given."""
        trie = marisa_trie.Trie(iter(keys))
        self.save_trie(name, trie)
        by_slot = np.empty(len(trie), np.int32)
        slots = np.fromiter((trie[key] for key in keys), np.int64, len(keys))
        by_slot[slots] = np.arange(len(keys)) if values is None else values
        self.save_array(f"{name}.values", by_slot)

    def index(self, name: str) -> Index:
        return Index(self.trie(name), self.array(f"{name}.values"))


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
    return np.concatenate([[0], np.cumsum(np.bincount(rows, minlength=count))])
