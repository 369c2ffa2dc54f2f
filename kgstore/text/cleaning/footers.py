"""Footers and banners: those that their wording gives away, and an ending that a whole batch shares."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence

from kgstore.text.cleaning.edits import Edit
from kgstore.text.cleaning.mail import is_greeting, says_something

_NOTICE = re.compile(
    r"(?:^|(?<=[.!?] ))[ \t*]{0,9}+(?:(?:[\w-]{1,30} )?(?:notice|disclaimer|confidential(?:ity)?|important|warning):"
    r"|confidentiality notice|(?:this|the (?:information|contents?)[\w ]{0,30} this)"
    r" (?:e-?mail|message|communication|transmission|electronic))(?:[^\n]|\n(?![ \r]*\n)){0,2000}",
    re.IGNORECASE | re.MULTILINE,
)
# Only a notice speaks to a reader who should not have had it.
_TO_A_STRANGER = re.compile(
    r"if\s+you\s+are\s+not\s+(?:the|an)\s+(?:intended|named|addressee)|intended\s+(?:solely|only|exclusively)"
    r"|intended\s+for\s+the\s+(?:\w+\s+){0,3}(?:use|addressee|recipient)|(?:sole|exclusive)\s+use\s+of"
    r"|if\s+(?:you\s+(?:have\s+)?)?received?\s[^.]{0,50}(?:in\s+error|by\s+mistake)",
    re.IGNORECASE,
)
_LEGAL = re.compile(
    r"confidential|privileged|intended|addressee|prohibited|in\s+error|sender|disclos|unauthori[sz]ed|liability"
    r"|privacy\s+(?:notice|policy)|this\s+(?:e-?mail|message)|viruses",
    re.IGNORECASE,
)
_BANNER = re.compile(
    r"^[ \t*\[]{0,9}+(?:(?:(?:caution|warning|attention|notice|external(?: e-?mail| sender)?)\W{1,5}){0,2}"
    r"this\s+(?:e-?mail|message)\s+(?:originate[ds]|came|comes|was\s+sent|is|has\s+come)\s+from\s+"
    r"(?:(?:a\s+\w+\s+|someone\s+)?outside|an\s+external)[\w\s'’&-]{0,60}\."
    r"|(?:caution|warning|external(?: e-?mail| sender)?)\W{1,5}(?:external(?: e-?mail| sender)?\W{1,5})?"
    r"(?=[^.]{0,80}(?:links|attachments)[^.]{0,60}(?:sender|unless))"
    r"|you\s+don['’]t\s+often\s+get\s+email\s+from\s+\S+\s+learn\s+why\s+this\s+is\s+important\.?)"
    r"(?:\s{0,4}(?:please\s+)?(?:do\s+not|don['’]t|never|(?:use|exercise|take)\s+(?:caution|care)|be\s+c|think|only)"
    r"[^.]{0,200}?(?:links?|attachments?)[^.]{0,200}\.){0,3}[\]*]*+",
    re.IGNORECASE | re.MULTILINE,
)
BANNER_HINTS = ("outside", "OUTSIDE", "xternal", "XTERNAL", "often get")
NOTICE_HINTS = ("onfidential", "addressee", "CONFIDENTIAL")
_COMPANY_VOICE = re.compile(
    r"\b(?:registered (?:in|office)|company (?:number|no)|all rights reserved|to unsubscribe|do not reply"
    r"|privacy (?:policy|notice)|thank you for (?:contacting|choosing|shopping)|before printing"
    r"|this (?:e-?mail|message) (?:was|has been) (?:sent (?:to|by|from)|scanned|checked|generated))\b|©"
    r"|(?:^|[.!] )\W*(?:please )?(?:visit|follow|browse|download|rate|like|find|join|try|see|read) (?:us|our)\b",
    re.IGNORECASE,
)
_PERSONAL = re.compile(r"\b(?:I|[Mm]y)\b")
_FORM_FIELD = re.compile(r"[^.:?]{1,60}[:?] \S")
_PARAGRAPH = re.compile(r"\n[ \t\r]*+\n\s*+|\n(?=[-_=*]{2,}+[ \r]*\n)")
_SENTENCE = re.compile(r"[.!?]\s+|\n")
_NOTICE_SENTENCE = re.compile(r"(?:[^.!?]|[.!?](?=\S))++[.!?]?")
_DIGIT = re.compile(r"\d")
_PLAIN_WORD = re.compile(r"\b[a-z]+\b")
_LEAST_TEXTS = 3  # two people may well end on the same words
_LEAST_SHARE = 0.01  # so may a few in a thousand
_NEARLY_ALL = 0.9
_LEAST_WORDS = 4
_LAST_PARAGRAPHS = 6
_ENDING = 60  # characters


def notice_edits(text: str) -> Iterator[Edit]:
    """A legal notice, up to its last legal sentence. Someone who writes of a confidential matter says `I`."""
    speaks, seen = False, 0
    for found in _NOTICE.finditer(text):
        speaks, seen = speaks or says_something(text[seen : found.start()]), found.end()
        legal = [each.end() for each in _NOTICE_SENTENCE.finditer(found[0]) if _LEGAL.search(each[0])]
        notice = found[0][: max(legal, default=0)]
        if speaks and _TO_A_STRANGER.search(notice) and not _PERSONAL.search(notice):
            yield Edit(found.start(), found.start() + len(notice))
        else:
            speaks = True


def _warns(text: str) -> bool:
    return any(map(text.lower().__contains__, ("link", "attachment", "caution", "often")))


def banner_edits(text: str) -> Iterator[Edit]:
    """The warning that a mail server puts above mail from outside."""
    banners = _BANNER.finditer(text) if _warns(text) else ()
    sure = [found for found in banners if _warns(found[0]) and not _PERSONAL.search(found[0])]
    if sure and says_something(_BANNER.sub("", text)):
        yield from (Edit(*found.span()) for found in sure)


def _last_paragraphs(text: str) -> list[tuple[int, str]]:
    """Where each is cut off, and its words, from the end. The first paragraph is never a footer."""
    breaks = list(_PARAGRAPH.finditer(text, max(len(text) - 3000, 0)))[-_LAST_PARAGRAPHS:]
    ends = [*(found.start() for found in breaks[1:]), len(text)]
    return [
        (found.start(), " ".join(_DIGIT.sub("", text[found.end() : end]).split()))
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


def _is_footer(ending: str, above: Sequence[str], total: int) -> bool:
    """Many customers have the same trouble, and many choose the same reason in a form, so recurring is not enough.

    It must sound like a company, or stand below nearly every text while those differ in more than names and numbers.
    """
    if len(ending.split()) < _LEAST_WORDS or _PERSONAL.search(ending):
        return False
    if _COMPANY_VOICE.search(ending):
        return True
    if len(above) < _NEARLY_ALL * total or _FORM_FIELD.match(ending):
        return False
    return len({tuple(_PLAIN_WORD.findall(text)) for text in above}) > len(above) / 2


def without_footers(texts: list[str]) -> list[str]:
    """Each text without the footer that it shares with several different ones."""
    if len(texts) < _LEAST_TEXTS:
        return texts
    distinct = list(dict.fromkeys(texts))
    least = max(_LEAST_TEXTS, _LEAST_SHARE * len(distinct))
    # The start of the last line rules out most texts, at little cost.
    hints = {
        text: text.rstrip().rpartition("\n")[2][:12].rstrip("0123456789") for text in distinct if "\n" in text
    }
    hinted = Counter(hints.values())
    last = {text: _last_paragraphs(text) for text, hint in hints.items() if hinted[hint] >= least}
    above: dict[str, list[str]] = {}
    for text, found in last.items():
        for words, end in {words: end for end, words in found}.items():
            above.setdefault(words, []).append(text[:end])
    recurring = {words: rests for words, rests in above.items() if len(rests) >= least}
    footers = {words for words, rests in recurring.items() if _is_footer(words, rests, len(distinct))}
    cut: dict[str, str] = {}
    for text, found in last.items():
        for end, words in found:
            if words in footers and _is_whole_message(text[:end]):
                cut[text] = text[:end].rstrip()
            elif words not in recurring or says_something(words):
                break
    left = [cut.get(text, text) for text in distinct] if cut else distinct
    if ending := _shared_ending(left):
        rests = {
            text: rest[: -len(ending)]
            for text, rest in zip(distinct, left, strict=True)
            if rest.endswith(ending)
        }
        if _is_footer(ending, list(rests.values()), len(distinct)):
            cut |= {text: rest.rstrip() for text, rest in rests.items() if _is_whole_message(rest)}
    return [cut.get(text, text) for text in texts] if cut else texts
