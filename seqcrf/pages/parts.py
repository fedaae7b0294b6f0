"""What pages are made of. Every function takes plain text, unless a name says HTML."""

from collections.abc import Iterable, Sequence

from seqcrf.base.tabulation import Table, shown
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


def table(given: Table, titled: bool = True) -> str:
    cells = ([escape(shown(cell)) for cell in row] for row in given.rows)
    body = grid(given.columns, cells, given.numeric) if given.rows else note("None.")
    return (heading(given.title) if titled else "") + body + note(given.note)
