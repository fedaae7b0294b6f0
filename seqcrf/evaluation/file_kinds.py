"""Telling models and vectors from corpora and text, where one argument may be either."""

import os
import re
import zipfile

from seqcrf.base.files import STANDARD_STREAM, PathName, open_bytes

_VECTOR_NAMES = (".bin", ".bin.gz", ".vec", ".vec.gz")
_NUMBER = rb"[ \t]+-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?"
# A word and its numbers, after word2vec's first line or, as in GloVe's files, without one.
_VECTOR_OPENING = re.compile(
    rb"(?:\xef\xbb\xbf)?(?:\d+ \d+\s*[\r\n]\S+(?:%b)+|\S+(?:%b){3,})\s*(?:[\r\n]|\Z)"
    % (_NUMBER, _NUMBER)
)


def is_model_file(path: PathName) -> bool:
    if str(path).lower().endswith(".seqcrf"):
        return True
    is_workbook = str(path).lower().endswith(".xlsx")
    return not is_workbook and os.path.isfile(path) and zipfile.is_zipfile(path)


def is_vector_file(path: PathName) -> bool:
    if str(path).lower().endswith(_VECTOR_NAMES):
        return True
    if str(path) == STANDARD_STREAM or not os.path.isfile(path):  # a pipe can be read only once
        return False
    with open_bytes(path) as stream:
        return bool(_VECTOR_OPENING.match(stream.read(1 << 16)))
