"""HTML and entities to text. Code that a message quotes, and `a < b`, are not markup."""

import html
import re
from collections.abc import Iterator
from html.parser import HTMLParser

from kgstore.text.cleaning.edits import Edit

_FORMATTING = "a b big br em font h1 h2 h3 h4 h5 h6 i li mark ol p s small span strike strong sub sup u ul"
_PARAGRAPHS = frozenset("blockquote dl h1 h2 h3 h4 h5 h6 hr ol p pre table ul".split())  # noqa: SIM905
_LINES = frozenset(
    [
        "address",
        "article",
        "aside",
        "body",
        "br",
        "caption",
        "center",
        "dd",
        "div",
        "dt",
        "figcaption",
        "figure",
        "footer",
        "form",
        "header",
        "li",
        "main",
        "nav",
        "section",
        "tr",
    ]
)
_GAPS = frozenset({"td", "th", "img", "button", "label", "option", "input"})
_UNSEEN = frozenset({"script", "style", "title", "template", "xml"})
_OTHERS = "abbr base cite code col colgroup del head html ins kbd link meta nobr q tbody tfoot thead tt wbr"
_KNOWN = "|".join({*_FORMATTING.split(), *_PARAGRAPHS, *_LINES, *_GAPS, *_UNSEEN, *_OTHERS.split()})

# A word after the name must begin an attribute, or `a<b and c>d` would hold a tag.
_ATTRIBUTES = r"""(?:\s++(?:[\w:.-]++\s*+=[^<>]*+|nowrap|hidden)?)?/?>"""
_KNOWN_TAG = re.compile(rf"<(/?)(?=\w++[\s/>])({_KNOWN}){_ATTRIBUTES}", re.IGNORECASE)
_OPENING = re.compile(rf"\s*+<(?:!doctype html|!--|\?xml|(?:{_KNOWN}){_ATTRIBUTES})", re.IGNORECASE)
_MARKUP = re.compile(
    rf"<(?:(?:/?(?:{_KNOWN}|\w++:\w++)|/[\w-]++){_ATTRIBUTES}|[\w-]++\s++[\w:.-]++=[\"'][^<>]*+>"
    rf"|(?:{_KNOWN})\s[^<>=]*+=[\"'][^<>]*+>|!doctype[^<>]*+>|\?xml[^<>]*+>|!--)",
    re.IGNORECASE,
)
_UNSEEN_START = re.compile(rf"<({'|'.join(_UNSEEN)})\b", re.IGNORECASE)
_UNSEEN_END = re.compile(rf"</({'|'.join(_UNSEEN)})\s*+>", re.IGNORECASE)
_CONDITIONAL = re.compile(r"<!\[(?:if|endif)[^<>\]]*+\]>")
_CODE = re.compile(r"```.*?(?:```|\Z)|`[^`\n]*+`|\{(code|noformat)[^{}\n]*+\}.*?(?:\{\1\}|\Z)", re.DOTALL)
_ENTITY = re.compile(r"&(?:amp;)?(?:[A-Za-z][A-Za-z0-9]{1,30}|#[0-9]{1,7}|#[xX][0-9A-Fa-f]{1,6});")
_BREAK = re.compile(r"(?<![ \t])[ \t]*+[\r\n]\s*+")


def without_code(text: str) -> str:
    """The text at the same length, with what it marks as code overwritten."""
    has_code = "`" in text or ("{" in text and ("{code" in text or "{noformat" in text))
    return _CODE.sub(lambda code: "x" * len(code[0]), text) if has_code else text


def is_html(text: str) -> bool:
    """Whether tags lay the text out. If they are what it speaks of, they are part of the message."""
    if not _KNOWN_TAG.search(text):
        return False
    opens = _OPENING.match(text) is not None
    text = text if opens else without_code(text)
    tags = list(_KNOWN_TAG.finditer(text))
    names = {tag[2].lower() for tag in tags}
    is_paired = any(tag[1] for tag in tags)
    if opens:
        return is_paired or len(tags) > 1 or "p" in names
    if not is_paired:  # `one<br>two` has a line break, and `use <br> here` speaks of one
        return any(tag[2].lower() in ("br", "p") and not _stands_alone(tag) for tag in tags)
    if names <= set(_FORMATTING.split()):
        return True
    before, after = text[: tags[0].start()], text[tags[-1].end() :]
    if names & {"br", "p"} and "script" not in names and not before.rstrip().endswith(":"):
        return True
    # A subject may stand before a body of HTML, and a mail client may leave the first line bare.
    return not after.strip() and not before.endswith(" ") and not before.rstrip().endswith(":")


