"""The estimator's parameters. As scikit-learn expects, they are stored as given and checked by
`fit`. None stands for the default, which the algorithm's own settings hold."""

import inspect
from dataclasses import dataclass, fields
from numbers import Real
from typing import Any, Self

import numpy as np

from seqcrf.base.errors import InputError
from seqcrf.base.files import PathName
from seqcrf.base.settings import Penalty, Stopping
from seqcrf.crf.online.settings import Arow, PassiveAggressive, Perceptron, Sgd
from seqcrf.estimator.rules import Forbidden
from seqcrf.lbfgs.minimise import MEMORIES


@dataclass(frozen=True)
class Lbfgs:
    num_memories: int = MEMORIES
    linesearch: str = "MoreThuente"  # checked, though one strong-Wolfe search serves for all

    def __post_init__(self) -> None:
        choices = ("MoreThuente", "Backtracking", "StrongBacktracking")
        if self.linesearch not in choices:
            raise InputError(f"linesearch is {self.linesearch!r}; use one of {', '.join(choices)}")


_SETTINGS: dict[str, tuple[Any, ...]] = {
    "lbfgs": (Penalty, Stopping, Lbfgs),
    "l2sgd": (Sgd,),
    "ap": (Perceptron,),
    "pa": (PassiveAggressive,),
    "arow": (Arow,),
}
_LONG_NAMES = {"averaged-perceptron": "ap", "passive-aggressive": "pa"}
_TAKEN = {
    algorithm: {each.name for kind in kinds for each in fields(kind)}
    for algorithm, kinds in _SETTINGS.items()
}


@dataclass(eq=False, repr=False)
class Parameters:
    # sklearn-crfsuite's, in its order
    algorithm: str | None = None
    min_freq: float | None = None
    all_possible_states: bool | None = None
    all_possible_transitions: bool | None = None
    c1: float | None = None
    c2: float | None = None
    max_iterations: int | None = None
    num_memories: int | None = None
    epsilon: float | None = None
    period: int | None = None
    delta: float | None = None
    linesearch: str | None = None
    max_linesearch: int | None = None
    calibration_eta: float | None = None
    calibration_rate: float | None = None
    calibration_samples: int | None = None
    calibration_candidates: int | None = None
    calibration_max_trials: int | None = None
    pa_type: int | None = None
    c: float | None = None
    error_sensitive: bool | None = None
    averaging: bool | None = None
    variance: float | None = None
    gamma: float | None = None
    verbose: bool = False
    model_filename: PathName | None = None
    keep_tempfiles: bool = False  # there are none to keep
    trainer_cls: None = None
    # seqcrf's
    threads: int | None = None
    seed: int = 0
    warm_start: bool = False
    forbidden_transitions: Forbidden = None

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The arguments of the class's constructor, so that a subclass may have its own."""
        taken = inspect.signature(type(self)).parameters.values()
        return {p.name: getattr(self, p.name) for p in taken if p.kind != p.VAR_KEYWORD}

    def set_params(self, **params: Any) -> Self:
        known = self.get_params()
        for name in params.keys() - known.keys():
            raise InputError(f"there is no parameter {name!r}; use one of {', '.join(known)}")
        vars(self).update(params)
        return self

    def __repr__(self) -> str:
        defaults = {each.name: repr(each.default) for each in fields(self)}
        given = {name: repr(value) for name, value in sorted(self.get_params().items())}
        changed = (f"{name}={text}" for name, text in given.items() if text != defaults.get(name))
        return f"{type(self).__name__}({', '.join(changed)})"


def number(name: str, value: Any, whole: bool = False) -> Any:
    """A grid of parameters may hold NumPy's numbers, and 100.0 for 100."""
    if not isinstance(value, Real | np.bool_) or not 0 <= float(value) < np.inf:
        raise InputError(f"{name} is {value!r}; use a finite number, 0 or more")
    return int(value) if whole else float(value)  # type: ignore[arg-type]


def settings_of(parameters: Parameters) -> list[Any]:
    """The algorithm's settings: (Penalty, Stopping, Lbfgs) for lbfgs, else an online trainer's."""
    algorithm = str(parameters.algorithm or "lbfgs").lower()
    algorithm = _LONG_NAMES.get(algorithm, algorithm)
    if algorithm not in _SETTINGS:
        raise InputError(f"algorithm is {algorithm!r}; use one of {', '.join(_SETTINGS)}")
    if parameters.trainer_cls is not None:
        raise InputError("trainer_cls needs python-crfsuite; leave it out, and read training_log_")
    given = {}
    for each in fields(parameters):
        name, value = each.name, getattr(parameters, each.name)
        takers = [other for other, taken in _TAKEN.items() if name in taken]
        if value is None or not takers:
            continue
        if algorithm not in takers:
            raise InputError(f"{algorithm} takes no {name}; leave it out, or use {takers[0]}")
        whole = each.type != float | None
        given[name] = value if name == "linesearch" else number(name, value, whole)
    if algorithm == "lbfgs" and given.get("max_iterations") == 0:  # CRFsuite's "no limit"
        del given["max_iterations"]
    return [
        kind(**{each.name: given[each.name] for each in fields(kind) if each.name in given})
        for kind in _SETTINGS[algorithm]
    ]
