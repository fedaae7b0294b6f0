"""What a reader takes from a lexicon's files: its terms, and a record of how it read them."""

from collections import Counter
from dataclasses import dataclass, field

# A term's scope: how well it stands for its concept. The last three are OBO's.
MAIN, EXACT, NARROW, BROAD, RELATED = 1, 0, -1, -2, -3
SCOPES = {MAIN: "name", EXACT: "synonym", NARROW: "narrow", BROAD: "broad", RELATED: "related"}

Term = tuple[str, str, str, int]  # text, group or "", identifier or "", scope


@dataclass
class ReadingLog:
    """Filled in while the terms are read."""

    layouts: list[str] = field(default_factory=list)
    left_out: Counter[str] = field(default_factory=Counter)
    aliases: dict[str, str] = field(default_factory=dict)  # another identifier, and the concept's

    def describe(self, layout: str) -> None:
        if layout not in self.layouts:
            self.layouts.append(layout)
