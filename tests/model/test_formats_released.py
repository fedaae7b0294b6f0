"""Every released format still opens and answers as it did. Never make these files again.

The tagger in `released/` has every group of features, and was trained on a few invented sentences.
"""

import gzip
from dataclasses import astuple, replace
from pathlib import Path

import pytest

import seqcrf

RELEASED = Path(__file__).parent / "released"


@pytest.mark.parametrize("number", [1])
def test_a_released_tagger(number, tmp_path):
    packed = (RELEASED / f"format-{number}.seqcrf.gz").read_bytes()
    (tmp_path / "model").write_bytes(gzip.decompress(packed))
    model = seqcrf.load(tmp_path / "model")
    for expected in seqcrf.read(RELEASED / f"format-{number}.jsonl"):
        found = [astuple(replace(s, link_confidence=None)) for s in model.tag(expected.text).spans]
        assert found == [pytest.approx(astuple(span), abs=1e-6) for span in expected.spans]


def test_a_released_estimator():
    estimator = seqcrf.CRF(model_filename=RELEASED / "estimator-1.crf")
    first, second = estimator.predict_marginals_single([{"w": "chest"}, {"x": 2.0}])
    assert (first["B"], second["I"]) == pytest.approx((0.72267453, 0.68387150))


def test_an_estimator_is_not_taken_for_a_damaged_tagger():
    with pytest.raises(seqcrf.InputError, match="a CRF on features"):
        seqcrf.load(RELEASED / "estimator-1.crf")
