"""What the online trainers do with each sequence. One loop serves all four.

With d the gold path's feature counts less those of the best path, and `wrong` its wrong labels:

    ap     Collins 2002                   w += d; the result is the mean of w over all visits
    pa     Crammer and others 2006        w += tau d, tau from cost = -w.d + sqrt(wrong) and |d|^2
    arow   Crammer, Kulesza, Dredze 2009  w += S d (-w.d + wrong) / (gamma + d.S d), S diagonal
    l2sgd  Bottou's SGD for CRFs          w = (1 - eta lambda) w + eta (gold - expected counts)

The margins are CRFsuite's. A sequence's importance multiplies the step of ap and l2sgd, and the
price of slack in pa and arow, where a longer step would overshoot. Where labels are unknown, the
best path that fits the known ones, or for l2sgd the expectation over all that fit, is the gold.

Rows 0 to labels - 1 of the weights are the transitions, with every block present; attribute a is
row labels + a. A weight outside the support stays 0, since its `mask` is.
"""

import math
from typing import NamedTuple

import numpy as np

from seqcrf.arrays import Floats, Ints
from seqcrf.crf.data import UNKNOWN
from seqcrf.crf.single import add_edges, best_path, exponentiate, marginals, score
from seqcrf.native.jit import inline, kernel
from seqcrf.native.simd import LANES64, fma, load, store

PERCEPTRON, PASSIVE_AGGRESSIVE, AROW = range(3)


class Examples(NamedTuple):
    rows: Ints  # with columns and values, the tokens x attributes matrix
    columns: Ints
    values: Floats
    sequences: Ints  # bounds
    gold: Ints
    importance: Floats  # the weight of each sequence
    rules: Floats  # a padded chain
    bounds: Ints  # with first, the layout of the blocks
    first: Ints
    mask: Floats


@inline
def _load_chain(ex: Examples, w: Floats, scale: float, chain: Floats) -> None:
    for i in range(len(chain) - 2):
        for j in range(0, chain.shape[1], LANES64):
            weight = load(w, i * chain.shape[1] + j)
            store(chain, (i, j), fma(scale, weight, load(ex.rules, (i, j))))


@kernel
def _score(
    ex: Examples, start: int, length: int, w: Floats, scale: float, scores: Floats, fitting: Floats
) -> bool:
    """Fill `scores`. If any label is unknown, say so, and fill `fitting` with the scores of only
    those labels that fit the known ones."""
    layout = (ex.bounds[len(ex.rules) - 2 :], ex.first)
    score((ex.rows, ex.columns, ex.values), start, length, layout, w, scale, scores)
    add_edges(scores, length, ex.rules)
    partial = False
    for t in range(length):
        partial |= ex.gold[start + t] == UNKNOWN
    for t in range(length if partial else 0):
        for j in range(scores.shape[1]):
            fits = ex.gold[start + t] == UNKNOWN or ex.gold[start + t] == j
            fitting[t, j] = scores[t, j] if fits else -np.inf
    return partial


@inline
def _count(ex: Examples, row: int, label: int, amount: float, d: Floats, touched: Ints) -> None:
    """d[row, label] += amount. touched[0] counts the places listed after it, repeats and all."""
    lane = label % LANES64
    for b in range(ex.bounds[row], ex.bounds[row + 1]):
        k = b * LANES64 + lane
        if ex.first[b] == label - lane and ex.mask[k]:
            d[k] += amount
            touched[0] += 1
            touched[touched[0]] = k


@inline
def _difference(
    ex: Examples, start: int, length: int, paths: Ints, d: Floats, touched: Ints
) -> int:
    """Add the counts of paths[0] less those of paths[1] to d. Returns how many labels differ."""
    labels, wrong, touched[0] = len(ex.rules) - 2, 0, 0
    for t in range(length):
        differs = paths[0, t] != paths[1, t]
        wrong += differs
        if not differs and (t == 0 or paths[0, t - 1] == paths[1, t - 1]):
            continue
        for side in range(2):
            label, sign = paths[side, t], 1.0 - 2 * side
            if t:
                _count(ex, paths[side, t - 1], label, sign, d, touched)
            for e in range(ex.rows[start + t], ex.rows[start + t + 1] if differs else 0):
                _count(ex, labels + ex.columns[e], label, sign * ex.values[e], d, touched)
    return wrong


@inline
def _collect(d: Floats, touched: Ints, amounts: Floats) -> int:
    """Move d's non-zeros to amounts[1:], with their places in touched[1:]. Returns their end."""
    end = 1
    for n in range(1, touched[0] + 1):
        k = touched[n]
        if d[k] != 0:
            touched[end], amounts[end], d[k] = k, d[k], 0.0
            end += 1
    return end


