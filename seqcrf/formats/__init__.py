"""Reading and writing documents. table.py lists the formats, each of which has a file here."""

from seqcrf.formats.reading import read, read_gold_and_predicted, stream
from seqcrf.formats.table import READABLE, WRITABLE
from seqcrf.formats.target import Losses
from seqcrf.formats.writing import write

__all__ = ["READABLE", "WRITABLE", "Losses", "read", "read_gold_and_predicted", "stream", "write"]
