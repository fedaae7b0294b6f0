"""Tagging into a folder: names, resuming, and what is never taken for finished."""

import os

import pytest
from click.testing import CliRunner

import seqcrf
from seqcrf import InputError
from seqcrf.cli import main


@pytest.fixture(autouse=True)
def inputs(tmp_path, monkeypatch, notes):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in" / "ward").mkdir(parents=True)
    (tmp_path / "in" / "a.txt").write_text("She has a fever.")
    (tmp_path / "in" / "ward" / "a.txt").write_text("He has a cough.")
    seqcrf.write(notes[:2], "in/b.jsonl")


def counts(model, inputs="in", folder="out", **options):
    tally = seqcrf.tag_files(model, inputs, folder, **options)
    return tally.tagged, tally.skipped, tally.failed


def test_each_input_has_an_output_and_is_tagged_once(model, model_file):
    def run(*words):
        return CliRunner().invoke(main, ["tag", str(model_file), *words], catch_exceptions=False)

    assert run("in", "-o", "out/").stderr == "Files: 3 tagged, 0 already done, 0 failed.\n"
    assert run("in", "-o", "out").stderr == "Files: 0 tagged, 3 already done, 0 failed.\n"
    assert seqcrf.read("out") == list(model.tag_many(seqcrf.read("in")))
    assert os.path.isfile("out/ward/a.txt.jsonl")
    assert counts(model) == (0, 3, 0)  # the same model, though not from its file
    assert "add -o FOLDER/" in run("in", "--scheduler", "unused").stderr
    first, second = (run("in", "-o", "out", "--to", "conll").stderr for _ in range(2))
    assert first.splitlines()[1] == second.splitlines()[1]  # what the format could not hold


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("in/a.txt", "She has a cough."),  # of the same size and date
        ("in/a.ann", "T1\tD 10 15\tfever\n"),
        ("out/a.txt.jsonl", '{"id": "a", "te'),
        ("out/a.txt.jsonl", "\0" * 20),
        ("out/a.txt.jsonl", None),
    ],
)
def test_a_stale_or_damaged_output_is_made_again(model, tmp_path, name, content):
    counts(model)
    before = os.stat("in/a.txt")
    os.remove(name) if content is None else (tmp_path / name).write_text(content)
    os.utime("in/a.txt", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert counts(model) == (1, 2, 0)
    assert seqcrf.read("out") == list(model.tag_many(seqcrf.read("in")))


def test_without_receipts_outputs_are_made_again(model, tmp_path):
    counts(model)
    (receipts,) = (tmp_path / "out/.seqcrf").iterdir()
    receipts.write_text('[{"na')
    assert (counts(model), counts(model)) == ((3, 0, 0), (0, 3, 0))


def test_a_corrected_output_is_kept(model, pos_model, tmp_path):
    counts(model)
    seqcrf.write(
        [seqcrf.Document("a", "She has a fever.")], corrected := tmp_path / "out/a.txt.jsonl"
    )
    before, errors = corrected.read_bytes(), []
    assert counts(pos_model, on_error=errors.append) == (2, 0, 1)
    assert corrected.read_bytes() == before and "a.txt.jsonl: this was edited" in str(errors[0])
    assert not list(tmp_path.rglob("*.part"))


def test_small_files_share_batches_and_an_interrupted_run_keeps_them(model, tmp_path, monkeypatch):
    def third_fails(source, target, real=os.replace):
        if str(target).endswith("ward/a.txt.jsonl"):
            raise KeyboardInterrupt
        real(source, target)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(os, "replace", third_fails)
        counts(model)
    assert counts(model) == (1, 2, 0)
    (tmp_path / "in/empty.jsonl").touch()
    calls, real = [], type(model).tag_many
    monkeypatch.setattr(type(model), "tag_many", lambda *a, **k: calls.append(1) or real(*a, **k))
    assert counts(model, folder="new") == (4, 0, 0) and len(calls) == 1


def test_a_table_is_not_taken_for_its_column_names(model):
    table = pytest.importorskip("pandas").DataFrame({"text": ["She has a fever."]})
    with pytest.raises(InputError, match="not a table"):
        list(model.tag_many(table))
    assert next(model.tag_many(table["text"])).text == "She has a fever."


def test_another_model_or_option_makes_all_again(model, pos_model):
    counts(model)
    assert counts(pos_model) == counts(model) == counts(model, n_best=2) == (3, 0, 0)
    assert counts(model) == counts(model, format="text") == (3, 0, 0)


def test_a_bad_document_is_reported_on_every_run(model, tmp_path):
    (tmp_path / "in" / "b.jsonl").write_text('{"text": "a"}\n{"text": 5}\n')
    errors = []
    assert counts(model, on_error=errors.append) == (2, 0, 1)
    assert counts(model, on_error=errors.append) == (0, 2, 1)
    assert ["b.jsonl, line 2" in str(error) for error in errors] == [True, True]
    (tmp_path / "in" / "b.jsonl").write_text('{"text": 5}\n')
    with pytest.raises(InputError, match="line 1"):
        counts(model)
    assert [each.text for each in seqcrf.read("out/b.jsonl.jsonl")] == ["a"]


def test_outputs_never_become_inputs_or_replace_them(model):
    assert counts(model, folder="in/out") == (3, 0, 0)
    assert counts(model, folder="in/out") == (0, 3, 0)
    for inputs, folder, message in [
        ("in", "in", "also an input"),
        (["in/a.txt", "in/out/a.txt.jsonl"], "in/out", "would be lost"),
        (["in/a.txt", "in/ward/a.txt"], "out", "has the same name"),
        ("-", "out", "only files"),
    ]:
        with pytest.raises(InputError, match=message):
            counts(model, inputs, folder)
