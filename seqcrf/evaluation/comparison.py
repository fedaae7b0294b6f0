"""`seqcrf.compare`: feature sets and embeddings against each other, with significance."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

from seqcrf import scheduling
from seqcrf.arrays import Floats, Ints
from seqcrf.errors import InputError
from seqcrf.evaluation.bootstrap import (
    RESAMPLES,
    Interval,
    counts_by_document,
    percentiles,
    resampled,
)
from seqcrf.evaluation.cache import Cache
from seqcrf.evaluation.embeddings import Missing, missing, spaces_from
from seqcrf.evaluation.experiment import Experiment, System
from seqcrf.evaluation.folds import FOLDS, deal
from seqcrf.evaluation.scores import Scores, evaluate
from seqcrf.evaluation.significance import REPEATS, Bootstrap, TTest, five_by_two, paired_bootstrap
from seqcrf.features import groups
from seqcrf.files import PathName, Paths
from seqcrf.model.corpus import prepare
from seqcrf.model.sources import GivenLexicons, GivenVectors, gather, listed
from seqcrf.model.tagger import Model
from seqcrf.model.training import GivenCorpus, read_corpus
from seqcrf.progress import Bar
from seqcrf.settings import TAGGER_PENALTY, TAGGER_STOPPING
from seqcrf.tabulation import Cell, Figure, Table, as_text
from seqcrf.text.document import Document

DEFAULT = "default"  # as a set of features: what `train` would choose
_GIVEN = "given"  # the name of the embedding that `text` and `vectors` make


@dataclass(frozen=True)
class Result:
    system: System
    scores: Scores
    interval: Interval  # of F1
    counts: Ints  # by document
    halves: Floats | None  # F1 in the 5x2 splits

    def against(self, baseline: "Result", seed: int = 0) -> "Difference":
        tested = self.halves is not None and baseline.halves is not None
        return Difference(
            self.scores.f1 - baseline.scores.f1,
            paired_bootstrap(self.counts, baseline.counts, seed=seed),
            five_by_two(self.halves, baseline.halves) if tested else None,  # type: ignore[arg-type]
        )


@dataclass(frozen=True)
class Difference:
    f1: float
    bootstrap: Bootstrap
    t_test: TTest | None

    def to_dict(self) -> dict[str, Any]:
        t_test = self.t_test and self.t_test._asdict()
        return {"f1": self.f1, "bootstrap": self.bootstrap._asdict(), "t_test_5x2": t_test}

    def cells(self) -> list[Cell]:
        """Under DIFFERENCE_COLUMNS."""
        (low, high), p = self.bootstrap
        cells: list[Cell] = [Figure(f"{self.f1:+.4f}"), Figure(f"{low:+.4f} to {high:+.4f}"), p]
        if self.t_test is None:
            return [*cells, None, None, None]
        return [*cells, Figure(f"{self.t_test.difference:+.4f}"), self.t_test.t, self.t_test.p]


DIFFERENCE_COLUMNS = ("F1 change", "95% interval", "bootstrap p", "5x2 change", "5x2 t", "5x2 p")


@dataclass(frozen=True, repr=False)
class Comparison:
    design: str
    results: list[Result]  # the first is the baseline
    differences: list[Difference]  # of each of the others from it
    missing: dict[str, Missing]

    def to_dict(self) -> dict[str, Any]:
        differences = [None, *(each.to_dict() for each in self.differences)]
        systems = [
            {
                **vars(result.system),
                **result.scores.to_dict(),
                "f1_interval": result.interval,
                "f1_5x2": None if result.halves is None else result.halves.tolist(),
                "against_baseline": difference,
            }
            for result, difference in zip(self.results, differences, strict=True)
        ]
        lacking = {name: each._asdict() for name, each in self.missing.items()}
        baseline = self.results[0].system.name
        return {"design": self.design, "baseline": baseline, "systems": systems, "missing": lacking}

    def tables(self) -> list[Table]:
        first, *others = self.results
        scores: list[list[Cell]] = [
            [r.system.name, r.scores.precision, r.scores.recall, r.scores.f1, Figure(r.interval)]
            for r in self.results
        ]
        columns = ("system", "precision", "recall", "F1", "95% interval")
        tables = [Table("Exact spans", columns, scores, self.design)]
        if others:
            width = 4 if first.halves is None else None
            pairs = zip(others, self.differences, strict=True)
            tables.append(
                Table(
                    f"Against {first.system.name}",
                    ("system", *DIFFERENCE_COLUMNS)[:width],
                    [[result.system.name, *change.cells()][:width] for result, change in pairs],
                    "p is two-sided, and not corrected for the number of comparisons.",
                )
            )
        return [*tables, missing_table(self.missing)] if self.missing else tables

    def __str__(self) -> str:
        return as_text(self.tables())


def missing_table(lacking: Mapping[str, Missing]) -> Table:
    rows: list[list[Cell]] = [
        [name, each.tokens, each.all_tokens, each.words, each.all_words]
        for name, each in lacking.items()
    ]
    columns = ("embedding", "tokens", "of", "distinct words", "of")
    return Table("Test tokens with no vector", columns, rows)


def measure(experiment: Experiment, system: System, folds: int | None, t_test: bool) -> Result:
    """By cross-validation, or with no `folds` on the experiment's test set."""
    if folds is None:
        gold, predicted = experiment.test, experiment.held_out(system)
    else:
        gold, predicted = experiment.corpus, experiment.cross_validated(system, folds)
    counts = counts_by_document(gold, predicted)
    interval = percentiles(resampled(counts, RESAMPLES, experiment.seed)["f1"])
    halves = experiment.five_by_two(system) if t_test else None
    return Result(system, evaluate(gold, predicted), interval, counts, halves)


