"""CRFsuite's text format, and the verbs that read and write it."""

import io
import os
import random

import numpy as np
import pytest
from click.testing import CliRunner
from scipy import sparse

import seqcrf
from seqcrf import Document, InputError, Span
from seqcrf.cli import main
from seqcrf.crf import Attributes
from seqcrf.estimator import crfsuite_text
from seqcrf.estimator.fields import read_fields
from seqcrf.estimator.names import unfilled
from seqcrf.reference.items import fields_of

TEXT = "B\tw=a\tt\\:1:0.5\tt\\:1\nI\tback\\\\:2\tc\\d\n\n\\:\tw=b\n\tw=c\nO\n"
READ = [
    ([{"w=a": 1, "t:1": 1.5}, {"back\\": 2, "c\\d": 1}], ["B", "I"]),
    ([["w=b"], ["w=c"], []], [":", None, "O"]),
]


def run(*arguments, status=0, **options):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False, **options)
    assert result.exit_code == status, result.output
    return result


@pytest.mark.parametrize(
    "text",
    [
        TEXT,
        TEXT.rstrip(),
        TEXT.replace("\t", "\t "),
        "\ufeff" + TEXT.replace("\n", "\r\n"),
        "\n\n" + TEXT.replace("\n\n", "\n \t\n\n"),
        TEXT.replace("\n", "\t \n"),
    ],
)
def test_reading(tmp_path, text):
    (tmp_path / "data").write_bytes(text.encode())
    assert list(crfsuite_text.read(tmp_path / "data")) == READ


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("B w=a w=b", "no tab"),
        ("B\tword:cat", "no finite number"),
        ("B\tv:nan", "no finite number"),
    ],
)
def test_a_bad_line_is_named(tmp_path, line, message):
    (tmp_path / "data").write_text(f"B\ta\n{line}\n")
    with pytest.raises(InputError, match=f"data, line 2: .*{message}"):
        list(crfsuite_text.read(tmp_path / "data"))


@pytest.mark.parametrize("title", ["Chunks", "\nMy chunks\t\t\n"])
def test_a_title_is_not_taken_for_a_label(tmp_path, title):
    (tmp_path / "data").write_text(f"{title}\n{TEXT}")
    with pytest.raises(InputError, match="remove any title"):
        list(crfsuite_text.read(tmp_path / "data"))


def test_what_is_written_reads_back(tmp_path):
    stream, matrix = io.StringIO(), sparse.csr_array([[1, 1 / 3, 0, 0], [0, 0, -2, 1]])
    names = ["a:b", "c\\", "d e", "d\te"]
    crfsuite_text.write(stream, Attributes.plain(matrix), names, [":", "O"], np.array([0, 2]))
    (tmp_path / "data").write_text(stream.getvalue())
    items = [{"a:b": 1, "c\\": 1 / 3}, {"d e": -2, "d e#": 1}]
    assert list(crfsuite_text.read(tmp_path / "data")) == [(items, [":", "O"])]


def test_learn_and_tag(peer, tmp_path):
    data, model = tmp_path / "data", tmp_path / "model"
    data.write_text("P\ta\nQ\tb:2\n\nQ\tb\nP\ta\tc\n")
    X, y = zip(*crfsuite_text.read(data), strict=True)
    theirs = peer.CRF(c2=0.1, all_possible_states=True, model_filename=str(tmp_path / "theirs"))
    chance = theirs.fit(X, y).predict_marginals_single(X[0])[0]["P"]
    run("crfsuite", "learn", "-m", model, "-p", "c2=0.1", "-p", "feature.possible_states=1", data)
    for each in (model, tmp_path / "theirs"):
        assert (
            run("crfsuite", "tag", "-m", each, input=data.read_text()).stdout == "P\nQ\n\nQ\nP\n\n"
        )
        first = run("crfsuite", "tag", "-m", each, "-ri", data).stdout.splitlines()[0]
        assert float(first.removeprefix("P\tP:")) == pytest.approx(chance, abs=1e-4)
    assert "1.0000" in run("crfsuite", "tag", "-m", model, "-t", data).stdout
    assert "also an input" in run("crfsuite", "learn", "-m", data, data, status=1).stderr
    assert (
        "takes no c1"
        in run("crfsuite", "learn", "-m", model, "-aap", "-pc1=1", data, status=1).stderr
    )


def test_exported_features_give_the_taggers_own_scores(peer, tmp_path):
    texts = ["She has cystic fibrosis at 10:30.", "No asthma \\ cough.", "Renal failure, again."]
    spans = [Span(8, 23, "D"), Span(3, 9, "D"), Span(0, 13, "D")]
    documents = [Document(str(i), text, [spans[i]]) for i, text in enumerate(texts)]
    corpus, model, data = (tmp_path / name for name in ("corpus.jsonl", "model", "data"))
    seqcrf.write(documents, corpus)
    tagger = seqcrf.train(documents, c1=0, c2=1, min_documents=1, lower_case=False)
    tagger.save(model)
    run("export", model, corpus, "-o", data)

    X, y = zip(*crfsuite_text.read(data), strict=True)
    assert (
        len({name for xseq in X for item in xseq for name in item}) == tagger.history["attributes"]
    )
    weights, name = tagger.weights, tagger.scorer.extractor.name
    shape = (len(weights.keys), tagger.chain.labels)
    rows = sparse.csr_array((weights.values, weights.labels, weights.bounds), shape).toarray()
    named = {name(key, weights.strings): row for key, row in zip(weights.keys, rows, strict=True)}
    items = [dict.fromkeys(i, 1) if isinstance(i, list) else i for xseq in X for i in xseq]
    scores = [sum(value * named.get(k, 0) for k, value in item.items()) for item in items]
    assert np.array(scores) == pytest.approx(tagger.scored(documents)[1][:, : shape[1]])
    assert peer.CRF().fit(X, y).predict(X).tolist() == list(y)


def test_bundles_are_written_as_their_attributes(tmp_path):
    parts = ([[0, 0, 1], [0.5, 0, 0], [0, 0, 0]], [[1, 1], [1, 0], [0, 0]], [[1, 0, 0], [0, -2, 0]])
    attributes = Attributes(*(sparse.csr_array(part, dtype=float) for part in parts))
    with open(tmp_path / "data", "w") as stream:
        crfsuite_text.write(stream, attributes, "abc", list("XYZ"), np.array([0, 1, 3]))
    assert list(crfsuite_text.read(tmp_path / "data")) == [
        ([{"a": 1, "b": -2, "c": 1}], ["X"]),
        ([{"a": 1.5}, []], ["Y", "Z"]),
    ]


def test_any_line_is_read_as_its_definition_reads_it():
    pieces = [*"\t\t::\\\\ .-019aé😀\0", "e3", "0" * 22, "9007199254740993"]
    rng = random.Random(0)
    for _ in range(int(os.environ.get("FUZZ_CASES", "1000"))):
        items = read_fields([line := "".join(rng.choices(pieces, k=rng.randrange(9)))])
        try:
            expected = fields_of(line)
        except ValueError:
            assert np.isnan(items.values).any()
        else:
            found = zip(unfilled(items.words, items.cuts), items.values, strict=True)
            assert list(found) == expected
