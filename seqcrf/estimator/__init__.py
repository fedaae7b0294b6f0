"""`CRF`: sklearn-crfsuite's estimator, on seqcrf's own CRF. See docs/sklearn-crfsuite.md."""

from typing import TYPE_CHECKING

from seqcrf.base.lazy import lazy_names

if TYPE_CHECKING:
    from seqcrf.estimator.interface import CRF

__all__ = ["CRF"]
__getattr__ = lazy_names(__name__, CRF="interface")
