"""seqcrf: a CPU-only entity tagger for clinical and biomedical text."""

from typing import TYPE_CHECKING

from seqcrf.errors import InputError
from seqcrf.lazy import lazy_names
from seqcrf.text.document import Document, Span
from seqcrf.version import VERSION as __version__

if TYPE_CHECKING:
    from seqcrf.bulk import tag_files
    from seqcrf.estimator.interface import CRF
    from seqcrf.evaluation.comparing import compare
    from seqcrf.evaluation.report import report
    from seqcrf.evaluation.scores import evaluate
    from seqcrf.explanation.explainer import explain
    from seqcrf.explanation.membership import list_clusters
    from seqcrf.formats import read, stream, write
    from seqcrf.inspection import inspect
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
    "compare",
    "evaluate",
    "explain",
    "inspect",
    "list_clusters",
    "load",
    "read",
    "report",
    "stream",
    "tag_files",
    "train",
    "write",
]
__getattr__ = lazy_names(
    __name__,
    CRF="estimator.interface",
    Model="model.tagger",
    compare="evaluation.comparing",
    evaluate="evaluation.scores",
    explain="explanation.explainer",
    inspect="inspection",
    list_clusters="explanation.membership",
    load="model.saving",
    read="formats",
    report="evaluation.report",
    stream="formats",
    tag_files="bulk",
    train="model.training",
    write="formats",
)
