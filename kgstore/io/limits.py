"""The stated limits on input. Each is well above what real files hold, and is refused at once."""

from dataclasses import dataclass

from kgstore.errors import LimitError


@dataclass(frozen=True)
class Limits:
    # Characters in a line, row, page or text file. MediaWiki allows 2 MB a page; a long novel has 4 MB.
    record: int = 64 << 20
    # Lines in one quoted cell. Beyond them the quote is taken for a stray one.
    cell_lines: int = 100_000
    # Four times what Excel holds.
    columns: int = 65_536
    # Excel's own.
    sheet_rows: int = 1_048_576
    # Bytes of a file that has to be read whole: an RDF graph, or one JSON object that holds a table.
    whole_file: int = 1 << 30
    # Levels of templates, XML elements or category steps. MediaWiki itself stops expanding at 100.
    nesting: int = 200
    # Text shrinks 3 to 10 times, and a page history or a repetitive log a few hundred times.
    expansion: int = 1000
    # Bytes that a file may unpack to whatever its ratio, since small files can be very repetitive.
    expansion_grace: int = 256 << 20
    # Characters in a query. The search for its best reading is meant for phrases, not documents.
    query: int = 10_000
    # Published word vectors have 50 to 4,096 dimensions.
    dimensions: int = 65_536


LIMITS = Limits()


def check_record(size: int, where: str) -> None:
    if size > LIMITS.record:
        raise LimitError(
            f"{where}: a record is longer than the limit of {LIMITS.record:,} characters. "
            "Split it, or look for a quote or tag that is never closed."
        )


def check_columns(count: int, where: str) -> None:
    if count > LIMITS.columns:
        raise LimitError(
            f"{where}: more columns than the limit of {LIMITS.columns:,}. Put each record on a line of its own."
        )


def check_whole_file(size: int, where: str) -> None:
    if size > LIMITS.whole_file:
        raise LimitError(
            f"{where}: a file of this format is read whole, and this one is over the limit of "
            f"{LIMITS.whole_file:,} bytes. Split it, or save it as CSV or JSON Lines."
        )


def check_nesting(depth: int, where: str) -> None:
    if depth > LIMITS.nesting:
        raise too_deep(where)


def too_deep(where: str) -> LimitError:
    return LimitError(
        f"{where}: nested deeper than the limit of {LIMITS.nesting} levels. Flatten the record."
    )


def check_expansion(packed: int, unpacked: int, where: str) -> None:
    if unpacked > max(LIMITS.expansion_grace, packed * LIMITS.expansion):
        raise LimitError(
            f"{where} unpacks to more than the limit of {LIMITS.expansion:,} times its size. "
            "If you trust it, unpack it first."
        )


def check_query(text: str) -> None:
    if len(text) > LIMITS.query:
        raise LimitError(
            f"The query has {len(text):,} characters, and the limit is {LIMITS.query:,}. "
            "Split it into sentences."
        )
