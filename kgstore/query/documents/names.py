"""Names by their spelling alone: runs of capitals, and abbreviations that a text defines."""

from collections.abc import Container, Iterator, Sequence

from kgstore.query.documents.spotting import ROMAN_NUMERAL, TextWord
from kgstore.query.understand.inventory import PLAIN, PROPER, TERM
from kgstore.text.terms.abbreviations import spelled_by_initials
from kgstore.text.tokens import FUNCTION_WORDS, stems


def is_ordinary(word: TextWord) -> bool:
    """Whether it is chiefly a verb, an adjective or a common noun."""
    flags = word.form.flags
    return bool(flags & PLAIN or (flags & TERM and not flags & PROPER))


def capitalised_runs(block: Sequence[TextWord], taken: Container[int]) -> Iterator[tuple[int, int]]:
    """The start and end of each run of words with capitals, leaving out those that are `taken`."""
    start = None
    for place, word in enumerate(block):
        fits = word.is_capital or (word.opens and (word.hyphened or not is_ordinary(word)))
        if word.word[0].isdigit():  # GPT-4
            fits = start is not None and block[place - 1].hyphened
        fits = fits and place not in taken and word.word not in FUNCTION_WORDS
        if start is not None and not (fits and block[place - 1].joined):
            yield start, place
            start = None
        if fits and start is None and not word.word[0].isdigit():
            start = place
    if start is not None:
        yield start, len(block)


def is_name_alone(word: TextWord, block: Sequence[TextWord]) -> bool:
    """Whether one word with a capital is a name. One that opens a sentence must not look like a common word."""
    if len(word.word) < 2 or ROMAN_NUMERAL.fullmatch(word.word):
        return False
    if word.is_handle or (word.is_acronym and not word.form.flags & PLAIN):
        return True
    if is_ordinary(word) or not word.opens:
        return not is_ordinary(word)
    if any(each.is_lower and each.word == word.word for each in block):
        return False
    return stems([word.word]) == [word.word] or any(
        each.is_capital and each.word == word.word for each in block
    )


def abbreviated(block: Sequence[TextWord], place: int) -> int | None:
    """Where the words start that this one abbreviates, if it follows them and has their initials."""
    if not block[place].is_acronym or not place or block[place - 1].joined:
        return None
    letters = block[place].singular
    count = spelled_by_initials(
        letters, [each.word for each in block[max(place - 2 * len(letters), 0) : place]]
    )
    return place - count if count else None
