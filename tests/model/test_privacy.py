"""Secrets are planted in what a model learns from, and then sought in the bytes of its file."""

import json
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import seqcrf
from seqcrf import Document, InputError, Span, embedding, holographic
from seqcrf.embedding import corpus
from seqcrf.model.contents import words_of

SECRETS = ["xylbrecht", "qwuz", "lbre", "90817263", "vexmoor"]
NOTE = (
    "Xylbrecht Qwuzzle, record 90817263, has gout. Xylbrecht lives at Vexmoor. "
    "Vexmoor is where Xylbrecht was born. Qwuzzle sold Vexmoor. Ask Xylbrecht Qwuzzle."
)
PLANTED = Document("planted", NOTE, [Span(0, 17, "problem")])


def leaked(model, folder, secrets=SECRETS):
    model.save(folder / "model")
    content = (folder / "model").read_bytes().lower()
    return [s for s in secrets if s.encode() in content or s.encode("utf-32-le") in content]


@pytest.mark.parametrize("c1", [0, 1])
def test_a_note_that_is_carried_forward_leaves_nothing(notes, tmp_path, c1):
    copies = [Document(str(n), f"Day {n}. {NOTE.replace('908', str(n))}") for n in range(4)]
    assert not leaked(seqcrf.train([*notes[:20], PLANTED, *copies], c1=c1), tmp_path)


def test_the_search_finds_what_is_kept(notes, tmp_path):
    assert leaked(seqcrf.train([*notes[:20], PLANTED], min_documents=1), tmp_path) == SECRETS


def test_a_patients_notes_count_once_where_a_column_names_the_patient(notes, tmp_path):
    name = Span(0, 9, "problem", attributes={"kind": "xylbrecht"})
    own = [
        Document(str(n), f"Xylbrecht {verb}.", [name], meta={"fields": {"patient_id": 7}})
        for n, verb in enumerate(["has gout", "is well", "was seen", "went home"])
    ]
    assert not leaked(seqcrf.train([*notes[:20], *own]), tmp_path)
    unnamed = [Document(each.id, each.text, each.spans) for each in own]
    assert "xylbrecht" in leaked(seqcrf.train([*notes[:20], *unnamed]), tmp_path)


def test_sentences_count_where_documents_are_few():
    strings = seqcrf.train([PLANTED]).weights.strings
    assert "xylbrecht" in strings and "90817263" not in strings


def test_no_pair_of_common_words_is_kept_from_one_note(notes):
    model = seqcrf.train([*notes, Document("x", "Pain with the and.")])
    pairs = [row["string"] for row in seqcrf.inspect(model, strings=True).to_dict()["strings"]]
    assert {"chest pain", "the", "and"} <= set(pairs) and "the and" not in pairs


def test_unlabelled_notes_leave_no_name_and_no_file_name(notes, tmp_path):
    (tmp_path / "ward").mkdir()
    for note in notes:
        (tmp_path / "ward" / f"{note.id}.txt").write_text(note.text, "utf-8")
    (tmp_path / "ward" / "Qwuzzle_90817263.txt").write_text(NOTE.replace(". ", ".\n") * 3)
    for text in tmp_path / "ward", sorted((tmp_path / "ward").iterdir()):
        model = seqcrf.train(notes[:10], text=text, features="word,embeddings", max_iterations=3)
        assert "pain" in words_of(model) and not leaked(model, tmp_path)
    settings = embedding.Settings(dim=4, epochs=1)
    assert "xylbrecht" not in embedding.embed(tmp_path / "ward", settings).words
    assert "xylbrecht" in embedding.embed(tmp_path / "ward", settings, min_documents=1).words


def test_no_centre_is_a_rare_word(notes):
    model = seqcrf.train(
        [*notes[:12], PLANTED], features="word,spelling-clusters", max_iterations=3
    )
    centres = np.vstack(list(model.knowledge.clusters.centres.values()))
    nearness = (holographic.encode(["xylbrecht", "with"]) @ centres.T).max(axis=1)
    assert nearness[0] < 0.9 and nearness[1] > 0.99


def test_a_vocabulary_leaves_only_public_words(notes, resources, vectors, pos_model, tmp_path):
    (tmp_path / "public").write_text("\ufeffShe\r\nhas\r\n\r\nWITH\n", "utf-8")
    given = {"vocabulary": tmp_path / "public", "lexicons": resources / "terms.tsv"}
    model = seqcrf.train(notes, **given, vectors=vectors, features="A,bigrams,stem,embeddings")
    words = set(filter(str.isalnum, words_of(model)))
    assert (
        {"she", "pain"} <= words <= {"she", "has", "with", "chest", "pain", "aspirin", "pneumonia"}
    )
    assert not leaked(model, tmp_path, ["hypertens", "itis", "daily"])
    with pytest.raises(InputError, match="give --vocabulary again"):
        seqcrf.train(notes[:5], start=model)
    with pytest.raises(InputError, match=r"POS model holds .* outside the vocabulary"):
        seqcrf.train(notes, **given, pos=pos_model)


