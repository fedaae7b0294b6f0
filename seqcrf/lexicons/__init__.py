"""Lexicons: their files, their trie, and finding their terms in text."""

from seqcrf.base.lazy import submodules_of
lazy from seqcrf.lexicons.readers import read_lexicon, read_terms

__all__ = ["read_lexicon", "read_terms"]
__getattr__ = submodules_of(__name__)
