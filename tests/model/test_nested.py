import pickle
import re
from dataclasses import replace

import numpy as np
import pytest

import seqcrf
from seqcrf import Document, Span
from seqcrf.audit.given_model import model_checks
from seqcrf.evaluation.cache import Cache
from seqcrf.evaluation.experiment import Experiment, System
from seqcrf.model import checkpoint
from seqcrf.model.contents import strings_of
from seqcrf.model.corpus import prepare
from seqcrf.model.options import Options
from seqcrf.model.sources import Sources
from seqcrf.text.scores import mentions

SITES, ILLS = ["chest", "liver", "left knee", "skin"], ["pain", "lesion", "swelling"]
TEXT = "She has liver swelling today. The skin is fine."
FOUND = [("liver swelling", "problem"), ("liver", "site"), ("skin", "site")]
BIOC = """<collection><document><id>a</id><passage><offset>0</offset>
<text>left and right knee pain</text><annotation><infon key="type">site</infon>
<location offset="0" length="4"/><location offset="15" length="4"/></annotation>
</passage></document></collection>"""


def note(*parts):
    """Each part is a sentence, and the words and label of each mention in it."""
    text, spans = "", []
    for sentence, *marked in parts:
        starts = [len(text) + sentence.index(words) for words, _ in marked]
        spans += [Span(a, a + len(w), label) for a, (w, label) in zip(starts, marked, strict=True)]
        text += sentence + " "
    return Document("", text, spans)


def invented(count, seed=0):
    random, notes = np.random.default_rng(seed), []
    for _ in range(count):
        (site, other), ill = random.choice(SITES, 2), random.choice(ILLS)
        who, when = random.choice(["She", "He", "Jo"]), random.choice(["today", "now", "again"])
        notes.append(
            note(
                (f"{who} has {site} {ill} {when}.", (f"{site} {ill}", "problem"), (site, "site")),
                (f"The {other} is fine {when}.", (other, "site")),
            )
        )
    return notes


def found(document):
    return [(span.text, span.label) for span in document.spans]


def chains(*marked):
    corpus = prepare([note(("a b c d e", *marked))], nested=True)
    decoded = (zip(*corpus.coding.decode(each), strict=True) for each in corpus.gold)
    words = [[("abcde"[a:b], corpus.coding.kinds[k]) for a, b, k in own] for own in decoded]
    return *words, corpus.counts["nested"], corpus.counts["overlapping"]


@pytest.fixture(scope="module")
def nested():
    return seqcrf.train(invented(60), min_documents=1)


def test_the_chains_hold_the_outermost_and_the_innermost_mentions():
    whole, middle, part, apart = ("a b c", "X"), ("a b", "X"), ("a", "Y"), ("e", "Y")
    outermost = [("abc", "X"), ("e", "Y")]
    assert chains(part, whole, middle, apart) == (outermost, [("a", "Y"), ("e", "Y")], 1, 1)
    assert chains(whole, whole, apart) == (outermost, outermost, 0, 1)
    assert chains(("a b", "X"), ("b c", "Y")) == ([("ab", "X")], [("bc", "Y")], 1, 0)
    for twice in [("b", "X"), ("b", "Y")], [("b", "Y"), ("b", "X")]:
        assert chains(*twice) == ([("b", "X")], [("b", "Y")], 1, 0)


def test_a_second_chain_comes_only_with_enough_nested_mentions(model, notes):
    assert model.inner is None
    assert not prepare(invented(9)).is_nested
    assert prepare(invented(10)).is_nested
    assert not prepare([*invented(10), *notes * 3]).is_nested
    flat = seqcrf.train(invented(60), nested=False)
    assert found(flat.tag(TEXT)) == [FOUND[0], FOUND[2]]


def test_nested_mentions_are_found_with_confidence(nested):
    assert found(nested.tag(TEXT)) == FOUND
    assert all(0.8 < span.confidence <= 1 for span in nested.tag(TEXT).spans)
    assert found(nested.tag(TEXT, min_confidence=0.5)) == FOUND
    assert len(nested.tag(TEXT, min_confidence=0).spans) > len(FOUND)
    assert [found(each) for each in nested.tag_many([TEXT, "", "No.", TEXT])] == [
        FOUND,
        [],
        [],
        FOUND,
    ]
    assert nested.tag("").spans == []
    gold = invented(20, seed=1)
    assert seqcrf.evaluate(gold, nested.tag_many(gold)).f1 == 1


def test_crossing_mentions_and_two_labels_on_one_word_are_learnt():
    marked = [("left lung", "site"), ("lung cancer", "problem"), ("MI", "problem"), ("MI", "short")]
    notes = [note((f"Has left lung cancer and MI, day {n}.", *marked)) for n in range(30)]
    assert found(seqcrf.train(notes, min_documents=1).tag(notes[0].text)) == marked


def test_each_chain_is_the_flat_model_of_its_own_mentions(nested):
    leaves = [replace(d, spans=[s for s in d.spans if s.label == "site"]) for d in invented(60)]
    leaves[0].spans.append(Span(0, 0, "problem"))  # covers no token, and keeps the label
    given = {"min_documents": 1, "c2": nested.history["penalty"]["c2"], "nested": False}
    documents = [Document("", TEXT + " The liver is liver pain.")]
    for corpus, own in zip([invented(60), leaves], nested.decoded(documents)[1], strict=True):
        assert own.scores == pytest.approx(seqcrf.train(corpus, **given).scored(documents)[1])


