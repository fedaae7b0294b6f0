"""The linear-chain conditional random field (Lafferty, McCallum and Pereira 2001).

    score(y) = sum_t scores[t, y_t] + sum_t transitions[y_t-1, y_t],    p(y) = exp(score(y)) / Z

Inference (`forward_backward`, `viterbi`) sees only those two tables. Training (`train`) gets the
scores from attributes and weights, and is imported on demand, since tagging needs none of it.
"""

from seqcrf.base.lazy import submodules_of
from seqcrf.base.settings import Penalty, Stopping
from seqcrf.crf.chain import Chain
from seqcrf.crf.inference.forward_backward import forward_backward
from seqcrf.crf.inference.lanes import Sequences
from seqcrf.crf.inference.viterbi import viterbi
lazy from seqcrf.crf.attributes import Attributes
lazy from seqcrf.crf.data import Data
lazy from seqcrf.crf.objective import LogLoss
lazy from seqcrf.crf.training import train

__all__ = [
    "Attributes",
    "Chain",
    "Data",
    "LogLoss",
    "Penalty",
    "Sequences",
    "Stopping",
    "forward_backward",
    "train",
    "viterbi",
]
__getattr__ = submodules_of(__name__)
