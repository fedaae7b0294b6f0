"""Lexicons: their files, their trie, and finding their terms in text."""

from typing import TYPE_CHECKING

from seqcrf.base.lazy import lazy_names

if TYPE_CHECKING:
    from seqcrf.lexicons.readers import read_lexicon, read_terms

__all__ = ["read_lexicon", "read_terms"]
__getattr__ = lazy_names(__name__, read_lexicon="readers", read_terms="readers")
