"""seqcrf: a CPU-only entity tagger for clinical and biomedical text."""

from seqcrf.base.errors import InputError
from seqcrf.base.lazy import submodules_of
from seqcrf.base.version import VERSION as __version__
from seqcrf.text.document import Document
from seqcrf.text.span import Span
lazy from seqcrf.estimator.interface import CRF
lazy from seqcrf.evaluation.compare import compare
lazy from seqcrf.evaluation.report import report
lazy from seqcrf.formats import read, stream, write
lazy from seqcrf.labelling.selection import select
lazy from seqcrf.labelling.splitting import split
lazy from seqcrf.model.bulk import tag_files
lazy from seqcrf.model.loading import load
lazy from seqcrf.model.pretraining import pretrain
lazy from seqcrf.model.tagger import Model
lazy from seqcrf.model.training import train
lazy from seqcrf.reports.explanation.explainer import explain
lazy from seqcrf.reports.explanation.membership import list_clusters
lazy from seqcrf.reports.inspection import inspect
lazy from seqcrf.text.scores import evaluate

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
    "pretrain",
    "read",
    "report",
    "select",
    "split",
    "stream",
    "tag_files",
    "train",
    "write",
]
__getattr__ = submodules_of(__name__)
