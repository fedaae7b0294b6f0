"""Keeping a mention from holding one bracket of a pair without the other."""

from collections.abc import Iterator
from itertools import count, pairwise

import numpy as np

from seqcrf.base.arrays import Bools, Floats, Ints, bounds_of, ranges
from seqcrf.crf import Chain, Sequences, viterbi
from seqcrf.features.batch import Mentions
from seqcrf.model.coding import Coding
from seqcrf.text.tokeniser import Tokens

_ALL_BUT_BANNED = -1e9  # a score with which a sentence still has a best path
_MOST_ROUNDS = 8  # strays weighed in one sentence; each costs a pass over all of it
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
    for rounds in count():
        if not (strays := sorted({*stray_brackets(tokens, coding, path)} - settled)):
            break
        owners = tokens.sentences.searchsorted(strays, "right") - 1
        owners, firsts = np.unique(owners, return_index=True)  # one in each sentence at a time
        taken = np.array(strays)[firsts]
        settled.update(taken.tolist())
        starts, lengths = tokens.sentences[owners], np.diff(tokens.sentences)[owners]
        rows, bounds = ranges(starts, lengths), bounds_of(lengths)
        heads = tokens.characters[tokens.starts[rows]]
        if rounds == _MOST_ROUNDS:
            scores[rows], path[rows] = _without_brackets(heads, scores[rows], chain, bounds)
            break
        bans = _bans(coding, heads, bounds, taken - starts + bounds[:-1], scores.shape[1])
        paths, totals = _best_under(bans, scores[rows], chain, bounds)
        mended = (totals.max(axis=0) > -np.inf).repeat(lengths).nonzero()[0]
        choice = totals.argmax(axis=0).repeat(lengths)[mended]
        scores[rows[mended]] += bans[choice, mended]
        path[rows[mended]] = paths[choice, mended]


def _bans(coding: Coding, heads: Ints, bounds: Ints, strays: Ints, width: int) -> Floats:
    """For some sentences with a stray each, two tables to add to their scores: one that leaves the
    stray out of any mention, and one that takes its pair into one."""
    bans, pairs = np.zeros((2, len(heads), width)), []
    bans[0, strays, 1:] = -np.inf
    for (start, end), stray in zip(pairwise(bounds.tolist()), strays.tolist(), strict=True):
        if (partner := _partners(heads[start:end])[stray - start]) is None:
            bans[1, stray] = -np.inf
        else:
            pairs.append(sorted((stray, start + partner)))
    low, high = np.array(pairs, np.int64).reshape(-1, 2).T
    bans[1, ranges(low, high + 1 - low), 0] = -np.inf
    coding.keep_together(bans[1], ranges(low + 1, high - low))
    return bans


def _best_under(bans: Floats, scores: Floats, chain: Chain, bounds: Ints) -> tuple[Ints, Floats]:
    """Under each table, the best path, and each sentence's score: minus infinity if it has none."""
    twice = Sequences(np.append(bounds, bounds[-1] + bounds[1:]))
    trials = (scores + np.maximum(bans, _ALL_BUT_BANNED)).reshape(twice.tokens, -1)
    paths = viterbi(trials, chain, twice).reshape(2, -1)
    steps = chain.transitions[np.roll(paths, 1, axis=1), paths]
    steps[:, bounds[:-1]] = 0
    steps += np.take_along_axis(scores + bans, paths[:, :, None], axis=2)[:, :, 0]
    return paths, np.add.reduceat(steps, bounds[:-1], axis=1)


def _without_brackets(
    heads: Ints, scores: Floats, chain: Chain, bounds: Ints
) -> tuple[Floats, Ints]:
    """The scores and the path once every bracket that can has left its mention."""
    brackets, trial = _IS_BRACKET.take(heads, mode="clip"), scores.copy()
    trial[brackets, 1:] += _ALL_BUT_BANNED
    path = viterbi(trial, chain, Sequences(bounds))
    scores[brackets & (path == 0), 1:] = -np.inf
    return scores, path


def have_pairs(tokens: Tokens, mentions: Mentions) -> Bools:
    """For mentions that may overlap: whether each holds the partners of all its brackets."""
    heads = tokens.characters[tokens.starts]
    before = bounds_of(_IS_BRACKET.take(heads, mode="clip"))
    whole = before[mentions.first] == before[mentions.last]
    for at in (~whole).nonzero()[0].tolist():
        whole[at] = None not in _partners(heads[mentions.first[at] : mentions.last[at]]).values()
    return whole
