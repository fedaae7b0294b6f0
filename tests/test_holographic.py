import hashlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seqcrf.base.errors import InputError
from seqcrf.holographic import encode
from seqcrf.reference import holographic as reference

ODD_STRINGS = ["", "a", "\0", "a_c", "\ud800x", "β-blocker", "糖尿病", "\U0010ffff" * 5]


def test_reference_hash_is_splitmix64():
    assert reference.splitmix64(0, 0) == 0xE220A8397B1DCDAF


def test_reference_grams():
    spelt = [
        "".join("_" if code == reference.WILDCARD else chr(code) for code in gram)
        for gram in reference.grams("abcd")
    ]
    assert " ".join(spelt) == "a b c d ab bc cd abc bcd abcd a_c b_d a_cd ab_d"


@given(st.lists(st.text(max_size=9), max_size=3), st.integers(1, 130), st.integers(0, 2**64 - 1))
def test_matches_reference(strings, dim, seed):
    vectors = encode(strings, dim, seed)
    assert vectors.shape == (len(strings), dim) and vectors.dtype == np.float32
    np.testing.assert_allclose(vectors, reference.encode(strings, dim, seed), atol=1e-7)


def test_any_string_has_a_vector():
    np.testing.assert_allclose(encode(ODD_STRINGS), reference.encode(ODD_STRINGS), atol=1e-7)
    assert np.linalg.norm(encode(["ab" * 200_000])) == pytest.approx(1)


def test_values_that_saved_models_depend_on():
    np.testing.assert_allclose(
        encode(["asthma"])[0, :4], [0.1543034, -0.1928792, 0.0, 0.0], atol=1e-7
    )
    bits = encode(["asthma", *ODD_STRINGS], 100, 7).astype("<f4").tobytes()
    assert hashlib.sha256(bits).hexdigest()[:16] == "001989b89ccc4af3"


def test_a_vector_does_not_depend_on_the_batch():
    words = [f"w{i}" for i in range(20_000)]
    np.testing.assert_array_equal(encode(words)[::997], encode(words[::997]))


def test_similar_spellings_lie_close():
    word, alike, other = encode(["hepatitis", "hepatitic", "lung"])
    assert word @ alike > 0.7 > 0.3 > abs(word @ other)


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        (("abc",), "single"),
        ((["a", None],), "item 1"),
        ((iter("a"),), "pass a list"),
        ((["a"], 0), "dim"),
        ((["a"], 10**12), "at most"),
        ((["a"], 2.5), "dim"),
        ((["a"], 9, 0.5), "seed"),
    ],
)
def test_bad_input(given, cause):
    with pytest.raises(InputError, match=cause):
        encode(*given)
