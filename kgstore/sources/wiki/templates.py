"""The few templates whose text is part of the sentence. A dump's templates cannot be expanded."""

import re

_ARGUMENT = re.compile(r"\|((?:\[\[[^\[\]]*+\]\]|[^|])*+)")
_NAMED = re.compile(r"\s*+([\w -]{1,40}?)\s*+=")
_DISAMBIGUATION = re.compile(
    r"(?:[\w –-]+ )?disambig(?:uation)?(?:[ -](?:cleanup|page))?|dab|disamb|dis"
    r"|(?:hn|geo|number|math|school|road) ?dis(?:-cleanup)?|set index(?: article)?|sia"
    r"|(?:ship|mountain|road) ?index|surname|given name|\w+ common name|disambigua|begriffsklärung|homonymie"
)
_MAINTENANCE = ("italic", "needs", "r ")
_SIGNS = {
    **dict.fromkeys(("ndash", "en dash"), "–"),
    **dict.fromkeys(("mdash", "em dash"), "—"),
    **dict.fromkeys(("snd", "snds", "spnd", "spaced ndash", "spaced en dash"), " – "),
    **dict.fromkeys(("nbsp", "spaces", "space", "thinsp"), " "),
    "'": "&#39;",
    "'s": "&#39;s",
    "=": "=",
}
_LAST_ARGUMENT = frozenset(
    {
        "lang",
        "langx",
        "transl",
        "transliteration",
        "nowrap",
        "nobr",
        "small",
        "smaller",
        "big",
        "em",
        "strong",
        "sic",
    }
    | {"smallcaps", "sc", "math", "mvar", "var", "code", "script", "keypress"}
)
_FIRST_ARGUMENT = frozenset(
    {
        "nihongo",
        "abbr",
        "tooltip",
        "ill",
        "interlanguage link",
        "val",
        "quote",
        "blockquote",
        "annotated link",
    }
)
_SHIP_PREFIXES = frozenset({"uss", "hms", "hmas", "hmcs", "hmnzs", "ss", "mv", "rms", "sms", "usns", "ins"})
_RANGE = frozenset({"to", "and", "or", "by", "x", "-", "–"})


# What a template says that its article is goes among the categories, after one of these. No title holds a `>`.
DESCRIPTION, INFOBOX = "Short description>", "Infobox>"


def template_name(body: str) -> str:
    return body[:80].partition("|")[0].replace("_", " ").strip().lower().removeprefix("template:")


def marks_disambiguation(name: str) -> bool:
    return _DISAMBIGUATION.fullmatch(name) is not None and not name.startswith(_MAINTENANCE)


def _arguments(body: str) -> list[str]:
    """Those without a name."""
    found = []
    for argument in _ARGUMENT.findall(body):
        named = _NAMED.match(argument)
        if not named or named[1].isdigit() or named[1] == "text":
            found.append(argument[named.end() if named else 0 :].strip())
    return found


def _measure(arguments: list[str]) -> str:
    """A number and its unit, a range, or several units as in `5 ft 7 in`. A last number is a precision."""
    end = 2
    while end + 1 < len(arguments) and (
        arguments[end - 1] in _RANGE or (arguments[end][:1].isdigit() and arguments[end + 1][:1].isalpha())
    ):
        end += 2
    return " ".join(arguments[:end])


def label(name: str, body: str) -> str | None:
    """The short description or the type of infobox, if the template is one."""
    if name == "short description":
        text = re.sub(r"\[\[(?:[^\[\]|]*+\|)?|\]\]|''+", "", "".join(_arguments(body)[:1]))
        return DESCRIPTION + " ".join(text.split())
    kind = name.removeprefix("infobox ")
    return INFOBOX + " ".join(kind.split()) if kind != name else None


def shown_text(name: str, body: str) -> str:
    """What a reader would see in the template's place, if it is running text."""
    if name in _LAST_ARGUMENT:
        return "".join(_arguments(body)[-1:])
    if name in _FIRST_ARGUMENT:
        return "".join(_arguments(body)[:1])
    if name in ("convert", "cvt"):
        return _measure(_arguments(body))
    if name in _SHIP_PREFIXES:
        return " ".join([name.upper(), *_arguments(body)[:1]])
    if name == "as of":
        return " ".join(["as of" if "lc=" in body else "As of", *_arguments(body)[:1]])
    if name.startswith("formatnum:"):
        return name.removeprefix("formatnum:")
    return _SIGNS.get(name, "")
