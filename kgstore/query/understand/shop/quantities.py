"""Numbers with their units and bounds: `size 10`, `under $50`, `1 1/2 in`, `5x7`, `10-15 kg`.

The units are those of `data/units.txt`, and the user's own.
"""

import math
import re
import unicodedata
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from kgstore.results import Quantity
from kgstore.store.arrays import Folder
from kgstore.store.database import Database, Part
from kgstore.text.plurals import plurals
from kgstore.text.wordlists import FUNCTION_WORDS, word_list

_GAP = re.compile(r"[\s.-]+")
# A trusted edge to `unit of flow` makes a unit, and an alias of that is another spelling.
_OWN = """
    WITH own AS (SELECT DISTINCT instance, regexp_extract(concept, '^units? of (.+)', 1) AS kind
                 FROM kg_evidence WHERE trusted AND kind <> '')
    SELECT instance, kind, instance FROM own
    UNION SELECT lower(term), own.kind, instance FROM kg_correction JOIN own ON lower(target) = instance
          WHERE action = 'add' AND kg_correction.kind = 'alias'
    ORDER BY ALL"""


class Unit(NamedTuple):
    kind: str
    symbol: str | None


def _listed() -> Iterator[tuple[str, Unit]]:
    for line in word_list("units.txt"):
        kind, units = line.split(":")
        for symbol, spellings in (unit.replace("_", " ").split("=") for unit in units.split()):
            yield from ((spelling, Unit(kind, symbol)) for spelling in spellings.split(","))


def _pattern(spelling: str) -> str:
    if spelling.endswith("*"):
        return rf"(?<=\d){spelling[:-1]}"
    written = r"\.?[ -]?".join(map(re.escape, spelling.split()))
    return written if spelling[0] not in "\"'’”" else f"(?<![ -]){written}"


class UnitTable:
    def __init__(self, own: Mapping[str, Unit]) -> None:
        units = dict(_listed()) | dict(own)
        self._units = {_GAP.sub("", spelling.rstrip("*")): unit for spelling, unit in units.items()}
        spellings = "|".join(map(_pattern, sorted(units, key=len, reverse=True)))
        # No letter may follow, but for the x of `2ftx4ft`.
        self.pattern = re.compile(rf"[ -]?({spellings})(?:(?![^\W_])|(?=x ?\d)|(?<=['’])(?=\d))", re.I | re.A)

    def __getitem__(self, spelling: str) -> Unit:
        return self._units[_GAP.sub("", spelling.lower())]


class Units(Part):
    @classmethod
    def derive(cls, db: Database, folder: Folder) -> None:
        folder.save_value("own", db.rows(_OWN))

    def __init__(self, db: Database, folder: Folder) -> None:
        rows = folder.value("own")
        self.table = UnitTable(
            {form: Unit(kind, symbol) for word, kind, symbol in rows for form in (*plurals(word), word)}
        )


class QuantityMatch(NamedTuple):
    """A quantity in a text."""

    start: int  # in code points, with any currency sign and words such as `under`
    end: int
    kind: str  # `number` if it has no unit
    quantity: Quantity | None  # None for `size XL`, and for a number that can be read in two ways


class _Amount(NamedTuple):
    value: float
    unit: Unit | None
    end: int
    scale: float = 1  # of `20k`, which is in the value already
    is_ambiguous: bool = False


