"""Fitting a CRF's weights with L-BFGS."""

from dataclasses import dataclass

import numpy as np

from seqcrf import lbfgs
from seqcrf.arrays import Floats
from seqcrf.crf.attributes import Matrix, one_hot
from seqcrf.crf.chain import Chain
from seqcrf.crf.objective import Data, Objective, Support
from seqcrf.native.workers import Workers
from seqcrf.progress import Bar
from seqcrf.settings import Penalty, Stopping


@dataclass(frozen=True)
class Fit:
    states: Matrix  # attributes x labels
    chain: Chain
    losses: list[float]  # at the start, and after each iteration
    reason: str  # why training stopped


def seen_support(data: Data) -> Support:
    """A weight for each (attribute, label) and each label pair that occurs, as in CRFsuite."""
    by_label = one_hot(data.gold, data.rules.labels).T.tocsr()
    counts = Matrix(data.attributes.mapped(np.ones_like).summed_by(by_label)).T.tocsr()
    return Support(counts, data.pair_counts() > 0)


def train(
    data: Data,
    penalty: Penalty = Penalty(),
    stopping: Stopping = Stopping(),
    support: Support | None = None,
    threads: int | None = None,
) -> Fit:
    with Workers(threads) as workers, Bar("Training", stopping.max_iterations) as bar:

        def report(_: Floats, losses: list[float]) -> None:
            bar.update(len(losses) - 1, f"iteration {len(losses) - 1}, loss {losses[-1]:,.2f}")

        objective = Objective(data, support or seen_support(data), penalty, workers)
        start = np.zeros(len(objective.l1))
        result = lbfgs.minimise(
            objective, start, stopping, objective.l1, workers=workers, callback=report
        )
    states, chain = objective.state_weights(result.x), objective.chain(result.x)
    return Fit(states, chain, result.losses, result.reason)