def _stands_alone(tag: re.Match[str]) -> bool:
    before, after = tag.string[max(tag.start() - 2, 0) : tag.start()], tag.string[tag.end() :][:2]
    return re.fullmatch(r"\w \s[a-z]|\w [.,?].?|\w ", before + after) is not None


class _Visible(HTMLParser):
    """Collects the runs of text that a browser would show, each with the break that goes before it."""

    def __init__(self, text: str) -> None:
        super().__init__()
        self.runs: list[tuple[int, int, str, str | None]] = []  # the last is what a line feed becomes
        self._text = text
        self._lines = [0, *(found.end() for found in re.finditer("\n", text))]
        self._start: int | None = None
        self._unseen: str | None = None
        self._gap = ""
        self._depth = {"blockquote": 0, "pre": 0}
        self._wraps = "<br" in text or "<BR" in text or _OPENING.match(text) is not None

    def _offset(self) -> int:
        line, column = self.getpos()
        return self._lines[line - 1] + column

    def end_run(self, end: int) -> None:
        start, self._start = self._start, None
        if start is None:
            return
        if self._text[start:end].replace("&nbsp;", " ").isspace():
            self._gap = self._gap or " "
            return
        quote = "> " if self._depth["blockquote"] else ""
        gap = self._gap + quote if "\n" in self._gap or not self.runs else self._gap
        self.runs.append((start, end, gap, " " if self._wraps and not self._depth["pre"] else None))
        self._gap = ""

    def handle_data(self, data: str) -> None:
        if self._start is None and not self._unseen:
            self._start = self._offset()

    def _tag(self, tag: str, step: int) -> None:
        self.end_run(self._offset())
        if tag in self._depth:
            self._depth[tag] = max(self._depth[tag] + step, 0)
        if tag in _PARAGRAPHS or (tag == "br" and step > 0 and "\n" in self._gap):
            self._gap = "\n\n"
        elif tag in _LINES and "\n" not in self._gap:
            self._gap = "\n"
        elif tag in _GAPS:
            self._gap = self._gap or " "

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self._tag(tag, 1)
        if tag == "body" or (tag in _UNSEEN and not self._unseen):
            self._unseen = None if tag == "body" else tag

    def handle_startendtag(self, tag: str, attrs: object) -> None:
        self._tag(tag, 1)

    def handle_endtag(self, tag: str) -> None:
        self._tag(tag, -1)
        if tag == self._unseen:
            self._unseen = None

    def handle_comment(self, data: str) -> None:
        self.end_run(self._offset())

    def handle_decl(self, decl: str) -> None:
        self.end_run(self._offset())

    handle_pi = handle_comment


def _parseable(text: str) -> str:
    """At the same length, without the `<` that begin no tag. The parser would drop text after those."""
    last_comment = text.rfind("-->")
    last_closed = {found[1].lower(): found.start() for found in _UNSEEN_END.finditer(text)}

    def kept(found: re.Match[str]) -> str:
        tag = _MARKUP.match(text, found.start())
        unseen = _UNSEEN_START.match(text, found.start())
        if unseen and last_closed.get(unseen[1].lower(), -1) < found.start():
            return "x"  # it is spoken of, and would hide all that follows
        return "<" if tag and (tag[0] != "<!--" or tag.end() <= last_comment) else "x"

    text = _CONDITIONAL.sub(lambda found: "<?xml".ljust(len(found[0]) - 1) + ">", text)
    return re.sub("<", kept, text).replace("&#", "&x")  # numbers are read later, within bounds


def tag_edits(text: str) -> Iterator[Edit]:
    """Removes all that a browser would not show. Blocks become lines, and those of a quotation start with `>`."""
    parser = _Visible(text)
    parser.feed(_parseable(text))
    parser.close()
    parser.end_run(len(text))
    done = 0
    for start, end, gap, line_feed in parser.runs:
        if start > done:
            yield Edit(done, start, gap if done else gap.lstrip())
        if line_feed:
            yield from (Edit(*found.span(), line_feed) for found in _BREAK.finditer(text, start, end))
        done = end
    yield Edit(done, len(text))


def entity_edits(text: str) -> Iterator[Edit]:
    """Only with their semicolons, so `R&D` and `a&copy=1` stay. Exports often escape twice."""
    for found in _ENTITY.finditer(text):
        name = "&" + found[0].removeprefix("&amp;").removeprefix("&")
        if (meant := html.unescape(name)) != name and (len(meant) <= 2):
            yield Edit(*found.span(), meant.replace("\xa0", " "))
        elif found[0].startswith("&amp;"):
            yield Edit(found.start(), found.start() + 5, "&")
