"""Seeded round trips through every format, and fuzzing. FUZZ_CASES sets the cases per format."""

import datetime
import io
import json
import os
import random
import re
import tempfile
import zipfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from seqcrf import formats
from seqcrf.base.errors import InputError
from seqcrf.formats.common.target import Losses
from seqcrf.formats.dispatch import parts
from seqcrf.formats.dispatch.listing import inputs
from seqcrf.text.document import Document
from seqcrf.text.span import Span

CASES = int(os.environ.get("FUZZ_CASES", "60"))
LABELLED = [
    "jsonl",
    "pubtator",
    "conll",
    "conllu",
    "brat",
    "i2b2",
    "bioc",
    "bioc-json",
    "csv",
    "tsv",
]
PIECES = [*"ab O#=-'\",;|<&\\\t\n\r\x0c\xa0\u2028é\u0301😀", "\r\n", "B-x", "7|t|", ". The "]


@st.composite
def corpora_of_awkward_text(draw):
    documents = []
    for number in range(draw(st.integers(1, 3))):
        text = "".join(draw(st.lists(st.sampled_from(PIECES), max_size=12))) + "z"
        spans = []
        for _ in range(draw(st.integers(0, 3))):
            start = draw(st.integers(0, len(text) - 1))
            end = draw(st.integers(start + 1, len(text)))
            label, identifier = draw(st.sampled_from([("D", None), ("É-x", "D1"), ("S", "M:2|3")]))
            spans.append(Span(start, end, label, text[start:end], identifier=identifier))
        documents.append(Document(f"d{number}", text, spans))
    return documents


def essence(documents):
    return [
        (
            d.id,
            d.text,
            sorted((s.start, s.end, s.label, s.text, s.identifier or "") for s in d.spans),
        )
        for d in documents
    ]


def visible(text):
    return re.sub(r"\s", "", text)


@pytest.mark.parametrize("format", LABELLED)
@given(corpora_of_awkward_text())
def test_a_round_trip_is_exact_or_says_why_not(format, documents):
    with tempfile.TemporaryDirectory() as folder:
        losses = formats.write(documents, Path(folder, "out"), format)
        back = formats.read(Path(folder, "out"), format)
    if format in ("jsonl", "bioc-json", "csv", "tsv"):
        assert not losses
    if not losses:
        assert essence(back) == essence(documents)
    assert [visible(each.text) for each in back] == [visible(each.text) for each in documents]
    if not any("mention" in what for what in losses):
        for ours, theirs in zip(documents, back, strict=True):
            places = (
                sorted((len(visible(d.text[: s.start])), visible(s.text), s.label) for s in d.spans)
                for d in (ours, theirs)
            )
            assert next(places) == next(places)


SEEDS = {
    "in.pubtator": "7|t|Gout é.\n7|a|Hip.\n7\t0\t4\tGout\tD\tD1\tx\n7\tCID\tD1\tD2\n\n8|t|Ok\n",
    "in.conll": "-DOCSTART- -X- O\n\n# c\nBad JJ O\nhay NN B-D\nfever NN I-D\n\nGout NN B-D\n",
    "in.conllu": "# newdoc id = a\n1-2\tab\t_\t_\t_\t_\t_\t_\t_\t_\n1\ta\t_\tX\t_\t_\t_\t_\t_\t_\n"
    "2\tb\t_\tX\t_\t_\t_\t_\t_\tNE=B-D\n\n1\tc\t_\tX\t_\t_\t_\t_\t_\tSpaceAfter=No\n",
    "in.ann": "T1\tD 0 4;9 12\tGout hip\nN1\tReference T1 M:1\tx\nE1\tD:T1\nA1\tNo E1\n",
    "in.con": 'c="gout" 1:0 1:0||t="problem"\nc="hip pain" 2:0 2:1||t="problem"\n',
    "in.xml": '<collection><document><id>1</id><passage><infon key="type">title</infon><offset>0'
    '</offset><sentence><offset>0</offset><text>é gout</text><annotation id="1">'
    '<location offset="3" length="4"/><text>gout</text></annotation></sentence>'
    '<relation id="R"><node refid="1"/></relation></passage></document></collection>',
    "pubmed.xml": "<PubmedArticleSet><PubmedArticle><MedlineCitation><PMID>9</PMID><ArticleTitle>T"
    '</ArticleTitle><Abstract><AbstractText Label="A">b</AbstractText></Abstract></MedlineCitation>'
    "</PubmedArticle></PubmedArticleSet>",
    "in.csv": 'id,text,start,end,label,confidence,ward\n1,"Gout, hip",0,4,D,0.5,A\n1,,6,9,P,,\n',
    "in.lines": "Gout.\nHip pain.\n",
    "in.ast": 'c="gout" 1:0 1:0||t="problem"||a="absent"\n',
    "links.csv": "id,text,start,end,label,identifier,name,link_confidence,negated\n"
    "1,Gout,0,4,D,M:1,Gout,0.9,yes\n",
    "studio.csv": 'annotation_id,annotator,id,label,text\n2,1,1,"[{""start"":0,""end"":4,'
    '""labels"":[""D""]}]",Gout\n,,2,,Fine\n',
    "studio.json": '[{"id":1,"data":{"text":"Gout"},"annotations":[{"result":[{"id":"a","value":'
    '{"start":0,"end":4,"labels":["D"]},"meta":{"text":["{\\"identifier\\":1}"]}},'
    '{"id":"a","from_name":"negated","value":{"start":0,"choices":["yes"]}}]}]}]',
}
JUNK = [
    *PIECES,
    "",
    "0",
    "1",
    "9" * 30,
    "-1",
    "²",
    "null",
    "[]",
    "{}",
    "true",
    "1e999",
    "\0",
    "\udcff",
]


