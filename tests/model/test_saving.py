import copy
import io
import os
import random
import zipfile
from unittest.mock import Mock

import numpy as np
import pytest

import seqcrf
from seqcrf import Document, InputError, Span
from seqcrf.base import archive

FUZZ_CASES = int(os.environ.get("SEQCRF_FUZZ_CASES", "150"))
TEXT = "She has cystic fibrosis (CF) and chest pain. CF was treated with aspirin."


@pytest.fixture(scope="module")
def full_file(full_model, tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "full.seqcrf"
    full_model.save(path)
    return path


def test_a_saved_model_is_whole(full_model, full_file, notes):
    loaded = seqcrf.load(full_file)
    assert list(loaded.tag_many(notes)) == list(full_model.tag_many(notes))
    assert loaded.history == full_model.history


def test_it_is_json_and_arrays_and_does_not_spell_out_training_text(model_file, model, notes):
    with zipfile.ZipFile(model_file) as file:
        assert {name.rpartition(".")[2] for name in file.namelist()} == {"json", "npy"}
    stored = " ".join(model.weights.strings)
    words = notes[0].text.lower().split()
    assert not any(" ".join(words[at : at + 4]) in stored for at in range(len(words) - 3))


@pytest.mark.parametrize("keep", [0, 10, 5000, -1])
def test_a_truncated_model_is_refused(model_file, tmp_path, keep):
    (tmp_path / "cut").write_bytes(model_file.read_bytes()[:keep])
    with pytest.raises(InputError, match=r"cut: not a seqcrf model, or a damaged one.*train it"):
        seqcrf.load(tmp_path / "cut")


def test_a_changed_byte_is_noticed_or_harmless(model, model_file, tmp_path):
    data, chance, refused = model_file.read_bytes(), random.Random(0), 0
    for case in range(FUZZ_CASES):
        at = chance.randrange(*[(0, len(data)), (0, 200), (len(data) - 500, len(data))][case % 3])
        (tmp_path / "m").write_bytes(data[:at] + bytes([chance.randrange(256)]) + data[at + 1 :])
        try:
            assert seqcrf.load(tmp_path / "m").tag(TEXT) == model.tag(TEXT)
        except InputError:
            refused += 1
    assert refused > FUZZ_CASES / 2


def places(node):
    """Every (container, key) of a tree, but only the first few of a long list."""
    for key in node if isinstance(node, dict) else range(min(len(node), 3)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from places(node[key])


def spoilt(value, chance):
    if isinstance(value, np.ndarray) and value.size and chance.random() < 0.85:
        changed = value.copy()
        extremes = [np.nan, np.inf, 6e4] if value.dtype.kind == "f" else [0, 1, 127, value.max()]
        changed.flat[chance.randrange(value.size)] = chance.choice(extremes)
        others = [
            value[:-1],
            value[..., :-1],
            value[:0],
            value.astype(np.complex64),
            ~value.view(np.uint8),
        ]
        return chance.choice([changed, changed, changed, value[::-1], value.T, *others])
    shorter = value[:-1] if isinstance(value, list) else "words9/1"
    return chance.choice([None, -1, 10**30, 1.5, True, "", "x", [], [[]], {}, [1], shorter])


def refused_forgeries(path, use, parts=(), cases=FUZZ_CASES):
    """The share of a file's spoilt copies that `use` refuses. `parts` are the keys to spoil."""
    original, chance, refused = archive.read(path), random.Random(0), 0
    roots = [original[key] for key in parts] or [original]
    spots = [each for root in roots for each in places(root)]
    for _ in range(cases):
        node, key = chance.choice(spots)
        kept, node[key] = node[key], spoilt(copy.copy(node[key]), chance)
        archive.write(original, path)
        node[key] = kept
        try:
            use(path)
        except InputError:
            refused += 1
    return refused / cases


def tag_and_explain(path, sentence="fever"):
    model = seqcrf.load(path)
    assert model.tag(TEXT).text == TEXT
    str(seqcrf.explain(model, sentence))


def test_a_forged_model_gives_a_result_or_a_clear_error(notes, resources, pos_model, tmp_path):
    given = {"text": resources / "text.txt", "lexicons": resources / "terms.tsv", "pos": pos_model}
    groups = "BCDKL,abbreviations,consistency,embeddings"
    seqcrf.train(notes[:2], **given, features=groups, max_iterations=3).save(tmp_path / "m")
    assert refused_forgeries(tmp_path / "m", tag_and_explain) > 1 / 3


@pytest.fixture(scope="module")
def pretrained(notes_file):
    return seqcrf.pretrain(notes_file, units=32, threads=1)


def test_so_does_one_with_links_attributes_nesting_and_states(pretrained, tmp_path):
    (tmp_path / "terms.csv").write_text("term,id\nchest pain,D1\npain,D2\ncystic fibrosis,D3\n")
    spans = [
        Span(8, 23, "problem", identifier="D3"),
        Span(33, 43, "problem", identifier="D1", attributes={"negated": "yes"}),
        Span(39, 43, "sign", identifier="D2", attributes={"negated": "no"}),
    ]
    coded = [Document(str(n), f"{TEXT} Day {n}.", spans) for n in range(9)]
    given = {"pretrained": pretrained, "lexicons": tmp_path / "terms.csv", "min_documents": 1}
    seqcrf.train(coded, **given, features="A,states", nested=True).save(tmp_path / "m")
    parts = "terminologies", "span_attributes", "inner", "calibration", "language_model"

    def use(path):
        tag_and_explain(path, TEXT)
        str(seqcrf.inspect(path))

    assert refused_forgeries(tmp_path / "m", use, [*parts, "history"], FUZZ_CASES // 3) > 1 / 3


def test_so_does_a_pretrained_file(pretrained, notes, tmp_path):
    def use(path):
        str(seqcrf.inspect(path))
        assert seqcrf.train(notes[:1], pretrained=path, features="states", max_iterations=1).size

    pretrained.save(tmp_path / "p")
    assert refused_forgeries(tmp_path / "p", use, cases=FUZZ_CASES // 3) > 1 / 3


def test_pickles_and_compressed_entries_are_refused(model_file, tmp_path):
    pickled = io.BytesIO()
    np.save(pickled, np.array([print], object))
    for method, swaps in (zipfile.ZIP_STORED, {"transitions.npy": pickled.getvalue()}), (8, {}):
        with (
            zipfile.ZipFile(model_file) as old,
            zipfile.ZipFile(tmp_path / "m", "w", method) as new,
        ):
            for name in old.namelist():
                new.writestr(name, swaps.get(name, old.read(name)))
        with pytest.raises(InputError, match="other than numbers" if swaps else "packed again"):
            seqcrf.load(tmp_path / "m")


def test_a_later_format_asks_for_an_upgrade(model_file, tmp_path):
    archive.write(archive.read(model_file) | {"format": 99}, tmp_path / "m")
    with pytest.raises(InputError, match="format 99; upgrade seqcrf"):
        seqcrf.load(tmp_path / "m")


def test_a_full_disk_leaves_the_old_model(model, tmp_path, monkeypatch):
    def fail(_):
        raise OSError(28, "No space left on device")

    (tmp_path / "m").write_text("the old model")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(OSError, match="No space"):
        model.save(tmp_path / "m")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["the old model"]


@pytest.mark.parametrize("fault", [MemoryError(), OSError(5, "Input/output error"), TypeError()])
@pytest.mark.parametrize(
    "place", ["seqcrf.model.scorer.lookup_for", "seqcrf.lexicons.lexicon.Trie"]
)
def test_a_fault_of_the_program_or_machine_is_not_called_damage(
    full_file, monkeypatch, place, fault
):
    monkeypatch.setattr(place, Mock(side_effect=fault))
    with pytest.raises(type(fault)):
        seqcrf.load(full_file)
