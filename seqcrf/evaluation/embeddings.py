"""The sets of word vectors that an experiment compares, and the test words that each lacks."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from seqcrf import embedding
from seqcrf.base.checksums import checksum, code_checksum
from seqcrf.base.errors import InputError
from seqcrf.embedding import Vectors
from seqcrf.evaluation.cache import Cache
from seqcrf.evaluation.file_kinds import is_vector_file
from seqcrf.formats.dispatch.listing import inputs
from seqcrf.model.options import Options
from seqcrf.model.sources import fingerprints, learn_vectors, listed
from seqcrf.text.document import Document
from seqcrf.text.normalise import normalise
from seqcrf.text.tokeniser import Tokeniser

OWN_TEXT = "@corpus"  # in place of a path: the text of the labelled corpus, without its labels


class Missing(NamedTuple):
    tokens: int
    words: int  # distinct, once normalised
    all_tokens: int
    all_words: int


def spaces_from(
    given: Any, corpus: Sequence[Document], options: Options, cache: Cache
) -> list[Vectors]:
    """From any mix of vectors, vector files, plain text and OWN_TEXT, as `seqcrf.train` would."""
    reading, threads = options.text_reading, options.threads
    spaces, texts, own = [], list[Path](), []
    for each in listed(given):
        if isinstance(each, Vectors):
            spaces.append(each)
        elif each == OWN_TEXT:
            own = [document.text for document in corpus]
        elif is_vector_file(each):
            spaces.append(embedding.read_vectors(each))
        else:
            texts += [file.path for file in inputs(each)]
    if own and texts:
        raise InputError(f"{OWN_TEXT} cannot join other text; give that text its own name")
    if not own and not texts:
        return spaces

    def learn() -> list[Vectors]:
        with (
            embedding.Corpus.from_texts(own, threads=threads)
            if own
            else embedding.Corpus.from_files(texts, threads=threads, reading=reading)
        ) as text:
            return learn_vectors(text, options)

    files = fingerprints("text", texts)
    key = checksum(
        code_checksum(), options.seed, options.least_documents, own, files, vars(reading)
    )
    narrow, positional, wide = cache.vectors(key, learn) if len(files) == len(texts) else learn()
    positional.positional = True  # which a vector file cannot say
    return [narrow, positional, *spaces, wide]


def missing(spaces: Sequence[Vectors], documents: Sequence[Document]) -> Missing:
    """The tokens that have a vector in none of the spaces (De Vine et al., table 7)."""
    counts = Counter(Tokeniser().split([document.text for document in documents]).words())
    lacking = [word for word in counts if all(space.row(word) < 0 for space in spaces)]
    words, all_words = (len(set(map(normalise, each))) for each in (lacking, counts))
    return Missing(sum(map(counts.__getitem__, lacking)), words, counts.total(), all_words)
