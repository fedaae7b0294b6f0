"""What the classifier of attributes sees of a mention: the rules' verdict and the words around."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from seqcrf.base.arrays import Ints
from seqcrf.concepts.assertion.rules import Verdicts
from seqcrf.features.batch import Batch

_BEFORE, _AFTER = 6, 4  # words of its sentence on each side
_DISTANCES = np.array([1, 2, 4, 8])  # tokens from the cue
_DISTANCE_NAMES = "0", "1", "2-3", "4-7", "8+"


class Clue(NamedTuple):
    """One fact of a `kind` about each mention. If `names` is None, it is the word at token
    which[i], and the kind says "word"; otherwise it is names[which[i]]. -1 stands for none."""

    kind: str
    which: Ints
    names: list[str] | None = None
    strength: float = 1.0  # its value in training: a stronger clue is penalised less


def verdict_kind(attribute: str) -> str:
    return f"rule for {attribute}"


def clues(
    batch: Batch, first: Ints, last: Ints, labels: list[str], verdicts: Verdicts
) -> Iterator[Clue]:
    sentences = batch.tokens.sentences
    opening = sentences.take(sentences.searchsorted(first, "right") - 1)
    closing = sentences.take(sentences.searchsorted(last - 1, "right"))

    def in_sentence(tokens: Ints) -> Ints:
        return np.where((opening <= tokens) & (tokens < closing), tokens, -1)

    before = [in_sentence(first - distance) for distance in range(1, _BEFORE + 1)]
    after = [in_sentence(last + distance) for distance in range(_AFTER)]
    yield Clue("bias", np.zeros(len(first), np.int64), [""], strength=3.0)
    numbers = {label: number for number, label in enumerate(dict.fromkeys(labels))}
    yield Clue("label", np.array([numbers[label] for label in labels]), list(numbers))
    yield Clue("first word", first)
    yield Clue("last word", last - 1)
    yield Clue("previous word", before[0])
    yield Clue("second word before", before[1])
    yield Clue("next word", after[0])
    yield from (Clue("a word before", tokens, strength=0.5) for tokens in before)
    yield from (Clue("a word after", tokens, strength=0.5) for tokens in after)
    for row, (name, values) in enumerate(verdicts.names.items()):
        value, start, end = verdicts.values[row], verdicts.first[row], verdicts.last[row]
        cued = value > 0
        distance = _DISTANCES.searchsorted(np.maximum(first - end, start - last), "right")
        yield Clue(verdict_kind(name), value, values, strength=3.0)
        yield Clue(f"rule for {name}, first word", np.where(cued, start, -1))
        yield Clue(f"rule for {name}, last word", np.where(cued, end - 1, -1))
        yield Clue(f"rule for {name}, distance", np.where(cued, distance, -1), [*_DISTANCE_NAMES])
        yield Clue(f"rule for {name}, side", np.where(cued, start > first, -1), ["before", "after"])