def test_n_best_starts_with_the_tagging_and_repeats_none(nested):
    ranked = nested.n_best(TEXT, 12)
    assert ranked[0][0] == nested.tag(TEXT)
    assert len({frozenset(mentions(each)) for each, _ in ranked}) == 12
    chances = [chance for _, chance in ranked]
    assert chances == sorted(chances, reverse=True) and sum(chances) <= 1
    assert len(nested.n_best("skin", 50)) == 4  # neither label, either, or both


def test_both_chains_are_saved_and_copied(nested, tmp_path):
    nested.save(tmp_path / "m")
    for copy in seqcrf.load(tmp_path / "m"), pickle.loads(pickle.dumps(nested)):
        assert copy.tag(TEXT) == nested.tag(TEXT)
        assert list(strings_of(copy)) == list(strings_of(nested))


def test_an_update_keeps_both_chains_or_gains_one(nested):
    drugs = [note((f"Given aspirin {n} times.", ("aspirin", "drug"))) for n in range(12)]
    updated = seqcrf.train(drugs, start=nested, min_documents=1)
    assert found(updated.tag(TEXT + " Given aspirin.")) == [*FOUND, ("aspirin", "drug")]
    flat = seqcrf.train(invented(20, seed=2), nested=False)
    assert found(seqcrf.train(invented(200), start=flat).tag(TEXT)) == FOUND


@pytest.mark.parametrize("stop_in", [0, 1])
def test_a_run_that_is_stopped_in_either_chain_goes_on(nested, tmp_path, monkeypatch, stop_in):
    calls, last = iter(range(10_000)), stop_in * len(nested.history["losses"]) + 3
    keep = checkpoint.Checkpoint.__call__

    def interrupting(self, latest):
        keep(self, latest)
        if next(calls) == last:
            raise KeyboardInterrupt

    monkeypatch.setattr(checkpoint, "WORTH_KEEPING", 0)
    monkeypatch.setattr(checkpoint.Checkpoint, "__call__", interrupting)
    with pytest.raises(KeyboardInterrupt):
        seqcrf.train(invented(60), min_documents=1, checkpoint=tmp_path / "m")
    resumed = seqcrf.train(invented(60), start=tmp_path / "m")
    for ours, theirs in zip(resumed.layers, nested.layers, strict=True):
        documents = [Document("", TEXT)]
        assert ours.scored(documents)[1] == pytest.approx(theirs.scored(documents)[1], abs=0.05)


def test_each_mention_is_explained_by_a_chain_that_found_it(nested):
    reasons = seqcrf.explain(nested, TEXT).spans
    assert [(each.text, each.label) for each in reasons] == FOUND
    assert [each.inner for each in reasons] == [False, True, False]
    assert [each.probability for each in reasons] == [s.confidence for s in nested.tag(TEXT).spans]
    for each in reasons:
        assert each.margin > 0 and any(label.endswith(each.label) for label in each.labels)
        assert sum(term.chosen for term in each.terms) == pytest.approx(each.score)


def test_the_verbs_take_nested_mentions(run, tmp_path):
    corpus, saved = tmp_path / "corpus.jsonl", tmp_path / "model"
    seqcrf.write([replace(d, id=str(n)) for n, d in enumerate(invented(40))], corpus)
    assert re.search(r"a second chain +40", run("inspect", corpus))
    run("train", corpus, "-o", saved)
    assert "Strongest features of the inner chain" in run("inspect", saved)
    assert re.search(r"overall +1.0+ +1.0+ +1.0+ +120", run("evaluate", saved, corpus))
    run("train", corpus, "--no-nested", "-o", saved)
    assert seqcrf.load(saved).inner is None


def test_folds_learn_nested_mentions():
    documents = [replace(d, id=str(n)) for n, d in enumerate(invented(60))]
    for nested, recall in (None, 1), (False, 2 / 3):
        given = documents, [], Sources(), {}, Cache(None), Options(nested=nested)
        predicted = Experiment(*given).cross_validated(System("", ("word", "window")), 2)
        assert seqcrf.evaluate(documents, predicted).recall == pytest.approx(recall)


def test_the_audit_checks_both_chains(nested):
    checks = list(model_checks(nested))
    assert sum("inner chain" in each.name for each in checks) == len(checks) / 2
    assert all(each.run(seed=0).passed for each in checks)


@pytest.mark.parametrize("to", ["brat", "bioc"])
def test_inspect_counts_discontinuous_mentions(run, tmp_path, to):
    (tmp_path / "a.txt").write_text("left and right knee pain")
    (tmp_path / "a.ann").write_text(
        "T1\tsite 0 4;15 19\tleft knee\nT2\tsite 9 14;15 19\tright knee\n"
    )
    path = tmp_path / "a.txt"
    if to == "bioc":
        path = tmp_path / "a.xml"
        path.write_text(BIOC)
    assert re.search(r"discontinuous mentions.* 1 +a at 0", run("inspect", path))
