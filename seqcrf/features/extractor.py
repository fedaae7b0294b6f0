"""The one path from a batch to its attributes, which training, tagging and explaining share."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from seqcrf.base.arrays import Floats, Ints
from seqcrf.features.batch import Batch, Strings, Words
from seqcrf.features.groups import Plan, View
from seqcrf.features.templates import (
    CODE_BITS,
    DenseTemplate,
    Template,
    TokenTemplate,
    WordTemplate,
)
from seqcrf.features.views import Views

MOST_SLOTS = 1 << (63 - CODE_BITS)


class WordMarks(NamedTuple):
    """One word template's `Marks`, and the (slot, view) rows that they count in."""

    owners: Ints
    codes: Ints
    values: Floats | None
    slots: Ints


def key(slot: int, codes: Ints) -> Ints:
    return slot << CODE_BITS | codes


class Extractor:
    """A slot is one template seen through one view. Slots are numbered in the plan's order."""

    def __init__(self, plan: Plan, templates: Mapping[str, Template]) -> None:
        self.slots = [(name, view) for name, seen in plan.items() for view in seen]
        self._templates = templates
        of_words = [view for name, view in self.slots if isinstance(templates[name], WordTemplate)]
        self.word_views = len(set(of_words))  # these come first among the views
        views = list(dict.fromkeys([*of_words, *(view for _, view in self.slots)]))
        self.sources = Views(views).sources
        self._word_templates: list[tuple[WordTemplate, Ints]] = []
        self._token_templates: list[TokenTemplate] = []
        self.dense: dict[int, DenseTemplate] = {}  # by slot
        token_slots = []
        for name in plan:
            template = templates[name]
            rows = [(self.slots.index((name, view)), views.index(view)) for view in plan[name]]
            if isinstance(template, WordTemplate):
                self._word_templates.append((template, np.array(rows, np.int64).reshape(-1, 2)))
            elif isinstance(template, DenseTemplate):
                self.dense |= {slot: template for slot, _ in rows}
            else:
                token_slots += [(*row, len(self._token_templates)) for row in rows]
                self._token_templates.append(template)
        # Rows of (slot, view, row of `token_codes`).
        self.token_slots = np.array(token_slots, np.int64).reshape(-1, 3)
        late = np.array([self._token_templates[row].second_pass for *_, row in token_slots], bool)
        self.first_pass_slots, self.second_pass_slots = (
            self.token_slots[~late],
            self.token_slots[late],
        )

    def template(self, slot: int) -> Template:
        return self._templates[self.slots[slot][0]]

    def word_marks(self, words: list[str], strings: Strings) -> Iterator[WordMarks]:
        shared, everyone = Words(words), np.arange(len(words))
        for template, slots in self._word_templates:
            codes, owners, values = template.read(shared)
            codes = codes if isinstance(codes, np.ndarray) else strings.codes(codes)
            yield WordMarks(everyone if owners is None else owners, codes, values, slots)

    def token_codes(self, batch: Batch, slots: Ints | None = None) -> Ints | None:
        """(token templates, tokens), or None if no token has a code. Given some of `token_slots`,
        only their rows are filled."""
        codes, is_empty = np.empty((len(self._token_templates), len(batch)), np.int64), True
        for row in set((self.token_slots if slots is None else slots)[:, 2].tolist()):
            own = self._token_templates[row].read(batch)
            codes[row], is_empty = (-1, is_empty) if own is None else (own, False)
        return None if is_empty else codes

    def parts(self, key: int, strings: list[str]) -> tuple[str, View, str]:
        """An attribute's template, view and readable value."""
        slot, code = divmod(key, 1 << CODE_BITS)
        name, view = self.slots[slot]
        return name, view, self._templates[name].describe(code, strings)

    def name(self, key: int, strings: list[str]) -> str:
        """As "suffix3[-1]=oma"."""
        name, view, value = self.parts(key, strings)
        where = f"[{view:+}]" if isinstance(view, int) else f"[{view}]"
        return f"{name}{where if view else ''}{'=' if value else ''}{value}"
