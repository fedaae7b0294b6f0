"""What writers share: the count of what a format could not hold."""

import re
from collections import Counter

LINE_BREAKS = re.compile("[\n\r\v\f\x1c-\x1e\x85\u2028\u2029]")  # wherever any reader may split
_WHITESPACE = re.compile(r"\s")
_BREAKS_AND_TABS = re.compile(f"\t|{LINE_BREAKS.pattern}")


def _is_one_word(text: str) -> bool:
    return " " not in text and text.isprintable()


class Losses(Counter[str]):
    """How often each thing was left out or changed. It is empty, and false, if nothing was."""

    def add(self, what: str, count: int = 1) -> None:
        if count:
            self[what] += count

    def replace(self, pattern: re.Pattern[str], substitute: str, text: str, what: str) -> str:
        if not pattern.search(text):
            return text
        changed, count = pattern.subn(substitute, text)
        self.add(what, count)
        return changed

    def one_line(self, text: str) -> str:
        """The text with every offset unchanged."""
        if text.isprintable():  # as most is; this is much quicker than a search
            return text
        return self.replace(LINE_BREAKS, " ", text, "line breaks (now spaces)")

    def one_cell(self, value: str) -> str:
        if value.isprintable():
            return value
        return self.replace(_BREAKS_AND_TABS, " ", value, "tabs and line breaks in names")

    def one_word(self, value: str) -> str:
        if _is_one_word(value):
            return value
        return self.replace(_WHITESPACE, "_", value, "spaces in names (now _)")

    def cells(self, values: list[str]) -> list[str]:
        return values if "".join(values).isprintable() else list(map(self.one_cell, values))

    def words(self, values: list[str]) -> list[str]:
        return values if _is_one_word("".join(values)) else list(map(self.one_word, values))

    def __str__(self) -> str:
        return "; ".join(f"{what}: {count:,}" for what, count in self.items())
