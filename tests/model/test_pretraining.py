import json
import pickle
import shutil

import numpy as np
import pytest

import seqcrf
from seqcrf import Document, InputError
from seqcrf.audit.given_model import model_checks
from seqcrf.base import archive
from seqcrf.features import states
from seqcrf.language_model.learner import Learner
from seqcrf.model import checkpoint
from seqcrf.model.contents import strings_of
from seqcrf.model.export import export
from seqcrf.model.pretrained import Pretrained
from seqcrf.reference import language_model as plain
from seqcrf.reports.explanation.meanings import Meanings

RARE = "zbigniewski"
SMALL = {"units": 32, "epochs": 20, "threads": 1}


@pytest.fixture(scope="module")
def text(notes, tmp_path_factory):
    """A note to a file. Two of them name a patient, many times."""
    folder = tmp_path_factory.mktemp("text")
    for number, note in enumerate(notes):
        named = "".join(f" {RARE} took {word}." for word in note.text.split()[:9] if number < 2)
        (folder / f"{number}.txt").write_text(note.text + named, "utf-8")
    return folder


@pytest.fixture(scope="module")
def learnt(text, tmp_path_factory):
    path = tmp_path_factory.mktemp("learnt") / "text.seqcrf"
    seqcrf.pretrain(text, **SMALL).save(path)
    return path


@pytest.fixture(scope="module")
def tagger(notes, learnt):
    return seqcrf.train(notes[:40], pretrained=learnt, threads=1)


def test_the_states_alone_find_mentions(notes, learnt):
    model = seqcrf.train(notes[:40], pretrained=learnt, features="states", threads=1)
    assert list(model.plan) == ["bias", "states"]
    assert seqcrf.evaluate(notes[40:], model.tag_many(notes[40:])).f1 > 0.15


def test_the_model_file_is_all_that_tagging_needs(notes, tagger, tmp_path):
    tagger.save(tmp_path / "model.seqcrf")
    expected = [tagger.tag(note).spans for note in notes[40:]]
    for copy in seqcrf.load(tmp_path / "model.seqcrf"), pickle.loads(pickle.dumps(tagger)):
        assert [each.spans for each in copy.tag_many(notes[40:])] == expected
    assert tagger.tag("").spans == []
    assert all(check.run(0).passed for check in model_checks(tagger))


def test_attributes_are_the_references_states_of_each_stretch(tagger, monkeypatch):
    monkeypatch.setattr(states, "LONGEST", 4)
    monkeypatch.setattr(states, "_AT_ONCE", 5)
    batch = tagger.scored([Document("", "No fever. She was given aspirin for chest pain.")])[0]
    model, spaces = tagger.knowledge.language_model, tagger.knowledge.clusters.spaces
    words = batch.tokens.words()
    vectors = np.hstack(
        [
            [s.matrix[s.row(w)] if s.row(w) >= 0 else s.guesser([w])[0] for w in words]
            for s in spaces
        ]
    )
    ahead, back = model.networks
    h = [
        np.hstack([plain.states(ahead, each), plain.states(back, each[::-1])[::-1]])
        for each in np.split(vectors, [3, 7])
    ]
    expected = (np.vstack(h) - model.means.ravel()) * model.scales.ravel()
    assert tagger.knowledge.states.read(batch) == pytest.approx(expected, abs=1e-3)


def test_an_explanation_has_one_term_a_token_for_the_states_and_adds_up(tagger):
    explanation = seqcrf.explain(tagger, "She was admitted with chest pain.")
    for reason in explanation.tokens:
        (term,) = (each for each in reason.terms if each.feature.startswith("states"))
        assert len(term.meaning) == 5
        assert sum(each.chosen for each in reason.terms) == pytest.approx(reason.score, abs=1e-4)
    assert "it expected" in str(explanation)


def test_no_rare_word_is_kept(text, learnt, tagger):
    for holder in Pretrained.load(learnt), tagger:
        strings = [string for _, string in strings_of(holder)]
        assert "pain" in strings and not any("zbig" in each for each in strings)
    assert RARE in seqcrf.pretrain(text, units=32, min_documents=2, threads=1).spaces[0].words


