"""A text of any length as blocks of words, with the known terms and the unknown names among them."""

import re
from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Literal, NamedTuple

from kgstore.model.spelling import Speller
from kgstore.query.understand import segmentation
from kgstore.query.understand.inventory import PLAIN, PROPER, TERM, UNKNOWN, Form, Inventory
from kgstore.query.understand.lattice import Passage, passages
from kgstore.text.plurals import singular_acronym
from kgstore.text.sentence import Sentence, sentences
from kgstore.text.spelling import spaced
from kgstore.text.terms.abbreviations import spelled_by_initials
from kgstore.text.tokens import Token, stems, without_addresses
from kgstore.text.wordlists import FUNCTION_WORDS

LONGEST = 4  # words
_RUN_TOGETHER = range(5, 31)  # the letters of a word that may be several
_COMPLETIONS = 200  # of a town's name and one letter


def _with_region(inventory: Inventory, town: str, short: str) -> Iterator[str]:
    """Titles such as `Springfield, Missouri`, where the region has these letters in this order."""
    letters = re.compile(".*".join(map(re.escape, short)))
    for key in islice(inventory.matcher.completions(f"{town} {short[0]}"), _COMPLETIONS):
        form = inventory.form(key)
        name, comma, _ = inventory.candidate(form.low).name.partition(", ")
        if comma and name.count(" ") == town.count(" ") and letters.match(key, len(town) + 1):
            yield key


def _spellings(
    inventory: Inventory, words: Sequence[str], forms: dict[int, Form]
) -> Iterator[tuple[int, str]]:
    first = forms.get(1)
    if len(words[0]) in _RUN_TOGETHER and not (first and first.flags & TERM):
        yield from ((1, phrase) for phrase in spaced(words[0], inventory.matcher))
    respellings: list[str] = []  # of the words so far, each with one change
    for size, last in enumerate(words, 1):
        respellings = [f"{each} {last}" for each in respellings]
        if last not in FUNCTION_WORDS:
            if last.endswith("s"):
                respellings.append(" ".join([*words[: size - 1], last[:-1], "'s"]))
            if size > 1 and words[size - 2] not in FUNCTION_WORDS:
                respellings.append(" ".join(words[: size - 1]) + last)
        for phrase in respellings:
            yield size, phrase
        is_town = size in forms and forms[size].flags & TERM and last not in FUNCTION_WORDS
        if is_town and size < len(words) and len(words[size]) == 2 and words[size] not in FUNCTION_WORDS:
            yield from (
                (size + 1, each) for each in _with_region(inventory, " ".join(words[:size]), words[size])
            )


def respelled(
    inventory: Inventory, words: Sequence[str], forms: dict[int, Form]
) -> Iterator[tuple[int, str, Form]]:
    """The number of words, the spelling and the form of each name that the words may begin with.

    `forms` are those that they begin with as they are.
    """
    for size, phrase in _spellings(inventory, words, forms):
        form = inventory.form(phrase)
        if form.flags & TERM and form.flags & PROPER:
            yield size, phrase, form


@dataclass(frozen=True)
class SpottingSettings:
    block: int = 80  # words that are each other's context; the time for a block grows with its square
    query: int = 10  # the most words of a text that is read as a query
    # Sentences or blocks that one step reads before the next, which keeps its code in the processor's cache.
    batch: int = 16


SETTINGS = SpottingSettings()
ROMAN_NUMERAL = re.compile("x{0,2}(?:i[vx]|v?i{0,3})")
_ENTITY = re.compile(r"&#?\w+;")
_INSIDE_TERM = re.compile(r"\s*[-‐‑&/]?\s*|[.,;!'’:]\s*|_")
_JOINTS = frozenset({"-", " ", "  ", "\N{NO-BREAK SPACE}"})


class TextWord(NamedTuple):
    word: str  # folded
    singular: str  # `llm` for `LLMs`; any word but an acronym stays as it is
    start: int
    end: int
    forms: dict[int, Form]  # those that start here, by their number of words
    is_capital: bool  # written as a name is, where nothing else calls for a capital
    is_lower: bool  # in lower case, in a sentence that gives names their capitals
    opens: bool  # has a capital that its place explains
    is_acronym: bool
    is_handle: bool  # `@united`
    hyphened: bool  # to the next word
    joined: bool  # nothing but a space or a hyphen comes before the next word
    may_join: bool  # a term can go on to the next word, as in `St. Louis` and `Paris, Texas`
    bond: float  # the log-odds that it is in one segment with the next word
    passage: Passage
    place: int  # in that
    form: Form  # of this word alone


class Spot(NamedTuple):
    """Words of a block that are a known term."""

    start: int
    end: int
    form: Form
    phrase: str  # the form's own words
    change: Literal["", "respelled", "mended", "completed"] = ""  # how they differ from the text's


