"""`seqcrf tag` on inputs that are cut into parts gives what reading them whole gives."""

import json
import subprocess
import sys

import pytest

import seqcrf

# Small parts, so that a small input is spread over processes.
COMMAND = """
from seqcrf.formats.dispatch import parts
from seqcrf.model import bulk
parts.CHARACTERS, bulk._BATCH_FILES = 2000, 4
from seqcrf.cli import run
run()
"""


@pytest.fixture(scope="module")
def folder(model, notes, tmp_path_factory):
    folder = tmp_path_factory.mktemp("parts")
    model.save(folder / "model")
    (inputs := folder / "in").mkdir()
    lines = [json.dumps({"text": each.text, "ward": i}) for i, each in enumerate(notes)]
    lines[20:20] = ["", "{broken", '{"text": "gout"} {"text": "asthma"}', " "]
    (inputs / "a.jsonl").write_text("\r\n".join(lines), "utf-8-sig")
    seqcrf.write(notes, inputs / "b.csv")
    seqcrf.write(notes, inputs / "c.lines.gz")
    for each in notes:
        (inputs / f"d{each.id}.txt").write_text(each.text, "utf-8")
    return folder


def tag(folder, output):
    arguments = ["tag", folder / "model", folder / "in", "-o", output, "--threads", "3"]
    done = subprocess.run([sys.executable, "-c", COMMAND, *arguments], capture_output=True)
    assert done.returncode == 1 and done.stderr.count(b"a.jsonl, line 22: not valid JSON") == 1


@pytest.mark.parametrize("suffix", ["jsonl", "csv"])
def test_one_output(folder, model, suffix):
    tag(folder, folder / f"out.{suffix}")
    documents = list(seqcrf.stream(folder / "in", on_error=lambda _: None))
    assert [each.id for each in documents[19:23]] == ["a-20", "a-22", "a-22.2", "a-23"]
    seqcrf.write(map(model.tag, documents), folder / f"whole.{suffix}")
    assert (folder / f"out.{suffix}").read_bytes() == (folder / f"whole.{suffix}").read_bytes()


def test_an_output_for_each_file(folder, model):
    tag(folder, f"{folder}/each/")
    seqcrf.tag_files(model, folder / "in", folder / "alone", threads=1, on_error=lambda _: None)
    each, alone = (
        {path.name: path.read_bytes() for path in (folder / name).glob("*.*l")}
        for name in ("each", "alone")
    )
    assert each == alone and len(each) > 30


def test_tag_many_uses_processes_and_keeps_what_they_cannot_be_sent(folder):
    code = """if True:
        import multiprocessing, seqcrf, seqcrf.model.tagger
        seqcrf.model.tagger.BATCH_CHARACTERS = 500
        model, notes, seen = seqcrf.load("model"), seqcrf.read("in/b.csv"), set()
        for note in notes:
            note.meta["call"] = lambda: None
        for options in {}, {"keep_spans": True, "assertion": True}:
            for note, tagged in zip(notes, model.tag_many(notes, 2, **options), strict=True):
                assert tagged == model.tag(note, **options) and tagged.meta is note.meta
                seen.add(len(multiprocessing.active_children()))
        print(max(seen), multiprocessing.active_children())
    """
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, cwd=folder)
    assert (done.stdout, done.stderr) == (f"{2 * (sys.platform == 'linux')} []\n", "")
