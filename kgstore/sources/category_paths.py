"""The categories in a catalogue's cell: one name, a path, or a list of either."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from kgstore.io.tables.cells import cell_list, cell_text, is_number

CategoryPath = tuple[str, ...]  # from the broadest step

_ARROW = re.compile(r" >+ |(?<=\w)>+(?=\w)| -> | ?[›»→] ?| ?:: ?")  # but `Dogs >5kg` is a name
_SLASH = re.compile(r"(?<!\b\w)/+|/+(?!\w\b)")  # but not in `A/V` or `1/2`
_COMMA = re.compile(r"(?<!\\),(?!\d{3}\b)")
_ENUMERATION = re.compile(r", .*(?:&|\band\b|\bor\b)")


def _commas_separate(cell: str) -> bool:
    """`Mugs, Gifts` is two categories, and `Vases, Urns & Jars` is one."""
    roots = [_ARROW.split(piece.strip())[0] for piece in _COMMA.split(cell)]
    if len(set(roots)) < len(roots):
        return True
    return any("," in step and not _ENUMERATION.search(step) for step in _ARROW.split(cell))


def _most(votes: Iterable[bool]) -> bool:
    cast = list(votes)
    return 2 * sum(cast) > len(cast)


@dataclass(frozen=True)
class Notation:
    """How one column writes categories. A name may hold a comma or a slash, so the whole column decides."""

    commas: bool  # separate the items of a list
    slashes: bool  # separate the steps of a path

    @classmethod
    def of(cls, cells: Iterable[object]) -> "Notation":
        items = {item for cell in cells for item in cell_list(cell)}
        with_commas = [item for item in items if "," in item]
        commas = any("\\," in item for item in with_commas) or _most(map(_commas_separate, with_commas))
        arrows = any(map(_ARROW.search, items))
        return cls(commas, not arrows and _most(_SLASH.search(item) is not None for item in items))

    def paths(self, cell: object) -> list[CategoryPath]:
        """A bare number is the id of a category in some other table, and names nothing."""
        items = cell_list(cell)
        if self.commas and not isinstance(cell, list) and not cell_text(cell).startswith("["):
            items = [piece.replace("\\,", ",") for item in items for piece in _COMMA.split(item)]
        step = _SLASH if self.slashes else _ARROW
        split = (step.split(" ".join(item.split())) for item in items if not is_number(item))
        return [path for steps in split if (path := tuple(filter(None, map(str.strip, steps))))]
