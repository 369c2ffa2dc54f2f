"""Lines that an editor broke."""

import re

_LIST_ITEM = re.compile(r"\s*(?:[-*•]|\d+[.)])\s")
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
