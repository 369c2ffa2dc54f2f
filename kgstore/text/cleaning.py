"""Removes what mail and forums repeat around a message, so that it does not swamp the counts."""

import re

_FIELD = re.compile(r"([A-Za-z][A-Za-z-]{0,40}):(?:[ \t]|$)")
_MAIL_FIELD = re.compile(
    r"(?:from|to|cc|bcc|sent|date|subject|reply-to|sender|received|return-path|message-id"
    r"|in-reply-to|references|newsgroups|organization|path|lines|distribution|nntp-posting-host"
    r"|mime-version|content-[a-z-]+|x-[a-z-]+):",
    re.IGNORECASE,
)
_SUBJECT = re.compile(r"(?:subject:\s*)?(?:(?:re|fwd?|aw)(?:\[\d+\])?:\s*)*", re.IGNORECASE)
_QUOTED = re.compile(r"\s{0,8}(?:[A-Za-z]{1,4}>[ >]|[|:#]? ?>(?![=\d])|[|:}](?: |$))")
_ATTRIBUTION = re.compile(
    r"\b(?:writes|wrote|schrieb|a écrit)\s*(?::|\.{3})\s*$|^\s*In (?:article|message) *<"
)
_ATTRIBUTION_START = re.compile(r"\s*(?:In (?:article|message)|On .*\d)")
_EARLIER_MESSAGE = re.compile(r"\s*-{2,} ?(?:original message|reply above this line)", re.IGNORECASE)
_SIGNATURE = re.compile(r"\s*(?:-{2,}|[_=*~]{8,})\s*$")
_FAREWELL = re.compile(
    r"\s*(?:(?:(?:with )?(?:best|kind|warm|many) )?(?:regards|wishes|thanks)"
    r"|thank you|thanks in advance|cheers|best|(?:yours )?(?:sincerely|faithfully))\s*+[,.!]?\s*$",
    re.IGNORECASE,
)
_FOOTER = re.compile(
    r"\s*(?:Sent from my \w+(?: \w+){0,3}\.?\s*$"
    r"|Get Outlook for |-----(?:BEGIN|END) PGP|begin [0-7]{3} \S+\s*$)",
    re.IGNORECASE,
)
_DISCLAIMER = re.compile(
    r"\s*(?:confidentiality notice\b"
    r"|this (?:e-?mail|message)\b.{0,80}\b(?:confidential|privileged|intended (?:solely|only)))",
    re.IGNORECASE,
)
_BLOB = re.compile(r"^M[ -`]{60}$|(?<![A-Za-z0-9+/=])[A-Za-z0-9+/=]{60,}")  # uuencode, base64
_LIST_ITEM = re.compile(r"\s*(?:[-*•]|\d+[.)])\s")
_SIGNATURE_LINES = 10  # netiquette says four, and company footers run to about ten
_WRAP_WIDTHS = range(45, 101)  # a line of such a length was probably broken by an editor


def unwrap(text: str) -> str:
    """Join the lines that an editor broke, leaving a line for each paragraph."""
    paragraphs: list[list[str]] = []
    previous = ""
    for line in text.splitlines():
        words = line.split()
        if words:
            ended = previous.endswith((".", "!", "?", ":")) and not words[0][0].islower()
            if len(previous) in _WRAP_WIDTHS and not ended and not _LIST_ITEM.match(line):
                paragraphs[-1] += words
            else:
                paragraphs.append(words)
        previous = line.rstrip()
    return "\n".join(map(" ".join, paragraphs))


def _without_headers(lines: list[str]) -> list[str]:
    """Keeps the subject. A block of headers further down starts the message that is being answered."""
    end = 0
    while end < len(lines) and (
        _FIELD.match(lines[end]) or (end and lines[end][:1] in (" ", "\t") and lines[end].strip())
    ):
        end += 1
    known = [line for line in lines[:end] if _MAIL_FIELD.match(line)]
    if len(known) > 1:
        lines = [*(line for line in known if line.lower().startswith("subject:")), "", *lines[end:]]
    for index, line in enumerate(lines):
        restarts = (
            line.startswith("From:") and sum(bool(_MAIL_FIELD.match(x)) for x in lines[index : index + 4]) > 2
        )
        if index and (restarts or _EARLIER_MESSAGE.match(line)):
            return lines[:index]
    return lines


def _without_quotes(lines: list[str]) -> list[str]:
    kept: list[str] = []
    for line in lines:
        if _QUOTED.match(line) or _FOOTER.match(line):
            continue
        if len(line) < 200 and _ATTRIBUTION.search(line):
            if kept and len(kept[-1]) < 200 and _ATTRIBUTION_START.match(kept[-1]):
                kept.pop()
            continue
        kept.append(_BLOB.sub("", line) if len(line) >= 60 else line)
    return kept


def _without_signature(lines: list[str]) -> list[str]:
    end = next((index for index, line in enumerate(lines) if index and _DISCLAIMER.match(line)), len(lines))
    filled = [index for index in range(end) if lines[index].strip()]
    for index in filled[1:][-_SIGNATURE_LINES - 1 :]:
        after = [line for line in lines[index + 1 : end] if line.strip()]
        if lines[index].rstrip() == "--":
            return lines[:index]
        # A rule or a "Thanks!" may also stand in mid-message, and then sentences follow it.
        signed = not any(len(line.split()) > 7 and line.rstrip().endswith((".", "?")) for line in after)
        if signed and (_SIGNATURE.match(lines[index]) or _FAREWELL.match(lines[index])):
            return lines[:index]
    return lines[:end]


def strip_boilerplate(text: str) -> str:
    """A message without mail headers, quoted replies, signature and encoded files, and unwrapped."""
    lines = _without_signature(_without_quotes(_without_headers(text.strip().splitlines())))
    if lines and (prefix := _SUBJECT.match(lines[0])) and prefix[0]:
        lines[:1] = [lines[0][prefix.end() :], ""]
    return unwrap("\n".join(lines))
