"""seqcrf: a CPU-only entity tagger for clinical and biomedical text."""

from typing import TYPE_CHECKING

from seqcrf.base.errors import InputError
from seqcrf.base.lazy import lazy_names
from seqcrf.base.version import VERSION as __version__
from seqcrf.text.document import Document
from seqcrf.text.span import Span

if TYPE_CHECKING:
    from seqcrf.estimator.interface import CRF
    from seqcrf.evaluation.compare import compare
    from seqcrf.evaluation.report import report
    from seqcrf.formats import read, stream, write
    from seqcrf.labelling.selection import select
    from seqcrf.labelling.splitting import split
    from seqcrf.model.bulk import tag_files
    from seqcrf.model.loading import load
    from seqcrf.model.pretraining import pretrain
    from seqcrf.model.tagger import Model
    from seqcrf.model.training import train
    from seqcrf.reports.explanation.explainer import explain
    from seqcrf.reports.explanation.membership import list_clusters
    from seqcrf.reports.inspection import inspect
    from seqcrf.text.scores import evaluate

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
__getattr__ = lazy_names(
    __name__,
    CRF="estimator.interface",
    Model="model.tagger",
    compare="evaluation.compare",
    evaluate="text.scores",
    explain="reports.explanation.explainer",
    inspect="reports.inspection",
    list_clusters="reports.explanation.membership",
    load="model.loading",
    pretrain="model.pretraining",
    read="formats",
    report="evaluation.report",
    select="labelling.selection",
    split="labelling.splitting",
    stream="formats",
    tag_files="model.bulk",
    train="model.training",
    write="formats",
)
