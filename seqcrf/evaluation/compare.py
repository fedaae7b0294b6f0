"""`seqcrf.compare`: feature sets and embeddings against each other, with significance."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import count
from typing import Any

from seqcrf.base import scheduling
from seqcrf.base.errors import InputError
from seqcrf.base.files import PathName
from seqcrf.base.progress import Bar
from seqcrf.evaluation.bootstrap import (
    RESAMPLES,
    counts_by_document,
    percentiles,
    resampled,
)
from seqcrf.evaluation.cache import Cache
from seqcrf.evaluation.embeddings import missing, spaces_from
from seqcrf.evaluation.experiment import Experiment, System
from seqcrf.evaluation.folds import FOLDS, deal
from seqcrf.evaluation.significance import REPEATS
from seqcrf.evaluation.standings import Comparison, Result
from seqcrf.features import groups
from seqcrf.model.corpus import prepare
from seqcrf.model.options import Options
from seqcrf.model.sources import gather, listed
from seqcrf.model.training import GivenCorpus, read_corpus
from seqcrf.text.document import Document
from seqcrf.text.scores import evaluate

_GIVEN = "given"  # the name of the embedding that `text` and `vectors` make


def measure(experiment: Experiment, system: System, folds: int | None, t_test: bool) -> Result:
    """By cross-validation, or with no `folds` on the experiment's test set."""
    if folds is None:
        gold, predicted = experiment.test, experiment.held_out(system)
    else:
        gold, predicted = experiment.corpus, experiment.cross_validated(system, folds)
    counts = counts_by_document(gold, predicted)
    interval = percentiles(resampled(counts, RESAMPLES, experiment.options.seed)["f1"])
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
    scheduler: str | None = None,
    **keywords: Any,
) -> Comparison:
    """Score each set of `features`, with each of `embeddings` if it uses vectors, on `test` or by
    cross-validation. An embedding is text, vectors or "@corpus". Finished fits are kept in the
    folder `cache`. Given a Dask `scheduler`'s address, its workers do the fits. The rest is as for
    `seqcrf.train`."""
    if test is not None and folds is not None:
        raise InputError("give a test corpus or a number of folds, not both")
    named = dict(embeddings or {})
    if _GIVEN in named:
        raise InputError(f"the name {_GIVEN!r} is kept for the unnamed vectors; choose another")
    options = Options(**keywords)
    text, vectors = listed(options.text), listed(options.vectors)
    if text or vectors or options.pretrained:
        named = {_GIVEN: text, **named}
    systems = _systems(listed(features) or [groups.DEFAULT], list(named), options)
    corpus, _ = read_corpus("corpus", documents, options)
    held_out, _ = read_corpus("test", test, options)
    prepare(corpus)  # what can be refused is refused before any text is embedded
    folds = None if test is not None else FOLDS if folds is None else folds
    design = _design(corpus, held_out, folds)
    if scheduler is not None:
        with scheduling.connected(scheduler):
            pass  # nor should a wrong address show only after the embedding
    kept = Cache(cache)
    sources = gather(replace(options, text=None, vectors=vectors))
    if _GIVEN in named:
        named[_GIVEN] += sources.spaces
    spaces = {name: spaces_from(each, corpus, options, kept) for name, each in named.items()}
    t_test, done = t_test and len(systems) > 1, count(1)
    with Bar("Comparing", len(systems) * ((folds or 1) + 2 * REPEATS * t_test)) as bar:
        experiment = Experiment(
            corpus, held_out, sources, spaces, kept, options.without_sources(),
            after_fit=lambda: bar.update(next(done)), scheduler=scheduler,
        )  # fmt: skip
        results = [measure(experiment, system, folds, t_test) for system in systems]
    differences = [result.against(results[0], options.seed) for result in results[1:]]
    lacking = {name: missing(each, held_out or corpus) for name, each in spaces.items()}
    return Comparison(design, results, differences, lacking)


def _systems(features: list[str], embeddings: list[str], options: Options) -> list[System]:
    systems, lexicons, pos = [], bool(options.lexicons), options.pos is not None
    for name in dict.fromkeys(features):
        given = {"vectors": bool(embeddings), "lexicons": lexicons, "pos": pos}
        chosen = tuple(groups.choose(name, **given, pretrained=options.pretrained is not None))
        if not groups.use_vectors(chosen):
            systems.append(System(name, chosen))
            continue
        for each in embeddings:
            if each == _GIVEN:
                systems.append(System(name, chosen, each))
            else:  # the language model reads its own vectors alone
                own = tuple(group for group in chosen if group != "states")
                systems.append(System(f"{name} ({each})", own, each))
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
