"""The fields of CRFsuite's text data, read into the arrays that a batch of items holds."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from seqcrf.base.arrays import Floats, Ints
from seqcrf.estimator.names import FILLER, WORD, unfilled
from seqcrf.native.jit import inline, kernel

Item = list[str] | dict[str, float]

_TAB, _LINE_END, _SPACE, _COLON, _ESCAPE, _MINUS, _POINT, _ZERO = b"\t\n :\\-.0"
_POWERS = np.array([float(10**n) for n in range(23)])  # all that a float64 holds exactly
_MOST_EXACT = 1 << 53


@dataclass(frozen=True, eq=False)
class Items(Sequence[Item]):
    """Token t has the entries rows[t] to rows[t + 1]. Entry e has values[e], and the name in
    words cuts[e] to cuts[e + 1]."""

    words: Ints
    cuts: Ints
    values: Floats
    rows: Ints

    def __len__(self) -> int:
        return len(self.rows) - 1

    def __getitem__(self, index: Any) -> Any:
        """A list of names if each has the value 1, else a dict, in which repeats add up."""
        if isinstance(token := range(len(self))[index], range):
            return [self[each] for each in token]
        first, last = self.rows[token : token + 2]
        names = unfilled(self.words, self.cuts[first : last + 1])
        if (self.values[first:last] == 1).all():
            return names
        item = dict.fromkeys(names, 0.0)
        for name, value in zip(names, self.values[first:last].tolist(), strict=True):
            item[name] += value
        return item

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __repr__(self) -> str:
        return repr(list(self))


@inline
def _decimal(text: Ints, start: int, end: int) -> float:
    """A plain decimal whose digits and power of ten are both exact, so that one division rounds
    it rightly (Clinger 1990). NaN for anything else."""
    negative = text[start] == _MINUS
    whole, digits, point = 0, 0, end - 1
    for at in range(start + negative, end):
        digit = int(text[np.uint64(at)]) - _ZERO
        if 0 <= digit <= 9 and whole < _MOST_EXACT:
            whole, digits = 10 * whole + digit, digits + 1
        elif digit == _POINT - _ZERO and at - start - negative == digits:
            point = at
        else:
            return np.nan
    if not digits or whole >= _MOST_EXACT or end - 1 - point >= len(_POWERS):
        return np.nan
    return (-1.0 if negative else 1.0) * (whole / _POWERS[end - 1 - point])


@inline
def _goes_on(text: Ints, at: int) -> bool:
    return bool(text[np.uint64(at)] != _TAB and text[np.uint64(at)] != _LINE_END)


@kernel
def _read(text: Ints, names: Ints, cuts: Ints, values: Floats, rows: Ints, places: Ints) -> None:
    """A value that is left as NaN stands at places[entry] in the text."""
    at = size = entry = 0
    for token in range(1, len(rows)):
        while text[at] != _LINE_END:
            while text[at] == _TAB or text[at] == _SPACE:
                at += 1
            start = at
            while _goes_on(text, at) and text[np.uint64(at)] != _COLON:
                if text[np.uint64(at)] == _ESCAPE and text[at + 1] in (_COLON, _ESCAPE):
                    at += 1
                names[np.uint64(size)] = text[np.uint64(at)]
                at, size = at + 1, size + 1
            colon = at
            while _goes_on(text, at):
                at += 1
            if at > start:
                for spare in range(WORD):
                    names[np.uint64(size + spare)] = FILLER
                size += -size & WORD - 1
                values[entry] = _decimal(text, colon + 1, at) if at > colon + 1 else 1.0
                places[entry, 0], places[entry, 1] = colon + 1, at
                entry += 1
                cuts[entry] = size // WORD
        at += 1
        rows[token] = entry


def read_fields(lines: list[str]) -> Items:
    """Each line is a token's fields, with no line end. A value that is no number becomes NaN."""
    encoded = "\n".join([*lines, ""]).encode("utf-8", "surrogatepass")
    text = np.frombuffer(encoded, np.uint8)
    most = np.count_nonzero(text == _TAB) + len(lines)
    words = np.empty(len(encoded) // WORD + most + 1, np.uint32)
    cuts, rows = np.zeros(most + 1, np.int64), np.zeros(len(lines) + 1, np.int64)
    values, places = np.empty(most), np.empty((most, 2), np.int64)
    _read(text, words.view(np.uint8), cuts, values, rows, places)
    cuts, values = cuts[: rows[-1] + 1], values[: rows[-1]]
    if len(left := np.isnan(values).nonzero()[0]):
        values[left] = [_number(encoded[start:end]) for start, end in places[left].tolist()]
    return Items(words[: cuts[-1]].copy(), cuts, values, rows)


def _number(written: bytes) -> float:
    try:
        return float(written)
    except ValueError:
        return math.nan
