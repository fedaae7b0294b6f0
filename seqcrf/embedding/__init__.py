"""Word vectors: learning them from text, looking words up in them, and word2vec's files."""

from seqcrf.base.lazy import submodules_of
from seqcrf.embedding.vectors import Vectors, read_vectors
from seqcrf.skipgram import Settings
lazy from seqcrf.embedding.corpus import Corpus, embed

__all__ = ["Corpus", "Settings", "Vectors", "embed", "read_vectors"]
__getattr__ = submodules_of(__name__)
