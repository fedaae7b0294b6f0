"""CRF training against python-crfsuite: the same attributes, objective and stopping rule.

Each side's clock starts with the attributes in its memory. seqcrf is timed as the tagger calls it,
with attributes bundled by word, and also on the flat matrix that the peer gets, and as far as
the first iteration whose loss is within 1e-4 of the peer's last.
"""

import tempfile
from dataclasses import replace
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
import pycrfsuite

import seqcrf
from bench import harness
from seqcrf import crf
from seqcrf.features import groups
from seqcrf.model.corpus import prepare
from seqcrf.model.fitting import Fitter
from seqcrf.model.options import Options
from seqcrf.model.sources import Sources
from seqcrf.text.document import merged

NCBI = "ncbi-disease/NCBItrainset_corpus.txt"
L2, L1_L2 = crf.Penalty(0, 1), crf.Penalty(0.1, 0.1)
# Under L1 the peer goes on for many minutes. Cutting it short lowers the ratio, not raises it:
# seqcrf still runs until it converges.
PEER_ITERATIONS = 500
BOTH_ITERATIONS = {"genia-pos": 100}  # the peer takes over a second for each
# name: corpus, the label to merge into, whether to code mentions as BIO, penalty
CASES = {
    "ncbi-l2": (NCBI, "Disease", False, L2),
    "ncbi-l1": (NCBI, "Disease", False, L1_L2),
    "ncbi-classes-l2": (NCBI, None, True, L2),
    "ncbi-classes-l1": (NCBI, None, True, L1_L2),
    "conll2000": ("conll2000/train.txt", None, True, L2),
    "genia-pos": ("genia-pos/train.tsv", None, False, L2),
}


def load(path, merge, as_bio):
    corpus = prepare([merged(each, merge) for each in seqcrf.read(harness.CORPORA / path)])
    chosen = groups.choose(None, vectors=False, lexicons=False, pos=False)
    data = Fitter(corpus, chosen, Sources(), Options(min_documents=1, lower_case=False)).data
    tags = np.array(corpus.coding.labels)
    if as_bio:
        tags = np.array([{"S": "B", "E": "I"}.get(tag[0], tag[0]) + tag[1:] for tag in tags])
    names, gold = np.unique(tags[data.gold], return_inverse=True)
    return replace(data, gold=gold, rules=crf.Chain(np.zeros((len(names), len(names)))))


def peer_trainer(data, penalty, iterations):
    matrix = data.attributes.flattened()
    names = np.array(list(map(str, range(matrix.shape[1]))), object)[matrix.indices]
    settings = {"c1": penalty.c1, "c2": penalty.c2, "max_iterations": iterations}
    trainer = pycrfsuite.Trainer(params=settings, verbose=False)
    for start, end in pairwise(data.sequences.bounds):
        rows = (slice(*matrix.indptr[t : t + 2]) for t in range(start, end))
        items = [dict(zip(names[row], matrix.data[row].tolist(), strict=True)) for row in rows]
        trainer.append(items, data.gold[start:end].astype(str).tolist())
    return trainer


def run_peer(trainer):
    with tempfile.TemporaryDirectory() as folder:
        trainer.train(f"{folder}/model")
    return trainer.logparser


def main():
    parser = harness.arguments(__doc__, CASES)
    parser.add_argument("--corpus", type=Path, help="your own corpus, in place of the cases")
    options = parser.parse_args()
    cases = {case: CASES[case] for case in options.cases}
    if options.corpus:
        own = (options.corpus.resolve(), None, False)
        cases = {"L2": (*own, L2), "L1 and L2": (*own, L1_L2)}
    columns = ("Labels", "CRFsuite", "seqcrf", "Ratio", "One thread", "Flat matrix", "To its loss")
    harness.print_header("Case", *columns, "Iterations", "Loss, over the peer's")
    for case, (*corpus, penalty) in cases.items():
        data = load(*corpus)
        flat = replace(data, attributes=crf.Attributes.plain(data.attributes.flattened()))
        crf.train(data, penalty, crf.Stopping(max_iterations=1))  # loads the compiled kernels
        limit = BOTH_ITERATIONS.get(case)
        stopping = crf.Stopping(max_iterations=limit)
        sides = {
            "peer": partial(run_peer, peer_trainer(data, penalty, limit or PEER_ITERATIONS)),
            "ours": partial(crf.train, data, penalty, stopping),
            "one": partial(crf.train, data, penalty, stopping, threads=1),
            "flat": partial(crf.train, flat, penalty, stopping),
        }
        peer, ours, *others = harness.in_turns(sides, options.repeats).values()
        log, fit = peer.result, ours.result
        assert log.featgen_num_features == fit.states.nnz + (data.pair_counts() > 0).sum()
        level = int(np.argmax(np.array(fit.losses) <= log.last_iteration["loss"] * (1 + 1e-4)))
        as_far = partial(crf.train, data, penalty, crf.Stopping(max_iterations=level or limit))
        others += harness.in_turns({"level": as_far}, options.repeats).values()
        harness.print_row(
            case,
            data.rules.labels,
            f"{peer.median:.1f} s",
            f"{ours.median:.2f} s",
            *(f"{harness.ratio(peer, side):.1f}x" for side in (ours, *others)),
            f"{len(log.iterations)} and {len(fit.losses) - 1}",
            f"{fit.losses[-1] / log.last_iteration['loss'] - 1:+.1e}",
        )


if __name__ == "__main__":
    main()
