import json
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

import seqcrf
from seqcrf import Document, InputError, Span, embedding, kmeans
from seqcrf.embedding import Vectors
from seqcrf.evaluation.cache import Cache
from seqcrf.evaluation.embeddings import missing
from seqcrf.evaluation.experiment import Experiment, System
from seqcrf.evaluation.folds import deal
from seqcrf.evaluation.significance import five_by_two, paired_bootstrap
from seqcrf.model.fitting import Fitter
from seqcrf.model.options import Options
from seqcrf.model.sources import Sources

QUICK = {"max_iterations": 8, "threads": 1}


@pytest.fixture
def calls(monkeypatch):
    """Counts a function's calls in the list that it gives, and presses Ctrl-C after `most`."""

    def watch(owner, name, most=None):
        real, made = getattr(owner, name), []

        def watched(*arguments, **options):
            if len(made) == most:
                made.append("interrupted")
                raise KeyboardInterrupt
            made.append(name)
            return real(*arguments, **options)

        monkeypatch.setattr(owner, name, watched)
        return made

    return watch


def test_folds_are_even_and_keep_copies_together():
    documents = [Document(str(i), f"text {i % 21}") for i in range(42)]
    folds = deal(documents, 5)
    assert (folds[:21] == folds[21:]).all()
    assert sorted(np.bincount(folds)) == [8, 8, 8, 8, 10]
    assert (folds != deal(documents, 5, seed=1)).any()
    with pytest.raises(InputError, match="21 distinct documents into 22 folds"):
        deal(documents, 22)


def test_the_5x2_statistic_is_dietterichs():
    d = np.array([[3, 1], [2, 2], [0, 4], [1, 2], [5, 4]]) / 100
    t = 3 / np.sqrt((2 + 0 + 8 + 0.5 + 0.5) / 5)
    assert five_by_two(0.5 + d, 0.5) == pytest.approx((0.024, t, 2 * stats.t.sf(t, 5)))
    assert five_by_two(d, d) == (0, None, 1)


def test_both_tests_reject_a_true_null_no_more_often_than_they_say():
    random = np.random.default_rng(0)
    ps = [five_by_two(*random.normal(size=(2, 5, 2))).p for _ in range(2000)]
    assert 0.01 < np.mean(np.less(ps, 0.05)) < 0.05

    def counts(recall):
        return np.column_stack([np.full((60, 2), 8), random.binomial(8, recall, 60)])

    ps = [paired_bootstrap(counts(0.7), counts(0.7), 100).p for _ in range(150)]
    assert np.mean(np.less(ps, 0.2)) == pytest.approx(0.2, abs=0.09)
    better, worse = counts(0.9), counts(0.7)
    assert paired_bootstrap(better, worse).p < 0.01 < paired_bootstrap(better, worse).interval.low
    assert paired_bootstrap(better, better) == ((0, 0), 1)


def test_a_held_out_score_is_that_of_train_and_evaluate(notes, vectors):
    train, test = notes[:15], notes[30:]
    found = seqcrf.compare(train, ["A", "AD"], test=test, vectors=vectors, t_test=False, **QUICK)
    for result in found.results:
        rich_model = seqcrf.train(train, features=result.system.name, vectors=vectors, **QUICK)
        assert result.scores == seqcrf.evaluate(test, rich_model.tag_many(test))


def test_no_split_is_tested_on_labels_that_it_was_trained_on():
    """Only memory can tell these words' labels, and each word is in one text alone."""
    texts = [f"see w{i} and w{i}" for i in range(100, 140)]
    documents = [
        Document(text, text, [Span(at, at + 4, "AB"[i % 2]) for at in (4, 13)])
        for i, text in enumerate(texts * 2)
    ]
    experiment = Experiment(
        documents, documents[:40], Sources(), {}, Cache(None), Options(min_documents=1)
    )
    system = System("", ("word", "window"))
    assert seqcrf.evaluate(documents[:40], experiment.held_out(system)).f1 == 1
    assert seqcrf.evaluate(documents, experiment.cross_validated(system, 4)).f1 < 0.6
    assert experiment.five_by_two(system).max() < 0.6


def test_what_needs_no_labels_is_computed_once(notes, calls):
    clusterings, embeddings = calls(kmeans, "fit"), calls(embedding.Corpus, "embed")
    fits = calls(Fitter, "fit")
    own = {"own": "@corpus"}
    seqcrf.compare(notes[:12], ["K", "KJ"], embeddings=own, folds=3, t_test=False, **QUICK)
    assert (len(embeddings), len(clusterings), len(fits)) == (2, 2, 6)


def test_an_interrupted_command_resumes_and_then_cleans_up(run, calls, tmp_path):
    command = "compare test.jsonl --features word --features K --embedding own=@corpus --folds 2"
    command = [*command.split(), "--max-iterations", 8, "--threads", 1, "--json"]
    whole = run(*command)
    fits, embeddings = calls(Fitter, "fit", most=15), calls(embedding.Corpus, "embed")
    run(*command, status=130)
    kept = "".join(path.read_text() for path in tmp_path.rglob("*.json"))
    assert kept and "cough" not in kept
    assert run(*command) == whole
    assert (fits.count("fit"), len(embeddings)) == (2 * (2 + 10), 2)
    assert not list((tmp_path / "cache" / "seqcrf").iterdir())
    baseline, other = json.loads(whole)["systems"]
    assert other["against_baseline"]["f1"] == other["f1"] - baseline["f1"]
    assert (
        other["against_baseline"]["t_test_5x2"]["p"]
        == five_by_two(other["f1_5x2"], baseline["f1_5x2"]).p
    )


def test_a_cache_serves_only_the_same_experiment(notes, vectors, calls, tmp_path):
    fits = calls(Fitter, "fit")
    usual = {"documents": notes[:6], "features": ["K"], "vectors": vectors, **QUICK}
    changes = [
        {"c2": 2.0},
        {"seed": 1},
        {"vectors": Vectors(vectors.words, -vectors.matrix)},
        {"documents": [replace(notes[0], spans=notes[0].spans[1:]), *notes[1:6]]},
    ]
    for change in [{}, {}, *changes]:
        seqcrf.compare(**usual | change, folds=2, cache=tmp_path)
    assert len(fits) == 2 * (1 + len(changes))


def test_missing_tokens_are_counted_as_a_model_looks_them_up():
    spaces = [Vectors(["gout", "<num>"], np.ones((2, 2))), Vectors(["and"], np.ones((1, 2)))]
    assert missing(spaces, [Document("", "Gout 12 and Flu flu rash")]) == (3, 2, 6, 5)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--features AD", "needs --text or --vectors"),
        ("--features A --embedding v=vectors.txt", "no set of features uses"),
        ("--test test.jsonl --folds 3", "not both"),
        ("--folds 31", "30 distinct documents"),
    ],
)
def test_a_design_that_cannot_work_is_refused(run, options, cause):
    assert cause in run("compare", "train.jsonl", *options.split(), status=1)
