"""What annotation tools really export, and what a span carries through each format."""

import json
import re
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

import seqcrf
from seqcrf import Document, InputError, Span
from seqcrf.formats.common.mentions import mention
from seqcrf.formats.common.offsets import by_quotes

TEXT = "She has gout and takes aspirin."
LINKED = Span(
    *(8, 12, "problem", "gout", 0.9, "MESH:D1|2", "Gout|Podagra", 0.8),
    {"negated": "yes", "section": "Past History: 100%25", "type": "chronic"},
)


def words(documents):
    return [span.text for document in documents for span in document.spans]


def in_a_browser(text, at, crlf_as_one=True):
    before = text[:at].replace("\r\n", "\n") if crlf_as_one else text[:at]
    return len(before.encode("utf-16-le")) // 2


@pytest.mark.parametrize("opening", ["😊 😷😷 ", "Seen.\r\nWell.\r\nFed.\r\n", "😊\r\n😊 😊 ", ""])
@pytest.mark.parametrize("count", [in_a_browser, lambda text, at: at])
def test_offsets_that_quote_nothing_are_counted_to_fit_words(read, opening, count):
    text = opening + TEXT
    places = [(text.index(each), text.index(each) + len(each)) for each in ("gout", "aspirin")]
    label = [[count(text, start), count(text, end), "D"] for start, end in places]
    assert words(read(json.dumps({"text": text, "label": label}))) == ["gout", "aspirin"]


def test_offsets_that_fit_two_ways_follow_the_file_or_are_refused(read):
    doubtful = json.dumps({"text": "😊😊😊😊 hip leg", "label": [[9, 12, "D"]]})
    clear = json.dumps({"text": "😊 gout now", "label": [[3, 7, "D"]]})
    with pytest.raises(InputError, match="'leg' or 'hip'"):
        read(doubtful)
    assert words(read(f"{clear}\n{doubtful}")) == ["gout", "hip"]
    assert words(read(doubtful.replace("label", "spans"))) == ["leg"]


@given(st.lists(st.sampled_from(["a", "😊", "\r\n", "\n"])), st.booleans())
def test_any_browser_offset_finds_its_place(pieces, crlf_as_one):
    text = "".join(pieces) + "gout\r\n😊"
    start = text.index("gout")
    edges = [in_a_browser(text, at, crlf_as_one) for at in (start, start + 4)]

    def build(place):
        return [mention(text, *map(place, edges), "D", "gout")]

    assert by_quotes(text, build) == [Span(start, start + 4, "D", "gout")]


@pytest.mark.parametrize(
    ("text", "start"), [("\ufeffa gout", 3), ("\ufeffa gout", 2), ("😊 gout", 3)]
)
def test_brat_may_count_a_mark_or_utf16(read, text, start):
    assert words(read(text, ann=f"T1\tD {start} {start + 4}\tgout\n")) == ["gout"]


def test_but_no_mark_that_is_not_there(read):
    with pytest.raises(InputError, match=r"in.ann, line 2: offsets 3-7"):
        read("a gout.", ann="\nT1\tD 3 7\tgout\n")


ITEM = {"start": 8, "end": 12, "text": "gout", "labels": ["problem"]}
ANNOTATION = {"result": [{"id": "a", "from_name": "ner", "type": "labels", "value": ITEM}]}


@pytest.mark.parametrize(
    "record",
    [
        {"text": TEXT, "ents": [{"start": 8, "end": 12, "label": "problem"}]},
        {"text": TEXT, "spans": {"sc": [{"start": 8, "end": 12, "label": "problem"}]}},
        {"text": TEXT, "label": [[7, 13, "problem"]], "labels": [0, 1, 0]},
        [{"text": TEXT, "ner": [ITEM], "annotator": 1}],
        [{"data": {"ner": TEXT}, "annotations": [ANNOTATION], "predictions": [3]}],
        [{"data": {"text": TEXT}, "annotations": [ANNOTATION, {"was_cancelled": True}]}],
    ],
)
def test_other_tools_json(read, record):
    (document,) = read(json.dumps(record), "in.json")
    assert document.spans == [Span(8, 12, "problem", "gout")] and document.annotated


