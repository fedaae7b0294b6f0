"""Word vectors: learning them from text, looking words up in them, and word2vec's files."""

from seqcrf.embedding.corpus import Corpus, embed
from seqcrf.embedding.vectors import Vectors, read_vectors
from seqcrf.skipgram import Settings

__all__ = ["Corpus", "Settings", "Vectors", "embed", "read_vectors"]
