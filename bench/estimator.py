"""seqcrf.CRF against sklearn-crfsuite, on the tutorial's feature dicts. Conversion is timed too.

same      the weights allowed and the minimum, under each option
online    each online trainer's dev accuracy, as the mean over repeats, and its speed
tutorial  fit, predict and the peak memory of the usual program
small     fit on 50 sentences, and predict_single on one short one
"""

import statistics
import sys
import warnings
from functools import partial
from itertools import count
from os.path import abspath, basename

import sklearn_crfsuite

import seqcrf
from bench import harness, tutorial
from seqcrf import metrics

TUTORIAL = {"c1": 0.1, "c2": 0.1, "max_iterations": 100, "all_possible_transitions": True}
TIGHT = {"epsilon": 1e-7, "delta": 1e-10}
L1_L2 = {"c1": 0.1, "c2": 0.1}
SAME = {
    "L2, tight": TIGHT,
    "L1+L2": L1_L2,
    "L2, min_freq 3": {"min_freq": 3},
    "L2, all states": {"all_possible_states": True},
    "L1+L2, all transitions": {**L1_L2, "all_possible_transitions": True},
}
EPOCHS = 30
PROGRAM = """
from {module} import CRF
from bench.tutorial import load
CRF(**{settings}).fit(*load({corpus!r}, "train", {size})).predict(load({corpus!r}, "test")[0])
"""


def both(**settings):
    return sklearn_crfsuite.CRF(**settings), seqcrf.CRF(**settings)


def same(corpus, train, dev, options):
    for name, settings in SAME.items():
        with warnings.catch_warnings(action="ignore"):  # TIGHT may end in a failed line search
            models = [model.fit(*train) for model in both(**settings)]
        peer, ours = (model.training_log_ for model in models)
        theirs, own = (model.state_features_ | model.transition_features_ for model in models)
        apart = max(abs(theirs.get(key, 0) - own.get(key, 0)) for key in theirs | own)
        yield (
            name,
            f"{peer.featgen_num_features:,} and {ours.featgen_num_features:,}",
            f"{ours.last_iteration['loss'] / peer.last_iteration['loss'] - 1:+.1e}",
            f"{apart:.1e}",
            f"{metrics.flat_accuracy_score(*(model.predict(dev[0]) for model in models)):.3%}",
        )


def online(corpus, train, dev, options):
    def run(make, models):
        models.append(make().fit(*train))

    for algorithm in ("l2sgd", "ap", "pa", "arow"):
        settings, seeds = {"algorithm": algorithm, "max_iterations": EPOCHS}, count()
        seqcrf.CRF(**settings).fit(train[0][:9], train[1][:9])  # loads the compiled kernels
        models = [], []
        sides = {  # the peer's shuffles differ from fit to fit by themselves
            "peer": partial(run, partial(sklearn_crfsuite.CRF, **settings), models[0]),
            "ours": partial(
                run, lambda s=settings, n=seeds: seqcrf.CRF(**s, seed=next(n)), models[1]
            ),
        }
        peer, ours = harness.in_turns(sides, options.repeats).values()
        scores = [[100 * model.score(*dev) for model in side] for side in models]
        spans = (f"{statistics.mean(s):.2f} ({min(s):.2f} to {max(s):.2f})" for s in scores)
        yield algorithm, *times(peer, ours), *spans


def times(peer, ours):
    return f"{peer.median:.3g} s", f"{ours.median:.3g} s", f"{harness.ratio(peer, ours):.1f}x"


def timed(models, call, repeats):
    sides = {side: partial(call, model) for side, model in enumerate(models)}
    return times(*harness.in_turns(sides, repeats).values())


def usual(corpus, train, dev, options):
    models = both(**TUTORIAL)
    models[1].fit(train[0][:9], train[1][:9]).predict(dev[0][:9])
    yield "fit", *timed(models, lambda model: model.fit(*train), options.repeats)
    yield "predict", *timed(models, lambda model: model.predict(dev[0]), 3 * options.repeats)
    peer, ours = (model.training_log_.last_iteration["loss"] for model in models)
    yield "loss", f"{peer:,.2f}", f"{ours:,.2f}", ""
    yield "dev accuracy", *(f"{model.score(*dev):.2%}" for model in models), ""
    program = partial(PROGRAM.format, settings=TUTORIAL, corpus=corpus, size=options.sentences)
    peer, ours = (
        harness.run_process(sys.executable, "-c", program(module=module))
        for module in ("sklearn_crfsuite", "seqcrf")
    )
    yield "peak memory", f"{peer:.0f} MB", f"{ours:.0f} MB", f"{peer / ours:.2f}x"


def small(corpus, train, dev, options):
    models, few, short = both(**TUTORIAL), (train[0][:50], train[1][:50]), dev[0][0][:5]
    models[1].fit(*few).predict_single(short)
    yield "fit, 50 sentences", *timed(models, lambda model: model.fit(*few), 3 * options.repeats)

    def singly(model):
        for _ in range(1000):
            model.predict_single(short)

    yield "1,000 predict_single, 5 tokens", *timed(models, singly, 3 * options.repeats)


TIMES = ("sklearn-crfsuite", "seqcrf", "Ratio")
CASES = {
    "same": (same, ("Weights allowed", "Loss, over the peer's", "Widest gap", "Same dev labels")),
    "online": (online, (*TIMES, "The peer's accuracy", "seqcrf's")),
    "tutorial": (usual, TIMES),
    "small": (small, TIMES),
}


def main():
    parser = harness.arguments(__doc__, CASES)
    parser.add_argument("--corpora", nargs="+", choices=tutorial.CORPORA, default=tutorial.CORPORA)
    parser.add_argument("--corpus", type=abspath, help="your own, in place of --corpora")
    parser.add_argument("--sentences", type=int, help="train on only the first so many")
    options = parser.parse_args()
    for case in options.cases:
        rows, columns = CASES[case]
        harness.print_header("Corpus", "Case", *columns)
        for corpus in [options.corpus] if options.corpus else options.corpora:
            train = tutorial.load(corpus, "train", options.sentences)
            for row in rows(corpus, train, tutorial.load(corpus, "test"), options):
                harness.print_row(basename(corpus), *row)


if __name__ == "__main__":
    main()
