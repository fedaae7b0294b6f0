"""Templates that read a token's place among its neighbours."""

from dataclasses import dataclass

from seqcrf.base.arrays import Ints, filled
from seqcrf.features.batch import Batch, Strings
from seqcrf.features.templates import STRING_BITS, Template, TokenTemplate, as_one_of
from seqcrf.text.normalise import fold


@dataclass(frozen=True)
class _Coded:
    """The code of each folded word. Equal instances share one column of the word types."""

    strings: Strings

    def __call__(self, words: list[str]) -> Ints:
        return self.strings.codes(list(map(fold, words)))


def _last_tokens(batch: Batch) -> Ints:
    return batch.tokens.sentences[1:] - 1


def _bigrams(batch: Batch) -> Ints:
    """Each word's code joined to the next one's."""
    codes = batch.per_token(_Coded(batch.strings))
    pairs = codes << STRING_BITS
    pairs[:-1] |= codes[1:]  # a negative half leaves the whole negative
    pairs[batch.once(_last_tokens)] = -1
    return pairs


def _both_words(code: int, strings: list[str]) -> str:
    return " ".join(strings[half] for half in divmod(code, 1 << STRING_BITS))


def _edges(batch: Batch) -> Ints:
    codes = filled(len(batch), -1)
    codes[batch.tokens.sentences[:-1]] = 0
    codes[batch.once(_last_tokens)] += 2
    return codes


TEMPLATES: dict[str, Template] = {
    "bigram": TokenTemplate(_bigrams, _both_words, private=True, strings=2),
    "place": TokenTemplate(_edges, as_one_of(["first", "last", "alone"])),
}
