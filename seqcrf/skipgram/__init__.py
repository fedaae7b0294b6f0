"""Skip-gram with hierarchical softmax: word numbers in, vectors out.

Mikolov, Chen, Corrado and Dean (2013), Efficient Estimation of Word Representations in Vector
Space; Mikolov, Sutskever, Chen, Corrado and Dean (2013), Distributed Representations of Words and
Phrases and their Compositionality. docs/algorithms/skipgram.md maps the equations to the code.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from seqcrf.skipgram.settings import BREAK, Settings

if TYPE_CHECKING:
    from seqcrf.skipgram.training import Fit, fit

__all__ = ["BREAK", "Fit", "Settings", "fit"]


def __getattr__(name: str) -> Any:
    """Load Numba only when training is wanted: `--help` needs just the settings."""
    if name in __all__:
        return getattr(import_module(f"{__name__}.training"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
