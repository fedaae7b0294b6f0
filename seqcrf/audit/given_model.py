"""Tagging, on a model's own weights."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.random import Generator

from seqcrf import crf, kmeans
from seqcrf.audit.check import Check, Pairs
from seqcrf.audit.of_crf import EVERY_PATH, MOST_PATHS, Problem, forward_backward, viterbi
from seqcrf.base.arrays import owners_of
from seqcrf.model.tagger import Model
from seqcrf.reference import crf as plain_crf
from seqcrf.reference import kmeans as plain_kmeans
from seqcrf.reports.explanation.explainer import weighted_attributes
from seqcrf.text.document import Document


def _texts(model: Model, random: Generator) -> list[Document]:
    """A model holds no sentences, so these are made of the values of its strongest attributes."""
    weights, extractor = model.weights, model.scorer.extractor
    strongest = weights.keys[owners_of(weights.bounds)[np.argsort(-weights.values)[:500]]]
    values = {extractor.parts(key, weights.strings)[2] for key in strongest.tolist()}
    words = sorted({"the", *filter(str.isalnum, values)})
    short = max(1, min(int(math.log(MOST_PATHS, max(model.chain.labels, 2))), 6))
    return [Document("", " ".join(random.choice(words, n))) for n in [short] * 40 + [30] * 5]


def _problems(model: Model, random: Generator) -> Iterator[Problem]:
    batch, scores, _ = model.scored(_texts(model, random))
    yield scores[:, : model.chain.labels].copy(), model.chain, crf.Sequences(batch.tokens.sentences)


def _token_scores(model: Model, random: Generator) -> Pairs:
    batch, scores, _ = model.scored(_texts(model, random))
    attributes, weights, _ = weighted_attributes(model, batch)
    yield scores[:, : model.chain.labels], attributes @ weights


def _confidences(model: Model, random: Generator) -> Pairs:
    """Each mention's, against the summed probability of the paths that hold it."""
    edges = model.chain.edges.copy()
    if not model.coding.per_token:
        edges[0, 0] = -np.inf  # so that even a jumble of words opens with a mention
    chain = crf.Chain(model.chain.transitions, edges)
    model = replace(model, chain=chain, calibrator=None, terminologies=())
    for document in _texts(model, random):
        batch, scores, path = model.scored([document])
        if len(batch.tokens.sentences) > 2 or model.chain.labels ** len(batch) > MOST_PATHS:
            continue
        paths, totals = plain_crf.all_paths(scores[:, : model.chain.labels], model.chain)
        best = paths[(paths == path).all(axis=1)][0]
        chances = np.exp(totals - np.logaddexp.reduce(totals))
        spans = map(slice, *model.coding.decode(best)[:2])
        expected = [chances[(paths[:, own] == best[own]).all(axis=1)].sum() for own in spans]
        yield [span.confidence or 0.0 for span in model.tag(document).spans], expected


def _nearest_centres(model: Model, random: Generator) -> Pairs:
    assert model.knowledge.clusters
    for centres in model.knowledge.clusters.centres.values():
        points = centres[random.integers(len(centres), size=(3, 20))].mean(axis=0)
        squares = plain_kmeans.squared_distances(points, centres)
        yield squares[np.arange(20), kmeans.nearest(points, centres)], squares.min(axis=1)


def _chain_checks(model: Model) -> Iterator[Check]:
    scores, problems = partial(_token_scores, model), partial(_problems, model)
    rounding = 1e-4 if model.knowledge.states else 1e-9  # states are weighted in float32
    yield Check("model: token scores", "attributes times weights", rounding, scores)
    either = "every path, or logarithms if long"
    yield Check("model: forward-backward", either, 1e-8, partial(forward_backward, problems))
    yield Check("model: Viterbi", EVERY_PATH, 1e-9, partial(viterbi, problems))
    yield Check("model: confidences", EVERY_PATH, 1e-9, partial(_confidences, model))


def model_checks(model: Model) -> Iterator[Check]:
    yield from _chain_checks(replace(model, inner=None) if model.inner else model)
    for second in model.layers[1:]:
        yield from (
            replace(each, name=f"{each.name}, inner chain") for each in _chain_checks(second)
        )
    if model.knowledge.clusters and model.knowledge.clusters.centres:
        nearest = partial(_nearest_centres, model)
        yield Check("model: nearest centres", "every distance", 1e-5, nearest)
