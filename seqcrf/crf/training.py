"""Fitting a CRF's weights with L-BFGS."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from seqcrf import lbfgs
from seqcrf.base.arrays import Floats
from seqcrf.base.progress import Bar
from seqcrf.base.settings import Penalty, Stopping
from seqcrf.crf.attributes import Matrix
from seqcrf.crf.chain import Chain
from seqcrf.crf.data import Data, FirstWeights, Support, checked_support
from seqcrf.crf.objective import Objective
from seqcrf.crf.variables import Variables
from seqcrf.lbfgs.minimise import MEMORIES
from seqcrf.native.workers import Workers


@dataclass(frozen=True)
class Fit:
    states: Matrix  # attributes x labels, with the dense attributes last
    chain: Chain  # the data's rules, plus the transitions' weights
    losses: list[float]  # at the start, and after each iteration
    reason: str  # why training stopped


def train(
    data: Data,
    penalty: Penalty = Penalty(),
    stopping: Stopping = Stopping(),
    support: Support | None = None,
    threads: int | None = None,
    start: FirstWeights = None,
    memories: int = MEMORIES,
    callback: Callable[[list[float], Callable[[], Fit]], None] | None = None,
    *,
    easing: bool = True,
    rescaling: bool = True,
) -> Fit:
    """`start` is (states, transitions) as a `Fit` has them; without it, weights start at zero.

    After each iteration `callback` gets the losses, and a function that gives the fit so far.
    `easing` (lbfgs/minimise.py) and `rescaling` (variables.py) depart from the papers. They shorten
    the way to the minimum, and do not move it.
    """
    variables = Variables(data, checked_support(data, support, start), rescaling)
    first = variables.nearest(*start) if start else np.zeros(len(variables))

    def fit_at(x: Floats, losses: list[float], reason: str = "interrupted") -> Fit:
        return Fit(variables.states(x), variables.chain(x), list(losses), reason)

    def report(x: Floats, losses: list[float]) -> None:
        bar.update(len(losses) - 1, f"iterations, loss {losses[-1]:,.2f}")
        if callback:
            callback(losses, partial(fit_at, x, losses))

    with Workers(threads) as workers, Bar("Training") as bar:
        objective = Objective(data, variables, penalty, workers)
        result = lbfgs.minimise(
            objective, first, stopping, objective.l1, memories, workers, report, easing=easing
        )
    del objective  # makes room for the weights
    return fit_at(result.x, result.losses, result.reason)
