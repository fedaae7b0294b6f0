from pathlib import Path

import pytest

import seqcrf
from seqcrf import Document, Span
from seqcrf.features.groups import GROUPS
from seqcrf.text.tokeniser import Tokeniser

NOTES = Path(__file__).parents[2] / "data" / "notes.jsonl"
TERMS = """term\tgroup\tid
cystic fibrosis\tdisorder\tX:1
pneumonia\tdisorder\tX:2
chest pain\tdisorder\tX:3
chest\tanatomy\tX:4
aspirin\tdrug\tX:5
"""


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
    return seqcrf.train(notes[:40], **given, pos=pos_model, features=list(GROUPS), threads=1)
