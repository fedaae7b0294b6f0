"""Skip-gram with hierarchical softmax: word numbers in, vectors out.

Mikolov, Chen, Corrado and Dean (2013), Efficient Estimation of Word Representations in Vector
Space; Mikolov, Sutskever, Chen, Corrado and Dean (2013), Distributed Representations of Words and
Phrases and their Compositionality. docs/algorithms/skipgram.md maps the equations to the code.
"""

from typing import TYPE_CHECKING

from seqcrf.base.lazy import lazy_names
from seqcrf.skipgram.settings import BREAK, Settings

if TYPE_CHECKING:
    from seqcrf.skipgram.training import Fit, fit

__all__ = ["BREAK", "Fit", "Settings", "fit"]
__getattr__ = lazy_names(__name__, Fit="training", fit="training")
