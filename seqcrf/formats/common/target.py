"""What writers share: the count of what a format could not hold."""

import re
from collections import Counter
from collections.abc import Container

UNANNOTATED = "marks of documents that nobody annotated"
LINE_BREAKS = re.compile("[\n\r\v\f\x1c-\x1e\x85\u2028\u2029]")  # wherever any reader may split
_WHITESPACE = re.compile(r"\s")
_BREAKS_AND_TABS = re.compile(f"\t|{LINE_BREAKS.pattern}")


def free_name(name: str, taken: Container[str], owner: str = "document") -> str:
    """A name for a document's field, or a span's attribute, that is not among the format's own."""
    while name in taken:
        name = f"{owner}_{name}"
    return name


class Losses(Counter[str]):
    """How often each thing was left out or changed. It is empty, and false, if nothing was."""

    def add(self, what: str, count: int = 1) -> None:
        if count:
            self[what] += count

    def replace(self, pattern: re.Pattern[str], substitute: str, text: str, what: str) -> str:
        changed, count = pattern.subn(substitute, text)
        self.add(what, count)
        return changed

    def one_line(self, text: str) -> str:
        """The text with every offset unchanged."""
        return self.replace(LINE_BREAKS, " ", text, "line breaks (now spaces)")

    def one_cell(self, value: str) -> str:
        return self.replace(_BREAKS_AND_TABS, " ", value, "tabs and line breaks in names")

    def one_word(self, value: str) -> str:
        return self.replace(_WHITESPACE, "_", value, "spaces in names (now _)")

    def cells(self, values: list[str]) -> list[str]:
        return list(map(self.one_cell, values))

    def words(self, values: list[str]) -> list[str]:
        return list(map(self.one_word, values)) if _WHITESPACE.search("".join(values)) else values

    def __str__(self) -> str:
        return "; ".join(f"{what}: {count:,}" for what, count in self.items())
