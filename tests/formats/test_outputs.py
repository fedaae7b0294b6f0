"""What writing may not harm: inputs, an existing folder, and whatever reads a pipe."""

import subprocess
import sys

import pytest
from click.testing import CliRunner

import seqcrf
from seqcrf import Document, Span
from seqcrf.cli import main

GOUT = Document("a", "gout", [Span(0, 4, "D", "gout")])
KILLED_AFTER_MOVES = """if True:
    import os, pathlib, sys, seqcrf
    move, left = pathlib.Path.replace, int(sys.argv[3])
    def dying(*paths):
        global left
        if (left := left - 1) < 0:
            os.kill(os.getpid(), 9)
        return move(*paths)
    pathlib.Path.replace = dying
    spans = [seqcrf.Span(0, 4, "New")]
    seqcrf.write([seqcrf.Document(id, "gout", spans) for id in "ab"], *sys.argv[1:3])"""


@pytest.mark.parametrize("format", ["brat", "i2b2"])
@pytest.mark.parametrize(("moves", "labels"), [(0, ["D"]), (1, ["New"]), (2, ["New"])])
def test_a_kill_leaves_each_document_old_or_new(tmp_path, format, moves, labels):
    seqcrf.write([GOUT], tmp_path, format)
    command = [sys.executable, "-c", KILLED_AFTER_MOVES, tmp_path, format, str(moves)]
    assert subprocess.run(command).returncode == -9
    errors = []
    found = seqcrf.stream(tmp_path, on_error=errors.append)
    assert [[span.label for span in each.spans] for each in found] == [labels]
    assert ["no .txt file" in str(error) for error in errors] == [True] * (moves == 2)


@pytest.mark.parametrize(
    "words",
    [
        "convert in/a.jsonl --to conll -o in/a.jsonl",
        "convert in --to conll -o in/a.jsonl",
        "convert in/a.jsonl --to lines -o link",
        "convert brat/a.txt --to jsonl -o brat/a.ann",
        "convert brat/a.ann --to lines -o brat/a.txt",
        "convert brat --to brat -o brat",
        "embed brat/a.txt -o brat/a.txt",
        "embed in -o link",
    ],
)
def test_an_input_is_never_replaced(tmp_path, monkeypatch, words):
    def contents():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    monkeypatch.chdir(tmp_path)
    (tmp_path / "in").mkdir()
    seqcrf.write([GOUT], "in/a.jsonl")
    seqcrf.write([GOUT], "brat", "brat")
    (tmp_path / "link").symlink_to("in/a.jsonl")
    before, result = contents(), CliRunner().invoke(main, words.split())
    assert result.exit_code == 1
    assert "also an input" in result.stderr
    assert contents() == before


def test_nor_is_the_file_behind_standard_input(tmp_path):
    seqcrf.write([GOUT], tmp_path / "a")
    command = [sys.executable, "-m", "seqcrf", "convert", "-", "--to", "text", "-o", tmp_path / "a"]
    with open(tmp_path / "a") as stream:
        assert b"also an input" in subprocess.run(command, stdin=stream, capture_output=True).stderr
    assert seqcrf.read(tmp_path / "a") == [GOUT]


def test_annotations_may_join_their_texts(tmp_path):
    seqcrf.write([GOUT], tmp_path, "i2b2")
    seqcrf.write(seqcrf.stream(tmp_path), tmp_path, "brat", inputs=tmp_path)
    assert (tmp_path / "a.ann").read_text() == "T1\tD 0 4\tgout\n"


def test_only_a_terminal_gets_colour(tmp_path, capsys, monkeypatch):
    monkeypatch.delenv("NO_COLOR", raising=False)
    for path in None, tmp_path / "out":
        seqcrf.write([GOUT, GOUT], path, "highlight")
    expected = "# a\n[gout](D)\n\n# a\n[gout](D)\n"
    assert capsys.readouterr().out == (tmp_path / "out").read_text() == expected


@pytest.mark.parametrize("name", ["a.conll", "a.txt", "a.tsv"])
@pytest.mark.parametrize("mark", ["-docstart-", "-DocStart-\tO", "\t-Docstart- -X- O"])
def test_docstart_in_any_case(tmp_path, name, mark):
    (tmp_path / name).write_text(f"{mark}\n\nhay\tB-D\nfever\tI-D\n\nno\tO\n\n" * 2)
    assert [each.text for each in seqcrf.read(tmp_path / name)] == ["hay fever\nno"] * 2


def test_json_lines_keep_every_field_of_a_span(tmp_path):
    span = seqcrf.Span(3, 7, "problem", "gout", 0.9, "D1", "Gout", 0.8, {"negated": "yes"})
    seqcrf.write([seqcrf.Document("a", "No gout", [span])], tmp_path / "a.jsonl")
    assert seqcrf.read(tmp_path / "a.jsonl")[0].spans == [span]


def test_a_pipe_on_windows_gets_utf8_from_any_verb(tmp_path):
    (tmp_path / "a.vec").write_text("2 2\ngout 1 0\nβ-blocker 1 1\n", "utf-8")
    result = CliRunner(charset="cp1252").invoke(
        main, ["neighbours", str(tmp_path / "a.vec"), "gout"]
    )
    assert "β-blocker" in result.stdout_bytes.decode()
