"""What the writers of tokens share: a document as sentences of words, with a tag for each.

NumPy and Numba are imported on first use, which spares `seqcrf convert` them for other formats.
"""

from collections.abc import Iterator
from itertools import accumulate, chain, pairwise

lazy import numpy as np

from seqcrf.formats.common.target import Losses
from seqcrf.text.document import Document, Sentence
from seqcrf.text.span import Span
lazy from seqcrf.text.tags import align, chunks_to_tags, token_ranges
lazy from seqcrf.text.tokeniser import Tokeniser

WIDENED, EMPTY = "mentions' exact ends (widened to tokens)", "mentions that cover no token"
RESPACED = "documents' spacing, and so their offsets"


def sentences_of(document: Document) -> list[Sentence]:
    """A document's own sentences, or the tokeniser's, joined wherever a mention runs on."""
    sentences = document.sentences
    if sentences is None:
        sentences = Tokeniser().sentences(document.text)
    spans = sorted(((span.start, span.end) for span in document.spans), reverse=True)
    joined: list[Sentence] = []
    reach = 0
    for sentence in filter(None, sentences):
        if joined and reach > sentence[0][0]:
            joined[-1] += sentence
        else:
            joined.append(list(sentence))
        while spans and spans[-1][0] < sentence[-1][1]:
            reach = max(reach, spans.pop()[1])
    return joined


def _edges(tokens: Sentence, spans: list[Span]) -> list[list[int]]:
    return [
        [start for start, _ in tokens],
        [end for _, end in tokens],
        [span.start for span in spans],
        [span.end for span in spans],
    ]


def touched(tokens: Sentence, spans: list[Span]) -> Iterator[tuple[int, int]]:
    """The half-open range of tokens that each span touches, which may be empty."""

    first, last = token_ranges(*(np.array(each, np.int64) for each in _edges(tokens, spans)))
    return zip(first.tolist(), last.tolist(), strict=True)


def tags_of(document: Document, sentences: list[Sentence], losses: Losses) -> list[list[str]]:
    """Each sentence's tags: BIO, or the plain labels of a per-token document."""

    tokens, spans = list(chain.from_iterable(sentences)), document.spans
    found = align(*_edges(tokens, spans))
    losses.add(WIDENED, found.widened)
    losses.add("overlapping mentions", found.overlapping)
    losses.add(EMPTY, found.empty)
    labels = losses.words([spans[at].label for at in found.kept.tolist()])
    chunks = zip(found.first.tolist(), found.last.tolist(), labels, strict=True)
    tags = chunks_to_tags(chunks, len(tokens))
    if document.per_token:
        tags = [tag[2:] or "_" for tag in tags]
    return [tags[a:b] for a, b in pairwise(accumulate(map(len, sentences), initial=0))]


def words_of(document: Document, sentences: list[Sentence], losses: Losses) -> list[list[str]]:
    """Each sentence's words, for a format that parts them with single spaces."""
    text = document.text
    words = [losses.words([text[start:end] for start, end in each]) for each in sentences]
    losses.add(RESPACED, "\n".join(map(" ".join, words)) != text)
    return words
