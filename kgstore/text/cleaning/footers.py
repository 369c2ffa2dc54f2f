"""Footers: legal notices, which their wording gives away, and any ending that many texts share."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence

from kgstore.text.cleaning.edits import Edit
from kgstore.text.cleaning.mail import is_greeting, says_something

_NOTICE = re.compile(
    r"(?:^|(?<=[.!?] ))[ \t*]{0,9}+(?:(?:[\w-]+ )?(?:notice|disclaimer|confidential(?:ity)?|important|warning):"
    r"|confidentiality notice|(?:this|the (?:information|contents?)[\w ]{0,30} this)"
    r" (?:e-?mail|message|communication|transmission|electronic))(?:[^\n]|\n(?![ \r]*\n)){0,2000}",
    re.IGNORECASE | re.MULTILINE,
)
_LEGAL = re.compile(
    r"confidential|privileged|intended\s+(?:recipient|solely|only|for)|addressee|prohibited|in\s+error"
    r"|notify\s+the\s+sender|disclos",
    re.IGNORECASE,
)
_PARAGRAPH = re.compile(r"\n[ \t\r]*+\n\s*+|\n(?=[-_=*]{2,}+[ \r]*\n)")
_SENTENCE = re.compile(r"[.!?]\s+|\n")
_DIGITS = re.compile(r"\d+")
_LEAST_TEXTS = 3  # two people may well end on the same words
_LEAST_SHARE = 0.01  # so may a few in a thousand
_LEAST_WORDS = 4
_LAST_PARAGRAPHS = 6
_ENDING = 60  # characters


def notice_edits(text: str) -> Iterator[Edit]:
    """A notice has several legal phrases. Someone who writes of a confidential matter has one, and says `I`."""
    speaks = False
    for found in _NOTICE.finditer(text):
        speaks = speaks or says_something(text[: min(found.start(), 2000)])
        phrases = {phrase.lower() for phrase in _LEGAL.findall(found[0])}
        if speaks and len(phrases) > 1 and not re.search(r"\b(?:I|[Mm]y)\b", found[0]):
            yield Edit(*found.span())


def _last_paragraphs(text: str) -> list[tuple[int, str]]:
    """Where each is cut off, and its words, from the end. The first paragraph is never a footer."""
    breaks = list(_PARAGRAPH.finditer(text, max(len(text) - 3000, 0)))[-_LAST_PARAGRAPHS:]
    ends = [*(found.start() for found in breaks[1:]), len(text)]
    return [
        (found.start(), " ".join(_DIGITS.sub("", text[found.end() : end]).split()))
        for found, end in zip(breaks, ends, strict=False)
    ][::-1]


def _shared_ending(texts: Sequence[str]) -> str:
    """The sentences on which most texts end, whether or not they are set apart. These tell no text from another."""
    endings = Counter([text[-_ENDING:] for text in texts if len(text) > _ENDING])
    if not endings or max(endings.values()) < max(_LEAST_TEXTS, len(texts) / 2):
        return ""
    ending = endings.most_common(1)[0][0]
    sharing = [text for text in texts if text.endswith(ending)]
    size = len(os.path.commonprefix([text[::-1] for text in sharing]))  # noqa: RUF071
    shared = sharing[0][-size - 1 :]  # with the stop before it, which may differ
    start = _SENTENCE.search(shared)
    return shared[start.end() :] if start and len(shared) - start.end() >= _ENDING else ""


def _is_whole_message(text: str) -> bool:
    """Below a subject and a greeting stands the message, however many people write the same."""
    return says_something(text) and not is_greeting(text.rstrip().rpartition("\n")[2].strip())


def _is_footer(paragraph: str) -> bool:
    """A company's footer does not say `I`, and many customers have the same trouble."""
    return len(paragraph.split()) >= _LEAST_WORDS and not re.search(r"\b(?:I|[Mm]y)\b", paragraph)


def without_footers(texts: list[str]) -> list[str]:
    """Each text without the ending that it shares with several different ones."""
    if len(texts) < _LEAST_TEXTS:
        return texts
    distinct = list(dict.fromkeys(texts))
    cut: dict[str, str] = {}
    least = max(_LEAST_TEXTS, _LEAST_SHARE * len(distinct))
    # The start of the last line rules out most texts, at little cost.
    hints = {
        text: text.rstrip().rpartition("\n")[2][:12].rstrip("0123456789") for text in distinct if "\n" in text
    }
    hinted = Counter(hints.values())
    last = {text: _last_paragraphs(text) for text, hint in hints.items() if hinted[hint] >= least}
    counts = Counter(words for found in last.values() for words in {words for _, words in found})
    for text, found in last.items():
        for end, words in found:
            if counts[words] < least:
                break
            if _is_footer(words) and _is_whole_message(text[:end]):
                cut[text] = text[:end].rstrip()
    if (
        ending := _shared_ending([cut.get(text, text) for text in distinct] if cut else distinct)
    ) and _is_footer(ending):
        for text in distinct:
            rest = cut.get(text, text).removesuffix(ending)
            if _is_whole_message(rest):
                cut[text] = rest.rstrip()
    return [cut.get(text, text) for text in texts] if cut else texts
