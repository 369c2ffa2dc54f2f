"""What a cell says: as text, as a header, as a count or as a list."""

import dataclasses
import json
import math
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

_COUNT = re.compile(
    r"""\+?(?:
        (?P<grouped>[1-9]\d{0,2}(?:[,\s'’_]\d{3})+(?:\.\d+)?|[1-9]\d?(?:,\d\d)+,\d{3})  # 1,200  1,20,000
      | (?P<dotted>[1-9]\d{0,2}(?:(?:\.\d{3}){2,}(?:,\d+)?|(?:[.\s]\d{3})+,\d+))        # 1.200.000  1.200,5
      | (?P<plain>(?:\d+[.,]?\d*|\.\d+)(?:[eE][-+]?\d+)?)                               # 12  0.5  0,5  1e6
    )""",
    re.VERBOSE,
)
_PROSE_KEYS = ("text", "body", "content", "rendered")
_POINT_OR_THOUSANDS = re.compile(r"[1-9]\d{0,2}\.\d{3}")


def cell_text(value: object) -> str:
    """A cell as the user saw it, without the space around it. An empty cell gives an empty string."""
    if isinstance(value, str):
        return value.strip()
    if value is None:
        return ""
    if isinstance(value, float):  # a spreadsheet holds the id 7 as 7.0, and pandas an empty cell as NaN
        return "" if math.isnan(value) else str(int(value)) if value.is_integer() else str(value)
    if isinstance(value, bytes):
        return value.decode("utf-8", "replace").strip()
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return str(value)


def header_key(name: object) -> str:
    """Makes `Product Name`, `product_name` and `productName` one header."""
    text = unicodedata.normalize("NFKC", cell_text(name)).casefold()
    return re.sub(r"[\s_\-:*\ufeff]+", "", text) or text


def added_columns(existing: Sequence[str], new: Sequence[str]) -> list[str]:
    """Names for `new` that differ from the existing ones in any case: `label`, or else `label_2`."""
    taken, names = set(map(header_key, existing)), []
    for wanted in new:
        name, number = wanted, 1
        while header_key(name) in taken:
            number += 1
            name = f"{wanted}_{number}"
        taken.add(header_key(name))
        names.append(name)
    return names


def distinct(columns: Sequence[str]) -> list[str]:
    """JSON and Parquet cannot hold two columns of one name."""
    if len(set(columns)) == len(columns):
        return list(columns)
    names: list[str] = []
    for name in columns:
        names += added_columns([*columns, *names], [name]) if name in names else [name]
    return names


def cell_prose(value: object) -> str:
    """As `cell_text`, but a list gives its items, and a tree of rich text the strings under `text`."""
    if isinstance(value, list):
        return "\n".join(filter(None, map(cell_prose, value)))
    if isinstance(value, dict) and (inner := [value[key] for key in _PROSE_KEYS if key in value]):
        return cell_prose(inner)
    return cell_text(value)


def cell_list(value: object, separators: str = "|;") -> list[str]:
    """The items of a cell that may hold several: a list, a list saved as text, or separated text."""
    if isinstance(value, str) and value.startswith(('["', "['", "[]")) and value.endswith("]"):
        value = [a or b for a, b in re.findall(r"""'([^']*)'|"([^"]*)\"""", value)]
    if isinstance(value, list | tuple):
        return [text for item in value if (text := cell_text(item))]
    items = [cell_text(value)]
    for separator in separators:
        items = [piece for item in items for piece in item.split(separator)]
    return [text for item in items if (text := item.strip())]


def is_number(value: object) -> bool:
    text = cell_text(value).removeprefix("-")
    return len(text) < 40 and _COUNT.fullmatch(text) is not None


def point_is_doubtful(counts: Iterable[object]) -> bool:
    """Whether `1.200` may mean 1200 in this column: it has whole numbers, and no number like `0.5`."""
    texts = [cell_text(count) for count in counts if is_number(count)]
    decimals = (text for text in texts if text.count(".") == 1 and not _POINT_OR_THOUSANDS.fullmatch(text))
    return any("." not in text for text in texts) and not any(decimals)


def parse_count(value: object, *, doubt_point: bool = False) -> float:
    """A count or weight such as `1,200`. Raises ValueError if the cell holds neither."""
    text = cell_text(value)
    match = _COUNT.fullmatch(text) if len(text) < 400 else None
    if match is None:
        raise ValueError(f"the count {text[:40]!r} is not a number of zero or more")
    if doubt_point and isinstance(value, str) and _POINT_OR_THOUSANDS.fullmatch(text):
        raise ValueError(f"the count {text!r} is ambiguous; write it without a thousands separator")
    if match["grouped"]:
        number = float(re.sub(r"[^\d.]", "", text))
    elif match["dotted"]:
        number = float(re.sub(r"[^\d,]", "", text).replace(",", "."))
    else:
        number = float(text.replace(",", "."))
    if not math.isfinite(number):
        raise ValueError(f"the count {text[:40]!r} is too large")
    return number


def _arrow_value(scalar: Any) -> Any:
    try:
        return scalar.as_py(maps_as_pydicts="lossy")
    except (ValueError, OverflowError):
        if hasattr(scalar, "items"):
            return {key: _arrow_value(value) for key, value in scalar.items()}
        if hasattr(scalar, "values"):
            return list(map(_arrow_value, scalar.values))
        if abs(scalar.value) in (2**31 - 1, 2**63 - 1):  # how DuckDB holds it
            return "infinity" if scalar.value > 0 else "-infinity"
        return scalar.cast("string").as_py()


def arrow_rows(batch: Any) -> Iterator[tuple[Any, ...]]:
    """The rows of an Arrow batch. A time that Python cannot hold, such as DuckDB's infinity, comes as text."""

    def listed(column: Any) -> list[Any]:
        try:
            return list(column.to_pylist(maps_as_pydicts="lossy"))
        except (ValueError, OverflowError):
            return list(map(_arrow_value, column))

    return zip(*map(listed, batch.columns), strict=True)


def json_ready(value: Any) -> Any:
    """The value as JSON would hold it."""
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, Mapping):
        return {str(key): json_ready(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [json_ready(item) for item in value]
    if dataclasses.is_dataclass(value):
        return {field.name: json_ready(getattr(value, field.name)) for field in dataclasses.fields(value)}
    if hasattr(value, "tolist"):  # NumPy's arrays and numbers
        return json_ready(value.tolist())
    return value.decode("utf-8", "backslashreplace") if isinstance(value, bytes) else str(value)
