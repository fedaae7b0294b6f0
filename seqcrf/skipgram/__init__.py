"""Skip-gram with hierarchical softmax: word numbers in, vectors out.

Mikolov, Chen, Corrado and Dean (2013), Efficient Estimation of Word Representations in Vector
Space; Mikolov, Sutskever, Chen, Corrado and Dean (2013), Distributed Representations of Words and
Phrases and their Compositionality. docs/algorithms/skipgram.md maps the equations to the code.
"""

from seqcrf.base.lazy import submodules_of
from seqcrf.skipgram.settings import BREAK, Settings
lazy from seqcrf.skipgram.training import Fit, fit

__all__ = ["BREAK", "Fit", "Settings", "fit"]
__getattr__ = submodules_of(__name__)
