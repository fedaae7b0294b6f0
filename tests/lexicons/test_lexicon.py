import random

import numpy as np
import pytest

from seqcrf.base import archive
from seqcrf.lexicons import trie
from seqcrf.lexicons.acronyms import EVERYDAY
from seqcrf.lexicons.lexicon import Lexicon
from seqcrf.reference import lexicon as reference
from seqcrf.text.tokeniser import Tokeniser


def lexicon_of(*terms):
    return Lexicon.from_terms(
        "test", [(term, "", "", True) if isinstance(term, str) else term for term in terms]
    )


def rows(lexicon, tokens):
    matches = lexicon.match(tokens, lexicon.keys(tokens.words()))
    return [
        (first, last, lexicon.groups[group], lexicon.identifier(entry))
        for first, last, group, entry in zip(*matches, strict=True)
    ]


def found(lexicon, text, joiners=""):
    tokens = Tokeniser(joiners).split([text])
    return [text[tokens.starts[a] : tokens.ends[b - 1]] for a, b, _, _ in rows(lexicon, tokens)]


@pytest.mark.parametrize("joiners", ["", "-'"])
@pytest.mark.parametrize(
    ("term", "text"),
    [
        ("cystic fibrosis", "Cystic  FIBROSIS"),
        ("HEMOCHROMATOSIS", "hemochromatosis"),
        ("copd", "COPD"),
        ("Tay Sachs disease", "Tay-Sachs disease"),
        ("Tay-Sachs disease", "Tay – Sachs disease"),
        ("non-Hodgkin lymphoma", "nonhodgkin lymphomas"),
        ("IL2", "IL-2"),
        ("Crohn disease", "Crohn's disease"),
        ("Crohn's disease", "CROHN’S DISEASE"),
        ("Crohn's disease", "Crohns disease"),
        ("Graves' disease", "Graves disease"),
        ("Anemia, Hemolytic", "haemolytic anaemias"),
        ("Anemia,\xa0Hemolytic", "hemolytic anemia"),
        ("Anemia, Hemolytic", "anemia, hemolytic"),
        ("Diabetes Mellitus, Type 2", "diabetes mellitus type 2"),
        ("Leukemia, Myeloid, Acute", "acute myeloid leukaemia"),
        ("Sjogren syndrome", "Sjögren syndrome"),
        ("beta thalassemia", "β-thalassemia"),
        ("tumor", "tumours"),
        ("neuropathies", "neuropathy"),
        ("psychosis", "psychoses"),
        ("abscess", "abscesses"),
        ("headache", "headaches"),
        ("embolus", "emboli"),
        ("virus", "viruses"),
        ("MI", "MIs"),
        ("SSRI", "SSRIs"),
        ("a1b2c3d4e5", "A1B2C3D4E5"),
    ],
)
def test_tolerated_spellings(term, text, joiners):
    assert found(lexicon_of(term), f"of {text} in", joiners) == [text]


@pytest.mark.parametrize(
    ("term", "text"),
    [
        ("ALL", "All of them, all"),
        ("AS", "As soon as"),
        ("As", "as"),
        ("AIDS", "hearing aids, an aid, AID"),
        ("ALS", "AL"),
        ("protein S deficiency", "protein deficiency"),
        ("protein deficiency", "protein S deficiency"),
        ("chest pain", "the chest, pain"),
        ("chest pain", "the chest\n\npain"),
        ("pet", "poet"),
        ("-", "a - b"),
    ],
)
def test_spellings_kept_apart(term, text):
    assert found(lexicon_of(term), text) == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("He has CHF, ALL and severe AS as well.", "CHF ALL AS"),
        ("KNOWN CHF AND MI. TAKES 5 MG AS NEEDED. ALL ELSE IS WELL.", "CHF MI"),
        ("Seen today.\n\nALL SYSTEMS ARE NEGATIVE FOR COPD ON 5 mg", "COPD"),
        ("PMH: AS, COPD, ALL.", "AS COPD ALL"),
        ("LOW IGA LEVELS", "IGA"),
        ("known chf, copd and mi. takes 5 mg as needed. all else is well.", "chf copd mi"),
        ("Known chf and copd. Walks 2 mi daily.", "chf copd"),
    ],
)
def test_acronyms_where_case_tells_nothing(text, expected):
    terms = ["CHF", "COPD", "MI", "AS", "ALL", "MG", "IgA"]
    assert found(lexicon_of(*terms), text) == expected.split()
    slow = reference.match(
        [(term, "", "", True) for term in terms], Tokeniser().split([text]), EVERYDAY
    )
    assert len(slow) == len(expected.split())


def test_a_lexicon_of_format_1_needs_an_acronyms_capitals():
    tree = lexicon_of("CHF", "AS").to_tree()
    del tree["exact_case"]
    assert found(Lexicon.from_tree(tree), "chf\n\nTAKE AS NEEDED") == ["AS"]


