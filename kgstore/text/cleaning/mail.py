"""What mail programs put around a message. Only a sure sign cuts, and only if what stays says something."""

import re
from collections.abc import Iterator
from itertools import accumulate

from kgstore.text.cleaning.edits import Edit
from kgstore.text.cleaning.markup import without_code
from kgstore.text.loops import LineFinder
from kgstore.text.tokens import ADDRESS, TOKEN, fold
from kgstore.text.wordlists import COURTESIES, FUNCTION_WORDS

_EMPTY_WORDS = FUNCTION_WORDS | COURTESIES

# As mail programs write them in English, German, French, Spanish, Portuguese, Italian, Dutch and Swedish.
_FROM = "from|von|de|da|van|från"
_DATE = "sent|date|gesendet|datum|envoyé|enviad[oa](?: e[lm])?|fecha|inviato|data|verzonden|skickat"
_TO = "to|an|à|para|a|aan|till"
_ABOUT = "subject|betreff|objet|asunto|assunto|oggetto|onderwerp|ämne"
_FIELD = re.compile(
    rf"\**(?:(?P<sender>{_FROM})|(?P<date>{_DATE})|(?P<to>{_TO})|(?P<subject>{_ABOUT})"
    r"|(?P<other>b?cc|reply-to|sender|references|organization|path|lines|distribution|importance)"
    r"|(?P<transport>received|return-path|message-id|in-reply-to|newsgroups|nntp-posting-host|mime-version"
    r"|delivered-to|dkim-signature|content-[a-z-]+|x-[a-z-]+))\s?:\**",
    re.IGNORECASE,
)
_SENDER = re.compile(rf"\**+(?:{_FROM})\s?:", re.IGNORECASE)
_ANY_FIELD = re.compile(r"[A-Za-z][A-Za-z-]{0,40}:(?:[ \t]|$)")
_PREFIXES = re.compile(
    rf"\s*+(?:\**(?:{_ABOUT})\s?:\**\s*+)?(?:(?:re|fwd?|aw)(?:\[\d+\])?:\s*+)*", re.IGNORECASE
)
_FORWARD = re.compile(
    r"\W*+(?:(?:subject:\s*)?(?:fwd?|wg|tr):|(?:begin )?forwarded (?:message\W*$|by .*-{3}$))", re.IGNORECASE
)
_REPLY = re.compile(r"(?:subject:\s*)?re:", re.IGNORECASE)
_POINTER = re.compile(r"\b(?:fyi|below|forward(?:ed|ing))\b", re.IGNORECASE)
_EARLIER = re.compile(
    r"\W{2,40}(?:original message|(?:please )?(?:type your )?reply above this line)\W*$", re.IGNORECASE
)
_QUOTED = re.compile(r"(?!>>> )\s{0,8}[|:#]? ?>(?![=\d])")  # but not Python's prompt, or `>5 users`

