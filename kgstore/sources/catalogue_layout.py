"""Which column of a catalogue holds what: as the user says, else as its header suggests."""

import re
from collections.abc import Mapping, Sequence

from kgstore.errors import InputError
from kgstore.io.tables import Table

# Each pattern is for a whole header, as `_plain` gives it. An earlier one is the better guess.
_IDS = ("u?u?id", "sku", "code|key|number|no|nr|ref|reference", "handle|slug", "asin|gtin|ean|upc|isbn")
_CODES = (
    r"(?:variant |seller )?(?:sku|barcode|asin|gtin\d*|ean\d*|upc|isbn\d*|mpn)(?: code)?",
    "(?:manufacturer |mfr )?(?:model|part)(?: number| no)?",
)
_NAMES = ("name", "title", "(?:display|post|full) (?:name|title)", "label", "product|item|article", "term")
_TEXTS = (
    "(?:short |long |full )?(?:description|desc)|text|definition|summary|details",
    "body|(?:post )?content|features|bullet points?",
)
_SYNONYMS = ("synonyms?|alias(?:es)?|also known as|aka|other names",)
# From the broadest to the narrowest, which is how flat columns join into a path.
_LEVELS = (
    "division|department|dept|(?:main|top|root|parent|master) ?category",
    r"(?:(?!sub )\w+ )?(?:product )?categor(?:y|ies)(?: path| tree| hierarchy)?|taxonomy|breadcrumbs?",
    r"(?:category|cat) ?(?:level ?|l)?\d|level ?\d",
    "sub ?categor(?:y|ies)|aisle|class|classification|(?:product|item|article) (?:type|group|family)",
    "sub ?class|sub ?sub ?category",
)
_VAGUE_CATEGORIES = ("type|kind|collections?",)  # in some exports `type` is the sort of row, not of thing
_BRANDS = "brands?|vendor|make"
_FACETS = (_BRANDS, "manufacturer", "colou?r|material|fabric|finish|size|gender|audience|age group")
_PARENTS = ("parent(?: id| sku)?",)
_OPTION_NAME = re.compile(r"((?:option|attribute) ?\d+) name")
_OF_THE_THING = re.compile(r"^(?:product|item|article|listing|g) ")

HEADERS = (
    *("id", "sku", "handle", "product id", "item id", "product code", "item number", "code", "key", "asin"),
    *("name", "title", "product name", "product title", "item name", "label", "product", "item", "term"),
    *("description", "text", "definition", "category", "categories", "product type", "type", "brand"),
)


def _plain(header: str) -> str:
    """`Body (HTML)` is `body`, and `productUID` is `product uid`."""
    spaced = re.sub(r"\(.*?\)|(?<=[a-z])(?=[A-Z])", " ", header)
    return " ".join(re.findall(r"[^\W_]+", spaced.lower())).removesuffix(" html")


def facet_name(header: str) -> str:
    """What the values in a column are: those under `Vendor` or `Brand name` are brands."""
    name = _OF_THE_THING.sub("", _plain(header)).removesuffix(" name") or header
    return "brand" if re.fullmatch(_BRANDS, name) else name


class Layout:
    """The positions of the columns. A column that the user gave one job is not guessed for another."""

    def __init__(self, table: Table, given: Mapping[str, Sequence[str]]) -> None:
        """`given` has the headers that the user named, by the fields of `CatalogueColumns`."""
        self._table = table
        self._given = {job: [table.column(name) for name in names] for job, names in given.items()}
        self._taken = {column for columns in self._given.values() for column in columns}
        self.categories = self._given["categories"] or self._guess(_LEVELS) or self._guess(_VAGUE_CATEGORIES)
        levels = self._matching(_LEVELS)
        self.nested = set(self.categories) <= set(levels)
        if self.nested:
            self.categories.sort(key=levels.index)
        self.name = self._name()
        self.id = next(iter(self._given["id"] or self._guess(_IDS)), None)
        self.codes = [column for column in self._guess(_CODES) if column != self.id]
        self.parent = next(iter(self._guess(_PARENTS)), None)
        self.text = self._given["text"] or self._guess(_TEXTS)
        self.synonyms = self._given["synonyms"] or self._guess(_SYNONYMS)
        facets = self._given["facets"] or self._guess(_FACETS)
        self.facets = {column: facet_name(table.columns[column]) for column in facets}
        self.options = {} if self._given["facets"] else self._options()

    def _matching(self, patterns: Sequence[str]) -> list[int]:
        headers = [_plain(header) for header in self._table.columns]
        short = [_OF_THE_THING.sub("", header) for header in headers]
        found = (
            column
            for pattern in patterns
            for column, forms in enumerate(zip(headers, short, strict=True))
            if any(re.fullmatch(f"(?:{pattern})(?: name)?", form) for form in forms)
        )
        return list(dict.fromkeys(found))

    def _guess(self, patterns: Sequence[str]) -> list[int]:
        return [column for column in self._matching(patterns) if column not in self._taken]

    def _name(self) -> int:
        """A table with nothing but categories has their names."""
        table = self._table
        names = self._given["name"] or self._guess(_NAMES)
        if not names and len(table.columns) in (1, len(self.categories)):
            names = self.categories[-1:] or [0]
        if not names:
            raise InputError(
                f"{table.name}: cannot tell which column holds the names. {table.describe()} "
                "Name it with --name-column, or give it the header 'name'."
            )
        return names[0]

    def _options(self) -> dict[int, int]:
        """Pairs of columns in which each row names its own facet: the value's column, and the name's."""
        headers = [_plain(header) for header in self._table.columns]
        named = ((column, _OPTION_NAME.fullmatch(header)) for column, header in enumerate(headers))
        return {
            headers.index(value): column
            for column, match in named
            if match and (value := f"{match[1]} value") in headers
        }

    def uses(self) -> dict[str, list[int]]:
        """The columns that are read, by what for."""
        return {
            "id": [] if self.id is None else [self.id],
            "name": [self.name],
            "text": self.text,
            "categories": self.categories,
            "synonyms": self.synonyms,
            "codes": self.codes,
            "parent": [] if self.parent is None else [self.parent],
            "facets": sorted([*self.facets, *self.options, *self.options.values()]),
        }

    def doubts(self) -> list[str]:
        """What is lost for want of a column."""
        table, found = self._table, []
        if self.id is None and self.name not in self.categories:
            found.append(
                f"{table.name}: found no column of ids, so rows with the same name count as one. "
                f"Name it with --id-column. {table.describe()}"
            )
        if not self.categories:
            found.append(
                f"{table.name}: found no column of categories, so queries will get none. "
                f"Name it with --category-column. {table.describe()}"
            )
        return found
