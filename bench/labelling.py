"""Rounds of labelling, simulated: how many tokens `select` needs to match a random choice's F1.

Both start from the same 20 random documents. A chosen document's own annotations stand in for the
annotator, and each round trains a model afresh with the default options.
"""

import argparse

import numpy as np

import seqcrf
from bench import harness
from bench.harness import CORPORA
from seqcrf.text.document import merged
from seqcrf.text.tokeniser import Tokeniser

CASES = {  # the files, and one label for all mentions
    "ncbi": ("ncbi-disease/NCBI{}set_corpus.txt", ("train", "develop", "test"), "Disease"),
    "bc5cdr": ("bc5cdr/CDR_{}Set.PubTator.txt", ("Training", "Development", "Test"), None),
}
SIZES = (20, 40, 60, 90, 120, 160, 220, 300, 380, 460)  # documents labelled, round by round
BUDGETS = (12_500, 25_000, 50_000, 100_000)  # tokens chosen at random


def at_random(model, rest, n):
    return rest[:n]


def by_select(model, rest, n):
    by_id = {each.id: each for each in rest}
    return [by_id[each.id] for each in seqcrf.select(model, rest, n, threads=1)]


def curve(choose, pool, scored, seed):
    """The tokens labelled and the F1, after each round."""
    rest = [pool[at] for at in np.random.default_rng(seed).permutation(len(pool))]
    labelled, model, points = [], None, []
    for size in SIZES:
        labelled += (choose if model else at_random)(model, rest, size - len(labelled))
        taken = {each.id for each in labelled}
        rest = [each for each in rest if each.id not in taken]
        model = seqcrf.train(labelled, threads=1)
        tokens = len(Tokeniser().split([each.text for each in labelled]))
        points.append((tokens, seqcrf.evaluate(scored, model.tag_many(scored, 1)).f1))
    return points


def compared(random, selected, budget):
    """The F1 of each at this many tokens, and the tokens that `select` needs for random's, or NaN.

    The seeds' curves are averaged, and are straight between rounds in the logarithm of tokens.
    """
    (x, y), (own_x, own_y) = (np.mean(each, axis=0).T for each in (random, selected))
    f1, own_f1 = (
        np.interp(np.log(budget), np.log(a), b, right=np.nan) for a, b in [(x, y), (own_x, own_y)]
    )
    needed = np.interp(f1, np.maximum.accumulate(own_y), np.log(own_x), right=np.nan)
    return f1, own_f1, np.exp(needed)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", nargs="+", choices=list(CASES), default=list(CASES))
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument(
        "--dev", action="store_true", help="choose from the training set, and score the dev set"
    )
    options = parser.parse_args()
    harness.print_header(
        "Corpus", "Tokens", "F1, random", "F1, select", "Tokens for random's F1", "Saved",
        "Least and most saved with one seed",
    )  # fmt: skip
    for case in options.cases:
        pattern, parts, label = CASES[case]
        *pool, scored = (
            [merged(each, label) for each in seqcrf.read(CORPORA / pattern.format(part))]
            for part in parts[: 2 if options.dev else 3]
        )
        pool = list({each.id: each for part in pool for each in part}.values())
        random, selected = (
            [curve(choose, pool, scored, seed) for seed in range(options.seeds)]
            for choose in (at_random, by_select)
        )
        for budget in BUDGETS:
            f1, own_f1, needed = compared(random, selected, budget)
            saved = [1 - compared(random, [each], budget)[2] / budget for each in selected]
            harness.print_row(
                case, f"{budget:,}", f"{f1:.3f}", f"{own_f1:.3f}", f"{needed:,.0f}",
                f"{1 - needed / budget:.0%}", f"{np.min(saved):.0%} to {np.max(saved):.0%}",
            )  # fmt: skip


if __name__ == "__main__":
    main()