_SPELLED = "one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
_PARTS = "(?:2|3|4|5|6|8|10|12|16|32|64)"  # what things are measured in; `24/7` is no fraction
_NUMBER = re.compile(
    rf"""(?P<currency>[$€£¥₹])?\ ?(?:
        (?:(?P<whole>\d{{1,3}})[\ -])?(?P<above>\d\d?)[/⁄](?P<below>{_PARTS})(?![\d/])
      | (?:(?P<before>\d{{1,3}})\ ?)?(?P<glyph>[¼-¾⅓-⅞])
      | (?P<grouped>[1-9]\d{{0,2}}(?:(?:,\d\d){{0,3}}(?:,\d{{3}}){{1,5}}|(?:['’]\d{{3}}){{1,5}}))(?P<point>\.\d+)?(?!\d)
      | (?P<dotted>[1-9]\d{{0,2}}(?:(?:\.\d{{3}}){{2,5}}|\.\d{{3}}(?=,\d)|(?:[\xa0\u2009\u202f]\d{{3}}){{1,5}}
                                  |\ 0\d\d(?:\ \d{{3}}){{0,4}}|(?:\ \d{{3}}){{1,4}}\ 000))(?P<comma>[.,]\d\d?)?(?!\d)
      | (?P<plain>\d{{1,18}}(?:[.,]\d+)?|\.\d+)(?!\d)
      | (?P<spelled>{"|".join(_SPELLED)})(?=[\ -])
    )""",
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
_SCALE = re.compile(r"(?:k|m|\ (?:thousand|grand|million|billion))\b", re.IGNORECASE)
_SCALES = {"k": 1e3, "thousand": 1e3, "grand": 1e3, "m": 1e6, "million": 1e6, "billion": 1e9}
_NOT_IN_THOUSANDS = frozenset({"in", "piece", "pair", "carat", "fps", "g"})  # `4k in black`, `14k pair`
_POINT_OR_THOUSANDS = re.compile(r"[1-9]\d{0,2}\.\d{3}")
_SPACED_THOUSANDS = re.compile(r" (\d\d0)(?![\d.,/])")
_MINUS = re.compile(r"(?:(?<![^\s(<>=≤≥])[-−–]|\bminus )$", re.IGNORECASE)
_SIGN = re.compile(r"[-−–+]|minus ", re.IGNORECASE)
_SIGNED = ("temperature", "loudness", "number")  # before any other kind, a dash is punctuation
_DEGREES = re.compile(r" ?([cf])\b", re.IGNORECASE)
# Mobile networks and radio bands, grades of oil and of cable, and a capital M, which is no metre.
_CODE = re.compile(
    r"(?:[2-6]|2\.4|5\.8)g\b|\d?[05]w[ -]?[1-9]\d0?\b(?! ?(?:w|watts?)\b)|(?-i:\dM\b)|(?<=cat[ -])\da\b", re.I
)
_CODE_BEFORE = re.compile(r"[^\W\d_]-$")  # `WD-40`
_START = re.compile(
    rf"(?<![\w.])(?:[$€£¥₹] ?\.?\d|\.?\d|[¼-¾⅓-⅞]|(?:{'|'.join(_SPELLED)})\b"
    r"|(?P<size>size ?:? ?(?:\d{1,3}[a-z]{1,2}|x{0,3}[sml]|small|medium|large)\b))|(?<=\bsize)\d",
    re.IGNORECASE | re.ASCII,
)
_DIGIT = re.compile(r"\d")
_CUES = frozenset((*_SPELLED, "size"))
_LESS = "less|fewer|cheaper|smaller|shorter|lower|lighter|narrower|thinner|slower|colder|less expensive"
_MORE = "more|greater|larger|bigger|longer|higher|heavier|taller|wider|thicker|deeper|faster|more expensive"
_BEFORE = re.compile(
    r"(?=\b\w|[<>≤≥])"  # gives up at once inside a word
    r"(?P<negation>\b(?:no|not|never|nothing|without|cannot|(?:do|does|ca|wo|must|should)n['’]?t) "
    r"(?:(?:to|be|go|going|want|cost|costing|pay|spend|weigh|weighing|any|anything|priced) ){0,3})?"
    rf"(?:(?P<max>\b(?:under|below|up ?to|(?:{_LESS}) th[ae]n|at most|max(?:imum)?(?: of)?"
    r"|within|budget(?: of)?)|<=?|≤)"
    rf"|(?P<min>\b(?:over|above|(?:{_MORE}) th[ae]n|exceed(?:s|ing)?|at least|min(?:imum)?(?: of)?|starting at)|>=?|≥)"
    r"|\b(?P<between>between)|\b(?P<size>size ?:?)|\b(?P<age>ages?)|\b(?P<count>(?:set|pack|box|case) of)) ?$",
    re.IGNORECASE,
)
_AFTER = re.compile(
    r"(?P<max> (?:or|and|&) (?:less|fewer|under|below|lower|smaller|cheaper)\b(?! than| \W?\d))"
    r"|(?P<min>\+(?!\w)| (?:or|and|&) (?:more|over|above|up|higher|larger|bigger)\b(?! than| to| \W?\d))",
    re.IGNORECASE,
)
_AFTER_PRICE = re.compile(  # `20v max` is a name, and no bound
    r" (?:(?P<max>max(?:imum)?|tops|at most|budget)|(?P<min>min(?:imum)?|at least))\b(?! \W?\d)",
    re.IGNORECASE,
)
_OPPOSITE = {"min": "max", "max": "min"}
_BY = re.compile(r"\.?(?: ?[wdhl]\b\.?)? ?(?:[x×*]|by) ?", re.IGNORECASE)  # `30 in. W x 20 in. D`
_SIDE = re.compile(r"\.? ?[wdhl]\b", re.IGNORECASE)
_TO = re.compile(r" ?[-–] ?| to ", re.IGNORECASE)
_AND = re.compile(r" ?[-–] ?| (?:and|to|&) ", re.IGNORECASE)
_SLASH = re.compile("/")
_NEXT_WORD = re.compile(r"[ -]+(\w+)")
_LONGEST_CUE = 48  # characters
_YEARS = range(1800, 2100)


def _value(number: re.Match[str]) -> float:
    if number["above"]:
        value = int(number["whole"] or 0) + int(number["above"]) / int(number["below"])
    elif number["glyph"]:
        value = int(number["before"] or 0) + unicodedata.numeric(number["glyph"])
    elif number["spelled"]:
        value = _SPELLED.index(number["spelled"].lower()) + 1.0
    elif digits := number["grouped"] or number["dotted"]:
        value = float(
            re.sub(r"\D", "", digits) + (number["point"] or number["comma"] or "").replace(",", ".")
        )
    else:
        value = float(number["plain"].replace(",", "."))
    return value


def _with_thousands(amount: _Amount, digits: str) -> _Amount:
    """`1.500` is 1500 as a price, and may be 1.5 as a weight. `1.125 in` is a decimal."""
    if amount.scale > 1 or not _POINT_OR_THOUSANDS.fullmatch(digits):
        return amount
    is_price, is_round = amount.unit is not None and amount.unit.kind == "price", digits.endswith("00")
    if amount.unit and is_price and (is_round or amount.unit.symbol == "EUR"):
        return amount._replace(value=float(digits.replace(".", "")))
    return amount._replace(is_ambiguous=is_price or is_round)


def may_have_quantity(words: list[str]) -> bool:
    """A test that costs far less than looking for one."""
    return _DIGIT.search("".join(words)) is not None or not _CUES.isdisjoint(words)


class QuantityReader:
    def __init__(self, units: UnitTable, text: str, *, prose: bool = False) -> None:
        """In `prose`, numbers in words are left alone, and `in` is a preposition unless it touches the number."""
        self._units, self.text, self._prose = units, text, prose

    def _is_preposition(self, value: float, unit: re.Match[str]) -> bool:
        """`in` is no unit in `2 in 1`, `2010 in film` or `3 in a row`."""
        following = _NEXT_WORD.match(self.text, unit.end())
        if unit[0][0] not in " -" or not following:
            return False
        word = following[1].lower()
        if word in ("x", "by", "to") and not self._prose:
            return False
        is_phrase = word in ("1", "one", "a", "an", "the", "stock")
        return self._prose or is_phrase or value in _YEARS or (word in FUNCTION_WORDS and len(word) == 2)

    def _amount(self, at: int, *, is_bounded: bool = False) -> _Amount | None:
        """After a word such as `under`, `20k` and `1 500` are numbers. Elsewhere they may be a name, or two."""
        text, number = self.text, _NUMBER.match(self.text, at)
        if number is None or (number["above"] and int(number["above"]) >= int(number["below"])):
            number = _NUMBER.match(text, at, text.find("/", at)) if number else None
        if number is None:
            return None
        value, end, digits = _value(number), number.end(), number["plain"] or ""
        group = _SPACED_THOUSANDS.match(text, end) if digits.isdigit() and len(digits) < 3 else None
        if group and (not self._units.pattern.match(text, group.end()) if number["currency"] else is_bounded):
            value, end = value * 1000 + int(group[1]), group.end()
        scale = _SCALE.match(text, end)
        if scale and (number["currency"] or self._is_scale(scale, is_bounded)):
            factor = _SCALES[scale[0].strip().lower()]
            bare = _Amount(round(value * factor, 6), None, scale.end(), factor)
        else:
            bare = _Amount(value, None, end)
        if number["currency"]:
            return _with_thousands(bare._replace(unit=self._units[number["currency"]]), digits)
        amount = self._with_unit(bare, number)
        return amount and _with_thousands(amount, digits)

    def _is_scale(self, scale: re.Match[str], is_bounded: bool) -> bool:
        """The k of `20k miles` is, but not that of `4k tv`."""
        if scale[0].lower() == "m":
            return False
        unit = self._units.pattern.match(self.text, scale.end())
        return self._units[unit[1]].symbol not in _NOT_IN_THOUSANDS if unit else is_bounded

    def _with_unit(self, bare: _Amount, number: re.Match[str]) -> _Amount | None:
        text, value, at = self.text, bare.value, number.start()
        written = self._units.pattern.match(text, bare.end)
        if (
            written is None
            or (written[1].lower() == "in" and (number["spelled"] or self._is_preposition(value, written)))
            or (written[1] in '"”' and text[at - 1 : at] in ('"', "“") and at)  # a quotation
            or (written[1] in "$€£¥₹" and text[written.end() :].lstrip()[:1].isdigit())  # the next number's
            or (written[0].lower() == " w" and text.startswith("/", written.end()))  # `360 w/ kinect`
        ):
            return None if number["spelled"] else bare
        unit = self._units[written[1]]
        if unit.symbol == "ft" and (inches := self._inches(written)):
            return _Amount(12 * value + inches.value, self._units["in"], inches.end)
        return bare._replace(unit=unit, end=written.end())

    def _signed(self, amount: _Amount) -> _Amount:
        """With a minus sign, a bare C or F is a temperature."""
        if not amount.unit and (degrees := _DEGREES.match(self.text, amount.end)):
            amount = amount._replace(unit=self._units["°" + degrees[1]], end=degrees.end())
        return amount._replace(value=0.0 - amount.value)

    def _inches(self, feet: re.Match[str]) -> _Amount | None:
        """The rest of `5 ft 7 in` or `5'7`."""
        number = _NUMBER.match(self.text, feet.end())
        if number is None or not number["plain"] or _value(number) >= 12:
            return None
        written = self._units.pattern.match(self.text, number.end())
        if written and self._units[written[1]].symbol == "in":
            return _Amount(_value(number), None, written.end())
        is_bare = written is None and not feet[1].isalpha() and number[0].isdigit()
        return _Amount(_value(number), None, number.end()) if is_bare else None

    def _chain(self, first: _Amount, joint: re.Pattern[str], most: int) -> list[_Amount]:
        amounts = [first]
        while len(amounts) < most and (between := joint.match(self.text, amounts[-1].end)):
            following = self._amount(between.end())
            if following is None:
                break
            amounts.append(following)
        return amounts

    def _dimensions(self, start: int, amounts: list[_Amount], kind: str) -> QuantityMatch:
        """A number without a unit has that of the last one."""
        units, end = [each.unit or amounts[-1].unit for each in amounts], amounts[-1].end
        if units[-1] and units[-1].kind != "length":
            kind = units[-1].kind
        elif units[-1] and (side := _SIDE.match(self.text, end)):
            end = side.end()
        symbols = tuple(unit.symbol if unit else None for unit in units)
        values = tuple(each.value for each in amounts)
        shared = symbols[0] if len(set(symbols)) == 1 else None
        return QuantityMatch(start, end, kind, Quantity(unit=shared, dimensions=values, units=symbols))

    def _range_end(self, first: _Amount, cue: str) -> _Amount | None:
        joint = (_AND if cue == "between" else _TO).match(self.text, first.end)
        if joint is None:
            return None
        sign = _SIGN.match(self.text, joint.end())
        is_bounded = cue == "between" or (first.unit is not None and first.unit.kind == "price")
        last = self._amount(sign.end() if sign else joint.end(), is_bounded=is_bounded)
        return self._signed(last) if last and sign and sign[0] != "+" else last

    def _measure(self, start: int, first: _Amount, before: re.Match[str] | None) -> QuantityMatch:
        cue = (before.lastgroup or "") if before else ""
        opening = before.start(cue) if before else start
        bare = cue if cue in ("size", "age", "count") else "number"
        if len(sides := self._chain(first, _BY, 4)) > 1:
            return self._dimensions(opening if cue == "size" else start, sides, "size")
        last = self._range_end(first, cue)
        if last and first.unit in (None, unit := last.unit or first.unit):
            # The k of `$10-20k` is for both.
            low = first.value * last.scale if first.value * last.scale < last.value else first.value
            if low < last.value:
                is_excluded = cue == "between" and before is not None and bool(before["negation"])
                is_clear = not (first.is_ambiguous or last.is_ambiguous or is_excluded)
                quantity = (
                    Quantity(None, unit.symbol if unit else None, low, last.value) if is_clear else None
                )
                kind = unit.kind if unit and bare != "age" else bare
                return QuantityMatch(start if cue in _OPPOSITE else opening, last.end, kind, quantity)
        if not first.unit:  # a code, such as the 12/2 of a cable
            parts = [first, last] if last else self._chain(first, _SLASH, 3)
            if len(parts) > 1:
                return self._dimensions(opening if cue == "size" else start, parts, bare)
        kind, end, bound = first.unit.kind if first.unit and bare != "age" else bare, first.end, None
        if before and cue in _OPPOSITE:
            opening, bound = before.start(), _OPPOSITE[cue] if before["negation"] else cue
        elif after := _AFTER.match(self.text, end) or (
            kind == "price" and _AFTER_PRICE.match(self.text, end)
        ):
            end, bound = after.end(), after.lastgroup
        least, most = (None if bound == side else first.value for side in ("max", "min"))
        quantity = Quantity(first.value, first.unit.symbol if first.unit else None, least, most)
        return QuantityMatch(
            start if cue == "between" else opening, end, kind, None if first.is_ambiguous else quantity
        )

    def _at(self, start: int, floor: int) -> QuantityMatch | None:
        """Nothing before `floor` belongs to it."""
        text, near = self.text, max(floor, start - _LONGEST_CUE)
        if minus := _MINUS.search(text, near, start):
            before, first = _BEFORE.search(text, near, minus.start()), self._amount(start)
            found = first and self._measure(minus.start(), self._signed(first), before)
            if found and found.kind in _SIGNED:
                return found
        before = _BEFORE.search(text, near, start)
        first = self._amount(
            start, is_bounded=before is not None and before.lastgroup in (*_OPPOSITE, "between")
        )
        if first is None or not math.isfinite(first.value):
            return None
        if not first.unit and _CODE_BEFORE.search(text, near, start):
            return None
        return self._measure(start, first, before)

    def measures(self, start: int, end: int) -> Iterator[QuantityMatch]:
        """Those that start in this part of the text."""
        text, floor = self.text, start
        for found in _START.finditer(text, start, end):
            at = found.start()
            if at < floor or (self._prose and found[0].isalpha()):
                continue
            if found["size"]:
                yield QuantityMatch(*found.span(), "size", None)
                floor = found.end()
            elif (code := _CODE.match(text, at)) and not _BEFORE.search(
                text, max(floor, at - _LONGEST_CUE), at
            ):
                floor = code.end()
            elif measure := self._at(at, floor):
                yield measure
                floor = measure.end
