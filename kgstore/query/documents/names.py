"""Names by their spelling alone: runs of capitals, and abbreviations that a text defines."""

from collections.abc import Container, Iterator, Sequence

from kgstore.query.documents.spotting import Word
from kgstore.query.understand.inventory import PLAIN, PROPER, TERM
from kgstore.text.tokens import FUNCTION_WORDS


def _is_ordinary(word: Word) -> bool:
    """Whether it is chiefly a verb, an adjective or a common noun."""
    flags = word.form.flags
    return bool(flags & PLAIN or (flags & TERM and not flags & PROPER))


def capitalised_runs(block: Sequence[Word], taken: Container[int]) -> Iterator[tuple[int, int]]:
    """The start and end of each run of words with capitals, leaving out those that are `taken`.

    An ordinary word is no name by itself, nor where it opens a sentence.
    """
    start = None
    for place, word in enumerate(block):
        fits = (word.is_capital or (word.opens and not _is_ordinary(word))) and place not in taken
        fits = fits and word.word not in FUNCTION_WORDS and word.word[0].isalpha()
        if start is not None and not (fits and block[place - 1].joined):
            yield from _name(block, start, place)
            start = None
        if fits and start is None:
            start = place
    if start is not None:
        yield from _name(block, start, len(block))


def _name(block: Sequence[Word], start: int, end: int) -> Iterator[tuple[int, int]]:
    first = block[start]
    if end - start > 1 or (len(first.word) > 1 and not _is_ordinary(first)):
        yield start, end


def abbreviated(block: Sequence[Word], place: int) -> int | None:
    """Where the words start that this one abbreviates, if it follows them and has their initials."""
    if not block[place].is_acronym or not place or block[place - 1].joined:
        return None
    letters = block[place].singular
    for start in range(place - 1, max(place - 2 * len(letters), 0) - 1, -1):
        word = block[start].word
        if word[0] == letters[-1] and (len(letters) > 1 or word not in FUNCTION_WORDS):
            letters = letters[:-1]
            if not letters:
                return start
        elif word not in FUNCTION_WORDS:
            return None
    return None
