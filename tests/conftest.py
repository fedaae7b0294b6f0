from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

import seqcrf
from seqcrf import Document, Span, embedding
from seqcrf.cli import main
from seqcrf.features.groups import GROUPS
from seqcrf.lexicons.lexicon import Lexicon
from seqcrf.text.tokeniser import Tokeniser

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

NOTES = Path(__file__).parents[1] / "data" / "notes.jsonl"
TERMS = """term\tgroup\tid
cystic fibrosis\tdisorder\tX:1
pneumonia\tdisorder\tX:2
chest pain\tdisorder\tX:3
chest\tanatomy\tX:4
aspirin\tdrug\tX:5
"""


@pytest.fixture(scope="session")
def corpora():
    """The folder of real corpora. Tests that ask for it are skipped where it is absent."""
    folder = Path(__file__).parents[2] / "shared" / "corpora"
    if not folder.is_dir():
        pytest.skip("no ../shared/corpora")
    return folder


@pytest.fixture(scope="session")
def notes_file():
    return NOTES


@pytest.fixture(scope="session")
def notes():
    return seqcrf.read(NOTES)


@pytest.fixture(scope="session")
def model(notes):
    return seqcrf.train(notes[:40])


@pytest.fixture(scope="session")
def model_file(model, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "notes.seqcrf"
    model.save(path)
    return path


@pytest.fixture(scope="session")
def word_classes(notes):
    """A corpus of plain tags, with hyphenated words whole, labelled by a rule."""

    def tag(word):
        return "JOINED" if "-" in word[1:] else "WORD" if word.isalpha() else "OTHER"

    documents = []
    for note in notes:
        sentences = Tokeniser("-").sentences(note.text)
        spans = [Span(a, b, tag(note.text[a:b])) for each in sentences for a, b in each]
        documents.append(Document(note.id, note.text, spans, sentences, per_token=True))
    return documents


@pytest.fixture(scope="session")
def pos_model(word_classes):
    return seqcrf.train(word_classes[:40])


@pytest.fixture(scope="session")
def resources(notes, tmp_path_factory):
    folder = tmp_path_factory.mktemp("resources")
    (folder / "text.txt").write_text("\n".join(note.text for note in notes), "utf-8")
    (folder / "terms.tsv").write_text(TERMS)
    return folder


@pytest.fixture(scope="session")
def full_model(notes, resources, pos_model):
    """With every group of features."""
    given = {"text": resources / "text.txt", "lexicons": {"terms": resources / "terms.tsv"}}
    return seqcrf.train(
        notes[:40], **given, pos=pos_model, features="all", min_documents=1, threads=1
    )


@pytest.fixture(scope="session")
def vectors(notes):
    with embedding.Corpus.from_texts([note.text for note in notes], threads=1) as text:
        return text.embed(embedding.Settings(dim=16, min_count=2), threads=1)


@pytest.fixture(scope="session")
def rich_model(notes, vectors):
    """It has every kind of template: of words, of tokens, with real values, and from afar."""
    terms = Lexicon.from_terms("terms", [(s.text, "", "", True) for s in notes[0].spans])
    features = [name for name in GROUPS if name not in ("pos", "states")]
    return seqcrf.train(
        notes[:30], vectors=vectors, lexicons=terms, features=features, max_iterations=25, threads=1
    )


@pytest.fixture(scope="session")
def files(tmp_path_factory, notes, vectors, rich_model):
    folder = tmp_path_factory.mktemp("files")
    rich_model.save(folder / "model.seqcrf")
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
