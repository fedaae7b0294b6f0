"""seqcrf: a CPU-only entity tagger for clinical and biomedical text."""

from typing import TYPE_CHECKING

from seqcrf.errors import InputError
from seqcrf.lazy import lazy_names
from seqcrf.text.document import Document, Span
from seqcrf.version import VERSION as __version__

if TYPE_CHECKING:
    from seqcrf.estimator.interface import CRF
    from seqcrf.evaluation.scores import evaluate
    from seqcrf.formats import read, stream, write
    from seqcrf.model.saving import load
    from seqcrf.model.tagger import Model
    from seqcrf.model.training import train

__all__ = [
    "CRF",
    "Document",
    "InputError",
    "Model",
    "Span",
    "__version__",
    "evaluate",
    "load",
    "read",
    "stream",
    "train",
    "write",
]
__getattr__ = lazy_names(
    __name__,
    CRF="estimator.interface",
    Model="model.tagger",
    evaluate="evaluation.scores",
    load="model.saving",
    read="formats",
    stream="formats",
    train="model.training",
    write="formats",
)