@kernel
def correct_mistakes(
    ex: Examples, order: Ints, visits: int, rule: int, cap: float, slack: float, exponent: float,
    w: Floats, extra: Floats, d: Floats, chain: Floats, tables: Floats, paths: Ints, touched: Ints,
    amounts: Floats,
) -> float:  # fmt: skip
    """ap, pa and arow: tau = min(cap, (-w.d + wrong^exponent) / (slack + d.S d)). Returns the loss.

    `extra` is S for arow; otherwise it sums each change times its visit's number, for the mean.
    """
    loss = 0.0
    _load_chain(ex, w, 1.0, chain)
    for s in order:
        visits += 1
        start, length = ex.sequences[s], ex.sequences[s + 1] - ex.sequences[s]
        for t in range(length):
            paths[0, t] = ex.gold[start + t]
        partial = _score(ex, start, length, w, 1.0, tables[1], tables[0])
        for side in range(0 if partial else 1, 2):
            best_path(tables[side], length, chain, paths[side])
        wrong = _difference(ex, start, length, paths, d, touched)
        if wrong == 0:
            continue
        end, cost, norm = _collect(d, touched, amounts), float(wrong) ** exponent, 0.0
        importance = ex.importance[s]
        for n in range(1, end):
            cost -= w[touched[n]] * amounts[n]
            norm += amounts[n] ** 2 * (extra[touched[n]] if rule == AROW else 1.0)
        tau = importance
        if rule != PERCEPTRON:
            tau = min(cap * importance, cost / (norm + slack / importance))
        for n in range(1, end):
            k, change = touched[n], tau * amounts[n]
            if rule == AROW:
                w[k] += change * extra[k]
                extra[k] = 1 / (1 / extra[k] + importance * amounts[n] ** 2 / slack)
            else:
                w[k] += change
                extra[k] += change * visits
        loss += importance * (wrong / length if rule == PERCEPTRON else cost)
        _load_chain(ex, w, 1.0, chain)
    return loss


@inline
def _add_to_states(
    ex: Examples, start: int, length: int, table: Floats, gain: float, w: Floats
) -> None:
    """w[a] += gain value table[t], for each attribute a of each token t."""
    bounds = ex.bounds[len(ex.rules) - 2 :]
    for t in range(length):
        for e in range(np.uint64(ex.rows[start + t]), np.uint64(ex.rows[start + t + 1])):
            a, amount = np.uint32(ex.columns[e]), gain * ex.values[e]
            for b in range(bounds[a], bounds[a + np.uint32(1)]):
                k, step = b * LANES64, load(table, (t, ex.first[b])) * amount
                store(w, k, fma(step, load(ex.mask, k), load(w, k)))


@kernel
def _add_expected(
    ex: Examples, start: int, length: int, table: Floats, M: Floats, pairs: Floats, gain: float,
    w: Floats,
) -> None:  # fmt: skip
    _add_to_states(ex, start, length, table, gain, w)
    for i in range(len(M)):
        for j in range(0, M.shape[1], LANES64):
            k, step = i * M.shape[1] + j, load(M, (i, j)) * load(pairs, (i, j)) * gain
            store(w, k, fma(step, load(ex.mask, k), load(w, k)))


@kernel
def descend(
    ex: Examples, order: Ints, visits: int, first_eta: float, decay_rate: float, scale: float,
    w: Floats, chain: Floats, squares: Floats, tables: Floats, c: Floats,
) -> tuple[float, float]:  # fmt: skip
    """l2sgd, on the weights scale * w. Returns the summed -log p, and the new scale."""
    M, transposed, pairs, labels, loss = squares[0], squares[1], squares[2], len(chain) - 2, 0.0
    scores, fitting, alpha = tables[0], tables[1], tables[2]
    for s in order:
        eta = first_eta / (1 + first_eta * decay_rate * visits)
        visits, scale = visits + 1, scale * (1 - eta * decay_rate)
        gain = ex.importance[s] * eta / scale
        start, length = ex.sequences[s], ex.sequences[s + 1] - ex.sequences[s]
        _load_chain(ex, w, scale, chain)
        shift = exponentiate(chain, 0, labels, M) * (length - 1)
        for i in range(labels):
            for j in range(labels):
                transposed[j, i] = M[i, j]
        partial, gold = _score(ex, start, length, w, scale, scores, fitting), ex.gold[start:]
        if partial:
            log_gold = marginals(fitting, length, M, transposed, alpha, c, pairs) + shift
            _add_expected(ex, start, length, alpha, M, pairs, gain, w)
        else:
            log_gold = scores[0, gold[0]]
            for t in range(1, length):
                log_gold += scores[t, gold[t]] + chain[gold[t - 1], gold[t]]
                k = gold[t - 1] * M.shape[1] + gold[t]
                w[k] += gain * ex.mask[k]
        log_z = marginals(scores, length, M, transposed, alpha, c, pairs) + shift
        for t in range(0 if partial else length):
            alpha[t, gold[t]] -= 1.0
        _add_expected(ex, start, length, alpha, M, pairs, -gain, w)
        loss += ex.importance[s] * (log_z - log_gold)
        if not math.isfinite(loss):
            break
    return loss, scale
