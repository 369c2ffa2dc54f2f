"""What mail and forums put around a message. Nothing goes unless what stays says something."""

import re
from bisect import bisect
from collections.abc import Iterator, Sequence
from itertools import accumulate

from kgstore.paths import word_list
from kgstore.text.cleaning.edits import Edit
from kgstore.text.cleaning.markup import without_code
from kgstore.text.tokens import FUNCTION_WORDS, words

_EMPTY_WORDS = FUNCTION_WORDS | {word for line in word_list("courtesies.txt") for word in line.split()}
_FIELD = re.compile(r"[A-Za-z][A-Za-z-]{0,40}:(?:[ \t]|$)")
_MAIL_FIELD = re.compile(
    r"\*?(?:from|to|cc|bcc|sent|date|subject|reply-to|sender|received|return-path|message-id"
    r"|in-reply-to|references|newsgroups|organization|path|lines|distribution|nntp-posting-host"
    r"|importance|mime-version|content-[a-z-]+|x-[a-z-]+):",
    re.IGNORECASE,
)
_SUBJECT = re.compile(r"\s*+(?:\*?subject:\*?\s*+)?(?:(?:re|fwd?|aw)(?:\[\d+\])?:\s*+)*", re.IGNORECASE)
_FORWARD = re.compile(r"\W*+(?:(?:subject:\s*)?fwd?:|(?:begin )?forwarded message\W*$)", re.IGNORECASE)
_REPLY = re.compile(r"(?:subject:\s*)?re:", re.IGNORECASE)
_POINTER = re.compile(r"\b(?:fyi|below)\b", re.IGNORECASE)
_EARLIER = re.compile(
    r"\W{2,40}(?:original message|(?:please )?(?:type your )?reply above this line)\W*$", re.IGNORECASE
)
_QUOTED = re.compile(r"(?!>>> )\s{0,8}[|:#]? ?>(?![=\d])")  # but not Python's prompt, or `>5 users`
_ATTRIBUTION = re.compile(r"(?<!\bI )(?<!\bwe )\b(?:writes|wrote|schrieb\b.*|a écrit)\s*(?::|\.{3})$")
_DATED = re.compile(r"In (?:article|message) *<|(?:On|Am|Le) .*\d")
_GREETING = re.compile(
    r"(?:hi|hello|hey|dear|good (?:morning|afternoon|evening))(?:,? [\w.']+){0,3}\s?[,:]$"
    r"|(?:hi|hello|hey|dear)(?:,? (?-i:[A-Z][a-z]+\.?)){0,2}[.!]?$",
    re.IGNORECASE,
)
_FAREWELL = re.compile(
    r"(?:(?:(?:with|thanks (?:and|&)) )?(?:(?:best|kind(?:est)?|warm(?:est)?|many) )?(?:regards|wishes|thanks)"
    r"|thank you|thanks in advance|cheers|(?:all the )?best|(?:yours )?(?:sincerely|faithfully)|--)\s*+[,.!]?$",
    re.IGNORECASE,
)
_RULE = re.compile(r"(?:-{3,}|[_=*~]{8,})$")
_CONTACT = re.compile(r"\w@\w|www\.|https?://|\d[\d ().-]{7}\d")
_DEVICE = re.compile(
    r"(?:Sent (?:from|with|via) (?:my \w+(?: \w+){0,2}|\w+ (?:for|mail)(?: \w+){0,3})\.?$"
    r"|Get Outlook for |-----(?:BEGIN|END) PGP|begin [0-7]{3} \S+$)",
    re.IGNORECASE,
)
_CUE_STARTS = ("From:", "*From:", "On ", "In article", "In message", "Am ", "Le ", "Begin f", "Forwarded")
_CUE_ENDS = (":", "...")
_MARKER = re.compile("essage|ESSAGE|this line|THIS LINE")
_SIGNATURE_LINES = 10  # netiquette says four, and company footers run to about ten
_LONGEST_SIGN_OFF = 50  # characters
_HEADER_LINES = 100
_LONGEST_CUE = 200  # characters; a longer line is prose

# Nothing below applies to a text without one of these. It spares plain text the work on each line.
CUE = re.compile(
    r"\n[ \t|:*]{0,8}+(?:[>#_=~-]|From:|Subject:|Sent |Get Outlook|Begin forw|On [^\n]{0,200}\d"
    r"|[A-Za-z &]{4,24}+[,.!]?[ \r]*+(?:\n|\Z)|[^ \n]{60})"
)


