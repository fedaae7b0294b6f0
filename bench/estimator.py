"""seqcrf.CRF against sklearn-crfsuite, on the tutorial's feature dicts. Conversion is timed too.

same      the weights allowed and the minimum, under each option
online    each online trainer's dev accuracy, as the mean over repeats, and its speed
tutorial  fit, predict and the peak memory of the usual program
small     fit on 50 sentences, and predict_single on one short one
shapes    each call with 3 labels and 100, on very short, usual and very long sequences
metrics   seqcrf.metrics against sklearn_crfsuite.metrics
"""

import gc
import pickle
import shutil
import statistics
import sys
import tempfile
import warnings
import zlib
from functools import partial
from itertools import accumulate, count, cycle, pairwise, product, takewhile
from operator import call
from os.path import abspath, basename

import sklearn_crfsuite
import sklearn_crfsuite.metrics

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
LENGTHS = {"1 or 2": (1, 2), "25": (25,), "10,000": (10_000,)}  # of sequences, in turn
TOKENS = {"tiny": 100, "usual": 20_000}
SHAPED = TUTORIAL | {"max_iterations": 30}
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


def timed(models, job, repeats):
    sides = {side: partial(job, model) for side, model in enumerate(models)}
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


def recut(X, y, tokens, lengths, labels):
    """The first tokens, in sequences of these lengths, and with labels that hang on their own
    label and their word's ending."""
    items, tags = (metrics.flatten(each)[:tokens] for each in (X, y))
    marks = (f"{tag} {item['word[-3:]']}" for tag, item in zip(tags, items, strict=True))
    tags = [f"L{zlib.crc32(mark.encode()) % labels}" for mark in marks]
    cuts = [0, *takewhile(len(items).__gt__, accumulate(cycle(lengths))), len(items)]
    return [[each[start:end] for start, end in pairwise(cuts)] for each in (items, tags)]


def save(model, folder):
    """The peer writes its file while it trains, so all that is left for it to do is a copy."""
    path = f"{folder}/{type(model).__module__}"
    model.save(path) if isinstance(model, seqcrf.CRF) else shutil.copy(model.modelfile.name, path)


def calls_on(X, y, X_dev, folder):
    """A model that is loaded or unpickled tags one token, since both sides open theirs lazily."""
    token = X_dev[0][:1]
    return {
        "fit": lambda model: model.fit(X, y),
        "predict": lambda model: model.predict(X_dev),
        "predict_marginals": lambda model: model.predict_marginals(X_dev),
        "predict_single": lambda model: list(map(model.predict_single, X_dev)),
        "save": partial(save, folder=folder),
        "load": lambda model: type(model)(
            model_filename=f"{folder}/{type(model).__module__}"
        ).predict_single(token),
        "pickle and back": lambda model: pickle.loads(pickle.dumps(model)).predict_single(token),
    }


def shapes(corpus, train, dev, options):
    """Each cell has seqcrf's time, and the peer's over it."""
    seqcrf.CRF(**SHAPED).fit(train[0][:9], train[1][:9]).predict_marginals(dev[0][:9])
    gc.freeze()  # or a sweep of the whole corpus lands on one call or another
    for tokens, (length, lengths), labels in product(TOKENS.values(), LENGTHS.items(), (3, 100)):
        if lengths[0] > tokens:
            continue
        (X, y), (X_dev, _) = (recut(*each, tokens, lengths, labels) for each in (train, dev))
        models, cells = both(**SHAPED), []
        with tempfile.TemporaryDirectory() as folder:
            for name, job in calls_on(X, y, X_dev, folder).items():
                slow = name == "fit" and tokens * labels > 1_000_000  # the peer takes many seconds
                _, ours, ratio = timed(models, job, 1 if slow else options.repeats)
                cells.append(f"{ours} ({ratio})")
        yield f"{tokens:,} tokens", length, len(models[1].classes_), *cells


def scores(corpus, train, dev, options):
    predicted = seqcrf.CRF(max_iterations=20).fit(*train).predict(dev[0])
    weighted = {"average": "weighted", "zero_division": 0}
    for size, (name, given) in product(
        (1, len(predicted)),
        {
            "flat_accuracy_score": {},
            "sequence_accuracy_score": {},
            "flat_f1_score": weighted,
            "flat_classification_report": {"zero_division": 0},
        }.items(),
    ):
        functions = [getattr(module, name) for module in (sklearn_crfsuite.metrics, metrics)]
        functions = [partial(each, dev[1][:size], predicted[:size], **given) for each in functions]
        case = f"{name}, {size:,} sentence{'s' * (size > 1)}"
        yield case, *timed(functions, call, 3 * options.repeats)


TIMES = ("sklearn-crfsuite", "seqcrf", "Ratio")
CASES = {
    "same": (same, ("Weights allowed", "Loss, over the peer's", "Widest gap", "Same dev labels")),
    "online": (online, (*TIMES, "The peer's accuracy", "seqcrf's")),
    "tutorial": (usual, TIMES),
    "small": (small, TIMES),
    "shapes": (shapes, ("Length", "Labels", *calls_on([], [], [[]], ""))),
    "metrics": (scores, TIMES),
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
        corpora = [options.corpus] if options.corpus else list(options.corpora)
        for corpus in corpora[:1] if case == "shapes" else corpora:  # it keeps only the words
            train = tutorial.load(corpus, "train", options.sentences)
            for row in rows(corpus, train, tutorial.load(corpus, "test"), options):
                harness.print_row(basename(corpus), *row)


if __name__ == "__main__":
    main()
