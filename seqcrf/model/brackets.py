"""Keeping a mention from holding one bracket of a pair without the other."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from seqcrf.base.arrays import Bools, Floats, Ints, bounds_of
from seqcrf.base.errors import InputError
from seqcrf.crf import Chain, Sequences, viterbi
from seqcrf.features.batch import Mentions
from seqcrf.model.coding import Coding
from seqcrf.text.tokeniser import Tokens

_CLOSER_OF = dict(zip(b"([{", b")]}", strict=True))
_IS_BRACKET = np.isin(np.arange(129), [*_CLOSER_OF, *_CLOSER_OF.values()])


def _partners(heads: Ints) -> dict[int, int | None]:
    """For each bracket among some tokens' first characters, the one that pairs with it, if any."""
    partners, opened = dict[int, int | None](), list[int]()
    for token in _IS_BRACKET.take(heads, mode="clip").nonzero()[0].tolist():
        partners[token] = None
        if heads[token] in _CLOSER_OF:
            opened.append(token)
        elif opened and _CLOSER_OF[heads[opened[-1]]] == heads[token]:
            partners[opened[-1]] = token
            partners[token] = opened.pop()
    return partners


def stray_brackets(tokens: Tokens, coding: Coding, path: Ints) -> Iterator[int]:
    """The tokens that are a bracket in a mention that lacks its partner."""
    if not any(map(tokens.text.__contains__, "()[]{}")):
        return
    (inside,) = path.nonzero()
    brackets = inside[_IS_BRACKET.take(tokens.characters[tokens.starts[inside]], mode="clip")]
    if len(brackets):
        first, last, _ = coding.decode(path)
        for mention in np.unique(first.searchsorted(brackets, "right") - 1):
            partners = _partners(tokens.characters[tokens.starts[first[mention] : last[mention]]])
            yield from (first[mention] + own for own, other in partners.items() if other is None)


def keep_pairs(tokens: Tokens, coding: Coding, chain: Chain, scores: Floats, path: Ints) -> None:
    """Mend the path: a stray bracket leaves its mention, or the mention takes in the whole pair,
    whichever scores higher. The scores come to forbid the rest, so the path is still their best."""
    settled = set[int]()
    while strays := sorted({*stray_brackets(tokens, coding, path)} - settled):
        _, firsts = np.unique(tokens.sentences.searchsorted(strays, "right"), return_index=True)
        for stray in (strays[each] for each in firsts):
            at = tokens.sentences.searchsorted(stray, "right")
            own = slice(*tokens.sentences[at - 1 : at + 1])
            here = stray - own.start
            partner = _partners(tokens.characters[tokens.starts[own]])[here]
            choices = _choices(coding, chain, scores[own], here, partner)
            if best := max(choices, key=lambda choice: choice[0], default=None):
                _, scores[own], path[own] = best
            settled.add(stray)


def _choices(
    coding: Coding, chain: Chain, scores: Floats, stray: int, partner: int | None
) -> Iterator[tuple[float, Floats, Ints]]:
    """For one sentence: each mended path's score, the scores that force it, and the path."""
    tables = [scores.copy()]
    tables[0][stray, 1:] = -np.inf
    if partner is not None:
        low, high = sorted((stray, partner))
        tables.append(scores.copy())
        tables[1][low : high + 1, 0] = -np.inf
        coding.keep_together(tables[1], np.arange(low + 1, high + 1))
    for table in tables:
        with suppress(InputError):  # another pair has ruled this choice out
            path = viterbi(table, chain, Sequences([0, len(table)]))
            steps = chain.transitions[path[:-1], path[1:]].sum()
            yield float(table[np.arange(len(path)), path].sum() + steps), table, path


def have_pairs(tokens: Tokens, mentions: Mentions) -> Bools:
    """For mentions that may overlap: whether each holds the partners of all its brackets."""
    heads = tokens.characters[tokens.starts]
    before = bounds_of(_IS_BRACKET.take(heads, mode="clip"))
    whole = before[mentions.first] == before[mentions.last]
    for at in (~whole).nonzero()[0].tolist():
        whole[at] = None not in _partners(heads[mentions.first[at] : mentions.last[at]]).values()
    return whole