def mutated(content, rng):
    parts = re.findall(r'"\w*"|\w+|\W', content)
    for _ in range(rng.choice([1, 1, 1, 2, 4])):
        at = rng.randrange(len(parts))
        parts[at : at + rng.choice([0, 1, 1, 1, 5])] = [rng.choice(rng.choice([JUNK, parts]))]
    return "".join(parts).encode(errors="surrogateescape")


# A seed is also converted first, so that JSON and the meta inside it are fuzzed too.
VIA_JSON = [
    (name, "jsonl") for name in ("in.pubtator", "in.conll", "in.conllu", "in.ann", "in.xml")
]


@pytest.mark.parametrize(
    ("name", "via"), [*((name, None) for name in SEEDS), *VIA_JSON, ("in.xml", "bioc-json")]
)
def test_a_damaged_file_gives_a_result_or_an_input_error(tmp_path, capsys, name, via):
    path, rng = tmp_path / name, random.Random(0)
    (tmp_path / "in.txt").write_text("Gout in \nhip pain\n")
    path.write_bytes(SEEDS[name].encode())
    if via:
        formats.write(formats.read(path), path := tmp_path / "in.json", via)
    assert formats.read(path)
    content = path.read_bytes().decode()
    for _ in range(CASES):
        path.write_bytes(mutated(content, rng))
        read_and_rewrite(path, rng.sample(LABELLED, 2))


def read_and_rewrite(path, targets):
    errors = []
    documents = list(formats.stream(path, on_error=errors.append))
    assert all(str(path.parent) in str(error) for error in errors)
    for document in documents:
        assert all(document.text[s.start : s.end] == s.text != "" for s in document.spans)
    for format in targets if documents else []:
        with tempfile.TemporaryDirectory() as folder:
            try:
                formats.write(documents, Path(folder, "out"), format)
            except InputError as error:
                assert "not UTF-8" in str(error)


LINKED = [Document("a", "No gout.", [Span(3, 7, "D", "gout", 0.5, "M:1", "Gout", 0.9, {"n": "1"})])]


def test_a_damaged_workbook_gives_a_result_or_an_input_error(tmp_path):
    pytest.importorskip("openpyxl")
    formats.write(LINKED, path := tmp_path / "in.xlsx")
    whole, rng = zipfile.ZipFile(io.BytesIO(path.read_bytes())), random.Random(0)
    for _ in range(CASES // 3):
        with zipfile.ZipFile(path, "w") as book:
            for name in whole.namelist():
                content = whole.read(name).decode()
                book.writestr(name, mutated(content, rng) if "sheet1" in name else content)
        read_and_rewrite(path, ["jsonl"])


def test_a_parquet_column_may_have_any_type_or_name(tmp_path):
    arrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    formats.write(LINKED, path := tmp_path / "in.parquet")
    whole, rng = parquet.read_table(path), random.Random(0)
    values = [None, "x", -1, float("nan"), True, b"\xff", [b"x"], {"a": 1}, datetime.date.min]
    for _ in range(CASES):
        at, names = rng.choice([-1, rng.randrange(whole.num_columns)]), whole.column_names
        column = rng.choice([names[at], rng.choice(names)]), arrow.array([rng.choice(values)])
        parquet.write_table(whole.set_column(at % len(names), *column), path)
        read_and_rewrite(path, ["jsonl", "parquet"])


TASK = {"id": 1, "text": "gout", "annotator": 1}
RECORDS = {
    "plain": [{"text": "Gout."}, {"id": 7, "text": "Hip.", "spans": [[0, 3, "D"]]}] * 2,
    "one task twice": [TASK | {"annotation_id": 2}, TASK | {"annotation_id": 1}],
    "emoji count as two": [
        {"text": "Fine."},
        {"text": "😀😀 gout is bad", "spans": [[5, 9, "D"]]},
        {"text": "😀😀 a b c d", "spans": [[5, 6, "D"]]},
    ],
}


@pytest.mark.parametrize("escaped", [False, True])
@pytest.mark.parametrize("name", RECORDS)
def test_a_file_cut_into_parts_reads_as_it_does_whole(tmp_path, monkeypatch, name, escaped):
    monkeypatch.setattr(parts, "CHARACTERS", 1)
    content = "".join(json.dumps(each, ensure_ascii=escaped) + "\n" for each in RECORDS[name])
    path, rng = tmp_path / "in.jsonl", random.Random(0)
    for case in range(CASES // 3):
        path.write_bytes(mutated(content, rng) if case else content.encode())
        expected, errors = [], []
        cut = parts.parts(inputs(path), formats.Reading(), Losses())
        documents = [each for part in cut for each in part.documents(errors, Losses())]
        assert documents == list(formats.stream(path, on_error=expected.append))
        assert list(map(str, errors)) == list(map(str, expected))
