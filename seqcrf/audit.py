"""`seqcrf audit`: each compiled kernel against its definition in seqcrf/reference, on this machine.

A check yields pairs of (what the kernel found, what the definition gives).
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from seqcrf import crf, holographic, kmeans, lbfgs, sequences
from seqcrf.arrays import Floats, bounds_of, owners_of
from seqcrf.crf import log_space
from seqcrf.crf.attributes import Matrix
from seqcrf.crf.data import UNKNOWN, seen_support
from seqcrf.crf.objective import Objective
from seqcrf.crf.variables import Variables
from seqcrf.explanation import weighted_attributes
from seqcrf.lbfgs.minimise import MEMORIES
from seqcrf.model.tagger import Model
from seqcrf.native.workers import Workers
from seqcrf.progress import counted
from seqcrf.reference import crf as plain_crf
from seqcrf.reference import holographic as plain_holographic
from seqcrf.reference import kmeans as plain_kmeans
from seqcrf.reference import lbfgs as plain_lbfgs
from seqcrf.reference import objective as plain_objective
from seqcrf.reference import skipgram as plain_skipgram
from seqcrf.skipgram import BREAK, descent
from seqcrf.skipgram.huffman import huffman_tree
from seqcrf.skipgram.strips import layout
from seqcrf.tabulation import Cell, Figure, Table
from seqcrf.text.document import Document

Pairs = Iterator[tuple[ArrayLike, ArrayLike]]
Problem = tuple[Floats, crf.Chain, crf.Sequences]

_MOST_PATHS = 5000  # that are written out for one sequence


@dataclass(frozen=True)
class Finding:
    check: str
    against: str
    numbers: int  # compared
    difference: float  # the largest; infinite for NaN or a wrong shape
    tolerance: float

    @property
    def passed(self) -> bool:
        return self.numbers > 0 and self.difference <= self.tolerance


@dataclass(frozen=True)
class Check:
    name: str
    against: str
    tolerance: float
    pairs: Callable[[Generator], Pairs]

    def run(self, seed: int) -> Finding:
        pairs = list(self.pairs(np.random.default_rng(seed)))
        numbers = sum(int(np.size(expected)) for _, expected in pairs)
        largest = max((_difference(*pair) for pair in pairs), default=0.0)
        return Finding(self.name, self.against, numbers, largest, self.tolerance)


def _difference(found: ArrayLike, expected: ArrayLike) -> float:
    if np.shape(found) != np.shape(expected):
        return math.inf
    largest = float(abs(np.subtract(found, expected)).max(initial=0))
    return math.inf if math.isnan(largest) else largest


def _parts(chains: crf.Sequences) -> list[slice]:
    return [slice(*bounds) for bounds in pairwise(chains.bounds)]


def _random_problems(random: Generator) -> Iterator[Problem]:
    """The widest scores defeat scaling, and so check the fall-back to logarithms."""
    for labels, spread in (2, 1), (5, 3), (6, 60), (3, 1000):
        lengths = random.integers(1, 5, 19)
        steps = random.normal(0, spread, (labels, labels))
        steps[1:][random.random((labels - 1, labels)) < 0.2] = -np.inf
        chain = crf.Chain(steps, random.normal(size=(2, labels)))
        scores = random.normal(0, spread, (lengths.sum(), labels))
        yield scores, chain, crf.Sequences(bounds_of(lengths))


def _forward_backward(
    problems: Callable[[Generator], Iterator[Problem]], random: Generator
) -> Pairs:
    for scores, chain, chains in problems(random):
        marginals, counts = scores.copy(), np.zeros_like(chain.transitions)
        found = crf.forward_backward(marginals, chain, chains)
        for part, log_z in zip(_parts(chains), found.log_z, strict=True):
            short = chain.labels ** len(scores[part]) <= _MOST_PATHS
            expected = (plain_crf if short else log_space).posterior(scores[part], chain)
            yield from zip((log_z, marginals[part]), expected, strict=False)
            counts += expected[2].sum(axis=0)
        yield found.pair_counts, counts


def _viterbi(problems: Callable[[Generator], Iterator[Problem]], random: Generator) -> Pairs:
    """Scores are compared, not labels, since paths can tie."""
    for scores, chain, chains in problems(random):
        path = crf.viterbi(scores, chain, chains)
        for part in _parts(chains):
            if chain.labels ** len(scores[part]) <= _MOST_PATHS:
                paths, totals = plain_crf.all_paths(scores[part], chain)
                yield totals[(paths == path[part]).all(axis=1)], [totals.max()]


def _gradient(random: Generator) -> Pairs:
    labels, bounds = 3, bounds_of(random.integers(1, 5, 10))
    shapes = (bounds[-1], 8), (bounds[-1], 4), (4, 8)
    parts = (Matrix(random.choice([0, 0, 0, 1, 1, -0.5], shape)) for shape in shapes)
    gold = random.integers(labels, size=bounds[-1])
    gold[::7] = UNKNOWN
    rules = crf.Chain(np.zeros((labels, labels)))
    data = crf.Data(crf.Attributes(*parts), crf.Sequences(bounds), gold, rules)
    variables, penalty = Variables(data, seen_support(data)), crf.Penalty(c2=0.2)

    def loss(x: Floats) -> float:
        states = Matrix(variables.states(x)).toarray()
        return plain_objective.loss(data, states, variables.chain(x), penalty)

    x, gradient, step = random.normal(size=len(variables)), np.zeros(len(variables)), 1e-5
    yield Objective(data, variables, penalty, Workers(1))(x, gradient), loss(x)
    yield gradient, [(loss(x + h) - loss(x - h)) / (2 * step) for h in step * np.eye(len(x))]


def _lbfgs(random: Generator) -> Pairs:
    """On least squares: each step's direction, and then the conditions for a minimum under L1."""
    a, b, c1 = random.normal(size=(40, 25)), random.normal(size=40), 6.0

    def slope(x: Floats) -> Floats:
        return 2 * a.T @ (a @ x - b)

    def objective(x: Floats, gradient: Floats) -> float:
        gradient[:] = slope(x)
        return float(((a @ x - b) ** 2).sum())

    points: list[Floats] = [np.zeros(25)]
    stopping = crf.Stopping(max_iterations=15)
    lbfgs.minimise(objective, points[0], stopping, callback=lambda x, _: points.append(x.copy()))
    pairs = [(new - old, slope(new) - slope(old)) for old, new in pairwise(points)]
    for k, (step, _) in enumerate(pairs[1:], 1):
        wanted = plain_lbfgs.direction(pairs[:k][-MEMORIES:], slope(points[k]))
        yield step / np.linalg.norm(step), wanted / np.linalg.norm(wanted)
    x = lbfgs.minimise(objective, points[0], crf.Stopping(1000, epsilon=1e-9, period=0), c1).x
    pull = -slope(x) / c1
    yield pull, np.where(x == 0, pull.clip(-1, 1), np.sign(x))