def says_something(text: str) -> bool:
    """Whether it is more than a greeting, thanks and `see below`."""
    lines = (line for line in map(str.strip, text.splitlines()) if not is_greeting(line))
    return any(word not in _EMPTY_WORDS for line in lines for word in words(line))


def is_greeting(line: str) -> bool:
    return _GREETING.match(line) is not None


def _is_signature_line(line: str, is_first: bool) -> bool:
    """A name, a post, an address or a number, where a message has verbs and words in lower case."""
    pieces = [piece for piece in line.split() if any(map(str.isalpha, piece))]
    if len(pieces) > 12 or line.endswith(("?", "!")) or line.upper().startswith(("PS", "P.S")):
        return False
    if any(piece.lower() in FUNCTION_WORDS - {"a", "of", "and", "at", "for", "the"} for piece in pieces):
        return False
    plain = sum(piece.isalpha() and piece.islower() and piece not in FUNCTION_WORDS for piece in pieces)
    return plain <= (2 if _CONTACT.search(line) else 1 if is_first and len(pieces) == 1 else 0)


class _Mail:
    """The lines of a text, each of which is kept or not. Those of a block of code always are."""

    def __init__(self, text: str) -> None:
        self.raw = without_code(text).split("\n") if "```" in text or "{" in text else text.split("\n")
        self.lines = [line.strip() for line in self.raw]
        self.quoted = {index for index, line in enumerate(self.raw) if ">" in line and _QUOTED.match(line)}
        self.dropped: set[int] = set()
        self.subjects: set[int] = {0}

    def _kept(self, start: int, end: int) -> list[int]:
        return [index for index in range(start, end) if self.lines[index] and index not in self.dropped]

    def _speaks(self, indexes: Sequence[int]) -> bool:
        """Whether these lines say something, besides an old subject and the name of whoever signed them."""
        lines = [self.lines[index] for index in indexes if index or not _REPLY.match(self.lines[0])]
        if any(_POINTER.search(line) and not says_something(line) for line in lines):
            return False
        has_signed = False
        for line in lines:
            has_signed = has_signed or _FAREWELL.match(line) is not None
            if says_something(line) and not (has_signed and _is_signature_line(line, True)):
                return True
        return False

    def _header_end(self, start: int) -> int:
        """The end of the block of mail headers that starts here, or `start` if none does."""
        end = start
        while end < min(len(self.raw), start + _HEADER_LINES) and self.lines[end]:
            is_folded = end > start and self.raw[end][0] in " \t"
            if not (_MAIL_FIELD.match(self.raw[end]) or _FIELD.match(self.raw[end]) or is_folded):
                break
            end += 1
        known = [index for index in range(start, end) if _MAIL_FIELD.match(self.raw[index])]
        fields = {self.lines[index].strip("*").partition(":")[0].lower() for index in known}
        # A booking also has `From`, `To` and `Date`.
        is_mail = len(fields) > 1 and (fields - {"from", "to", "date"} or "@" in self.lines[known[0]])
        if not is_mail:
            return start
        return end if end < len(self.lines) and not self.lines[end] else known[-1] + 1

    def _attribution_end(self, start: int) -> int:
        """The end of `On Monday, Ann wrote:`, which may take two lines."""
        for end in (start + 1, start + 2):
            line = " ".join(self.lines[start:end])
            if len(line) < 2 * _LONGEST_CUE and _DATED.match(line) and _ATTRIBUTION.search(line):
                return end
        line, below = self.lines[start], [line for line in self.raw[start + 1 : start + 3] if line.strip()]
        is_short = len(line.split()) <= 8 and len(line) < _LONGEST_CUE
        return start + bool(is_short and below and _QUOTED.match(below[0]) and _ATTRIBUTION.search(line))

    def drop_history(self) -> None:
        """Drops headers, and earlier messages. Those stay below `FYI`, and so does what is forwarded."""
        start = 0  # where the message in hand starts
        forwards = _FORWARD.match(self.lines[0]) is not None
        last_quoted = max(self.quoted, default=-1)
        # Only a line like these can begin a header, a marker or an attribution.
        likely = [
            i
            for i, line in enumerate(self.lines)
            if not i
            or line.endswith(_CUE_ENDS)
            or line.startswith(_CUE_STARTS)
            or (not line[:1].isalnum() and _MARKER.search(line))
        ]
        for index in likely:
            if index < start:
                continue
            line = self.lines[index]
            end, is_earlier = index, True
            if (not index and _FIELD.match(line)) or (
                line.lstrip("*").startswith("From:") and not self.lines[index - 1].startswith("From:")
            ):
                end = self._header_end(index)
                self.subjects |= {i for i in range(index, end) if "subject:" in self.lines[i][:9].lower()}
            elif _FORWARD.match(line) and "forwarded" in line[:_LONGEST_CUE].lower():
                end, is_earlier, forwards = index + 1, False, True
            elif _EARLIER.match(line):
                end = index + 1
            elif line and (end := self._attribution_end(index)) > index:
                # Where the quotation is marked, as it always is in news, answers may stand in it.
                is_earlier = end > last_quoted and not line.startswith("In ")
            if end == index:
                continue
            self.drop_signature(start, index)
            if is_earlier and not forwards and self._speaks(self._kept(start, index)):
                self.dropped.update(range(index, len(self.lines)))
                return
            self.dropped.update(i for i in range(index, end) if not self._is_subject(i))
            if _FIELD.match(line.lstrip("*")):
                forwards = any(_FORWARD.match(self.lines[i]) for i in range(index, end)) and not index
            start = end
        self.drop_signature(start, len(self.lines))

    def _is_subject(self, index: int) -> bool:
        return index in self.subjects and self.lines[index].lstrip("*").lower().startswith("subject:")

    def drop_signature(self, start: int, end: int) -> None:
        own = [index for index in self._kept(start, end) if index not in self.quoted]
        short = [index for index in own if len(self.lines[index]) < _LONGEST_SIGN_OFF]
        self.dropped.update(index for index in short if _DEVICE.match(self.lines[index]))
        own = [index for index in own if index not in self.dropped]
        first = next(
            (place for place, index in enumerate(own) if says_something(self.lines[index])), len(own)
        )
        for place in range(first + 1, len(own)):
            line = self.lines[own[place]]
            if len(line) >= _LONGEST_SIGN_OFF and line[0] not in "-_=*~":
                continue
            is_farewell = _FAREWELL.match(line) is not None
            if not (is_farewell or _RULE.match(line)) or own[place] in self.dropped:
                continue
            rest = own[place + 1 : place + _SIGNATURE_LINES + 2]
            is_standard = self.raw[own[place]].rstrip("\r") == "-- " and len(rest) <= _SIGNATURE_LINES
            signed: list[int] = []
            for index in rest:
                if not is_standard and not _is_signature_line(self.lines[index], not signed):
                    break
                signed.append(index)
            # The message may go on after a rule or a `Thanks!`. A signature ends the text or its paragraph.
            while signed and signed != rest and self.lines[signed[-1] + 1]:
                signed.pop()
            if (is_farewell and (signed or not rest)) or any(
                _CONTACT.search(self.lines[index]) for index in signed
            ):
                self.dropped.update([own[place], *signed])

    def drop_quotations(self) -> None:
        """A quotation that the writer brings in, as after `I get this:`, is part of the message.

        So are quotations that are answered point by point, since the answers lean on them.
        """
        if not self.quoted:
            return
        quoted, own = [], []
        introduced = False
        for index, line in enumerate(self.lines):
            if index in self.quoted and not introduced:
                quoted.append(index)
            elif line and index not in self.dropped:
                own.append(index)
                is_cue = line.endswith(":") and not is_greeting(line) and not _ATTRIBUTION.search(line[-200:])
                introduced = is_cue or (introduced and line.startswith(">"))
            elif line:
                introduced = False
        answered = {place for index in quoted if (place := bisect(own, index)) < len(own)}
        if quoted and len(answered) < 2 and not _FORWARD.match(self.lines[0]) and self._speaks(own):
            self.dropped.update(quoted)


def mail_edits(text: str) -> Iterator[Edit]:
    """Removes headers but for the subject, earlier messages, quotations and the signature."""
    mail = _Mail(text)
    mail.drop_history()
    mail.drop_quotations()
    starts = [0, *accumulate(len(line) + 1 for line in mail.raw)]
    first = 0
    for index in sorted(mail.dropped | mail.subjects):
        if index in mail.dropped:
            if index - 1 not in mail.dropped:
                first = index
            if index + 1 not in mail.dropped:
                yield Edit(starts[first], min(starts[index + 1], len(text)))
        elif (prefix := _SUBJECT.match(mail.raw[index])) and prefix[0].strip():
            yield Edit(starts[index], starts[index] + prefix.end())
