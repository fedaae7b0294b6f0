"""`seqcrf.inspect`: what a model, a corpus, a lexicon or a vector file holds."""

from collections.abc import Sequence

from seqcrf.base.errors import InputError
from seqcrf.base.files import PathName
from seqcrf.base.tabulation import TOP
from seqcrf.embedding import Vectors, read_vectors
from seqcrf.evaluation.file_kinds import is_model_file, is_vector_file
from seqcrf.formats import Reading
from seqcrf.lexicons.readers import is_lexicon, read_lexicon
from seqcrf.model.loading import load
from seqcrf.model.pretrained import Pretrained, is_pretrained
from seqcrf.model.tagger import Model
from seqcrf.reports.inspection.of_corpus import inspect_corpus
from seqcrf.reports.inspection.of_lexicon import inspect_lexicon
from seqcrf.reports.inspection.of_model import inspect_model, inspect_pretrained, inspect_strings
from seqcrf.reports.inspection.of_vectors import inspect_vectors
from seqcrf.reports.inspection.result import Inspection


def inspect(
    given: PathName | Model | Pretrained | Vectors,
    top: int = TOP,
    words: Sequence[str] = (),
    format: str | None = None,
    *,
    strings: bool = False,
    lexicon: bool = False,
    encoding: str | None = None,
    text_column: str | None = None,
    id_column: str | None = None,
) -> Inspection:
    """`top` is the length of each list; `words` are those whose neighbours to show in vectors.
    With `strings`, a model gives every string that its file holds. `lexicon` reads the file as
    one, where it might be taken for a corpus."""
    if not isinstance(given, Model | Pretrained | Vectors) and format is None and not lexicon:
        if is_model_file(given):
            given = Pretrained.load(given) if is_pretrained(given) else load(given)
        elif is_vector_file(given):
            given = read_vectors(given)
        else:
            lexicon = not (encoding or text_column or id_column) and is_lexicon(given)
    if strings:
        if not isinstance(given, Model | Pretrained):
            raise InputError("only a model's strings can be listed; give a model")
        return inspect_strings(given)
    if isinstance(given, Vectors):
        return inspect_vectors(given, top, words)
    if words:
        raise InputError("only a vector file has neighbours of words; give one, or name no word")
    if isinstance(given, Model):
        return inspect_model(given, top)
    if isinstance(given, Pretrained):
        return inspect_pretrained(given)
    if lexicon:
        return inspect_lexicon(read_lexicon(given), top)
    return inspect_corpus(given, top, Reading(format, encoding, text_column, id_column))
