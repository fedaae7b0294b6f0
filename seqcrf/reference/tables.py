"""The hash tables of strings and of keys, as a dict."""

from collections.abc import Hashable, Iterable

MISSING = -1


class Table:
    """Numbers things in the order first seen."""

    def __init__(self) -> None:
        self.numbers: dict[Hashable, int] = {}

    def add(self, items: Iterable[Hashable]) -> list[int]:
        return [self.numbers.setdefault(item, len(self.numbers)) for item in items]

    def find(self, items: Iterable[Hashable]) -> list[int]:
        return [self.numbers.get(item, MISSING) for item in items]
