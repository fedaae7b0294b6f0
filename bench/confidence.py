"""Calibration error before and after calibrating, its cost, and what --min-confidence trades."""

import argparse
import time
from dataclasses import replace
from unittest import mock

import numpy as np

import seqcrf
from bench import harness
from bench.harness import CORPORA
from seqcrf.evaluation.calibration import calibration
from seqcrf.model.held_out import HeldOut
from seqcrf.text.document import merged

FILES = {  # training, dev and test
    "ncbi": [f"ncbi-disease/NCBI{part}set_corpus.txt" for part in ("train", "develop", "test")],
    "bc5cdr": [f"bc5cdr/CDR_{p}Set.PubTator.txt" for p in ("Training", "Development", "Test")],
    "mtsamples": [f"mtsamples-ner/{part}.tsv" for part in ("train", "valid", "test")],
    "genia": [f"genia-nested/{part}" for part in ("train.jsonl.gz", "dev.jsonl", "test.jsonl")],
    "conll2000": ["conll2000/train.txt", None, "conll2000/test.txt"],
    "e3c": ["assertion/e3c-en-train.jsonl", None, "assertion/e3c-en-test.jsonl"],
    "e3c-fr": ["e3c-fr/train.jsonl", None, "e3c-fr/test.jsonl"],
}
CASES = {  # for each corpus in it, every how manyth training and scored document is taken
    "ncbi-one-class": {"ncbi": (1, 1)},
    "ncbi": {"ncbi": (1, 1)},
    "bc5cdr": {"bc5cdr": (1, 1)},
    "mtsamples": {"mtsamples": (1, 1)},
    "e3c": {"e3c": (1, 1)},
    "e3c-fr": {"e3c-fr": (1, 1)},
    "small-ncbi": {"ncbi": (12, 1)},
    "small-genia": {"genia": (30, 1)},
    "small-conll2000": {"conll2000": (30, 3)},
    "small-mixed": {
        "ncbi": (20, 3),
        "bc5cdr": (20, 12),
        "mtsamples": (3, 1),
        "genia": (60, 5),
        "conll2000": (60, 12),
        "e3c": (4, 4),
    },
}
THRESHOLDS = None, 0.05, 0.1, 0.3, 0.5, 0.7, 0.9


def sides(case, on_dev):
    training, scored = [], []
    for name, (step, scored_step) in CASES[case].items():
        own, dev, test = FILES[name]
        own = seqcrf.read(CORPORA / own)
        if on_dev and not dev:
            own, other = own[: len(own) * 2 // 3], own[len(own) * 2 // 3 :]
        else:
            other = seqcrf.read(CORPORA / (dev if on_dev else test))
        training += own[::step]
        scored += other[::scored_step]
    label = "Disease" if case == "ncbi-one-class" else None
    return ([merged(each, label) for each in side] for side in (training, scored))


def trained(documents):
    """The model, and the CPU time of calibrating it over that of the rest."""
    calibrator, spent = HeldOut.calibrator, []

    def timed(*arguments):
        spent.append(time.process_time())
        return calibrator(*arguments)

    started = time.process_time()
    with mock.patch.object(HeldOut, "calibrator", timed):
        model = seqcrf.train(documents, threads=1)
    return model, (time.process_time() - spent[0]) / (spent[0] - started)


def error_by_chance(found):
    """The mean error that exactly right confidences would show on so few mentions."""
    stated = np.array([span.confidence for each in found for span in each.spans])
    bins = np.minimum(stated * 10, 9).astype(int)
    draws = np.random.default_rng(0).random((200, len(stated))) < stated
    return np.mean([abs(np.bincount(bins, stated - each)).sum() for each in draws]) / len(stated)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", nargs="+", choices=list(CASES), default=list(CASES))
    parser.add_argument("--dev", action="store_true", help="score dev sets, not test sets")
    options, trades = parser.parse_args(), []
    seqcrf.train(seqcrf.read(harness.ROOT / "data" / "notes.jsonl"))  # loads the kernels
    harness.print_header("Case", "Labels", "Found", "Before", "After", "By chance", "Extra time")
    for case in options.cases:
        training, gold = sides(case, options.dev)
        model, cost = trained(training)
        raw, found = (list(m.tag_many(gold, 1)) for m in (replace(model, calibrator=None), model))
        errors = [calibration(gold, each).expected_error for each in (raw, found)]
        shown = [f"{each:.3f}" for each in (*errors, error_by_chance(found))]
        count = sum(len(each.spans) for each in found)
        harness.print_row(case, len(model.labels), f"{count:,}", *shown, f"{cost:.0%}")
        if case in ("ncbi-one-class", "bc5cdr", "mtsamples"):
            runs = (model.tag_many(gold, 1, min_confidence=least) for least in THRESHOLDS)
            trades.append((case, [seqcrf.evaluate(gold, run) for run in runs]))
    harness.print_header("Precision / recall", *(least or "default" for least in THRESHOLDS))
    for case, scores in trades:
        harness.print_row(case, *(f"{each.precision:.2f} / {each.recall:.2f}" for each in scores))


if __name__ == "__main__":
    main()
