"""What the verbs say when a new user's command is not quite the one meant."""

import json
import shutil

import pytest
from click.testing import CliRunner

import seqcrf
from seqcrf.cli import main
from seqcrf.text.document import merged


@pytest.fixture
def said(files, tmp_path, monkeypatch):
    """Runs a verb beside a folder `corpus`, and gives its standard error."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    (tmp_path / "corpus").mkdir()
    for name in ("train.jsonl", "test.jsonl"):
        shutil.copy(files / name, "corpus")

    def said(line, status=0):
        result = CliRunner().invoke(main, line.split(), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.stderr

    return said


QUICK = "--features word --max-iterations 5"


def test_a_test_set_that_was_trained_on_is_pointed_out(said):
    told = said(f"train corpus -o all.seqcrf {QUICK}")
    assert "Reading test.jsonl, train.jsonl." in told and "Labels: problem, test" in told
    assert "trained on test.jsonl" in said("evaluate all.seqcrf corpus/test.jsonl")
    said(f"train corpus/train.jsonl -o part.seqcrf {QUICK}")
    assert not said("evaluate part.seqcrf corpus/test.jsonl")


@pytest.mark.parametrize("verb", ["train corpus -o", "compare corpus --html"])
def test_a_file_in_an_input_folder_is_not_overwritten(said, verb):
    assert "also an input" in said(f"{verb} corpus/test.jsonl {QUICK}", status=1)


def test_evaluate_explains_a_missing_model_and_foreign_labels(said, notes):
    assert "seqcrf evaluate MODEL GOLD" in said("evaluate corpus/test.jsonl", status=1)
    seqcrf.write([merged(note, "Other") for note in notes[30:]], "other.jsonl")
    assert "--merge-labels" in said("evaluate other.jsonl corpus/test.jsonl")
    assert not said("evaluate other.jsonl corpus/test.jsonl --merge-labels Entity")


def test_compare_says_how_to_add_a_second_system(said):
    assert "give several sets" in said(f"compare corpus --folds 2 {QUICK}")


def test_a_tagger_is_not_called_a_damaged_crf(run):
    assert "this is a tagger" in run("crfsuite", "tag", "-m", "model.seqcrf", status=1)


def test_explain_needs_no_quotes(run):
    found = json.loads(run("explain", "model.seqcrf", "chest", "pain", "--json"))
    assert found["text"] == "chest pain"
