"""Rahman, Hahn and Segall's experiments on the NCBI disease corpus, beside their figures.

The paper does not say how a match is counted, so each result is given under several measures.
Finished fits are kept in bench/out/papers, and a second run goes on from there.
"""

import argparse
from dataclasses import replace

import seqcrf
from bench import papers
from bench.papers import NCBI, say, show, three
from seqcrf.base.tabulation import Figure, Table
from seqcrf.evaluation import measures
from seqcrf.evaluation.bootstrap import intervals
from seqcrf.evaluation.experiment import Experiment, System
from seqcrf.features.groups import parse
from seqcrf.model.sources import Sources
from seqcrf.text.document import merged
from seqcrf.text.scores import evaluate

LADDER = {"O": 0.53, "Nm": 0.74, "POS": 0.86, "Un": 0.91, "Bg": 0.91, "Cc": 0.92, "Ax": 0.94}
PUBLISHED = {
    "dev": {"overall": 0.85},
    "test": {
        "overall": 0.88,
        "SpecificDisease": 0.92,
        "Modifier": 0.92,
        "DiseaseClass": 0.71,
        "CompositeMention": 0.52,
    },
}
CLOSE = 0.02
MEASURES = (
    "exact spans",
    "per token",
    "exact spans, class ignored",
    "per token, class ignored",
    "token accuracy, with O",
    "class, given the span",
)
NOTE = (
    'All are F1 but the accuracy. "Class, given the span" counts only mentions whose offsets were '
    "found exactly. With six measures, one may come close to one figure by chance: a measure "
    f"reproduces the ladder only if its largest gap is within {CLOSE}."
)


def shared_spans(documents, others):
    """The documents with only those spans whose offsets the others have too."""
    for document, other in zip(documents, others, strict=True):
        offsets = {(span.start, span.end) for span in other.spans}
        yield replace(document, spans=[s for s in document.spans if (s.start, s.end) in offsets])


def scores(gold, predicted):
    """{"overall" or a class: its figure under each of MEASURES, or None}"""
    exact, (tokens, accuracy) = evaluate(gold, predicted), measures.per_token(gold, predicted)
    classless = [[merged(each, "Disease") for each in side] for side in (gold, predicted)]
    classes = evaluate(shared_spans(gold, predicted), shared_spans(predicted, gold))
    ignoring = [evaluate(*classless).f1, measures.per_token(*classless)[0].f1, accuracy]
    found = {"overall": [exact.f1, tokens.f1, *ignoring, classes.f1]}
    for label in exact.by_label:
        own = [each.by_label.get(label) for each in (exact, tokens, classes)]
        f1s = [counts and counts.f1 for counts in own]
        found[label] = [*f1s[:2], None, None, None, f1s[2]]
    return found


def close_to(target, figures):
    named = zip(MEASURES, figures, strict=True)
    close = [name for name, each in named if each is not None and abs(each - target) <= CLOSE]
    return "; ".join(close) or "none"


def row(name, published, figures):
    if published is None:
        return [name, None, *map(three, figures), None]
    return [name, Figure(f"{published:.2f}"), *map(three, figures), close_to(published, figures)]


def table(title, first, rows, note=""):
    return Table(title, (first, "published", *MEASURES, f"within {CLOSE}"), rows, note)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    papers.add_options(parser)
    parser.add_argument("--folds", type=int, default=10)
    options = parser.parse_args()
    training = papers.training(options)
    print(papers.settings(training), end="\n\n")
    train, dev = (papers.read(NCBI[part], options) for part in ("train", "dev"))
    held_out = {"dev": dev} if options.small else {"dev": dev, "test": seqcrf.read(NCBI["test"])}
    tested = [document for part in held_out.values() for document in part]
    sources = Sources(pos=papers.pos_tagger(options))
    experiment = Experiment(train, tested, sources, {}, papers.cache(), training)

    rows, gaps = [], []
    for step, (added, published) in enumerate(LADDER.items(), 1):
        name = "+".join(list(LADDER)[:step])
        say(name)
        system = System(name, tuple(parse(name)))
        figures = scores(train, experiment.cross_validated(system, options.folds))["overall"]
        rows.append(row(added if step == 1 else f"+ {added}", published, figures))
        gaps.append([abs(figure - published) for figure in figures])
    largest = list(map(max, zip(*gaps, strict=True)))
    rows.append(["largest gap", None, *map(three, largest), close_to(0, largest)])
    show(table(f"The ladder, by {options.folds}-fold cross-validation", "features", rows, NOTE))

    predictions = iter(experiment.held_out(system))
    for part, gold in held_out.items():
        predicted = [next(predictions) for _ in gold]
        by_class = scores(gold, predicted).items()
        rows = [row(label, PUBLISHED[part].get(label), figures) for label, figures in by_class]
        note = f"The 95% interval of exact-span F1 is {intervals(gold, predicted)['f1']}."
        show(table(f"All seven groups, on the {part} set", "class", rows, note))
    say("done")


if __name__ == "__main__":
    main()
