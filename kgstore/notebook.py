"""How results show in a notebook. Everything that is put in is escaped."""

from collections.abc import Iterable, Sequence
from html import escape

SHOWN_ROWS = 30
_CELL_CHARACTERS = 200


def _cell(tag: str, value: object) -> str:
    text = "" if value is None else f"{value:.2f}" if isinstance(value, float) else str(value)
    text = f"{value:,}" if isinstance(value, int) else text
    text = text if len(text) <= _CELL_CHARACTERS else text[:_CELL_CHARACTERS] + "…"
    side = "right" if isinstance(value, int | float) else "left"
    return f'<{tag} style="text-align: {side}">{escape(text)}</{tag}>'


def html_table(caption: str, columns: Sequence[str], rows: Iterable[Sequence[object]], total: int) -> str:
    """The first of `total` rows. The classes keep MathJax from reading what lies between two dollar signs."""
    shown = [row for _, row in zip(range(SHOWN_ROWS), rows, strict=False)]
    head = "".join(_cell("th", column) for column in columns)
    body = "".join(f"<tr>{''.join(_cell('td', value) for value in row)}</tr>" for row in shown)
    more = f"<p>And {total - len(shown):,} more.</p>" if total > len(shown) else ""
    return (
        f'<div class="tex2jax_ignore mathjax_ignore"><p>{escape(caption)}</p>'
        f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>{more}</div>"
    )
