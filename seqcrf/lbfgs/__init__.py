"""L-BFGS (Nocedal 1980), and OWL-QN (Andrew and Gao 2007) when there is an L1 penalty.

`minimise` holds the iteration, `line_search` the choice of step, and `state` the long vectors.
"""

from seqcrf.base.settings import Stopping
from seqcrf.lbfgs.minimise import Result, minimise

__all__ = ["Result", "Stopping", "minimise"]
