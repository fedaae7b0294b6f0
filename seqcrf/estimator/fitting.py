"""From labelled sequences and an estimator's parameters to weights."""

import warnings
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from seqcrf.base.arrays import Floats, round_up
from seqcrf.base.errors import InputError
from seqcrf.crf.attributes import Attributes, Matrix
from seqcrf.crf.chain import Chain
from seqcrf.crf.data import Data, pin
from seqcrf.crf.emissions.factoring import factored
from seqcrf.crf.inference.lanes import LANES
from seqcrf.crf.online.training import train_online
from seqcrf.crf.training import train
from seqcrf.estimator.examples import Examples, read_examples, support_of
from seqcrf.estimator.log import Holdout, Recorder, TrainingLog
from seqcrf.estimator.names import Names
from seqcrf.estimator.parameters import Parameters, number, settings_of
from seqcrf.estimator.rules import Forbidden, rules_for
from seqcrf.estimator.weights import NamedWeights, Scored

Pairs = Iterable[tuple[Any, Any]]


def fit(
    parameters: Parameters,
    pairs: Pairs,
    dev: Pairs | None,
    sample_weight: ArrayLike | None,
    previous: NamedWeights | None,
) -> tuple[NamedWeights, TrainingLog]:
    settings, seed = settings_of(parameters), number("seed", parameters.seed, whole=True)
    threads = parameters.threads
    threads = None if threads is None else number("threads", threads, whole=True)
    allowed = (
        number("min_freq", parameters.min_freq or 0),
        number("all_possible_states", parameters.all_possible_states or 0) > 0,
        number("all_possible_transitions", parameters.all_possible_transitions or 0) > 0,
    )
    examples = read_examples(pairs)
    labels, names = examples.labels, examples.names
    holdout = None if dev is None else Holdout(dev, examples)
    online = len(settings) == 1
    data = _data(examples, parameters.forbidden_transitions, sample_weight, online)
    del examples  # its flat matrix is the largest thing here
    support = support_of(data, *allowed)
    factors = (data.attributes.direct, data.attributes.uses, data.attributes.bundles)
    for factor in factors:
        factor.eliminate_zeros()
    start = previous.start_for(labels, names) if previous else None
    features = int(support.states.nnz + support.transitions.sum())
    record = Recorder(features, holdout, bool(parameters.verbose))
    if online:
        result = train_online(data, settings[0], support, seed, start, record)
    else:
        penalty, stopping, search = settings
        result = train(
            data, penalty, stopping, support, threads, start, search.num_memories, record
        )
    del data, factors
    if "line search" in result.reason:
        message = f"training stopped after {len(result.losses) - 1} iterations: {result.reason}"
        warnings.warn(message, RuntimeWarning, stacklevel=3)
    log = record.finish(result)
    return NamedWeights.pruned(labels, names, result.states, result.chain), log


def _data(examples: Examples, forbidden: Forbidden, sample_weight: Any, flat: bool) -> Data:
    rules = rules_for(examples.labels, forbidden)
    if forbidden is not None:
        _check_allowed(examples, rules)
    weights = None if sample_weight is None else _checked_weights(sample_weight, examples)
    attributes = Attributes.plain(examples.matrix) if flat else factored(examples.matrix)
    return Data(attributes, examples.sequences, examples.gold, rules, weights)


def _check_allowed(examples: Examples, rules: Chain) -> None:
    """Raises for the first sequence whose labels break a rule, whatever the unknown are."""
    blank = NamedWeights(examples.labels, Names(), Matrix((0, rules.labels)), rules)
    scores = np.zeros((len(examples.gold), round_up(rules.labels, LANES)))
    pin(scores, examples.gold)
    blank.best_path(Scored(scores, examples.sequences.bounds.tolist(), 0))


def _checked_weights(sample_weight: Any, examples: Examples) -> Floats:
    given = list(sample_weight) if isinstance(sample_weight, Iterable) else sample_weight
    try:
        weights, lengths = np.array(given, np.float64), examples.sequences.lengths
    except TypeError, ValueError:
        raise InputError(f"sample_weight is {given!r:.60}; give a list of numbers") from None
    if weights.shape != lengths.shape:
        raise InputError(
            f"sample_weight has shape {weights.shape}; give one number for each of the "
            f"{len(lengths)} sequences"
        )
    if not weights[lengths > 0].any():
        raise InputError("every sequence has weight 0; give some a weight above that")
    return weights
