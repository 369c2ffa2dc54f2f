"""Tells a file's format from its content and, where that is not enough, its name."""

import json
import re
from typing import Literal

from kgstore.io import markdown
from kgstore.io.streams import Source, decode, is_binary
from kgstore.io.tables.binary import PARQUET
from kgstore.io.tables.objects import looks_like_json
from kgstore.io.tables.opening import BODY_HEADERS, TABLE_SUFFIXES
from kgstore.sources.wiki.extracted import is_extracted

Format = Literal[
    "mediawiki", "jsonl", "table", "text", "wikiextractor", "wordnet", "lmf", "obo", "skos", "catalogue"
]

_XML_ROOT = re.compile(r"<(?![?!])([\w:.-]+)[\s>]")
_TURTLE = re.compile(r"^[ \t]*(?:@prefix\s|@base\s|PREFIX\s+\w*:\s*<|<\w+:[^<>\s]+>\s+<\w+:)", re.MULTILINE)
_OBO = re.compile(r"\Aformat-version:|^\[Term\]\s*\nid:", re.MULTILINE)
_NOT_PROSE = re.compile(r"\.(?:html?|xml|svg|css|js|py|sh|ya?ml|toml|ini|rtf|sql|ipynb|lock)")
_MARKUP_ROOTS: dict[str, Format] = {
    "mediawiki": "mediawiki",
    "LexicalResource": "lmf",
    "RDF": "skos",
    "doc": "wikiextractor",
}


def _json_format(text: str) -> Format:
    first = text.partition("\n")[0]
    try:
        record = json.loads(first)
    except (ValueError, RecursionError):
        # The first record may be longer than the head.
        record = (
            dict.fromkeys(re.findall(r'"(\w+)": ?"', first[:1000]))
            if first == text and text[0] == "{"
            else None
        )
    if not isinstance(record, dict) or "text" not in record or isinstance(record["text"], dict | list):
        return "table"
    return "wikiextractor" if is_extracted(record) else "jsonl"


def _has_text_header(text: str) -> bool:
    """Whether a file that is not named as a table starts like one."""
    first, _, rest = text.partition("\n")
    for delimiter in "\t,;":
        names = [name.strip(' \r"').lower() for name in first.split(delimiter)]
        short = all(len(name.split()) <= 3 for name in names)
        if len(names) > 1 and short and delimiter in rest and any(name in BODY_HEADERS for name in names):
            return True
    return False


def sniff(source: Source) -> Format | None:
    """None if kgstore does not read it."""
    head = source.head()
    if source.suffix in (".xlsx", ".xlsm", ".parquet") or head.startswith(PARQUET + b"\x15"):
        return "table"
    if is_binary(head):
        return None
    text = decode(head).lstrip()
    if source.suffix in markdown.SUFFIXES:
        return "text"
    if text.startswith("<") and (root := _XML_ROOT.search(text)):
        known = _MARKUP_ROOTS.get(root[1].rpartition(":")[2])
        if known and (known != "wikiextractor" or text.startswith("<doc id=")):
            return known
        if text.startswith("<?xml") or root[1].lower() == "html":
            return None
    if _NOT_PROSE.fullmatch(source.suffix):
        return None
    if looks_like_json(text):
        return _json_format(text)
    if source.suffix in TABLE_SUFFIXES or _has_text_header(text):
        return "table"
    if source.suffix == ".obo" or _OBO.search(text):
        return "obo"
    if source.suffix in (".ttl", ".nt", ".n3") or ("/skos/core#" in text and _TURTLE.search(text)):
        return "skos"
    return "text"
