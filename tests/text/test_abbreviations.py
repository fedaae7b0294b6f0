import random

import pytest

from seqcrf.reference import abbreviations as reference
from seqcrf.text.abbreviations import find_definitions
from seqcrf.text.tokeniser import Tokeniser


def defined(*texts):
    tokens = Tokeniser().split(texts)
    return [
        tuple(tokens.text[tokens.starts[a] : tokens.ends[b - 1]] for a, b in row.reshape(2, 2))
        for row in find_definitions(tokens)
    ]


@pytest.mark.parametrize(
    ("text", "short", "long"),
    [
        ("A child with cystic fibrosis (CF).", "CF", "cystic fibrosis"),
        ("In ataxia-telangiectasia (A-T) cells", "A-T", "ataxia-telangiectasia"),
        ("Wilson disease (WD; MIM 1234) is rare", "WD", "Wilson disease"),
        ("Wilson disease (WD, n = 4)", "WD", "Wilson disease"),
        ("a fall in blood pressure [BP]", "BP", "blood pressure"),
        ("She has COPD (chronic obstructive pulmonary disease).", "COPD", None),
        ("low hexosaminidase A (Hex A)", "Hex A", "hexosaminidase A"),
        ("with type 2 diabetes (DT2)", "DT2", "type 2 diabetes"),
        ("a β-blocker (βB)", "βB", "β-blocker"),
    ],
)
def test_definitions(text, short, long):
    assert defined(text) == [(short, long or "chronic obstructive pulmonary disease")]


@pytest.mark.parametrize(
    "text",
    [
        "",
        "(CF)",
        "cystic fibrosis (CF",
        "cystic fibrosis ()",
        "in 12 of 25 (12)",
        "the milder infantile variant (type II)",
        "a cystic; fibrosis (CF)",
        "cystic change and then much later fibrosis (CF)",
        "It was cystic. Fibrosis (CF)",
    ],
)
def test_other_brackets(text):
    assert defined(text) == []


def test_no_definition_crosses_documents():
    assert defined("cystic", "fibrosis (CF)", "heart rate (HR)") == [("HR", "heart rate")]


def test_equals_the_slow_version():
    pieces = ["alpha ", "beta ", "bar", "A", "B", "AB ", "ba", "2", " (", " [", ")", "]", " (AB)"]
    pieces += [" (alpha beta)", "-", "; ", ", ", ",", " ", ". ", "é", "\n"]
    rng = random.Random(0)
    tokens = Tokeniser().split(["".join(rng.choices(pieces, k=25)) for _ in range(2000)])
    expected = reference.find_definitions(tokens)
    assert len(expected) > 200
    assert list(map(tuple, find_definitions(tokens).tolist())) == expected


def test_equals_the_slow_version_on_abstracts(corpora):
    lines = (corpora / "bc5cdr" / "CDR_TrainingSet.PubTator.txt").read_text().splitlines()
    tokens = Tokeniser().split([line for line in lines if "|a|" in line])
    assert list(map(tuple, find_definitions(tokens).tolist())) == reference.find_definitions(tokens)


def test_a_long_form_holds_no_acronym_in_brackets():
    texts = ["the unit (RU) dose (UD)", "poly (A) binding protein (PABP)"]
    tokens = Tokeniser().split(texts)
    assert [tokens.words()[row[0]] for row in find_definitions(tokens)] == ["PABP"]