def test_leftmost_longest():
    lexicon = lexicon_of("breast", "breast cancer", "cancer risk", "breast cancer risk score")
    assert found(lexicon, "breast cancer risk, breast-") == ["breast cancer", "breast"]


def test_each_group_matches_by_itself_however_many_there_are():
    groups = [f"g{i}" for i in range(20)]
    lexicon = lexicon_of(
        ("lung cancer", "disease", "", True), *(("lung", g, "", True) for g in groups)
    )
    expected = {(0, 2, "disease", None), *((0, 1, group, None) for group in groups)}
    assert set(rows(lexicon, Tokeniser().split(["lung cancer"]))) == expected


def test_a_main_name_beats_a_synonym_and_an_acronym_beats_a_word():
    lexicon = lexicon_of(
        ("colds", "", "é1", False), ("cold", "", "é2", True), ("COLD", "", "é3", False)
    )
    assert [row[3] for row in rows(lexicon, Tokeniser().split(["colds COLD"]))] == ["é2", "é3"]


def test_a_term_is_found_wherever_it_falls_in_a_long_text():
    """Walks go down the trie in windows, and a term may lie across any edge between two."""
    longest = " ".join(["pain"] * 99 + ["relief"])
    lexicon = lexicon_of("acute chest pain", longest)
    assert found(lexicon, "acute chest pain " * 600) == ["acute chest pain"] * 600
    assert found(lexicon, f"no {longest} " * 12) == [longest] * 12


def test_word_counts():
    lexicon = lexicon_of("cancer", "Cancers, Lung", "lung to lung shunt", "SCA1")
    counts = lexicon.word_counts(["Cancer", "lung", "sca1", "other", "-"])
    assert counts.tolist() == [[2, 2, 1], [2, 0, 0], [1, 1, 1], [0, 0, 0], [0, 0, 0]]


def test_nothing_to_match():
    assert found(lexicon_of(), "asthma") == found(lexicon_of("asthma"), "") == []
    assert lexicon_of().word_counts(["asthma"]).tolist() == [[0, 0, 0]]


def test_a_term_past_the_limit_is_left_out():
    assert len(lexicon_of("a " * trie.MAX_TERM_PIECES, "b " * (trie.MAX_TERM_PIECES + 1))) == 1


def test_keys_must_fit_the_tokens():
    lexicon = lexicon_of("a")
    with pytest.raises(ValueError, match="do not fit"):
        lexicon.match(Tokeniser().split(["a b"]), lexicon.keys(["a"]))


@pytest.mark.parametrize("seed", range(5))
def test_equals_the_slow_version(seed, monkeypatch):
    monkeypatch.setattr(trie, "_BATCH", 7)
    rng = random.Random(seed)
    words = ["cell", "Cells", "AS", "as", "As", "B2", "b", "2", "tumour", "s", "-", "cell's", "b,"]
    words += ["MI", "mi"]

    def phrase(most):
        return " ".join(rng.choices(words, k=rng.randint(1, most)))

    terms = [(phrase(3), rng.choice("xyz"), f"id{i}", rng.random() < 0.5) for i in range(120)]
    tokens = Tokeniser().split([phrase(12) for _ in range(100)])
    expected = reference.match(terms, tokens, EVERYDAY)
    assert sum(last - first > 1 for first, last, _, _ in expected) > 50
    assert sorted(rows(Lexicon.from_terms("test", terms), tokens)) == expected


@pytest.fixture
def stored():
    return lexicon_of(("lung cancer", "a", "C1", True), ("ALL", "b", "C2", True)).to_tree()


def test_round_trip(stored, tmp_path):
    archive.write(stored, tmp_path / "lexicon")
    lexicon = Lexicon.from_tree(archive.read(tmp_path / "lexicon"))
    assert lexicon.preferred.listed() == ["lung cancer", "ALL"]
    tokens = Tokeniser().split(["all lung cancers, ALL"])
    assert rows(lexicon, tokens) == [(1, 3, "a", "C1"), (4, 5, "b", "C2")]
    assert (lexicon.name, lexicon.word_counts(["cancer"]).tolist()) == ("test", [[1, 1, 0]])


def test_a_missing_short_or_mistyped_part_is_refused(stored):
    for key, value in stored.items():
        wrong = [3] if key == "names" else [None, 3]
        if isinstance(value, np.ndarray):
            wrong += [value[:-1], value[:0], value.astype(float), value[None]]
        for each in wrong:
            with pytest.raises(ValueError, match=r"array|list|in place of"):
                Lexicon.from_tree({**stored, key: each})


@pytest.mark.parametrize(
    "key", ["children", "senses", "group", "entry", "word_bounds", "identifier_bounds", "words"]
)
def test_an_index_out_of_range_is_refused(stored, key):
    for at in range(len(stored[key])):
        for value in (-1, 2**30):
            damaged = stored[key].astype(np.int64)
            damaged[at] = value
            with pytest.raises(ValueError, match=r"array|list"):
                Lexicon.from_tree({**stored, key: damaged.astype(stored[key].dtype)})