_WROTE = re.compile(r"\b(?:writes|wrote|schrieb\b.*|a écrit)\s*(?::|\.{3})$")
# A person brings in `the landlord`, where a program puts a name.
_RETOLD = re.compile(
    r"\b(?:I|[Ww]e|[Yy]ou|s?he|they|(?:[Tt]he|[Mm]y|[Oo]ur|your|his|her|their) \w+(?: \w+)?) wr"
)
_OPENS_DATED = re.compile(r"In (?:article|message) *<|(?:On|Am|Le) .*\d")
_DIGIT = re.compile(r"\d")
_TIME = re.compile(r"\d:\d\d")
_YEAR = re.compile(r"\b(?:19|20)\d\d\b|\d/\d\d?/\d\d\b")
_MAILBOX = re.compile(r"@(?<=\w@)\w")  # a pattern that opens with one character is far quicker to find
# An export may have put a whole thread on one line.
_RUN_ON_ATTRIBUTION = re.compile(r" (On (?:(?! On )[^\n]){1,180}?wrote:)| -{3,40} ?Original Message ?-{3}")
_RUN_ON_HEADER = re.compile(
    rf" (?:{_FROM}) ?: [^\n:]{{1,150}}(?:mailto:[^\n:]{{1,80}})? (?:{_DATE}) ?: [^\n:]{{0,60}}\d:\d\d[^\n]{{0,30}}?"
    rf" (?:{_TO}) ?: [^\n]{{1,400}}? (?:{_ABOUT}) ?:",
    re.IGNORECASE,
)
RUN_ON_HINTS = ("wrote:", "Original Message", " Subject:", " Betreff:", " Objet", " Asunto:")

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
_ONLY_A_FAREWELL = re.compile(
    r",$|regards|wishes|sincerely|faithfully", re.IGNORECASE
)  # `Best` may be a heading
_PHONE = re.compile(
    r"\+\d[\d ().-]{7}|\(\d{2,5}\) ?\d{3}|\b\d{3}[ .-]\d{3}[ .-]\d{4}\b|\b0\d{2,4} \d{3,4} ?\d{3,4}\b"
    r"|\b(?:tel|phone|mobile|cell|fax)\W{1,4}\d",
    re.IGNORECASE,
)
_DEVICE = re.compile(
    r"Sent (?:from|with|via) (?:my )?(?:i(?:Phone|Pad|Pod)|Android|Samsung|Galaxy|BlackBerry|Huawei|Pixel|Outlook"
    r"|(?:mobile |smart)?phone|mobile(?: device)?|(?:Yahoo |Proton |G)?mail)(?: for \w+| (?-i:[A-Z\d]\w*)){0,3}\.?$"
    r"|Get Outlook for \w+$|-----(?:BEGIN|END) PGP|begin [0-7]{3} \S+$",
    re.IGNORECASE,
)
_CUE_ENDS = (":", "...")
# A quick first look for the lines that each pattern could match.
_MAYBE_CUE = LineFinder(
    [
        *("*fr", "**fr", "von:", "de:", "de :", "da:", "van:", "fr", "on ", "am ", "le "),
        *("in article", "in message", "begin f", "forwarded"),
    ],
    _CUE_ENDS,
)
_MAYBE_QUOTED = LineFinder(">|:#")
_MAYBE_CLOSING = LineFinder(
    [
        *("--", "with ", "thank", "best", "kind", "warm", "many ", "regards", "wishes", "cheers", "yours "),
        *("sincerely", "faithfully", "all the best", "sent ", "begin ", "get outlook"),
    ]
)
_NOT_IN_SIGNATURES = FUNCTION_WORDS - {"a", "of", "and", "at", "for", "the"}
MARKERS = ("essage", "ESSAGE", "this line", "THIS LINE", "Forwarded by")
_MARKER = re.compile("|".join(MARKERS))
_SIGNATURE_LINES = 10  # netiquette says four, and company footers run to about ten
_LONGEST_SIGN_OFF = 50  # characters
_HEADER_LINES = 100
_LONGEST_CUE = 200  # characters; a longer line is prose

# Nothing below applies to a text without one of these. It spares plain text the work on each line.
CUE = re.compile(
    rf"\n[ \t|:*]{{0,8}}+(?:[>#_=~-]|(?i:{_FROM}|{_ABOUT})\s?:|Sent |Get Outlook|Begin forw|On [^\n]{{0,200}}\d"
    r"|[A-Za-z &]{4,24}+[,.!]?[ \r]*+(?:\n|\Z)|[^ \n]{60})"
)


def says_something(text: str) -> bool:
    """Whether it is more than a greeting, thanks and `see below`."""
    for line in map(str.strip, text.splitlines()):
        if not is_greeting(line):
            for word in TOKEN.finditer(line):
                if fold(word[0]) not in _EMPTY_WORDS:
                    return True
    return False


def is_greeting(line: str) -> bool:
    return _GREETING.match(line) is not None


def is_forward(subject: str) -> bool:
    return _FORWARD.match(subject[:_LONGEST_CUE].partition("\n")[0].strip()) is not None


def _is_attribution(line: str) -> bool:
    if not line.endswith(_CUE_ENDS) or len(line) > 2 * _LONGEST_CUE:
        return False
    # Only in German does the name follow the verb.
    verb = 0 if "schrieb" in line else len(line.rstrip(":.").rstrip()) - len("a écrit")
    if not _WROTE.search(line, verb):
        return False
    # The subject is at most three words, and a search of the whole line is slow.
    before = line.partition(" wr")[0].rsplit(" ", 3)
    return not _RETOLD.search(line, len(before[0]) if len(before) > 3 else 0)


