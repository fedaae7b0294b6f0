"""Reading and writing documents. Each format has a file here; dispatch/table.py lists them."""

from seqcrf.formats.common.options import AS_USUAL, Reading
from seqcrf.formats.common.target import Losses
from seqcrf.formats.dispatch.reading import read, read_gold_and_predicted, stream
from seqcrf.formats.dispatch.table import READABLE, WRITABLE
from seqcrf.formats.dispatch.writing import write

__all__ = [
    "AS_USUAL",
    "READABLE",
    "WRITABLE",
    "Losses",
    "Reading",
    "read",
    "read_gold_and_predicted",
    "stream",
    "write",
]