@pytest.mark.parametrize(("text", "code"), [("gout", "vexmoor"), ("vexmoor", "D1")])
def test_what_a_start_model_remembers_for_linking_is_held_to_the_vocabulary(text, code, tmp_path):
    (tmp_path / "terms.csv").write_text("term,id\ngout,D1\nasthma,D2\n")
    (tmp_path / "public").write_text("gouty attacks")
    coded = [
        Document(str(n), words, [Span(0, len(words), "problem", identifier=identifier)])
        for n, (words, identifier) in enumerate([("gouty attacks", "D1")] * 9 + [(text, code)])
    ]
    given = {"lexicons": tmp_path / "terms.csv", "min_documents": 1, "features": "lexicons"}
    public = {"vocabulary": tmp_path / "public"}
    free, held = seqcrf.train(coded, **given), seqcrf.train(coded, **given, **public)
    assert leaked(free, tmp_path) == ["vexmoor"]
    with pytest.raises(InputError, match="outside the vocabulary, such as 'vexmoor'"):
        seqcrf.train(coded[:5], start=free, **public)
    assert not leaked(seqcrf.train(coded[:5], start=held, **public), tmp_path)


def test_inspect_lists_every_string_in_the_file(full_model, run, tmp_path):
    def strings(node):
        if isinstance(node, dict) and "$array" not in node:
            return set().union(*map(strings, node.values()))
        if isinstance(node, list):
            return set().union(*map(strings, node))
        return {node} if isinstance(node, str) else set()

    full_model.save(tmp_path / "m")
    listed = json.loads(run("inspect", tmp_path / "m", "--strings", "--json"))["strings"]
    with zipfile.ZipFile(tmp_path / "m") as file:
        held = strings(json.loads(file.read("model.json")))
    assert held | {"X:1", "cystic"} <= {row["string"] for row in listed}


SENTENCES = st.lists(st.sampled_from("abcdefg"), min_size=1, max_size=3).map(" ".join)


@given(
    st.lists(st.lists(SENTENCES, min_size=1, max_size=3), min_size=10, max_size=14),
    st.integers(2, 6),
)
def test_documents_of_a_text_are_counted_as_defined(documents, least):
    met, holders = set(), {}
    for number, sentences in enumerate(documents):
        for sentence in set(sentences) - met:
            met.add(sentence)
            for word in sentence.split():
                holders.setdefault(word, set()).add(number)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(corpus, "_BLOCK", 16)
        patch.setattr(corpus, "_COUNTED_AT_ONCE", 9)
        with embedding.Corpus.from_texts(map("\n".join, documents), threads=1) as text:
            assert text.common(least).tolist() == [len(holders[w]) >= least for w in text.words]


def coded(notes, holders):
    """Each note ends in a coded mention with an attribute. Some have the secret in all of these,
    and in a mention inside."""
    for number, note in enumerate(notes[:24]):
        secret = number < holders
        word, start = "Xylbrecht" if secret else "Chills", len(note.text) + 1
        text = f"{note.text}\n{word} headaches {'abcdefghijklmnopqrstuvwxyz'[number]}."
        given = {"seen by": "Dr Qwuzzle" if secret else "patient" if number % 2 else "nurse"}
        outer = Span(start, start + len(word) + 10, "problem", "", None, "X:3", attributes=given)
        inner = Span(start, start + len(word), "person")
        plain = Span(start + len(word) + 1, outer.end, "problem")
        plain.identifier = "90817263" if secret else "X:3"
        yield Document(note.id, text, [outer, inner, plain])


@pytest.mark.parametrize(("holders", "kept"), [(2, []), (4, SECRETS[:4])])
def test_links_attributes_and_inner_mentions_follow_the_rule(
    notes, resources, tmp_path, holders, kept
):
    model = seqcrf.train(coded(notes, holders), lexicons=resources / "terms.tsv", max_iterations=3)
    assert model.inner and model.classifier and model.terminologies[0].memory.mentions
    assert leaked(model, tmp_path) == kept
    listed = str(seqcrf.inspect(model, strings=True).to_dict()).lower()
    assert [each for each in SECRETS if each in listed] == kept


def test_a_vocabulary_holds_for_links_and_attributes(notes, resources, tmp_path):
    (tmp_path / "public").write_text("chills headaches nurse dr")
    given = {"vocabulary": tmp_path / "public", "max_iterations": 3}
    model = seqcrf.train(coded(notes, 4), lexicons=resources / "terms.tsv", **given)
    assert model.classifier.attributes[0].values == ["", "nurse", "patient"]
    assert model.terminologies[0].memory.mentions and not leaked(model, tmp_path)
    assert not leaked(seqcrf.train(coded(notes[24:], 4), start=model, **given), tmp_path)


@pytest.mark.parametrize("limit", [{"vocabulary": "public"}, {"min_documents": 9}])
def test_a_limit_on_strings_is_not_ignored_when_nothing_is_trained(model, resources, limit):
    with pytest.raises(InputError, match="keeps all its strings"):
        seqcrf.train(start=model, lexicons={"drug": resources / "terms.tsv"}, **limit)
