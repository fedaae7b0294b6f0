"""`CRF`: sklearn-crfsuite's estimator, on seqcrf's own CRF. See docs/sklearn-crfsuite.md."""

from seqcrf.base.lazy import submodules_of
lazy from seqcrf.estimator.interface import CRF

__all__ = ["CRF"]
__getattr__ = submodules_of(__name__)