def test_label_studios_csv_choices_and_unopened_tasks(read):
    cell = json.dumps([ITEM]).replace('"', '""')
    table = f'text,ner,annotator,annotation_id\n{TEXT},"{cell}",1,1\nRash.,,,\n'
    assert [(words([d]), d.annotated) for d in read(table, "in.csv")] == [
        (["gout"], True),
        ([], False),
    ]
    choice = {"id": "a", "from_name": "negated", "value": {"start": 8, "choices": ["no"]}}
    tasks = [
        {"data": {"text": TEXT}, "annotations": [{"result": [*ANNOTATION["result"], choice]}]},
        {"data": {"text": TEXT}, "annotations": [], "predictions": [ANNOTATION]},
    ]
    done, predicted = read(json.dumps(tasks), "in.json")
    assert done.spans[0].attributes == {"negated": "no"}
    assert (words([predicted]), predicted.annotated) == (["gout"], False)


def test_label_studio_gets_predictions(tmp_path):
    seqcrf.write(
        [Document("7", TEXT, [Span(8, 12, "problem", "", 0.9)])], tmp_path / "a", "label-studio"
    )
    (task,) = json.loads((tmp_path / "a").read_text())
    assert task["data"] == {"id": "7", "text": TEXT} and "annotations" not in task
    assert task["predictions"][0]["result"] == [
        {"id": "s1", "from_name": "label", "to_name": "text", "type": "labels"}
        | {"value": ITEM, "score": 0.9}
    ]


def test_label_studio_keeps_no_code_for_a_region_that_was_moved(read, tmp_path, caplog):
    span = Span(8, 12, "problem", identifier="X:1", attributes={"negated": "no"})
    seqcrf.write([Document("7", TEXT, [span])], tmp_path / "a", "label-studio")
    (task,) = json.loads((tmp_path / "a").read_text())
    task["annotations"] = task.pop("predictions")
    assert read(json.dumps([task]), "in.json")[0].spans[0].identifier == "X:1"
    value = task["annotations"][0]["result"][0]["value"]
    value |= {"start": 4, "text": TEXT[4:12]}
    (moved,) = read(json.dumps([task]), "in.json")[0].spans
    assert (moved.identifier, moved.attributes) == (None, span.attributes)
    assert "words were changed: 1" in caplog.text
    value["labels"] = []
    with pytest.raises(InputError, match=r"task 12: .* no label"):
        read(json.dumps([task | {"id": 12}]), "in.json")


def test_label_studios_flat_exports_give_a_task_once(read, caplog):
    rows = [(1, 9, "Gout."), (1, 8, "Gout."), (2, 7, "Gout.")]
    keys = "id", "annotation_id", "text"
    table = "\n".join(",".join(map(str, row)) for row in [keys, *rows])
    records = json.dumps([dict(zip(keys, row, strict=True)) for row in rows])
    for documents in read(table, "in.csv"), read(records, "in.json"):
        assert [int(each.meta["fields"]["annotation_id"]) for each in documents] == [9, 7]
    assert caplog.text.count("earlier annotations of the same task: 1") == 2


def test_a_null_text_is_called_null(read):
    with pytest.raises(InputError, match='"text" is null'):
        read('{"id": 1, "text": null}')


@pytest.mark.parametrize(
    "format", ["jsonl", "csv", "tsv", "xlsx", "parquet", "bioc", "bioc-json", "label-studio"]
)
def test_a_span_survives_whole(tmp_path, format):
    pytest.importorskip({"xlsx": "openpyxl", "parquet": "pyarrow"}.get(format, "json"))
    spans = [LINKED, Span(23, 30, "drug", "aspirin")]
    assert not seqcrf.write([Document("1", TEXT, spans)], tmp_path / "out", format)
    assert seqcrf.read(tmp_path / "out", format)[0].spans == spans


