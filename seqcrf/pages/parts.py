"""What pages are made of. Every function takes plain text, unless a name says HTML."""

from collections.abc import Iterable, Sequence

from seqcrf.base.tabulation import Cell, ShareBar, Table, shown
from seqcrf.text.markup import escape


def heading(text: str) -> str:
    return f"<h2>{escape(text)}</h2>"


def note(text: str) -> str:
    return f'<p class="note">{escape(text)}</p>' if text else ""


def folded(summary_html: str, body_html: str, open: bool = False) -> str:
    return f"<details{' open' * open}><summary>{summary_html}</summary>{body_html}</details>"


def grid(
    columns: Sequence[str], rows_html: Iterable[Iterable[str]], numeric: Sequence[bool]
) -> str:
    kinds = [' class="number"' if each else "" for each in numeric]

    def row(tag: str, cells: Iterable[str]) -> str:
        pairs = zip(kinds, cells, strict=True)
        return f"<tr>{''.join(f'<{tag}{kind}>{cell}</{tag}>' for kind, cell in pairs)}</tr>\n"

    body = "".join(row("td", cells) for cells in rows_html)
    return f'<div class="wide"><table>{row("th", map(escape, columns))}{body}</table></div>'


def _cell(cell: Cell) -> str:
    if isinstance(cell, ShareBar):
        return f'<span class="bar" style="width:{7 * cell.share:.2f}rem"></span>'
    return escape(shown(cell))


def table(given: Table, titled: bool = True) -> str:
    cells = (map(_cell, row) for row in given.rows)
    body = grid(given.columns, cells, given.numeric) if given.rows else note("None.")
    return (heading(given.title) if titled else "") + body + note(given.note)


def folded_table(given: Table, after_html: str = "") -> str:
    return folded(escape(given.title), table(given, titled=False) + after_html)