def test_a_vocabulary_holds_for_the_ngrams_and_the_classes_names(notes, learnt, tmp_path):
    (tmp_path / "words.txt").write_text("pain the was")
    given = {"vocabulary": tmp_path / "words.txt", "max_iterations": 2}
    knowledge = seqcrf.train(notes[:20], pretrained=learnt, **given).knowledge
    assert set(filter(str.isalpha, knowledge.language_model.names)) == {"pain", "the", "was"}
    assert Pretrained.load(learnt).spaces[0].guesser.ngrams
    for space in knowledge.clusters.spaces:
        assert all(each in "<pain> <the> <was>" for each in space.guesser.ngrams)


def test_an_interrupted_run_ends_as_an_unbroken_one(text, learnt, tmp_path, monkeypatch, run):
    monkeypatch.setattr(checkpoint, "INTERVAL", 0)
    learn, steps, output = Learner.learn, [], tmp_path / "out.seqcrf"

    def interrupted_once(self, windows, step, *rest):
        steps.append(step)
        if len(steps) == 40:
            raise KeyboardInterrupt
        learn(self, windows, step, *rest)

    monkeypatch.setattr(Learner, "learn", interrupted_once)
    command = ["pretrain", text, "-o", output, *(f"--{k}={v}" for k, v in SMALL.items())]
    assert "will go on" in run(*command, status=130)
    assert "other options" in run(*command, "--seed=1", status=1)
    assert "unfinished" in run("train", "train.jsonl", "--pretrained", f"{output}.checkpoint",
                               "-o", output, status=1)  # fmt: skip
    run(*command)
    assert steps[40] == 17
    assert output.read_bytes() == learnt.read_bytes()
    assert [each.name for each in tmp_path.iterdir()] == [output.name]


def test_an_update_keeps_the_language_model(notes, tagger):
    updated = seqcrf.train(notes[40:45], start=tagger, threads=1)
    assert "states" in updated.plan
    before, after = (
        seqcrf.evaluate(notes[40:45], m.tag_many(notes[40:45])) for m in (tagger, updated)
    )
    assert after.f1 > before.f1


def test_compare_and_inspect_take_the_file(learnt, run):
    sets = ["--features", "word", "--features", "word,states", "--folds", "2", "--no-t-test"]
    assert "word,states" in run("compare", "test.jsonl", "--pretrained", learnt, *sets)
    assert json.loads(run("inspect", learnt, "--json"))["settings"]["units"] == 32
    assert "pain" in run("inspect", learnt, "--strings")


def test_mixed_up_files_are_explained(notes, text, learnt, model_file, tmp_path, run):
    with pytest.raises(InputError, match="--pretrained"):
        seqcrf.load(learnt)
    with pytest.raises(InputError, match="this is a tagger"):
        seqcrf.train(notes, pretrained=model_file)
    with pytest.raises(InputError, match="not both"):
        seqcrf.train(notes, pretrained=learnt, text=text)
    with pytest.raises(InputError, match="needs --pretrained"):
        seqcrf.train(notes, features="states")
    with pytest.raises(InputError, match="too few"):
        seqcrf.pretrain(text / "0.txt")
    copy = shutil.copy(learnt, tmp_path)
    run("train", "train.jsonl", "--pretrained", copy, "-o", copy, status=1)
    assert Pretrained.load(copy).history["units"] == 32


def test_an_array_of_a_wrong_size_is_refused(learnt, tmp_path):
    tree = archive.read(learnt)
    model = tree["language_model"]
    for part in model, *model["networks"], tree["spaces"][0]["guesser"]:
        for name, whole in list(part.items()):
            part[name] = whole[:-1]
            archive.write(tree, tmp_path / "damaged.seqcrf")
            with pytest.raises(InputError, match="damaged"):
                Pretrained.load(tmp_path / "damaged.seqcrf")
            part[name] = whole


def test_a_guessed_vector_is_explained_by_its_neighbours(tagger):
    assert Meanings(tagger).near("vector1", "admissioning")


def test_export_does_not_leave_out_the_states_in_silence(tagger, notes, tmp_path):
    with pytest.raises(seqcrf.InputError, match="without --pretrained"):
        export(tagger, notes[:2], tmp_path / "data")
