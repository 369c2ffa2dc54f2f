"""From raw texts to a sparse matrix of word weights, at the speed of `str.split`."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import count
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from kgstore.linalg import Ints
from kgstore.text.tokens import words as split_words

_WORTH_ARROW = 1_000_000  # characters
_CLOSING = '.,;:!?)"'  # no word ends in one of these
_AROUND = ',;:!?()[]<>*"-'  # nor begins or ends in one of these


class Tokens(NamedTuple):
    words: list[str]  # the distinct words, sorted
    ids: Ints  # every word of every text in turn, as a position in `words`
    starts: Ints  # where each text begins in `ids`, and the end


def spans(starts: Ints, sizes: Ints) -> Ints:
    """The ranges from each start, of each size, joined."""
    ends = np.cumsum(sizes)
    positions: Ints = np.repeat(starts - (ends - sizes), sizes)
    positions += np.arange(len(positions))
    return positions


def _split(texts: Sequence[str]) -> Tokens:
    """The chunks between white space, in place of words."""
    chunks: dict[str, int] = defaultdict(count().__next__)
    stream: list[int] = []
    starts = [0]
    for text in texts:
        stream.extend(map(chunks.__getitem__, text.split()))
        starts.append(len(stream))
    return Tokens(list(chunks), np.array(stream, np.int32), np.array(starts))


def _split_with_arrow(texts: Sequence[str]) -> Tokens:
    """Several times faster, once Arrow is loaded. Going through buffers keeps it from loading pandas too."""
    import pyarrow as pa
    import pyarrow.compute as pc

    encoded = [text.encode(errors="replace").lower() for text in texts]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
    column = pa.LargeStringArray.from_buffers(
        len(texts), pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))
    )
    lists = pc.ascii_split_whitespace(column)
    chunks = pc.ascii_rtrim(lists.values, _CLOSING).dictionary_encode()
    ids, starts = (np.array(np.from_dlpack(part)) for part in (chunks.indices, lists.offsets))
    return Tokens(chunks.dictionary.to_pylist(), ids, starts)


def encode(texts: Sequence[str]) -> Tokens:
    """What `tokens.words` gives for each text.

    No word spans white space, so the tokeniser need only see each distinct chunk between spaces once.
    """
    chunks = _split_with_arrow(texts) if sum(map(len, texts)) >= _WORTH_ARROW else _split(texts)
    found: list[str] = []
    ends = [0]
    for chunk in chunks.words:
        core = chunk.strip(_AROUND)
        if core.isascii() and core.isalnum():
            found.append(core.lower())
        else:
            found += split_words(chunk)
        ends.append(len(found))
    # Sorted, so that a text's words are summed in the same order in any batch.
    words = sorted(dict.fromkeys(found))
    position = dict(zip(words, count()))
    found_ids = np.fromiter(map(position.__getitem__, found), np.int32, len(found))
    bounds = np.array(ends, np.int32)
    # Taking rows of a sparse matrix copies each chunk's words in turn, in one pass.
    table = csr_array(
        (np.empty(len(found), bool), found_ids, bounds), shape=(len(chunks.words), max(len(words), 1))
    )
    taken = table[chunks.ids]
    return Tokens(words, taken.indices, taken.indptr[chunks.starts])


def with_data(matrix: csr_array, data: NDArray[Any]) -> csr_array:
    """The same cells, with other values."""
    return csr_array((data, matrix.indices, matrix.indptr), shape=matrix.shape)


def frequencies(tokens: Tokens, lead: float = 0.0, lead_words: float = 1.0) -> csr_array:
    """Texts x words: the counts, where a text's first word counts `1 + lead` times and the extra then fades."""
    sizes = np.diff(tokens.starts)
    reach = np.minimum(sizes, int(10 * lead_words))
    weights = np.ones(len(tokens.ids))
    weights[spans(tokens.starts[:-1], reach)] += lead * np.exp(
        -spans(np.zeros_like(reach), reach) / lead_words
    )
    starts = tokens.starts.astype(np.int32 if len(weights) < 2**31 else np.int64)
    # Transposing sorts in linear time, which leaves the repeats of a word side by side.
    by_word = csr_array((weights, tokens.ids, starts), shape=(len(sizes), len(tokens.words))).tocsc()
    by_word.sum_duplicates()
    return by_word.tocsr()