def _is_stamped(attribution: str) -> bool:
    """Whether it has more detail than a person would type."""
    return bool(_MAILBOX.search(attribution) or (_TIME.search(attribution) and _YEAR.search(attribution)))


def run_on_history(text: str) -> int | None:
    """Where an earlier message starts in the last line, if it does."""
    last = text.rstrip().rfind("\n") + 1
    attributions = (
        found
        for found in _RUN_ON_ATTRIBUTION.finditer(text, last)
        if not found[1] or (_is_stamped(found[1]) and _is_attribution(found[1]))
    )
    starts = [each.start() for each in (next(attributions, None), _RUN_ON_HEADER.search(text, last)) if each]
    own = text[: min(starts, default=0)].rstrip()
    is_reply = len(own) > last and says_something(own) and not _POINTER.search(own) and not is_forward(own)
    return len(own) if is_reply else None


def _has_contact(line: str) -> bool:
    may_have_address = "@" in line or "www." in line or "://" in line
    return bool((_DIGIT.search(line) and _PHONE.search(line)) or (may_have_address and ADDRESS.search(line)))


def _is_signature_line(line: str, is_first: bool) -> bool:
    """A name, a post, an address or a number, where a message has verbs and words in lower case."""
    if len(line) > _LONGEST_CUE or line.endswith(("?", "!")) or line.upper().startswith(("PS", "P.S")):
        return False
    if not _NOT_IN_SIGNATURES.isdisjoint(line.lower().split()):
        return False
    pieces = [piece for piece in line.split() if piece[0].isalpha() or any(map(str.isalpha, piece))]
    plain = len(
        [piece for piece in pieces if piece.islower() and piece.isalpha() and piece not in FUNCTION_WORDS]
    )
    if len(pieces) > 12 or plain > 2:
        return False
    return not plain or (is_first and len(pieces) == 1) or _has_contact(line)


