"""CSV, TSV, Excel and Parquet: headers, columns, and what stays text."""

import csv
import datetime
import sys

import pytest
from click.testing import CliRunner

import seqcrf
from seqcrf import Document, InputError, Span
from seqcrf.cli import main


@pytest.mark.parametrize(
    "content",
    [
        "mrn,kind,dictation\n1,Letter,Cough.\n2,Report,Rash.\n",
        "mrn,kind,dictation\n1,Text,Cough.\n",
        ",kind,dictation\n1,Note,Cough.\n",
        "dictation\nNote\nCough.\n",
        "id,report,clinical_text\n1,Letter,Cough.\n",
        "id,note,body\n1,Late,Cough.\n",
        "Notes, March\nmrn,text\n1,Cough.\n",
    ],
)
def test_a_text_column_that_is_in_doubt_must_be_named(read, content):
    with pytest.raises(InputError, match="--text-column"):
        read(content, "in.csv")


def test_a_padded_title_is_not_a_header(read):
    with pytest.raises(InputError):
        read("Notes,,\nmrn,kind,dictation\n1,Letter,Cough.\n", "in.csv")
    assert read("Notes,,\nmrn,kind,text\n1,Letter,Cough.\n", "in.csv")[0].text == "Cough."


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("in.csv", "MRN,id,Dictation\n7,x,Café\n"),
        ("in.txt", "MRN\tid\tDictation\n7\tx\tCafé\n"),
        ("in.jsonl", '{"MRN": "7", "id": "x", "Dictation": "Café"}'),
    ],
)
@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_columns_and_an_encoding_by_name(tmp_path, name, content, encoding):
    (path := tmp_path / name).write_bytes(content.encode(encoding))
    words = ["convert", str(path), "--text-column", "dictation", "--id-column", "MRN"]
    assert "--encoding" in CliRunner().invoke(main, words).stderr
    result = CliRunner().invoke(main, [*words, "--encoding", encoding])
    assert (
        result.stdout
        == '{"id": "7", "text": "Café", "spans": [], "MRN": "7", "document_id": "x"}\n'
    )
    with pytest.raises(InputError, match="--id-column"):
        seqcrf.read(path, encoding=encoding, text_column="Dictation", id_column="absent")


def test_a_title_joins_its_abstract(read):
    content = "pmid,title,abstract\n1,Gout in men,We saw forty.\n"
    assert read(content, "in.csv") == [
        Document("1", "Gout in men We saw forty.", meta={"title_end": 11})
    ]
    assert read(content, "in.csv", {"text_column": "abstract"})[0].text == "We saw forty."


@pytest.mark.parametrize(("name", "by"), [("in.tsv", "\t"), ("in.csv", ",")])
def test_stray_quotes_do_not_swallow_rows(read, name, by):
    with pytest.raises(InputError, match=r"line 2: .* join 3 rows"):
        read('id|text\n1|"It hurts\n2|Rash.\n3|A cut of 2"\n'.replace("|", by), name)
    (document,) = read('id|text\n1|"Drugs:\naspirin|81 mg"\n'.replace("|", by), name)
    assert document.text == f"Drugs:\naspirin{by}81 mg"


def test_every_row_has_its_documents_fields_and_every_attribute_a_column(tmp_path):
    late = Span(5, 9, "D", "rash", None, "D2", "Exanthema", 0.5, {"negated": "yes"})
    documents = [
        Document("1", "Well.", meta={"fields": {"patient": "P1"}}),
        Document("2", "gout rash", [Span(0, 4, "D"), late], meta={"fields": {"patient": "P2"}}),
        Document("3", "Well.", meta={"fields": {"name": "Lee", "label": "urgent"}}),
    ]
    assert not seqcrf.write(documents, tmp_path / "out.csv")
    with open(tmp_path / "out.csv", newline="") as stream:
        rows = list(csv.DictReader(stream))
    assert [row["patient"] for row in rows] == ["P1", "P2", "P2", ""]
    assert (rows[2]["name"], rows[2]["negated"]) == ("Exanthema", "yes")
    assert (rows[3]["document_name"], rows[3]["document_label"]) == ("Lee", "urgent")


