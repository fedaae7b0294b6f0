from pathlib import Path

import pytest
from click.testing import CliRunner

import seqcrf
from seqcrf import embedding
from seqcrf.cli import main
from seqcrf.features.groups import GROUPS
from seqcrf.text.lexicon import Lexicon


@pytest.fixture(scope="package")
def notes():
    return seqcrf.read(Path(__file__).parents[2] / "data" / "notes.jsonl")


@pytest.fixture(scope="package")
def vectors(notes):
    with embedding.Corpus.from_texts([note.text for note in notes], threads=1) as text:
        return text.embed(embedding.Settings(dim=16, min_count=2), threads=1)


@pytest.fixture(scope="package")
def model(notes, vectors):
    """It has every kind of template: of words, of tokens, with real values, and from afar."""
    terms = Lexicon.from_terms("terms", [(s.text, "", "", True) for s in notes[0].spans])
    features = [name for name in GROUPS if name != "pos"]
    return seqcrf.train(
        notes[:30], vectors=vectors, lexicons=terms, features=features, max_iterations=25, threads=1
    )


@pytest.fixture(scope="package")
def files(tmp_path_factory, notes, vectors, model):
    folder = tmp_path_factory.mktemp("files")
    model.save(folder / "model.seqcrf")
    vectors.save(folder / "vectors.txt")
    seqcrf.write(notes[:30], folder / "train.jsonl")
    seqcrf.write(notes[30:], folder / "test.jsonl")
    return folder


@pytest.fixture
def run(files, tmp_path, monkeypatch):
    """Runs a verb among `files`, checks its exit status, and gives what it printed."""
    monkeypatch.chdir(files)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))

    def run(*arguments, status=0, input=None):
        result = CliRunner().invoke(main, list(map(str, arguments)), input, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.output if status else result.stdout

    return run