class _Mail:
    """The lines of a text, each of which is kept or not. Those of a block of code always are."""

    def __init__(self, text: str, may_have_marker: bool, forwards: bool) -> None:
        has_code = "{" in text or ("`" in text and "```" in text)
        self.raw = (without_code(text) if has_code else text).split("\n")
        self.lines = list(map(str.strip, self.raw))
        maybe, raw = _MAYBE_QUOTED.among(self.lines), self.raw
        self.quoted = {i for i in maybe if raw[i][:2] == "> " or _QUOTED.match(raw[i])}
        self.may_have_marker = may_have_marker
        self.forwards = forwards or is_forward(self.lines[0])
        self.dropped: set[int] = set()
        self.subjects: set[int] = {0}
        self.attributions: set[int] = set()  # the lines of those that stand above a marked quotation

    def _speaks(self, indexes: list[int]) -> bool:
        """Whether these lines stand without what they answer. An old subject and a signature say nothing."""
        lines = [self.lines[index] for index in indexes if index or not _REPLY.match(self.lines[0])]
        joined = " ".join(lines).lower()
        if ("fyi" in joined or "below" in joined or "forward" in joined) and _POINTER.search(joined):
            return False
        has_signed = False
        for line in lines:
            has_signed = has_signed or _FAREWELL.match(line) is not None
            if says_something(line) and not (has_signed and _is_signature_line(line, True)):
                return True
        return False

    def _header(self, start: int) -> dict[int, str]:
        """The kind of each line of the block of mail headers that starts here. A form's other fields have none."""
        kinds: dict[int, str] = {}
        for index in range(start, min(len(self.raw), start + _HEADER_LINES)):
            line = self.lines[index]
            if field := _FIELD.match(line):
                if field.lastgroup == "sender" and "sender" in kinds.values():
                    break
                kinds[index] = field.lastgroup or ""
            elif (
                line and self.raw[index][0] in " \t" and kinds.get(index - 1) in ("to", "other", "transport")
            ):
                kinds[index] = kinds[index - 1]
            elif not _ANY_FIELD.match(line):
                break
        return kinds

    def _header_signs(self, kinds: dict[int, str]) -> tuple[bool, bool]:
        """Whether it is a mail's header, and whether a whole one. A booking and a memo have `From` and `To` too."""
        text = {kind: self.lines[index] for index, kind in reversed(kinds.items())}
        has_mailbox = _MAILBOX.search(text.get("sender", "") + text.get("to", "")) is not None
        date = text.get("date", "")
        is_timed = _TIME.search(date) is not None and "subject" in text
        is_dated = bool(_TIME.search(date) or _YEAR.search(date))
        is_mail = len(text) > 1 and (has_mailbox or is_timed or "transport" in text)
        return is_mail, is_mail and is_dated and {"sender", "to"} <= text.keys()

    def _attribution(self, start: int) -> tuple[int, bool]:
        """The end of `On 3 May 2025, Ann wrote:`, which may take two lines, and whether `>` marks what follows."""
        line = self.lines[start][: 2 * _LONGEST_CUE + 1]
        is_dated = _OPENS_DATED.match(line) is not None
        if not (is_dated or line.endswith(_CUE_ENDS)):
            return start, False
        for end in range(start + 1, min(start + 1 + is_dated, len(self.lines)) + 1):
            joined = " ".join(self.lines[start:end])
            if not _is_attribution(joined):
                continue
            below = next((i for i in range(end, min(end + 3, len(self.lines))) if self.lines[i]), None)
            if below not in self.quoted:
                return (end if is_dated and _is_stamped(joined) and line[0] != "I" else start), False
            is_news = (
                joined.startswith("In ") if is_dated else "writes" in joined and len(joined.split()) <= 8
            )
            is_mail = _MAILBOX.search(joined) or (is_dated and re.search(r"\d{4}|\d:\d|,", joined))
            is_mail = is_mail or re.match(r"On \w+day, ", joined)
            return (end if is_news or is_mail else start), True
        return start, False

    def _cues(self) -> list[int]:
        """Only a line like these can begin a header, a marker or an attribution."""
        found = _MAYBE_CUE.among(self.lines)
        if self.may_have_marker:
            found += [
                i for i, line in enumerate(self.lines) if not line[:1].isalnum() and _MARKER.search(line)
            ]
        return sorted({0, *found} - self.quoted)

    def _own(self, start: int, end: int) -> list[int]:
        """The lines that are the writer's own, and still there."""
        unquoted = (i for i in range(start, end) if self.lines[i] and i not in self.quoted)
        return [i for i in unquoted if i not in self.dropped and i not in self.attributions]

    def _is_reply(self, start: int, end: int) -> bool:
        """Whether a message stands here. One line with no stop may be the subject of what follows."""
        kept = self._own(start, end)
        is_subject = (
            len(kept) == 1 and self.lines[kept[0]][-1].isalnum() and len(self.lines[kept[0]].split()) < 9
        )
        return not is_subject and self._speaks(kept)

    def drop_history(self) -> None:
        """Drops headers, and earlier messages. Those stay below `FYI`, and so does what is forwarded."""
        start = seen = 0  # where the message in hand starts, and the end of the last cue
        forwards, last_quoted = self.forwards, max(self.quoted, default=-1)
        for index in self._cues():
            if index < seen:
                continue
            line, is_earlier = self.lines[index], False
            field = ":" in line and (_SENDER if index else _FIELD).match(line)
            if field:
                kinds = self._header(index)
                is_mail, is_earlier = self._header_signs(kinds)
                subjects = {i for i, kind in kinds.items() if kind == "subject"}
                cue = list(kinds) if is_mail else []
                self.subjects |= subjects if is_mail else set()
            elif "forwarded" in line[:_LONGEST_CUE].lower() and is_forward(line):
                cue, forwards = [index], True
            elif self.may_have_marker and _EARLIER.match(line):
                cue, is_earlier = [index], True
            else:
                end, is_marked = self._attribution(index)
                cue, is_earlier = list(range(index, end)), end > last_quoted
                if is_marked:  # answers may stand among the marked lines
                    self.attributions.update(cue)
                    seen = end
                    continue
            if not cue:
                continue
            self.drop_signature(start, index)
            if is_earlier and not forwards and self._is_reply(start, index):
                self.dropped.update(range(index, len(self.lines)))
                return
            self.dropped.update(i for i in cue if not (field and i in subjects))
            if field and is_earlier and index:
                forwards = False
            forwards = forwards or (bool(field) and any(is_forward(self.lines[i]) for i in subjects))
            start = seen = cue[-1] + 1
        self.drop_signature(start, len(self.lines))

    def _signature(self, closing: int, rest: list[int]) -> list[int]:
        """The closing line and the signature among the lines after it, or nothing."""
        lines = self.lines
        if self.raw[closing].rstrip("\r") == "-- " and len(rest) <= _SIGNATURE_LINES:  # the standard mark
            is_comment = any(lines[i].startswith("-- ") or lines[i].endswith(";") for i in rest)
            stays = (n for n, i in enumerate(rest) if lines[i].upper().startswith(("PS", "P.S")))
            return [] if is_comment else [closing, *rest[: next(stays, len(rest))]]
        alike: list[int] = []
        for index in rest:
            if not _is_signature_line(lines[index], not alike):
                break
            alike.append(index)
        size = max((n for n, index in enumerate(alike, 1) if _has_contact(lines[index])), default=0)
        if not size and _ONLY_A_FAREWELL.search(lines[closing]):
            # A name and a post, but no order number, and nothing from the next paragraph.
            while size < len(alike) and not re.search(r"[\d:]", lines[alike[size]]):
                if size and alike[size] > alike[size - 1] + 1:
                    break
                size += 1
        return [closing, *alike[:size]] if size or not rest else []

    def drop_signature(self, start: int, end: int) -> None:
        lines, closings = self.lines, set()
        for index in _MAYBE_CLOSING.among(lines[start:end]):
            if len(line := lines[index + start]) < _LONGEST_SIGN_OFF:
                if _DEVICE.match(line):
                    self.dropped.add(index + start)
                elif _FAREWELL.match(line):
                    closings.add(index + start)
        if not closings:
            return
        own, speaks = self._own(start, end), False
        for place, index in enumerate(own):
            if speaks and index in closings and index not in self.dropped:
                self.dropped.update(self._signature(index, own[place + 1 : place + 2 + _SIGNATURE_LINES]))
            speaks = speaks or says_something(lines[index])

    def drop_quotations(self) -> None:
        """`>` marks an earlier message only below an attribution, or in a reply. Elsewhere it cites, or is a prompt.

        A quotation after `I get this:` stays. So do those that are answered point by point: the answers lean on them.
        """
        is_reply = any(_REPLY.match(self.lines[index]) for index in self.subjects)
        if not (self.attributions or (is_reply and self.quoted)):
            return
        first = 0 if is_reply else min(self.attributions)
        quoted, own = [], []
        introduced = is_open = False  # whether a quotation awaits its answer
        answers = 0
        for index, line in enumerate(self.lines):
            if not line:
                continue
            if index in self.quoted and not introduced and index >= first:
                quoted.append(index)
                is_open = True
            elif index in self.dropped or index in self.attributions:
                introduced = False
            else:
                own.append(index)
                answers, is_open = answers + is_open, False
                if answers > 1:
                    break
                is_cue = line[-1] == ":" and not is_greeting(line) and not _is_attribution(line)
                introduced = is_cue or (introduced and line[0] == ">")
        self.dropped |= self.attributions
        if answers <= 1 and not self.forwards and self._speaks(own):
            self.dropped.update(quoted)


def mail_edits(text: str, may_have_marker: bool, forwards: bool) -> Iterator[Edit]:
    """Removes headers but for the subject, earlier messages, quotations and the signature."""
    mail = _Mail(text, may_have_marker, forwards)
    mail.drop_history()
    mail.drop_quotations()
    starts = [0, *accumulate(map(len, mail.raw))]  # but for the line feeds, one for each line above
    dropped, first = mail.dropped, 0
    for index in sorted(dropped | mail.subjects):
        if index in dropped:
            if index - 1 not in dropped:
                first = starts[index] + index
            if index + 1 not in dropped:
                yield Edit(first, min(starts[index + 1] + index + 1, len(text)))
        elif (prefix := _PREFIXES.match(mail.raw[index])) and prefix[0].strip():
            yield Edit(starts[index] + index, starts[index] + index + prefix.end())
