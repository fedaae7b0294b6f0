"""Word vectors: learning them from text, looking words up in them, and word2vec's files."""

from typing import TYPE_CHECKING

from seqcrf.base.lazy import lazy_names
from seqcrf.embedding.vectors import Vectors, read_vectors
from seqcrf.skipgram import Settings

if TYPE_CHECKING:
    from seqcrf.embedding.corpus import Corpus, embed

__all__ = ["Corpus", "Settings", "Vectors", "embed", "read_vectors"]
__getattr__ = lazy_names(__name__, Corpus="corpus", embed="corpus")  # only these load Numba
