import random

import pytest

from seqcrf import CRF

WORDS = {
    "O": "the of and a in",
    "B-X": "cystic renal a",
    "I-X": "fibrosis failure in",
    "B-Y": "x of",
}


def invented(count, seed):
    """Noisy BIO sequences, with every plain kind of feature value."""
    chance, X, y = random.Random(seed), [], []
    for _ in range(count):
        labels = []
        for _ in range(chance.randint(1, 9)):
            inside = ["I-X"] * 4 if labels and labels[-1].endswith("X") else []
            labels.append(chance.choice(["O", "O", "B-X", "B-Y", *inside]))
        words = [chance.choice(WORDS[label].split()) for label in labels]
        X.append(
            [
                {
                    "bias": 1.0,
                    "word": word,
                    "before": words[t - 1] if t else "",
                    "long": len(word) > 3,
                    "size": len(word) / 4,
                    "ends": [word[-1], word[-2:]],
                    "noise": str(chance.randrange(60)),
                }
                for t, word in enumerate(words)
            ]
        )
        y.append(labels)
    return X, y


@pytest.fixture(scope="session")
def train():
    return invented(120, 0)


@pytest.fixture(scope="session")
def dev():
    return invented(400, 1)


@pytest.fixture(scope="session")
def fitted(train):
    return CRF(c2=0.5).fit(*train)


@pytest.fixture(scope="session")
def peer():
    return pytest.importorskip("sklearn_crfsuite")


@pytest.fixture(scope="session")
def weights_of():
    """A model's weights as one dict, for comparing with pytest.approx."""

    def weights(model, other=None):
        own = model.state_features_ | model.transition_features_
        return dict.fromkeys(weights(other), 0.0) | own if other else own

    return weights