@pytest.mark.parametrize(
    ("format", "changes", "attributes_lost"),
    [
        ("brat", {}, 0),
        ("pubtator", {"name": None, "attributes": None}, 3),
        ("i2b2", {"identifier": None, "name": None}, 2),
    ],
)
def test_or_what_does_not_is_counted(tmp_path, format, changes, attributes_lost):
    losses = seqcrf.write([Document("1", TEXT, [LINKED])], tmp_path / "out", format)
    wanted = replace(LINKED, confidence=None, link_confidence=None, **changes)
    if format == "i2b2":
        wanted.attributes = {"assertion": "absent", "negated": "yes"}
    assert seqcrf.read(tmp_path / "out", format)[0].spans == [wanted]
    assert losses["span attributes"] == attributes_lost and losses["links' confidences"] == 1
    assert losses["concepts' names"] == ("name" in changes)


def test_people_see_codes_and_notable_attributes(tmp_path):
    span = replace(LINKED, attributes={"negated": "yes", "uncertain": "no"})
    for format in "highlight", "html":
        seqcrf.write([Document("1", TEXT, [span])], tmp_path / "out", format)
        shown = (tmp_path / "out").read_text("utf-8")
        assert "MESH:D1|2 Gout|Podagra 0.80" in shown and "negated" in shown
        assert "uncertain" not in shown


def test_brat_attributes_and_its_configuration(read, tmp_path):
    rows = (
        "T1\tSign 8 12\tgout\nT2\tDrug 23 30\taspirin\nA1\tPOLARITY E1 NEG\nA2\tDoubted T2\n"
        "E1\tSign:T1 Cause2:T2\nR1\tTreats Arg1:T2 Arg2:E1\n"
    )
    (document,) = read(TEXT, ann=rows)
    assert [span.attributes for span in document.spans] == [{"POLARITY": "NEG"}, {"Doubted": "yes"}]
    assert not seqcrf.write([document], tmp_path / "out", "brat")
    assert (tmp_path / "out/in.ann").read_text() == rows
    seqcrf.write([Document("more", "rash", [Span(0, 4, "Skin")])], tmp_path / "out", "brat")
    lines = (tmp_path / "out/annotation.conf").read_text().splitlines()
    assert lines[:4] == ["[entities]", "Drug", "Skin", ""]
    assert {"Sign\tCause*:<ANY>", "Treats\tArg1:<ANY>, Arg2:<ANY>"} < set(lines)
    anything = "Arg:<ENTITY>|<EVENT>|<RELATION>"
    assert lines[-2:] == [f"Doubted\t{anything}", f"POLARITY\t{anything}, Value:NEG"]


def test_brat_offers_labels_and_values_that_no_mention_has_yet(tmp_path):
    span = Span(0, 4, "Skin", attributes={"negated": "no", "temporality": "recent"})
    seqcrf.write([Document("a", "rash", [span])], tmp_path, "brat", labels=["Lab test"])
    settings = (tmp_path / "annotation.conf").read_text()
    assert settings.startswith("[entities]\nLab_test\nSkin\n")
    assert "Value:no|yes\n" in settings and "Value:historical|hypothetical|recent\n" in settings


def test_bionlps_two_annotation_files(read, tmp_path):
    read(TEXT, a1="T1\tD 8 12\tgout\n", a2="T2\tC 23 30\taspirin\n")
    (document,) = seqcrf.read(tmp_path)
    assert words([document]) == ["gout", "aspirin"]


def bioc(text, quoted, infons, *places):
    locations = [{"offset": start, "length": end - start} for start, end in places]
    annotation = {"infons": {"type": "D"} | infons, "text": quoted, "locations": locations}
    return json.dumps({"passages": [{"offset": 0, "text": text, "annotations": [annotation]}]})


@pytest.mark.parametrize("quoted", ["IL-1b", "IL-1beta", "il-1?"])
def test_ascii_may_be_quoted_for_other_letters(read, quoted):
    assert words(read(f"1|t|IL-1β rose\n1\t0\t5\t{quoted}\tGene\n")) == ["IL-1β"]
    with pytest.raises(InputError, match="correct the offsets"):
        read(f"1|t|IL-2β rose\n1\t0\t5\t{quoted}\tGene\n")


