"""GENIA with all its nested mentions: one chain beside two."""

import argparse
import time

import seqcrf
from bench import harness
from bench.accuracy import GIVEN, sources
from bench.harness import CORPORA
from seqcrf.evaluation.bootstrap import intervals
from seqcrf.evaluation.calibration import calibration
from seqcrf.text.scores import mentions

CASES = {"outermost": False, "nested": None}


def inner_recall(gold, found):
    """Of the mentions that lie inside another."""
    hits = []
    for truth, guess in zip(map(mentions, gold), map(mentions, found), strict=True):
        for key in truth:
            if any(a <= key[0] and key[1] <= b and (a, b) != key[:2] for a, b, _ in truth):
                hits.append(key in guess)
    return sum(hits) / len(hits)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", nargs="+", choices=list(CASES), default=list(CASES))
    parser.add_argument("--given", choices=GIVEN, default="text", help="as in bench.accuracy")
    parser.add_argument("--pretrained", metavar="FILE", help="in place of making it")
    parser.add_argument("--dev", action="store_true", help="score the dev set, not the test set")
    parser.add_argument("--threads", type=int)
    options = parser.parse_args()
    given = sources(options.given, [], options)
    folder = CORPORA / "genia-nested"
    gold = seqcrf.read(folder / ("dev.jsonl" if options.dev else "test.jsonl"))
    measures = "Precision", "Recall", "F1", "95% interval", "Inner recall", "Calibration error"
    harness.print_header("Case", *measures, "Training, CPU s")
    for case in options.cases:
        started = time.process_time()
        model = seqcrf.train(
            folder / "train.jsonl.gz", **given, nested=CASES[case], threads=options.threads
        )
        seconds = time.process_time() - started
        for least in None, 0.35:
            found = list(model.tag_many(gold, options.threads, min_confidence=least))
            scores, (low, high) = seqcrf.evaluate(gold, found), intervals(gold, found)["f1"]
            harness.print_row(
                f"{case}, --min-confidence {least}" if least else case,
                *(f"{each:.3f}" for each in (scores.precision, scores.recall, scores.f1)),
                f"{low:.3f} to {high:.3f}",
                f"{inner_recall(gold, found):.2f}",
                f"{calibration(gold, found).expected_error:.3f}",
                f"{seconds:.0f}",
            )


if __name__ == "__main__":
    main()
