import random

import pytest

from seqcrf.lexicons import pieces
from seqcrf.lexicons.variants import spell
from seqcrf.native.tables import text_of
from seqcrf.reference.variants import pieces_of


def strings(slices):
    characters, starts, ends = slices
    return [text_of(characters[start:end]) for start, end in zip(starts, ends, strict=True)]


@pytest.mark.parametrize(
    ("word", "whole", "capitals"),
    [
        ("Sca-1", "sca 1", 1),
        ("UTIs", "uti", 3),
        ("nonhaemolytic", "non hemolytic", 0),
        ("tumours", "tumor", 0),
        ("ε4", "epsilon 4", 0),
        ("a1b2c3d4", "a1b2c3d4", 0),
        ("-", "", 0),
        ("", "", 0),
    ],
)
def test_a_word_is_spelt_as_its_plain_pieces(word, whole, capitals):
    found, counted = spell([word])
    assert (strings(found.wholes), strings(found.each)) == ([whole], whole.split())
    assert counted == [capitals]


def test_matches_reference():
    rng = random.Random(0)
    parts = [rule[0] for rule in (*pieces.PLURALS, *pieces.BRITISH)]
    parts += [*pieces.PREFIXES, *pieces.GREEK, *"aeoxXS12-' \n.é²ß中", "'s"]
    words = ["".join(rng.choices(parts, k=rng.choice([1, 2, 2, 3, 4, 12]))) for _ in range(20_000)]
    expected, found = list(map(pieces_of, words)), spell(words)[0]
    assert strings(found.each) == [piece for each in expected for piece in each]
    assert strings(found.wholes) == list(map(" ".join, expected))
    assert found.counts.tolist() == list(map(len, expected))


def test_there_is_room_for_the_longest_spelling():
    assert strings(spell(["ε"] * 1000)[0].wholes) == ["epsilon"] * 1000
