"""A small recurrent language model in each direction: word numbers in, context states out.

Peters et al. (2017), Semi-supervised Sequence Tagging with Bidirectional Language Models. One
network reads forwards and predicts the next word, and the other backwards. Their states are then
features of each token. docs/algorithms/language-model.md maps the equations to the code.

Departures: one layer with a cheaper cell; the input is a word's fixed vector; the output is a
class of words; and the networks learn from short windows of the text.
"""

from seqcrf.base.lazy import submodules_of
from seqcrf.language_model.settings import Settings
lazy from seqcrf.language_model.training import Training, classed_words

__all__ = ["Settings", "Training", "classed_words"]
__getattr__ = submodules_of(__name__)