def _words(passage: Passage, offset: int) -> Iterator[TextWord]:
    """Of a sentence, or a window of a long one."""
    _, tokens, words, known, breaks, _, affinities = passage
    is_start = not any(map(str.isalnum, passage.text[: tokens[0].start]))
    sentence = Sentence(passage.text[0 if is_start else tokens[0].start : tokens[-1].end])
    is_cased, is_shouted = any(sentence.capitals) and not sentence.is_headline, sentence.text.isupper()
    joinable = segmentation.joinable_words([word in FUNCTION_WORDS for word in words], breaks)
    bonds, gaps = segmentation.joints_of(affinities, known, joinable), sentence.gaps[:-1]
    rows = zip(
        tokens, sentence.written, sentence.capitals, gaps, [*gaps[1:], "\n\n"], known, bonds, strict=True
    )
    for n, ((word, start, end), written, is_upper, before, after, forms, bond) in enumerate(rows):
        is_acronym = not (is_shouted or written.islower()) and sum(map(str.isupper, written)) > 1
        is_handle, is_marked = "@" in before and before.endswith("@"), is_cased and is_upper
        is_capital = (
            is_handle
            or is_acronym
            or (is_marked and word != "i" and not (sentence.opens(n) and (is_start or n > 0)))
        )
        is_lower = is_cased and not is_upper and not is_handle and word[0].isalpha()
        opens, hyphened, joined = (
            is_marked and not is_capital,
            after == "-",
            after in _JOINTS and not is_handle,
        )
        may_join = after == " " or (n + 1 < len(words) and _INSIDE_TERM.fullmatch(after) is not None)
        singular = word[:-1] if is_acronym and singular_acronym(written) != written else word
        yield TextWord(
            word, singular, offset + start, offset + end, forms, is_capital, is_lower, opens, is_acronym,
            is_handle, hyphened, joined, may_join, bond, passage, n, forms.get(1, UNKNOWN),
        )  # fmt: skip


def blocks(inventory: Inventory, text: str) -> Iterator[list[TextWord]]:
    """Runs of whole sentences. Web addresses have no words."""
    block: list[TextWord] = []
    remaining = sentences(_ENTITY.sub(lambda found: "|" * len(found[0]), without_addresses(text)))
    while batch := list(islice(remaining, SETTINGS.batch)):
        for offset, passage in [
            (at, each) for at, sentence in batch for each in passages(inventory, sentence)
        ]:
            if len(block) + len(passage.words) > SETTINGS.block and block:
                yield block
                block = []
            block += _words(passage, offset)
    if block:
        yield block


def is_query(block: list[TextWord]) -> bool:
    return len(block) <= SETTINGS.query


def _may_be_term(word: str) -> bool:
    return (
        len(word) > 1
        and any(map(str.isalpha, word))
        and not (word[0] in "ivx" and ROMAN_NUMERAL.fullmatch(word))
    )


def mended_spots(inventory: Inventory, speller: Speller, text: str, block: list[TextWord]) -> Iterator[Spot]:
    """The terms that a query has only once its typos are corrected."""
    tokens, words = speller.mend(text, [Token(word.word, word.start, word.end) for word in block])
    starts = {word.start: n for n, word in enumerate(block)}
    ends = {word.end: n + 1 for n, word in enumerate(block)}
    for first, forms in enumerate(inventory.forms_in(words)):
        for size, form in forms.items():
            start, end = starts.get(tokens[first].start), ends.get(tokens[first + size - 1].end)
            meant = words[first : first + size]
            if start is None or end is None or not form.flags & TERM or FUNCTION_WORDS.issuperset(meant):
                continue
            if meant != [word.word for word in block[start:end]]:
                yield Spot(start, end, form, " ".join(meant), "mended")


def spots_of(inventory: Inventory, block: list[TextWord]) -> list[Spot]:
    """Every known term, overlapping or not. Function words are one only with capitals: `US`, `The Who`."""
    found, in_query = [], is_query(block)
    for start, first in enumerate(block):
        for size, form in first.forms.items():
            if not form.flags & TERM:
                continue
            if size == 1:
                if (first.is_acronym or first.word not in FUNCTION_WORDS) and _may_be_term(first.word):
                    found.append(Spot(start, start + 1, form, first.word))
            elif all(word.may_join for word in block[start : start + size - 1]):
                words = [word.word for word in block[start : start + size]]
                if block[start + size - 1].is_capital or not FUNCTION_WORDS.issuperset(words):
                    found.append(Spot(start, start + size, form, " ".join(words)))
        if in_query or not first.is_lower:
            words = [first.word]
            while len(words) < LONGEST and block[start + len(words) - 1].may_join:
                words.append(block[start + len(words)].word)
            for size, phrase, form in respelled(inventory, words, first.forms):
                found.append(Spot(start, start + size, form, phrase, "respelled"))
    return found


def is_ordinary(word: TextWord) -> bool:
    """Whether it is chiefly a verb, an adjective or a common noun."""
    flags = word.form.flags
    return bool(flags & PLAIN or (flags & TERM and not flags & PROPER))


def capitalised_runs(
    block: Sequence[TextWord], taken: Container[int], is_title: Callable[[TextWord], bool]
) -> Iterator[tuple[int, int]]:
    """The start and end of each run of words with capitals, leaving out those that are `taken`, and titles."""
    start = None
    for place, word in enumerate(block):
        if start is None and not (word.is_capital or word.opens):
            continue
        fits = word.is_capital or (word.opens and (word.hyphened or not is_ordinary(word)))
        fits = fits and not (start is None and word.joined and is_title(word))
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


def is_spelled_out(block: Sequence[TextWord], place: int) -> bool:
    """Whether an abbreviation is followed by the words that it stands for: `AP (atrial pressure)`."""
    short = block[place]
    if not short.is_acronym or place + 2 >= len(block) or short.joined:
        return False
    ends = range(place + 3, min(place + 2 * len(short.singular), len(block)) + 1)
    return any(abbreviates(short.singular, block[place + 1 : end]) for end in ends)


def abbreviates(letters: str, words: Sequence[TextWord]) -> bool:
    return spelled_by_initials(letters, [each.word for each in words]) == len(words)
