import pickle

import numpy as np
import pytest

from seqcrf import CRF

sklearn = pytest.importorskip("sklearn")


@pytest.fixture
def routing():
    with sklearn.config_context(enable_metadata_routing=True):
        yield


def test_a_search_hands_on_what_was_requested(routing, train, dev, weights_of):
    from sklearn.model_selection import GridSearchCV

    weights = np.linspace(0.1, 2, len(train[0]))
    model = CRF(max_iterations=5).set_fit_request(sample_weight="w", X_dev=True, y_dev=True)
    search = GridSearchCV(
        pickle.loads(pickle.dumps(model)), {"c2": [0.5]}, cv=2, error_score="raise"
    )
    best = search.fit(*train, w=weights, X_dev=dev[0][:9], y_dev=dev[1][:9]).best_estimator_
    direct = CRF(c2=0.5, max_iterations=5).fit(*train, sample_weight=weights)
    assert weights_of(best) == weights_of(direct)
    assert best.training_log_.last_iteration["scores"]


def test_a_pipeline_hands_on_pinned_labels(routing, train):
    from sklearn.pipeline import make_pipeline

    pipeline = make_pipeline(CRF(max_iterations=5).set_predict_request(pinned=True)).fit(*train)
    assert list(pipeline.predict(train[0], pinned=train[1])) == train[1]


def test_mistakes_raise_what_the_peer_raises(peer, train):
    from sklearn.exceptions import UnsetMetadataPassedError
    from sklearn.model_selection import cross_validate

    for model in peer.CRF(), CRF():
        with pytest.raises(RuntimeError):
            model.set_fit_request(X_dev=True)
        with sklearn.config_context(enable_metadata_routing=True):
            with pytest.raises(TypeError):
                model.set_fit_request(colour=True)
            with pytest.raises(UnsetMetadataPassedError):
                cross_validate(model, *train, cv=2, params={"X_dev": train[0][:3]})
