"""Each format's particulars, on small invented files and on the real corpora."""

import csv
import gzip
import json
import os
import re
import subprocess
import sys

import pytest
from bioc import biocjson, biocxml, brat, pubtator, validate
from click.testing import CliRunner

from seqcrf import formats
from seqcrf.base.errors import InputError
from seqcrf.cli import main
from seqcrf.formats.common import source
from seqcrf.text.document import Document
from seqcrf.text.span import Span

PUBTATOR = (
    "7|t|Gout.\n7|a|Hip and knee pain.\n7\t0\t4\tGout\tDisease\tD1\n"
    "7\t6\t23\tHip and knee pain\tSign\tD2|D3\tHip pain|knee pain\n7\tCID\tD1\tD2\n\n"
)
CONLL = "Bad\tO\nhay\tB-D\nfever\tI-D\n\nGout\tB-D\n.\tO\n\n"


def found(documents):
    return [(span.text, span.label) for document in documents for span in document.spans]


def convert(content, *options):
    return CliRunner().invoke(main, ["convert", "-", *options], input=content)


def bioc_xml(*passages):
    body = "".join(f"<passage>{each}</passage>" for each in passages)
    return f"<collection><document><id>1</id>{body}</document></collection>"


def test_pubtator_is_written_back_whole():
    result = convert(convert(PUBTATOR, "--to", "jsonl").stdout, "--to", "pubtator")
    assert (result.stdout, result.stderr) == (PUBTATOR, "")


def test_a_conversion_says_what_it_left_out():
    message = convert(PUBTATOR, "--to", "conll").stderr
    assert "identifiers: 2" in message and "relation rows: 1" in message


