"""Templates that read a token's place among its neighbours."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from seqcrf.arrays import Ints
from seqcrf.features.batch import Batch, Strings
from seqcrf.features.templates import CODE_BITS, Template, TokenTemplate, as_one_of
from seqcrf.text.normalise import fold

_HALF = CODE_BITS // 2


@dataclass(frozen=True)
class _Coded:
    """The codes of a form of each word. Equal instances share one column of the word types."""

    form: Callable[[str], str]
    strings: Strings

    def __call__(self, words: list[str]) -> Ints:
        return self.strings.codes(list(map(self.form, words)))


def form_codes(batch: Batch, form: Callable[[str], str]) -> Ints:
    return batch.per_token(_Coded(form, batch.strings))


def with_next(batch: Batch, own: Ints, following: Ints) -> Ints:
    """Each token's code in `own` joined to the next token's in `following`."""
    pairs = own << _HALF
    pairs[:-1] |= following[1:]  # a negative half leaves the whole negative
    pairs[batch.tokens.sentences[1:] - 1] = -1
    return pairs


def halves(code: int) -> tuple[int, int]:
    return divmod(code, 1 << _HALF)


def _pair(first: Callable[[str], str], second: Callable[[str], str]) -> TokenTemplate:
    return TokenTemplate(
        lambda batch: with_next(batch, form_codes(batch, first), form_codes(batch, second)),
        lambda code, strings: " ".join(strings[half] for half in halves(code)),
    )


def _edges(batch: Batch) -> Ints:
    codes = np.full(len(batch), -1)
    codes[batch.tokens.sentences[:-1]] += 1
    codes[batch.tokens.sentences[1:] - 1] += 2
    return codes


TEMPLATES: dict[str, Template] = {
    "bigram": _pair(fold, fold),  # this word and the next
    "place": TokenTemplate(_edges, as_one_of(["first", "last", "alone"])),
}
