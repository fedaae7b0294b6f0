"""Files as people rearrange and retype them."""

import pytest

import seqcrf
from seqcrf import Document, Span
from seqcrf.lexicons import read_lexicon


@pytest.mark.parametrize(
    "table",
    [
        "Negated,id,text,start,end,label\nyes,1,No gout.,3,7,D\n",
        "negated,link_confidence,label,end,start,text,id\nyes,,D,7,3,No gout.,1\n",
        "ID,TEXT,START,END,LABEL,LINK_CONFIDENCE,NEGATED\n1,No gout.,3,7,D,,yes\n",
    ],
)
def test_a_negation_is_read_from_any_column(tmp_path, table):
    (tmp_path / "a.csv").write_text(table)
    (document,) = seqcrf.read(tmp_path / "a.csv")
    assert document.spans[0].attributes == {"negated": "yes"} and not document.meta


def test_a_documents_field_does_not_come_back_as_an_attribute(tmp_path):
    span = Span(0, 4, "D", "gout", attributes={"Uncertain": "yes"})
    seqcrf.write(
        [Document("1", "gout", [span], meta={"fields": {"Negated": "x"}})], tmp_path / "a.csv"
    )
    (document,) = seqcrf.read(tmp_path / "a.csv")
    assert document.spans == [span] and document.meta["fields"] == {"document_Negated": "x"}


def test_labels_and_groups_are_the_same_in_any_unicode_form(tmp_path):
    composed, apart = "l\xe9sion", "le\u0301sion"
    sides = ([Document("1", "gout", [Span(0, 4, label)])] for label in (composed, apart))
    assert seqcrf.evaluate(*sides).f1 == 1
    (tmp_path / "a.csv").write_text(f"term,group\ngout,{composed}\nrash,{apart}\n", "utf-8")
    assert read_lexicon(tmp_path / "a.csv").groups == [composed]
