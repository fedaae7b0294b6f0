import json

import pytest

import seqcrf
from seqcrf.evaluation.file_kinds import is_vector_file


def test_a_model(run, rich_model):
    found = json.loads(run("inspect", "model.seqcrf", "--json", "--top", 2))
    assert found["losses"] == rich_model.history["losses"]
    assert found["settings"]["stopped"] == rich_model.history["stopped"]
    assert [row["role"] for row in found["inputs"]] == ["corpus"]
    assert len(found["strongest features"]) == 2 * (1 + len(rich_model.labels))
    assert sum(row["weights"] for row in found["weights"]) == len(rich_model.weights.values)
    assert found["transitions"][0]["weight"] == rich_model.chain.transitions.max()
    assert "Strongest features" in run("inspect", "model.seqcrf")


def test_fixed_weights_and_vectors_stand_apart_from_learnt_features(rich_model):
    found = seqcrf.inspect(rich_model, top=30).to_dict()
    fixed = {row["feature"]: (row["labels"], row["weight"]) for row in found["fixed weights"]}
    assert fixed["repeat=whole"] == ("S-*", 1.25) and fixed["long form=no mention"] == ("O", 1)
    extractor, weights = rich_model.scorer.extractor, rich_model.weights
    names = [extractor.name(key, weights.strings) for key in weights.keys.tolist()]
    sizes = abs(weights.matrix(rich_model.chain.labels).toarray()).max(axis=1)
    single = {
        n: s for n, s in zip(names, sizes, strict=True) if n not in fixed and n[:6] != "vector"
    }
    rows = found["strongest features"]
    assert {row["feature"] for row in rows} <= single.keys()
    assert max(abs(row["weight"]) for row in rows) == max(single.values())
    assert [(row["label"], row["dimensions"]) for row in found["weights of vectors"]] == [
        (label, 16) for label in ("O", *rich_model.labels)
    ]


def test_a_model_of_plain_tags(pos_model):
    found = seqcrf.inspect(pos_model).to_dict()
    assert {row["label"] for row in found["strongest features"]} == set(pos_model.labels)
    assert "fixed weights" not in found


def test_a_corpus_and_its_problems(tmp_path):
    def row(name, text, *spans):
        keys = "start", "end", "label"
        listed = [dict(zip(keys, span, strict=True)) for span in spans]
        return json.dumps({"id": name, "text": text, "spans": listed})

    rows = [
        row("a", "gouty arthritis", (0, 4, "D")),
        row("b", "acute gout", (0, 10, "D"), (6, 10, "d")),
        "{broken",
        row("b", "acute gout"),
    ]
    (tmp_path / "c.jsonl").write_text("\n".join(rows))
    found = seqcrf.inspect(tmp_path / "c.jsonl").to_dict()
    assert list(found["counts"].values()) == [3, 3, 6, 4, 3]
    assert {each["problem"].split(",")[0]: each["count"] for each in found["problems"]} == {
        "documents that cannot be read": 1,
        "repeated ids": 1,
        "repeated texts": 1,
        "labels that differ only in case": 1,
        "wordings with more than one label": 1,
        "mentions that end inside a token": 1,
        "mentions that overlap another": 1,
    }


def test_vectors(run, vectors):
    found = json.loads(run("inspect", "vectors.txt", "--word", "pain", "--json"))
    assert (found["size"]["words"], found["size"]["dimensions"]) == vectors.matrix.shape
    nearest = found["neighbours"][0]["nearest, by cosine"]
    assert nearest.startswith(vectors.neighbours("pain")[0][0])
    assert "no such file" in run("inspect", "absent", status=1)


@pytest.mark.parametrize(
    ("opening", "expected"),
    [
        ("2 3\na 1 2 3\nb 1 2 3\n", True),
        ("\ufeffa 0.1 -0.2 3e-05 0\r\n", True),
        ("120 80\nwas her blood pressure\n", False),
        ("Sodium 135.0 then 140.5\n", False),
        ("The O\ngout B-Disease\n", False),
    ],
)
def test_vectors_are_told_from_text(tmp_path, opening, expected):
    (tmp_path / "file.txt").write_bytes(opening.encode())
    assert is_vector_file(tmp_path / "file.txt") is expected