def test_a_workbook_holds_text_as_text(tmp_path):
    openpyxl = pytest.importorskip("openpyxl")
    text = "=1+1\r\n\x0c_x0041_ gout "
    documents = [Document("007", text, [Span(0, 4, "#N/A", "=1+1", 0.5)])]
    path = tmp_path / "out.xlsx"
    assert not seqcrf.write(documents, path)
    assert seqcrf.read(path) == documents
    row = openpyxl.load_workbook(path).active[2]
    assert [cell.data_type for cell in row] == list("ssnnssnn")
    with pytest.raises(InputError, match="32,767"):
        seqcrf.write([Document("long", "a" * 40_000)], path)
    assert seqcrf.read(path) == documents


def test_a_workbook_as_people_make_it(tmp_path, caplog):
    book = pytest.importorskip("openpyxl").Workbook()
    day = datetime.datetime(2020, 1, 2)
    for row in ["Ward notes"], [], ["Note ID", "Seen", "Text"], [7, day, "Gout."], [], [8]:
        book.active.append(row)
    book.create_sheet("More")
    book.save(tmp_path / "in.xlsx")
    one, two = seqcrf.read(tmp_path / "in.xlsx")
    assert one == Document("7", "Gout.", meta={"fields": {"Seen": "2020-01-02 00:00:00"}})
    assert (two.id, two.text) == ("8", "") and not caplog.text


def test_a_workbook_loses_no_sheet_note_or_zero(tmp_path, caplog):
    book = pytest.importorskip("openpyxl").Workbook()
    for name, rows in {
        "Jan": [["id", "text"], [7, "=== Gout ==="], [8, 0], [9, "=B2"]],
        "Key": [["code", "meaning"], [1, "Male"]],
        "Feb": [["February"], ["ID", "Text"], [10, "Rash."]],
        "Old": [["id", "text"], [11, "Hidden."]],
    }.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book["Jan"]["A2"].number_format, book["Old"].sheet_state = "0000", "hidden"
    book.save(tmp_path / "in.xlsx")
    found = {each.id: each.text for each in seqcrf.read(tmp_path / "in.xlsx")}
    assert found == {"0007": "=== Gout ===", "8": "0", "9": "=B2", "10": "Rash."}
    assert "than the first: 2" in caplog.text and "as typed): 2" in caplog.text


def test_a_partitioned_parquet_folder_with_bytes(tmp_path):
    arrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    table = arrow.table(
        {"mrn": ["a/7", None], "hash": [b"\xff", b"x"], "text": [b"Gout.", b"Well."]}
    )
    parquet.write_to_dataset(table, tmp_path, partition_cols=["mrn"])
    (tmp_path / "_SUCCESS").touch()
    assert {each.text: each.meta["fields"] for each in seqcrf.read(tmp_path)} == {
        "Gout.": {"hash": "ff", "mrn": "a/7"},
        "Well.": {"hash": "x", "mrn": ""},
    }


def test_a_mention_parted_from_its_text_says_so(read):
    with pytest.raises(InputError, match=r"line 2: .* rows together"):
        read("id,text,start,end,label\n1,,0,4,D\n", "in.csv")


def test_parquet_with_a_list_of_spans(tmp_path):
    arrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    spans = [[{"start": 0, "end": 4, "label": "D"}], None]
    table = arrow.table({"id": [1, 2], "text": ["Gout.", "Well."], "spans": spans})
    parquet.write_table(table, tmp_path / "in.parquet")
    wanted = [Document("1", "Gout.", [Span(0, 4, "D", "Gout")]), Document("2", "Well.")]
    assert seqcrf.read(tmp_path / "in.parquet") == wanted


@pytest.mark.parametrize(("extra", "module"), [("xlsx", "openpyxl"), ("parquet", "pyarrow")])
def test_a_missing_extra_is_named(tmp_path, monkeypatch, extra, module):
    for name in module, f"{module}.parquet":
        monkeypatch.setitem(sys.modules, name, None)
    with pytest.raises(InputError, match=rf"seqcrf\[{extra}\]"):
        seqcrf.write([], path := tmp_path / f"out.{extra}")
    assert not path.exists()
    path.touch()
    with pytest.raises(InputError, match=rf"seqcrf\[{extra}\]"):
        seqcrf.read(path)


@pytest.mark.parametrize(("name", "format"), [("a.docx", None), ("a.xls", None), ("a.xlsx", "csv")])
def test_no_format_goes_under_another_formats_name(tmp_path, name, format):
    with pytest.raises(InputError, match="choose another name or format"):
        seqcrf.write([], tmp_path / name, format)