def compare(
    documents: GivenCorpus,
    features: Iterable[str] = (),
    *,
    embeddings: Mapping[str, Any] | None = None,
    test: GivenCorpus | None = None,
    folds: int | None = None,
    t_test: bool = True,
    cache: PathName | None = None,
    text: Paths | None = None,
    vectors: GivenVectors | None = None,
    lexicons: GivenLexicons | None = None,
    pos: PathName | Model | None = None,
    merge_labels: str | None = None,
    c1: float | None = None,
    c2: float | None = None,
    max_iterations: int | None = None,
    threads: int | None = None,
    seed: int = 0,
    format: str | None = None,
    scheduler: str | None = None,
) -> Comparison:
    """Score each set of `features`, with each of `embeddings` if it uses vectors, on `test` or by
    cross-validation. An embedding is text, vectors or "@corpus". Finished fits are kept in the
    folder `cache`. Given a Dask `scheduler`'s address, its workers do the fits. The rest is as for
    `seqcrf.train`."""
    if test is not None and folds is not None:
        raise InputError("give a test corpus or a number of folds, not both")
    named = dict(embeddings or {})
    if _GIVEN in named:
        raise InputError(f"the name {_GIVEN!r} is kept for --text and --vectors; choose another")
    text, vectors = listed(text), listed(vectors)
    if text or vectors:
        named = {_GIVEN: text, **named}
    systems = _systems(listed(features) or [DEFAULT], list(named), bool(lexicons), pos is not None)
    penalty = replace(TAGGER_PENALTY, **_set(c1=c1, c2=c2))
    stopping = replace(TAGGER_STOPPING, **_set(max_iterations=max_iterations))
    corpus, _ = read_corpus("corpus", documents, merge_labels, format)
    held_out, _ = read_corpus("test", test, merge_labels, format)
    prepare(corpus)  # what can be refused is refused before any text is embedded
    folds = None if test is not None else FOLDS if folds is None else folds
    design = _design(corpus, held_out, folds)
    if scheduler is not None:
        with scheduling.connected(scheduler):
            pass
    kept = Cache(cache)
    sources = gather(None, vectors, lexicons, pos, seed, threads)
    if _GIVEN in named:
        named[_GIVEN] += sources.spaces
    spaces = {name: spaces_from(each, corpus, seed, threads, kept) for name, each in named.items()}
    t_test, done = t_test and len(systems) > 1, count(1)
    with Bar("Comparing", len(systems) * ((folds or 1) + 2 * REPEATS * t_test)) as bar:
        settings = penalty, stopping, seed, threads, lambda: bar.update(next(done))
        experiment = Experiment(corpus, held_out, sources, spaces, kept, *settings, scheduler)
        results = [measure(experiment, system, folds, t_test) for system in systems]
    differences = [result.against(results[0], seed) for result in results[1:]]
    lacking = {name: missing(each, held_out or corpus) for name, each in spaces.items()}
    return Comparison(design, results, differences, lacking)


def _set(**settings: Any) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if value is not None}


def _systems(features: list[str], embeddings: list[str], lexicons: bool, pos: bool) -> list[System]:
    systems = []
    for name in dict.fromkeys(features):
        asked = None if name.strip().lower() == DEFAULT else name
        chosen = tuple(groups.choose(asked, vectors=bool(embeddings), lexicons=lexicons, pos=pos))
        if all(groups.GROUPS[group].needs != groups.VECTORS for group in chosen):
            systems.append(System(name, chosen))
            continue
        for each in embeddings:
            systems.append(System(name if each == _GIVEN else f"{name} ({each})", chosen, each))
    if embeddings and not any(system.embedding for system in systems):
        raise InputError("no set of features uses the vectors; add one that does, such as ADGH")
    return systems


def _design(corpus: Sequence[Document], test: Sequence[Document], folds: int | None) -> str:
    """How scores come about, in words. Refuses a design that cannot work."""
    if folds is not None:
        deal(corpus, folds)
        return f"{folds}-fold cross-validation over {len(corpus):,} documents, with folds pooled."
    if len(test) < 2 or not any(document.spans for document in test):
        raise InputError("the test corpus needs mentions, and two documents or more; give another")
    design = f"Trained on {len(corpus):,} documents and tested on {len(test):,}."
    trained = {document.text for document in corpus}
    if shared := sum(document.text in trained for document in test):
        design += f" Test documents that are also in training, and so raise scores: {shared:,}."
    return design
