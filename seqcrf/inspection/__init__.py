"""`seqcrf.inspect`: what a model, a corpus or a vector file holds. Each kind has a file."""

from collections.abc import Sequence

from seqcrf.embedding import Vectors, read_vectors
from seqcrf.errors import InputError
from seqcrf.evaluation.file_kinds import is_model_file, is_vector_file
from seqcrf.files import PathName
from seqcrf.inspection.of_corpus import inspect_corpus
from seqcrf.inspection.of_model import inspect_model
from seqcrf.inspection.of_vectors import inspect_vectors
from seqcrf.inspection.result import Inspection
from seqcrf.model.saving import load
from seqcrf.model.tagger import Model
from seqcrf.tabulation import TOP


def inspect(
    given: PathName | Model | Vectors,
    top: int = TOP,
    words: Sequence[str] = (),
    format: str | None = None,
) -> Inspection:
    """`top` is the length of each list; `words` are those whose neighbours to show in vectors."""
    if not isinstance(given, Model | Vectors) and format is None:
        if is_model_file(given):
            given = load(given)
        elif is_vector_file(given):
            given = read_vectors(given)
    if isinstance(given, Vectors):
        return inspect_vectors(given, top, words)
    if words:
        raise InputError("only a vector file has neighbours of words; give one, or name no word")
    return (
        inspect_model(given, top)
        if isinstance(given, Model)
        else inspect_corpus(given, top, format)
    )
