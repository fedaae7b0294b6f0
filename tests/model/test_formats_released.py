"""Every released format still opens and answers as it did. Never make these files again.

Each tagger in `released/` has every group of features and every part that its format can hold, and
was trained on a few invented notes.
"""

import gzip
from dataclasses import astuple
from pathlib import Path

import pytest

import seqcrf
from seqcrf.model.pretrained import Pretrained
from seqcrf.model.saving import FORMAT

RELEASED = Path(__file__).parent / "released"


@pytest.mark.parametrize("number", range(1, FORMAT + 1))
def test_a_released_tagger(number, tmp_path):
    packed = (RELEASED / f"format-{number}.seqcrf.gz").read_bytes()
    (tmp_path / "model").write_bytes(gzip.decompress(packed))
    model = seqcrf.load(tmp_path / "model")
    for expected in seqcrf.read(RELEASED / f"format-{number}.jsonl"):
        for found, span in zip(model.tag(expected.text).spans, expected.spans, strict=True):
            if number == 1:  # its links had no confidence
                found.link_confidence = None
            assert astuple(found)[:-1] == pytest.approx(
                astuple(span)[:-1], abs=1e-6 if number == 1 else 1e-4
            )
            assert found.attributes == span.attributes


def test_a_released_pretrained_file(notes, tmp_path):
    (tmp_path / "file").write_bytes(gzip.decompress((RELEASED / "pretrained-1.gz").read_bytes()))
    model = seqcrf.train(
        notes[:10], pretrained=Pretrained.load(tmp_path / "file"), features="states"
    )
    assert model.knowledge.language_model.networks[0].units == 32


def test_a_released_estimator():
    estimator = seqcrf.CRF(model_filename=RELEASED / "estimator-1.crf")
    first, second = estimator.predict_marginals_single([{"w": "chest"}, {"x": 2.0}])
    assert (first["B"], second["I"]) == pytest.approx((0.72267453, 0.68387150))


def test_an_estimator_is_not_taken_for_a_damaged_tagger():
    with pytest.raises(seqcrf.InputError, match="a CRF on features"):
        seqcrf.load(RELEASED / "estimator-1.crf")
