"""`seqcrf.CRF`, from feature items to weights, and from weights to labels."""

from typing import Any

import numpy as np
from numpy.random import Generator

from seqcrf.audit.check import EXACT, Check, Pairs
from seqcrf.audit.of_crf import same_scores
from seqcrf.base.arrays import bounds_of
from seqcrf.crf.attributes import Matrix
from seqcrf.crf.emissions.factoring import factored
from seqcrf.estimator.fields import read_fields
from seqcrf.estimator.interface import CRF
from seqcrf.estimator.names import unfilled
from seqcrf.metrics import flatten
from seqcrf.reference import crf as plain_crf
from seqcrf.reference import items as plain_items
from seqcrf.reference.lbfgs import Stopping

_WORDS = ("a", "an", "the", "mild", "fever", "déjà", "", "x:y")


def _random_items(random: Generator, lengths: list[int], words: tuple[str, ...]) -> list[Any]:
    """A kernel reads the plain forms. The first sequence has others, and is left to Python."""

    def item() -> Any:
        word, other = (words[i] for i in random.integers(len(words), size=2))
        if random.random() < 0.1:
            return [word, other, word]
        spelling = {"bias": 1.0, "word": word, "end": word[-1:], "known": True}
        return spelling | {"near": [other, "a"], "size": random.uniform(0.5, 2), "count": 2}

    X = [[item() for _ in range(length)] for length in lengths]
    X[0][0] = {"inner": {"word": words[0], "set": {"b", "c"}}, "vector": random.random(3)}
    return X


def _fit_and_predict(random: Generator) -> Pairs:
    """Both sides train until they converge, and tag items with some unseen names."""
    lengths, labels = [3, 1, 5, 4, 2, 6, 4, 5], list("ABCDEFGHI")
    X, new = (_random_items(random, lengths, words) for words in (_WORDS[:-1], _WORDS))
    gold, sequences = random.permutation(sum(lengths)) % 9, plain_crf.Sequences(bounds_of(lengths))
    y = [[labels[j] for j in gold[own]] for _, own in plain_crf.parts(sequences)]
    model = CRF(c2=2.0, epsilon=1e-6, period=0, threads=1).fit(X, y)

    names = plain_items.names_in(flatten(X))
    attributes = plain_crf.Attributes(plain_items.matrix_of(flatten(X), names))
    rules = plain_crf.Chain(np.zeros((9, 9)), np.zeros((2, 9)))
    data = plain_crf.Data(attributes, sequences, gold, rules)
    stopping = Stopping(epsilon=1e-6, period=0)
    states, chain, _ = plain_crf.train(data, plain_crf.Penalty(c2=2.0), stopping)
    weights = model.state_features_ or {}
    yield sorted(model.attributes_ or ()), sorted(names)
    yield [[weights.get((name, label), 0) for label in labels] for name in names], states

    scores = plain_items.matrix_of(flatten(new), names) @ states
    found = np.array([labels.index(label) for label in flatten(model.predict(new))])
    yield from same_scores(
        found, plain_crf.viterbi(scores, chain, sequences), scores, chain, sequences
    )
    plain_crf.forward_backward(scores, chain, sequences)
    yield (
        [[row[label] for label in labels] for row in flatten(model.predict_marginals(new))],
        scores,
    )


def _text_fields(random: Generator) -> Pairs:
    def field() -> str:
        name = "".join(random.choice(["a", "é", " ", "\\:", "\\\\", "\\a"], random.integers(7)))
        number = random.normal() * 10.0 ** random.integers(-9, 9)
        values = ["", ":", ":2", f":{number}", f":{number:.7f}", ":-.5", ":3."]
        return name + str(random.choice(values))

    lines = ["\t".join(field() for _ in range(count)) for count in range(12)]
    items, expected = read_fields(lines), list(map(plain_items.fields_of, lines))
    names, values = zip(*(each for fields in expected for each in fields), strict=True)
    yield unfilled(items.words, items.cuts), list(names)
    yield items.values, values
    yield np.diff(items.rows), list(map(len, expected))


def _factoring(random: Generator) -> Pairs:
    """Each token is a bias, a word with its two affixes, and one of very many other attributes.
    Only speed depends on where rows are cut, but a good cut makes each word a bundle."""
    tokens, words, others = 900, 2, 5000
    word, X = random.integers(words, size=tokens), np.zeros((tokens, 1 + 3 * words + others), bool)
    for column in 0, 1 + word, 1 + words + word, 1 + 2 * words + word:
        X[np.arange(tokens), column] = True
    X[np.arange(tokens), 1 + 3 * words + random.permutation(others)[:tokens]] = True
    found = factored(Matrix(X))
    yield (found.flattened() != Matrix(X)).nnz, 0
    yield found.bundles.shape[0], words
    vectors = Matrix(random.normal(size=(words, 5))[word])
    found = factored(vectors)
    yield (found.flattened() != vectors).nnz, 0
    yield found.bundles.shape[0], words


CHECKS = [
    Check(
        "estimator: fit and predict", "the reference, from the same items", 1e-4, _fit_and_predict
    ),
    Check("estimator: text data", "a regular expression for each field", EXACT, _text_fields),
    Check("estimator: bundles", "the flat matrix, and its planted bundles", EXACT, _factoring),
]
