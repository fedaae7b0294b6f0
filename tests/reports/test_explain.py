import json
import math

import numpy as np
import pytest

import seqcrf
from seqcrf import Document, InputError, Span
from seqcrf.reference.crf import all_paths
from seqcrf.reports.explanation.evidence import OTHER, source_of
from seqcrf.reports.explanation.meanings import Meanings

TEXT = "Atrial fibrillation (AF) was seen on an ECG. Her AF needs warfarin, zzyzx and β-blockers."


def test_terms_add_up_to_the_score_and_to_the_margin(rich_model):
    found = seqcrf.explain(rich_model, TEXT)
    spans = [(s.start, s.end, s.label, s.confidence) for s in rich_model.tag(TEXT).spans]
    assert spans and [(r.start, r.end, r.label, r.probability) for r in found.spans] == spans
    for reason in found.spans + found.tokens:
        sums = [
            math.fsum(getattr(t, side) for t in reason.terms) for side in ("chosen", "runner_up")
        ]
        assert sums == pytest.approx([reason.score, reason.runner_up_score], abs=1e-11)
        assert reason.labels != reason.runner_up
    for reason in found.spans:
        assert reason.score - reason.runner_up_score == pytest.approx(reason.margin)
    assert "word[-1]=on" in [term.feature for term in found.tokens[8].terms]


def test_kinds_of_evidence_add_up_to_the_margin(rich_model, full_model):
    found = seqcrf.explain(rich_model, TEXT)
    for reason in found.spans + found.tokens:
        assert sum(each.amount for each in reason.evidence) == pytest.approx(reason.margin)
    kinds = {each.kind for reason in found.spans for each in reason.evidence}
    assert kinds >= {"the word", "its spelling", "similar words", "the neighbours", "the document"}
    assert "the lexicon terms" in str(seqcrf.explain(full_model, "She has pneumonia."))
    assert str(found).startswith(found.spans[0].heading) and "█" in str(found)
    assert [name for name in full_model.plan if source_of(name).kind == OTHER] == []


def test_a_mentions_own_words_are_not_its_neighbours(rich_model):
    (reason,) = seqcrf.explain(rich_model, "She has chest pain.").spans
    kinds = {(term.word, term.feature): term.kind for term in reason.terms}
    assert kinds["pain", "word[-1]=chest"] == kinds["chest", "bigram=chest pain"] == "the word"
    assert kinds["chest", "word[-1]=has"] == kinds["pain", "bigram=pain ."] == "the neighbours"


def test_a_vectors_dimensions_are_one_row(rich_model):
    (reason,) = seqcrf.explain(rich_model, "She has chest pain.").spans
    rows = {(row[0], row[1]): row[2] for row in reason.table(10_000).rows}
    own = [t.chosen for t in reason.terms if t.word == "pain" and t.feature.startswith("vector1=")]
    assert len(own) == 16 and rows["pain", "vector1, all dimensions"] == f"{sum(own):+.3f}"
    assert not any(feature.startswith("vector1=") for _, feature in rows)


def test_attributes_are_explained_by_their_cues(run):
    asked = ("explain", "model.seqcrf", "She denies chest pain.", "--assertion")
    (span,) = json.loads(run(*asked, "--json"))["spans"]
    grounds = {each["attribute"]: (each["value"], each["cue"]) for each in span["attributes"]}
    assert grounds["negated"] == ("yes", "denies") and grounds["uncertain"] == ("no", None)
    assert "the cue “denies”" in run(*asked)


@pytest.mark.parametrize("text", ["severe chest pain", "on warfarin daily", "cough", "an ECG"])
def test_the_runner_up_is_the_best_of_all_other_paths(rich_model, text):
    scores = rich_model.scored([Document("", text)])[1][:, : rich_model.chain.labels]
    paths, totals = all_paths(scores, rich_model.chain)
    best, chances = paths[totals.argmax()], np.exp(totals - np.logaddexp.reduce(totals))
    for t, reason in enumerate(seqcrf.explain(rich_model, text).tokens):
        others = np.where(paths[:, t] != best[t], totals, -np.inf)
        assert reason.runner_up == [rich_model.coding.labels[paths[others.argmax(), t]]]
        assert reason.margin == pytest.approx(totals.max() - others.max())
        assert reason.probability == pytest.approx(chances[paths[:, t] == best[t]].sum())


def test_a_model_with_one_tag_has_no_runner_up():
    rich_model = seqcrf.train(
        [Document("", "a b", [Span(0, 1, "X"), Span(2, 3, "X")], per_token=True)]
    )
    assert "No other labelling" in str(seqcrf.explain(rich_model, "a c"))


def test_the_explain_verb(run):
    shown = run("explain", "model.seqcrf", "-", "--top", 300, input=f"\x1b[2J {TEXT}")
    assert "cluster's words" in shown and "\x1b" not in shown
    assert json.loads(run("explain", "model.seqcrf", TEXT, "--json"))["text"] == TEXT
    assert "no text" in run("explain", "model.seqcrf", " ", status=1)
    assert "20,000" in run("explain", "model.seqcrf", "a " * 10_001, status=1)


def test_clusters_hold_what_the_features_put_in_them(rich_model, notes):
    for documents in (None, notes[30:]):
        clusters = seqcrf.list_clusters(rich_model, documents, ["words1/128"])
        (own,) = (cluster for cluster in clusters if "pain" in cluster.members)
        terms = seqcrf.explain(rich_model, "pain").tokens[0].terms
        (term,) = (each for each in terms if each.feature == f"words1/128={own.number}")
        assert term.meaning
    space, centres = rich_model.knowledge.clusters.spaces[0], rich_model.knowledge.clusters.centres
    distances = np.linalg.norm(space.matrix - centres["words1/128"][7], axis=1)
    row = space.row(Meanings(rich_model).of("words1/128", "7")[0])
    assert distances[row] == pytest.approx(distances.min(), abs=0.01)


def test_sentences_are_listed_only_from_given_text(rich_model, run):
    sentences = ["She has a cough.", "Start warfarin today."]
    clusters = seqcrf.list_clusters(
        rich_model, [Document("", " ".join(sentences))], ["sentences/256"]
    )
    assert sorted(text for each in clusters for text in each.members) == sentences
    with pytest.raises(InputError, match="holds no sentences"):
        seqcrf.list_clusters(rich_model, names=["sentences/256"])
    rows = run("clusters", "model.seqcrf", "test.jsonl", "--word", "Pain").splitlines()
    assert {row.split("/")[0] for row in rows} == {"words1", "spelling", "bigrams", "sentences"}
    assert "choose from words1/128" in run("clusters", "model.seqcrf", "--set", "x", status=1)
