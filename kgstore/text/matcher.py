"""Finding known phrases in a sequence of words."""

from collections.abc import Iterable, Iterator, Sequence

import marisa_trie

MAX_WORDS = 10  # longer names exist, and nobody repeats them word for word
MAX_OWN_WORDS = 20  # but for the names of products


class PhraseMatcher:
    """A trie of normalised phrases, which can be saved and memory-mapped. It numbers them from 0, in its own order.

    Each key ends in a space, so that every prefix that the trie finds ends where a word does.
    """

    def __init__(self, trie: marisa_trie.Trie) -> None:
        self.trie = trie

    @classmethod
    def of(cls, phrases: Iterable[str]) -> "PhraseMatcher":
        keys = (f"{phrase} " for phrase in phrases)
        return cls(marisa_trie.Trie(keys, num_tries=1, cache_size=marisa_trie.HUGE_CACHE))

    def __len__(self) -> int:
        return len(self.trie)

    def __contains__(self, phrase: object) -> bool:
        return f"{phrase} " in self.trie

    def __getitem__(self, number: int) -> str:
        return str(self.trie.restore_key(number)[:-1])

    def number(self, phrase: str) -> int:
        """-1 for a phrase that it lacks."""
        return int(self.trie.get(phrase + " ", -1))

    def at(self, words: Sequence[str], start: int) -> list[tuple[int, int]]:
        """The end and number of each phrase that begins at `start`, the shortest first."""
        window = " ".join(words[start : start + MAX_OWN_WORDS]) + " "
        return [(start + key.count(" "), number) for key, number in self.trie.iter_prefixes_with_ids(window)]

    def everywhere(self, words: Sequence[str]) -> Iterator[Iterator[tuple[str, int]]]:
        """For each word, the key and number of each phrase that begins there. The words must be few."""
        rest = " ".join(words) + " "
        for word in words:
            yield self.trie.iter_prefixes_with_ids(rest)
            rest = rest[len(word) + 1 :]

    def longest(self, words: Sequence[str]) -> Iterator[tuple[int, int, int]]:
        """The start, end and number of each match, greedily from the left."""
        start = 0
        while start < len(words):
            if found := self.at(words, start):
                yield start, *found[-1]
            start = found[-1][0] if found else start + 1

    def completions(self, opening: str) -> Iterator[str]:
        """The phrases that begin with these characters."""
        return (key[:-1] for key in self.trie.iterkeys(opening))
