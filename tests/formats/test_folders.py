"""Folders as people keep them: stray files, half-done annotation, and corrections."""

import errno
import os

import pytest

import seqcrf
from seqcrf import Document, InputError, Span
from seqcrf.formats import AS_USUAL
from seqcrf.formats.dispatch.unlabelled import pieces_of_files

STRAYS = {
    "scan.pdf": "%PDF-1.4",
    "letter.rtf": "{\\rtf1 Gout.}",
    "Thumbs.db": "\0\0\0",
    "desktop.ini": "[Shell]",
    "README": "About.",
    "a.txt~": "Gou",
    "~$a.xlsx": "",
}


def gout(label, name="a"):
    return Document(name, "gout", [Span(0, 4, label, "gout")])


def test_stray_files_are_left_out_by_name(tmp_path, caplog):
    for name, content in (STRAYS | {"a.txt": "Gout.", "0042": "Rash."}).items():
        (tmp_path / name).write_text(content)
    assert [each.text for each in seqcrf.read(tmp_path)] == ["Rash.", "Gout."]
    assert all(name in caplog.text for name in STRAYS)
    assert list(pieces_of_files(tmp_path, AS_USUAL, 99)) == ["Rash.", None, "Gout.", None]
    for name in "scan.pdf", "letter.rtf":
        with pytest.raises(InputError, match=f"{name[-3:].upper()} file"):
            seqcrf.read(tmp_path / name)


def test_labels_never_become_unlabelled_text(tmp_path):
    seqcrf.write([gout("Disease")], tmp_path / "corpus.txt", "pubtator")
    assert list(pieces_of_files(tmp_path, AS_USUAL, 99)) == ["gout", None]


def test_a_text_with_no_annotation_file_is_not_a_text_with_no_mentions(tmp_path):
    seqcrf.write([gout("D"), Document("b", "well")], tmp_path / "in", "brat")
    (tmp_path / "in/c.txt").write_text("gout too")
    seqcrf.write(seqcrf.stream(tmp_path / "in"), tmp_path / "all.jsonl")
    seqcrf.write(seqcrf.stream(tmp_path / "in"), tmp_path / "again", "brat")
    for name in "in", "all.jsonl", "again":
        gold = seqcrf.read(tmp_path / name)
        assert [each.annotated for each in gold] == [True, True, False]
    found = [gout("D"), gold[1], Document("c", "gout too", gout("D").spans)]
    assert seqcrf.evaluate(gold, found).precision == 1
    assert seqcrf.read(tmp_path / "in/c.txt")[0].annotated  # alone, it is just a text


@pytest.mark.parametrize(("format", "suffix"), [("brat", ".ann"), ("i2b2", ".con")])
def test_corrections_are_kept(tmp_path, caplog, format, suffix):
    seqcrf.write([gout("Old", name) for name in "abc"], tmp_path / "pre", format)
    corrected = tmp_path / f"pre/a{suffix}"
    corrected.write_text(corrected.read_text().replace("Old", "Mine"))
    (tmp_path / f"pre/b{suffix}").write_text("")
    for label in "New", "Newer":
        seqcrf.write([gout(label, name) for name in "abcd"], tmp_path / "pre", format)
        labels = [[span.label for span in each.spans] for each in seqcrf.read(tmp_path / "pre")]
        assert labels == [["Mine"], [], [label], [label]]
    assert f"a{suffix}, b{suffix}" in caplog.text


def test_a_text_annotated_in_place_keeps_its_bytes(tmp_path):
    (tmp_path / "a.txt").write_bytes(content := b"\xef\xbb\xbfgout")
    seqcrf.write([gout("D")], tmp_path, "brat", inputs=tmp_path)
    assert (tmp_path / "a.txt").read_bytes() == content
    assert (tmp_path / "a.ann").read_text() == "T1\tD 1 5\tgout\n"  # as brat counts
    assert seqcrf.read(tmp_path) == [gout("D")]


@pytest.mark.parametrize("format", ["jsonl", "brat"])
def test_a_full_disk_is_named_with_the_path(tmp_path, monkeypatch, format):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    seqcrf.write([gout("Old")], tmp_path / "out", format)
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError) as caught:
        seqcrf.write([gout("New")], tmp_path / "out", format)
    assert caught.value.filename == str(tmp_path / "out")
    assert seqcrf.read(tmp_path / "out") == [gout("Old")]


def test_a_draft_is_as_private_as_the_file_that_it_replaces(tmp_path):
    def documents():
        assert [each.stat().st_mode & 0o777 for each in tmp_path.iterdir()] == [0o600] * 2
        yield gout("D")

    (tmp_path / "out").touch(0o600)
    seqcrf.write(documents(), tmp_path / "out")


@pytest.mark.parametrize(
    ("name", "content", "annotated"),
    [
        ("b.csv", "id,text\n1,Gout.", False),
        ("b.tsv", "id\ttext\tspans\n1\tWell.\t", True),
        ("b.csv", "id,text,start,end,label\n1,Well.,,,", True),
        ("b.jsonl", '{"text": "Well."}', True),
    ],
)
def test_nor_is_a_file_with_no_place_for_mentions(tmp_path, name, content, annotated):
    (tmp_path / name).write_text(content)
    assert all(each.annotated for each in seqcrf.read(tmp_path))
    seqcrf.write([gout("D")], tmp_path / "a.jsonl")
    first, *others = seqcrf.read(tmp_path)
    assert first.annotated and {each.annotated for each in others} == {annotated}


def test_links_that_are_not_followed_are_named(tmp_path, caplog):
    (tmp_path / "a.txt").write_text("Gout.")
    (tmp_path / "ward").symlink_to(tmp_path)
    (tmp_path / "gone.txt").symlink_to(tmp_path / "unmounted")
    assert len(seqcrf.read(tmp_path)) == 1
    assert "gone.txt" in caplog.text and "ward" in caplog.text


def test_a_folders_name_is_not_given_to_a_file(tmp_path):
    with pytest.raises(InputError, match="folder's name"):
        seqcrf.write([gout("D")], f"{tmp_path}/next/")
    assert not list(tmp_path.iterdir())
