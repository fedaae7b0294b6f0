import pytest
from hypothesis import given
from hypothesis import strategies as st

from seqcrf.text.stemmer import stem


@pytest.mark.parametrize(
    "pair",
    [
        "caresses>caress",
        "ponies>poni",
        "caress>caress",
        "cats>cat",
        "feed>feed",
        "agreed>agre",
        "bled>bled",
        "motoring>motor",
        "sing>sing",
        "conflated>conflat",
        "sized>size",
        "hopping>hop",
        "falling>fall",
        "filing>file",
        "happy>happi",
        "sky>sky",
        "relational>relat",
        "rational>ration",
        "hopefulness>hope",
        "electrical>electr",
        "adoption>adopt",
        "opinion>opinion",
        "replacement>replac",
        "rate>rate",
        "cease>ceas",
        "controll>control",
        "roll>roll",
        "generalizations>gener",
        "oscillators>oscil",
        "syzygy>syzygi",
        "saying>sai",
        "s>",
    ],
)
def test_each_step(pair):
    word, expected = pair.split(">")
    assert stem(word) == expected


@given(st.text() | st.text("aeydgilns"))
def test_any_string_has_a_stem_that_is_no_longer(word):
    assert len(stem(word)) <= len(word)


def test_equals_the_published_vocabulary(corpora):
    words = (corpora / "porter" / "voc.txt").read_text().splitlines()
    stems = (corpora / "porter" / "output.txt").read_text().splitlines()
    assert list(map(stem, words)) == stems