@pytest.mark.parametrize("content", [PUBTATOR, CONLL])
@pytest.mark.parametrize(
    "change",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r").rstrip(),
        lambda text: text.replace("\t", " "),
        lambda text: text.replace("\n", "  \n"),
        lambda text: "My small corpus\n\n" + text.replace("\n\n", "\n \n\n"),
    ],
)
def test_files_as_people_save_them(read, content, change):
    assert found(read(change(content))) == found(read(content)) != []


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (PUBTATOR.replace("\t0\t4", "\t1\t5"), "line 3: offsets 1-5 hold 'out.', not 'Gout'"),
        (PUBTATOR.replace("\t23", "\t99"), "line 4: offsets 6-99 are not a stretch"),
        (PUBTATOR.replace("7|t|", "7 t "), "line 2: expected ID"),
        (PUBTATOR.replace("7\t0", "8\t0"), "line 3: expected a tab-separated row"),
        (CONLL.replace("fever\tI-D", "fever"), "line 3: 'fever' does not have the 2 columns"),
        (CONLL.replace("\t", ","), "line 1: 'Bad,O' does not have the 2 columns"),
        (re.sub(r"(.+)\t(.+)", r"\2\t\1", CONLL), "tags are not in the last column"),
        (CONLL.replace("I-D", "ID"), "line 3: 'ID' is not a tag"),
        ('{"text": "a"}\n{"text": "b}\n', "line 2: not valid JSON"),
        ('{"body": "a"}', 'no "text"'),
        ('{"text": "\\ud800"}', "not UTF-8"),
        (b"caf\xe9", "not UTF-8"),
        ("note".encode("utf-16"), "UTF-16"),
        ('<?xml version="1.0"?><html/>', "neither BioC nor"),
        ("id,text\n1,fever, then rash\n", "line 2: this row has more cells"),
        ('id,text\n1,"fever\n2,rash\n', "line 2: this row cannot be read"),
    ],
)
def test_damage_is_named_not_taken_for_text(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


@pytest.mark.parametrize(
    "prose",
    [
        *("", " \n", "Blood type O", "Vitamin B-12\nOral L-dopa\n", "CHEST PAIN\nNO FEVER\n" * 30),
        *("Aspirin\tPO\nHeparin\tIV\n" * 30, "Plan B\nType O\nStage I\n", "Notes\nShe is well.\n"),
        *("<b>Pain</b> in the knee", "[**2012-3-4**] Seen today.", "BP 120\nHR 80\n" * 30),
        "I slept.\nI ate.\n" * 20,
        "Mother O\nFather O\nVitamin B-12\n",
    ],
)
def test_prose_is_text(read, prose):
    assert read(prose) == [Document("in", prose)]


def test_a_text_file_is_one_document_whatever_its_size(read):
    (document,) = read(gzip.compress(b"word " * 50 + b"\n") * 600, "in.txt.gz")
    assert document.text == ("word " * 50 + "\n") * 600


@pytest.mark.parametrize(
    "tags", ["B-D I-D", "I-D I-D", "B-D E-D", "B-D L-D", "b-D i-D", "D D", "D-B D-I", "B_D I_D"]
)
def test_conll_in_any_scheme(read, tags):
    content = "a O\nb O\nhay {}\nfever {}\nc O\n".format(*tags.split())
    assert found(read(content, "in.conll")) == [("hay fever", "D")]


def test_conll_as_it_is_found(read):
    one, two = read(
        "-DOCSTART- -X- O\n\n# a comment\n# # O\n5 CD B-N\n\n#\tSYM\tO\nNew York\tNNP\tB-P\n"
        "-DOCSTART- -X- O\nx\xa0y NN O\n"
    )
    assert (one.text, two.text) == ("# 5\n# New York", "x\xa0y")
    assert one.sentences == [[(0, 1), (2, 3)], [(4, 5), (6, 14)]]
    assert one.meta == {"columns": [["#", "CD", "SYM", "NNP"]], "comments": [[0, "# a comment"]]}
    assert found([one]) == [("5", "N"), ("New York", "P")]
    assert read(re.sub(r"\S+", r'"\g<0>"', CONLL)) == read(CONLL)
    assert read("word\ttag\n" + CONLL) == read(CONLL)
    assert read("Bad\ngout\n", "in.conll") == [Document("in-1", "Bad gout", [], [[(0, 3), (4, 8)]])]
    assert read("1 Bad O\n2 gout B-D\n3 . O\n")[0].text == "Bad gout ."


def test_parts_of_speech_are_judged_by_the_file(read):
    documents = read("The DT\nold JJ\ndog NN\n\nOh O\n")
    assert [document.per_token for document in documents] == [True, True]
    assert [label for _, label in found(documents)] == ["DT", "JJ", "NN", "O"]


def test_conll_keeps_a_mention_that_crosses_a_sentence_end(tmp_path):
    document = Document("1", "It is gout. Pain is mild. Go home.", [Span(6, 16, "D")])
    formats.write([document], tmp_path / "out.conll")
    assert formats.read(tmp_path)[0].text == "It is gout . Pain is mild .\nGo home ."


def test_conll_keeps_short_documents_apart(read, tmp_path):
    documents = read("".join(f"-DOCSTART- O\n{each}" for each in ("a O\n", "b O\n", CONLL)))
    formats.write(documents, path := tmp_path / "in.txt", "conll")
    assert formats.read(path) == documents


def test_prodigy_and_doccano(read, caplog):
    span = {"start": 0, "end": 4, "label": "D", "token_start": 0}
    records = [
        {"spans": [span], "answer": "accept", "meta": {"ward": 3}},
        {"spans": [span], "answer": "reject"},
        {"id": 5, "label": [[0, 4, "D"]]},
        {"entities": [{"id": 1, "label": "D", "start_offset": 0, "end_offset": 4}]},
        {"label": ["urgent"]},
    ]
    records = [{"text": "Gout."} | record for record in records]
    for content in "\n".join(map(json.dumps, records)), json.dumps(records, indent=1):
        documents = read(content, "in.json")
        assert found(documents) == [("Gout", "D")] * 3
        assert documents[0].meta["fields"]["meta"] == {"ward": 3}
    assert '"reject" or "ignore": 1' in caplog.text and "spans' 'token_start': 1" in caplog.text


def test_brat_fragments_nesting_and_rows(read, tmp_path):
    rows = (
        "T1\tPart 0 4;15 18\tleft arm\nT2\tPart 9 14;15 18\tright arm\nT3\tSide 0 4\tleft\n"
        "R1\tOf Arg1:T3 Arg2:T1\nA1\tSure R1\n"
    )
    (document,) = read("left and right\narm", ann=rows)
    assert found([document]) == [
        *(("left", "Part"), ("arm", "Part"), ("right\narm", "Part"), ("left", "Side"))
    ]
    assert not formats.write([document], tmp_path / "out", "brat")
    assert (tmp_path / "out" / "in.ann").read_text() == rows
    document.spans.pop()
    losses = formats.write([document], tmp_path / "out", "brat")
    assert losses == {"brat rows about mentions that are gone": 2}


@pytest.mark.parametrize("offsets", ["6 10", "4 8"])
def test_brat_offsets_with_or_without_carriage_returns(read, offsets):
    assert found(read("a\r\nb\r\ngout", ann=f"T1\tD {offsets}\tgout\r\n")) == [("gout", "D")]


def test_i2b2_in_two_folders(tmp_path):
    text, row = "Plan :\n\nTreat  Hay fever .\n", 'c="hay fever" 3:1 3:2||t="problem"\n'
    asserted = row.replace("\n", '||a="absent"\n')
    for name, content in ("txt/a.txt", text), ("concept/a.con", row), ("ast/a.ast", asserted):
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text(content)
    documents = formats.read(tmp_path)
    assert found(documents) == [("Hay fever", "problem")]
    assert formats.read(tmp_path / "concept") == formats.read(tmp_path / "txt") == documents
    assert not formats.write(documents, tmp_path / "out", "i2b2")
    assert documents[0].spans[0].attributes == {"assertion": "absent", "negated": "yes"}
    assert [path.read_text() for path in sorted(tmp_path.glob("out/a.*"))] == [asserted, row, text]


@pytest.mark.parametrize(("passage", "start", "length"), [(7, 12, 7), (9, 15, 8)])
def test_bioc_in_characters_or_bytes(read, passage, start, length):
    content = bioc_xml(
        "<offset>0</offset><text>α or β</text>",
        f"<offset>{passage}</offset><text>Café Sjögren</text><annotation><text>Sjögren</text>"
        f'<infon key="type">D</infon><location offset="{start}" length="{length}"/></annotation>',
    )
    (document,) = read(content)
    assert (document.text, document.spans) == (
        "α or β Café Sjögren",
        [Span(12, 19, "D", "Sjögren")],
    )
    with pytest.raises(InputError, match="not 'Sjögren'"):
        read(content.replace(f'"{start}"', '"10"'))


def test_the_bioc_package_reads_what_is_written(read, tmp_path):
    documents = read(PUBTATOR)
    wanted = [(span.start, span.text, span.label) for span in documents[0].spans]
    for name, peer in ("a.xml", biocxml), ("a.json", biocjson):
        formats.write(documents, tmp_path / name, "bioc")
        collection = peer.loads((tmp_path / name).read_text())
        validate(collection)
        seen = [a for passage in collection.documents[0].passages for a in passage.annotations]
        assert [(a.total_span.offset, a.text, a.infons["type"]) for a in seen] == wanted
        assert read(peer.dumps(collection))[0].spans == documents[0].spans
    formats.write(documents, tmp_path / "brat", "brat")
    rows = (tmp_path / "brat" / "7.ann").read_text()
    seen = brat.loads_ann(rows).entities
    assert [(each.total_span[0], each.text, each.type) for each in seen] == wanted


def test_conllu_words_inside_tokens(read):
    rows = ["1-2 can't", "1 ca", "2 n't", "2.1 gap", "3 go", "4 ."]
    miscs = ["_", "_", "_", "_", "SpaceAfter=No|NE=B-X", "_"]
    lines = ["\t".join([*a.split(), *"_" * 7, b]) for a, b in zip(rows, miscs, strict=True)]
    (document,) = read("# sent_id = s\n" + "\n".join(lines))
    assert (document.id, document.text, found([document])) == ("s", "can't go.", [("go", "X")])
    assert document.sentences == [[(0, 2), (2, 5), (6, 8), (8, 9)]]


def test_pubmed(read):
    content = (
        '<?xml version="1.0"?><!DOCTYPE PubmedArticleSet SYSTEM "absent.dtd"><PubmedArticleSet>'
        "<PubmedArticle><MedlineCitation><PMID>9</PMID><Article><ArticleTitle><i>E. coli</i>."
        '</ArticleTitle><Abstract><AbstractText Label="AIM">p &lt; 1.</AbstractText><AbstractText>'
        "More.</AbstractText></Abstract></Article></MedlineCitation></PubmedArticle>"
        "<DeleteCitation><PMID>3</PMID></DeleteCitation></PubmedArticleSet>"
    )
    (document,) = read(gzip.compress(content.encode()), "in.xml.gz")
    assert (document.id, document.text) == ("9", "E. coli. AIM: p < 1. More.")


@pytest.mark.parametrize("delimiter", ",;\t")
def test_an_export_with_a_title_and_blank_rows(read, delimiter):
    content = 'Notes\n\nWard|Note ID|TEXT\nA|7|"Said ""no"",\r\nleft."\n||\nB|8|\n'
    one, two = read(content.replace("|", delimiter), "in.tsv" if delimiter == "\t" else "in.csv")
    assert one == Document("7", 'Said "no",\r\nleft.', meta={"fields": {"Ward": "A"}})
    assert (two.id, two.text) == ("8", "")


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@A1", "\t=1", " =1", "'=1"])
def test_text_cannot_become_a_formula(tmp_path, text):
    spans = [Span(0, len(text), "=L", text, identifier="@I")]
    document = Document("=id", text, spans, meta={"fields": {"=key": text}})
    formats.write([document], tmp_path / "out.csv")
    with open(tmp_path / "out.csv", newline="") as stream:
        cells = [cell for row in csv.reader(stream) for cell in row]
    assert not [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@"))]
    assert formats.read(tmp_path)[0].spans == spans


def test_ids_stay_inside_the_folder(tmp_path):
    ids = ["../up", str(tmp_path / "absolute"), "..", "", "a", "a", ".hidden", "é" * 300, "\0"]
    formats.write([Document(name, str(n)) for n, name in enumerate(ids)], tmp_path / "out", "brat")
    assert [path.name for path in tmp_path.iterdir()] == ["out"]
    assert sorted(each.text for each in formats.read(tmp_path / "out")) == list("012345678")


@pytest.mark.parametrize("format", ["jsonl", "brat"])
def test_a_failure_leaves_the_old_output(tmp_path, format):
    formats.write([Document("1", "old")], tmp_path / "out", format)
    before = sorted(tmp_path.rglob("*"))
    with pytest.raises(InputError, match="span 0-9"):
        formats.write(
            [Document("2", "a"), Document("3", "b", [Span(0, 9, "D")])], before[0], format
        )
    assert sorted(tmp_path.rglob("*")) == before
    assert formats.read(tmp_path) == [Document("1", "old")]


def test_notes_are_not_replaced_by_their_tokens(read, tmp_path):
    with pytest.raises(InputError, match="a different text"):
        formats.write(read("Gout, again."), tmp_path, "i2b2")
    assert (tmp_path / "in.txt").read_text() == "Gout, again."


def test_highlight_disarms_control_characters(capsys, monkeypatch):
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    formats.write(
        [Document("1", "gout\x1b[2J\x9b\r!", [Span(0, 4, "D", "", 0.5)])], None, "highlight"
    )
    shown = "\x1b[1;31m[gout]\x1b[0m\x1b[2;31m(D 0.50)\x1b[0m\\x1b[2J\\x9b\\r!\n"
    assert capsys.readouterr().out == shown


def test_one_bad_document_costs_no_other(tmp_path):
    (tmp_path / "a.jsonl").write_bytes(b'{"text":"1"}\n{"te\n{"text":"\xff"}\n{"text":"2"}\n')
    (tmp_path / "b.txt").write_text(PUBTATOR.replace("\t23", "\t22") + "8|t|3\n")
    (tmp_path / "c.txt.gz").write_text("not gzip")
    (tmp_path / "d.txt").write_text("4")
    errors = []
    assert [each.text for each in formats.stream(tmp_path, on_error=errors.append)] == list("1234")
    places = [str(error).removeprefix(f"{tmp_path}/").split(":")[0] for error in errors]
    assert places == ["a.jsonl, line 2", "a.jsonl, line 3", "b.txt, line 4", "c.txt.gz"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('<!DOCTYPE c [<!ENTITY a "aa"><!ENTITY b "&a;&a;">]>' + bioc_xml("&b;"), "entity 'a'"),
        ('<!DOCTYPE c SYSTEM "absent.dtd">' + bioc_xml("<text>&b;</text>"), "entity 'b'"),
        (bioc_xml("<a>" * 1000), "nested deeper"),
        (bioc_xml('<a b="' + "c" * 2_000_000), "tag is longer"),
        ('{"text": "", "a": ' + "[" * 100_000, "nested over"),
    ],
    ids=range(5),
)
def test_hostile_files_are_refused(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


@pytest.mark.parametrize(
    "content",
    ["a" * 300_000, '{"text": "' + "a" * 300_000, "a O\n" * 100_000, bioc_xml("<a/>" * 100_000)],
    ids=range(4),
)
def test_the_size_limit(read, monkeypatch, content):
    monkeypatch.setattr(source, "MAX_CHARACTERS", 100_000)
    with pytest.raises(InputError, match="longer than the limit"):
        read(content)


def test_reading_is_lazy_and_loads_no_numba():
    code = (
        "import sys; from seqcrf import formats; first = next(formats.stream('-'));"
        "print(first.text, 'numba' in sys.modules, len(sys.stdin.buffer.read()))"
    )
    lines = b'{"text": "a"}\n' * 100_000
    run = subprocess.run([sys.executable, "-c", code], input=lines, capture_output=True, check=True)
    text, has_numba, unread = run.stdout.split()
    assert (text, has_numba) == (b"a", b"False") and int(unread) > 0.9 * len(lines)


@pytest.mark.parametrize(
    ("path", "format", "documents", "spans"),
    [
        ("ncbi-disease/NCBItrainset_corpus.txt", "pubtator", 593, 5145),
        ("bc5cdr/CDR_TestSet.PubTator.txt", "pubtator", 500, 9809),
        ("genia-pos/test.tsv", "conll", 2036, 50556),
        ("conll2000/test.txt", "conll", 2012, 23852),
        ("formats/brat", "brat", 4, 349),
        ("formats/i2b2", "i2b2", 1, 58),
        ("formats/bioc/everything.xml", "bioc", 2, 5),
        ("formats/bioc/everything.json", "bioc-json", 2, 5),
        ("formats/conllu", "conllu", 13, 4007),
    ],
)
def test_real_corpora_are_written_back_whole(corpora, tmp_path, path, format, documents, spans):
    original = formats.read(corpora / path)
    assert (len(original), len(found(original))) == (documents, spans)
    target = tmp_path / (corpora / path).stem
    assert set(formats.write(original, target, format)) <= {"document ids"}
    assert formats.read(target) == original


def test_real_pubtator_as_the_bioc_package_reads_it(corpora):
    path = corpora / "bc5cdr" / "CDR_TestSet.PubTator.txt"
    for ours, theirs in zip(formats.read(path), pubtator.loads(path.read_text()), strict=True):
        assert ours.text == f"{theirs.title} {theirs.abstract}"
        assert {(s.start, s.end, s.label) for s in ours.spans} == {
            (a.start, a.end, a.type) for a in theirs.annotations
        }


def test_a_label_is_one_label_in_either_unicode_form(read):
    record = {"text": "ab", "label": [[0, 1, "L\xe9sion"], [1, 2, "Le\u0301sion"]]}
    assert found(read(json.dumps(record))) == [("a", "L\xe9sion"), ("b", "L\xe9sion")]


def test_converting_without_tokens_loads_no_numpy():
    command = [sys.executable, "-X", "importtime", "-m", "seqcrf", "convert", "-", "--to", "bioc"]
    done = subprocess.run(command, input=PUBTATOR, capture_output=True, text=True, check=True)
    assert "seqcrf.formats" in done.stderr and "numpy" not in done.stderr


@pytest.mark.parametrize("innermost", ["", "1"])
def test_json_may_nest_100_deep_and_no_more(read, innermost):
    def nested(depth):
        return '{"text": "a", "b": ' + "[" * (depth - 1) + innermost + "]" * (depth - 1) + "}"

    assert read(nested(100))[0].text == "a"
    with pytest.raises(InputError, match="nested over 100"):
        read(nested(101))


@pytest.mark.parametrize(
    ("own", "message"),
    [
        ({"sentences": [[[0, 1], [2]]]}, r"is \[2\]; it must be a list of 2"),
        ({"sentences": [[[0, 1], [2, True]]]}, "is True; it must be a whole number"),
        ({"meta": {"bioc": {"infons": {"a": "b", "c": 1}}}}, "'c' is 1; it must be a string"),
        ({"meta": {"bioc": {"passages": [{}, {"text": []}]}}}, "'text' is .*must be a string"),
    ],
)
def test_the_part_of_a_record_with_the_wrong_shape_is_named(read, own, message):
    with pytest.raises(InputError, match=message):
        read(json.dumps({"text": "a b", "spans": [], "seqcrf": own}))


def test_bioc_json_with_nulls_and_numbers(read):
    infons = {"Type": "D", "identifier": None, "MESH": 12, "valid": True}
    annotation = {"id": 1, "infons": infons, "locations": [{"offset": 0, "length": 4}]}
    passage = {"offset": 0, "text": "Gout", "sentences": None, "annotations": [annotation]}
    (document,) = read(json.dumps({"PubTator3": [{"id": 7, "passages": [passage]}]}))
    assert (document.id, document.spans) == ("7", [Span(0, 4, "D", "Gout", None, "12")])


def test_bioc_xml_escapes_text_and_attributes(read, tmp_path):
    odd = "<a&b>\"'\t\r\n]]>"
    annotation = {"id": odd, "infons": {odd: odd}, "locations": [{"offset": 0, "length": 2}]}
    documents = read(json.dumps({"passages": [{"text": odd, "annotations": [annotation]}]}))
    assert not formats.write(documents, tmp_path / "out.xml")
    assert formats.read(tmp_path / "out.xml") == documents


def test_a_folder_that_cannot_be_listed_is_not_skipped(tmp_path, monkeypatch):
    def scandir(path, real=os.scandir):
        if path.name == "locked":
            raise PermissionError
        return real(path)

    (tmp_path / "locked").mkdir()
    (tmp_path / "a.txt").write_text("gout")
    with monkeypatch.context() as patch, pytest.raises(InputError, match="locked: no permission"):
        patch.setattr(os, "scandir", scandir)
        formats.read(tmp_path)