def test_but_not_for_a_whole_word(read):
    with pytest.raises(InputError, match="correct the offsets"):
        read("1|t|痛风发作\n1\t0\t4\tgout\tD\n")


def test_bioc_fragments_and_identifiers(read, tmp_path):
    infons = {"NCBI Gene": "348", "annotator": "a", "negated": "no"}
    (document,) = read(bioc("hip and knee pain", "hip … pain", infons, (0, 3), (13, 17)))
    assert [(s.text, s.identifier, s.attributes) for s in document.spans] == [
        (each, "348", {"negated": "no"}) for each in ("hip", "pain")
    ]
    document.spans = [Span(s.start, s.end, s.label, s.text) for s in document.spans]  # as if tagged
    seqcrf.write([document], tmp_path / "out.xml")
    assert seqcrf.read(tmp_path / "out.xml")[0].spans == document.spans


def test_pubtator_sections_by_name(read):
    content = "3|title|Rash\n3|abstract|Gout.\n3\t5\t9\tGout\tD\n"
    assert words(read(content)) == ["Gout"]
    with pytest.raises(InputError, match=r"expected ID\|t\|title"):
        read(content.replace("title", "front").replace("abstract", "body"))


@pytest.mark.parametrize(
    ("name", "outside"), [("a.txt", "_"), ("a.conll", "0"), ("a.conll", "OUT")]
)
def test_another_tag_for_outside(read, name, outside):
    content = "He O\nhas O\nhay B-D\nfever I-D\nnow O\n".replace("O", outside)
    assert words(read(content, name)) == ["hay fever"]


@pytest.mark.parametrize(
    ("opening", "first", "message"),
    [
        ("#FORMAT=WebAnno TSV 3.3\n", "1-{}", "WebAnno"),
        ("", "1-{}", "words are not"),
        ("", "doc1", "words are not"),
    ],
)
def test_columns_that_are_not_words_are_not_learnt(read, opening, first, message):
    rows = [f"{first.format(at)}\t{word}\tO\n" for at, word in enumerate(TEXT.split())]
    with pytest.raises(InputError, match=message):
        read(opening + "".join(rows), "in.tsv")


def test_pubmed_markup(read):
    formula = (
        "<m:math xmlns:m='m'>\n <m:msup>\n <m:mi>r</m:mi>\n <m:mn>2</m:mn></m:msup>\n</m:math>"
    )
    abstract = (
        f"<AbstractText>2 x 10<sup>-6</sup> CO<sub>2</sub>, {formula} 1<sup>st</sup></AbstractText>"
    )
    (document,) = read(
        "<PubmedArticle><MedlineCitation><ArticleTitle/><VernacularTitle>Gicht.</VernacularTitle>"
        f"<OtherAbstract>{abstract}</OtherAbstract></MedlineCitation></PubmedArticle>"
    )
    assert document.text == "Gicht. 2 x 10⁻⁶ CO2, r² 1st"


def test_nested_mentions_are_shown_inside_one_another(tmp_path):
    spans = [Span(0, 4, "Gene"), Span(0, 9, "Cell"), Span(5, 9, "T"), Span(7, 13, "Crossing")]
    documents = [Document("1", "CD28 cell ran", spans)]
    assert seqcrf.write(documents, tmp_path / "out", "highlight") == {"overlapping mentions": 1}
    assert (tmp_path / "out").read_text() == "[[CD28](Gene) [cell](T)](Cell) ran\n"
    seqcrf.write(documents, tmp_path / "out", "html")
    shown = re.sub(r"<(?!/?mark)[^>]*>| style=[^>]*", "", (tmp_path / "out").read_text())
    assert "<mark><mark>CD28Gene</mark> <mark>cellT</mark>Cell</mark> ranOverlapping" in shown