def _skipgram(random: Generator) -> Pairs:
    size, dim = 40, 100
    words, reaches = random.integers(size, size=300), random.integers(1, 6, 300)
    words[::23] = BREAK
    tree, (width, mould) = huffman_tree(4000 // np.arange(1, size + 1)), layout(dim)
    vectors, nodes = (np.zeros((rows, width), np.float32) for rows in (size, size - 1))
    vectors[:, :dim] = random.normal(0, 0.2, (size, dim))
    slow = vectors.astype(np.float64), nodes.astype(np.float64)
    work = descent.workspace(width, int(np.diff(tree.bounds).max()), size - 1, 0, 4)
    loss, pairs = descent.descend(vectors, nodes, *tree, words, reaches, 0.05, 0.01, work, mould)
    rates, paths = np.linspace(0.05, 0.01, 300, endpoint=False), plain_skipgram.paths_of(*tree)
    total, count = plain_skipgram.descend(*slow, paths, words, reaches, rates, descent.GROUP)
    yield [loss / count, pairs], [total / count, count]
    yield from zip((vectors, nodes), slow, strict=True)


def _lexical_vectors(random: Generator) -> Pairs:
    letters = list("aeinrst-7β糖")
    words = ["".join(random.choice(letters, length)) for length in range(12)]
    yield holographic.encode(words, 100), [plain_holographic.encode(word, 100) for word in words]


def _sequence_vectors(random: Generator) -> Pairs:
    embeddings, lexical = (random.normal(size=(20, dim)).astype(np.float32) for dim in (100, 37))
    embeddings[:8] = 0  # words with no embedding
    bounds = bounds_of(random.integers(1, 6, 30))
    members = random.integers(20, size=bounds[-1])
    found = sequences.sequence_vectors(embeddings, lexical, members, bounds)
    for vector, own in zip(found, np.split(members, bounds[1:-1]), strict=True):
        yield vector, plain_holographic.sequence_vector(embeddings, lexical, own.tolist())


def _kmeans(random: Generator) -> Pairs:
    points = random.normal(size=(600, 17)).astype(np.float32)
    seeds = kmeans.fit(points, 33, max_iterations=0).centres
    found = kmeans.fit(points, 33)
    centres, labels, _ = plain_kmeans.lloyd(points, seeds, kmeans.MAX_ITERATIONS)
    yield from ((found.centres, centres), (found.labels, labels))


def _texts(model: Model, random: Generator) -> list[Document]:
    """A model holds no sentences, so these are made of the values of its strongest attributes."""
    weights, extractor = model.weights, model.scorer.extractor
    strongest = weights.keys[owners_of(weights.bounds)[np.argsort(-weights.values)[:500]]]
    values = {extractor.parts(key, weights.strings)[2] for key in strongest.tolist()}
    words = sorted({"the", *filter(str.isalnum, values)})
    short = max(1, min(int(math.log(_MOST_PATHS, max(model.chain.labels, 2))), 6))
    return [Document("", " ".join(random.choice(words, n))) for n in [short] * 40 + [30] * 5]


def _model_problems(model: Model, random: Generator) -> Iterator[Problem]:
    batch, scores = model.scored(_texts(model, random))
    yield scores[:, : model.chain.labels].copy(), model.chain, crf.Sequences(batch.tokens.sentences)


def _token_scores(model: Model, random: Generator) -> Pairs:
    batch, scores = replace(model).scored(_texts(model, random))
    attributes, weights, _ = weighted_attributes(model, batch)
    yield scores[:, : model.chain.labels], attributes @ weights


def _confidences(model: Model, random: Generator) -> Pairs:
    """Each mention's, against the summed probability of the paths that hold it."""
    edges = model.chain.edges.copy()
    if not model.coding.per_token:
        edges[0, 0] = -np.inf  # so that even a jumble of words opens with a mention
    model = replace(model, chain=crf.Chain(model.chain.transitions, edges))
    for document in _texts(model, random):
        batch, scores = model.scored([document])
        if len(batch.tokens.sentences) > 2 or model.chain.labels ** len(batch) > _MOST_PATHS:
            continue
        paths, totals = plain_crf.all_paths(scores[:, : model.chain.labels], model.chain)
        best = paths[(paths == model.best_labels([document])[1]).all(axis=1)][0]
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


def checks(model: Model | None = None) -> Iterator[Check]:
    every = "every path, written out"
    yield Check("forward-backward", every, 1e-8, partial(_forward_backward, _random_problems))
    yield Check("Viterbi", every, 1e-9, partial(_viterbi, _random_problems))
    yield Check("loss and gradient", "every path, and finite differences", 1e-6, _gradient)
    yield Check("L-BFGS and OWL-QN", "the full BFGS update; optimality under L1", 1e-5, _lbfgs)
    yield Check("skip-gram steps", "gradient descent in float64", 1e-4, _skipgram)
    yield Check("lexical vectors", "sums over hashed n-grams", 1e-6, _lexical_vectors)
    yield Check("sequence vectors", "normalised sums", 1e-6, _sequence_vectors)
    yield Check("k-means", "Lloyd's algorithm, with every distance", 1e-5, _kmeans)
    if not model:
        return
    scores, problems = partial(_token_scores, model), partial(_model_problems, model)
    yield Check("model: token scores", "attributes times weights", 1e-9, scores)
    either = "every path, or logarithms if long"
    yield Check("model: forward-backward", either, 1e-8, partial(_forward_backward, problems))
    yield Check("model: Viterbi", every, 1e-9, partial(_viterbi, problems))
    yield Check("model: confidences", every, 1e-9, partial(_confidences, model))
    if model.knowledge.clusters and model.knowledge.clusters.centres:
        nearest = partial(_nearest_centres, model)
        yield Check("model: nearest centres", "every distance", 1e-5, nearest)


def run(model: Model | None = None, seed: int = 0) -> list[Finding]:
    """Every check, on inputs drawn from `seed`, and then those of the model on its own weights."""
    return [check.run(seed) for check in counted("Auditing", checks(model))]


def table(findings: list[Finding]) -> Table:
    rows: list[list[Cell]] = [
        [
            *(each.check, each.against, each.numbers),
            *(Figure(f"{each.difference:.1e}"), Figure(f"{each.tolerance:.0e}")),
            "ok" if each.passed else "FAILED",
        ]
        for each in findings
    ]
    columns = ("check", "against", "numbers", "largest difference", "allowed", "result")
    passed = sum(each.passed for each in findings)
    return Table("", columns, rows, f"{passed} of {len(findings)} checks passed.")
