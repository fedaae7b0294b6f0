"""A titled table. Reports are lists of these, so that text, Markdown and HTML say the same."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

Cell = str | int | float | None

TOP = 8  # the rows that a ranked list shows by default
_NAMED = 10  # in a message
_BLOCKS = 10  # in a whole bar


# Controls other than tab and line ends, and the marks that reorder text on screen.
_HARMFUL = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]|\r(?!\n)")


def harmless(text: str) -> str:
    """The text with whatever could command a terminal spelled out, as in \\x1b."""
    if text.isprintable():
        return text
    return _HARMFUL.sub(lambda found: ascii(found[0])[1:-1], text)


class Figure(str):
    """A number that is already written out, and is aligned as one."""


class ShareBar(str):
    """A share from 0 to 1 as a row of blocks. A page draws it."""

    share: float

    def __new__(cls, share: float) -> ShareBar:
        bar = super().__new__(cls, "█" * round(share * _BLOCKS))
        bar.share = share
        return bar

    @staticmethod
    def either_way(share: float) -> tuple[ShareBar, ShareBar]:
        """Two cells, side by side, for a share from -1 to 1."""
        return LeftwardBar(max(-share, 0)), ShareBar(max(share, 0))


class LeftwardBar(ShareBar, Figure):
    """It is aligned as a number is, on the right."""


def shown(cell: Cell) -> str:
    """On one line, and safe for a terminal."""
    if isinstance(cell, str):
        return " ".join(harmless(cell).split())
    if isinstance(cell, float):
        return f"{cell:.1e}" if 0 < abs(cell) < 1e-4 else f"{cell:,.4f}"
    return "" if cell is None else f"{cell:,}" if type(cell) is int else str(cell)


def some(names: list[str]) -> str:
    """The first few, for a message."""
    more = f" and {len(names) - _NAMED:,} more" if len(names) > _NAMED else ""
    return shown(", ".join(names[:_NAMED])) + more


@dataclass(frozen=True)
class Table:
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    note: str = ""

    @property
    def numeric(self) -> list[bool]:
        return [
            all(isinstance(row[column], int | float | Figure | None) for row in self.rows)
            for column in range(len(self.columns))
        ]

    def __str__(self) -> str:
        cells = [list(map(shown, row)) for row in (self.columns, *self.rows)]
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        layouts = [
            f"{'>' if right else '<'}{max(width, 1)}"
            for right, width in zip(self.numeric, widths, strict=True)
        ]
        lines = ["  ".join(map(format, row, layouts)).rstrip() for row in cells]
        body = lines if self.rows else ["(none)"]
        return "\n".join(filter(None, [shown(self.title), *body, shown(self.note)]))

    def markdown(self) -> str:
        rule = ["---:" if right else "---" for right in self.numeric]
        lines = [
            "| " + " | ".join(shown(cell).replace("|", r"\|") for cell in row) + " |"
            for row in (self.columns, rule, *self.rows)
        ]
        return "\n\n".join(filter(None, [f"### {self.title}", "\n".join(lines), self.note]))


def as_text(tables: Iterable[Table]) -> str:
    return "\n\n".join(map(str, tables))
