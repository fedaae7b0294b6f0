"""The epochs of an online trainer."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from seqcrf.base.errors import InputError
from seqcrf.base.progress import Bar
from seqcrf.crf.data import Data, FirstWeights, Support, checked_support
from seqcrf.crf.online.mistakes import MistakeDriven
from seqcrf.crf.online.settings import Perceptron, Sgd
from seqcrf.crf.online.sgd import Descending
from seqcrf.crf.training import Fit


def train_online(
    data: Data,
    settings: Perceptron | Sgd,
    support: Support | None = None,
    seed: int = 0,
    start: FirstWeights = None,
    callback: Callable[[list[float], Callable[[], Fit]], None] | None = None,
) -> Fit:
    """As `train`, but that there is one loss for each epoch: the sum of those met during it."""
    random, support = np.random.default_rng(seed), checked_support(data, support, start)
    learner = (
        Descending(data, support, start, settings, random)
        if isinstance(settings, Sgd)
        else MistakeDriven(data, support, start, settings)
    )
    losses: list[float] = []
    with Bar("Training", settings.max_iterations) as bar:
        while len(losses) < settings.max_iterations:
            losses.append(learner.epoch(random.permutation(learner.usable)))
            if not math.isfinite(losses[-1]):
                raise InputError("the loss overflowed; scale the feature values down, or use lbfgs")
            done = learner.end_epoch(losses)
            bar.update(len(losses), f"loss {losses[-1]:,.2f}")
            if callback:
                callback(losses, partial(learner.fit, losses))
            if done:
                return learner.fit(losses, "converged: the loss is low, or stopped falling")
    return learner.fit(losses, "reached the iteration limit")
