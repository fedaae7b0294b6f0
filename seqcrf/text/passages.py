"""A long document as passages that end with sentences, so that tagging it takes bounded memory."""

from collections.abc import Iterator

from seqcrf.text.document import Document, Sentence
from seqcrf.text.tokeniser import Tokeniser

_SEARCHED = 20_000  # characters before a passage's limit, in which its end is sought


def passages(document: Document, size: int) -> Iterator[tuple[int, Document]]:
    """Each passage, of about `size` characters at most, and its offset. They have no spans."""
    text, start = document.text, 0
    if document.sentences is not None:
        for sentences in _grouped(document.sentences, size):
            end = sentences[-1][-1][1]
            own = [[(a - start, b - start) for a, b in each] for each in sentences]
            yield start, Document(document.id, text[start:end], sentences=own)
            start = end
        return
    while start < len(text):
        end = start + size
        if end < len(text):
            searched = max(end - _SEARCHED, start)
            tokens = Tokeniser().split([text[searched:end]])
            # Failing a sentence, the last word; failing that, the limit itself.
            cuts = tokens.starts[tokens.sentences[1:-1]].tolist() or tokens.starts[1:].tolist()
            end = searched + cuts[-1] if cuts else end
        yield start, Document(document.id, text[start:end])
        start = end


def _grouped(sentences: list[Sentence], size: int) -> Iterator[list[Sentence]]:
    """Runs of a document's own sentences. One that is longer than a passage is cut."""
    group: list[Sentence] = []
    for sentence in filter(None, sentences):
        step = len(sentence) if sentence[-1][1] - sentence[0][0] <= size else max(size // 10, 1)
        for at in range(0, len(sentence), step):
            part = sentence[at : at + step]
            if group and part[-1][1] - group[0][0][0] > size:
                yield group
                group = []
            group.append(part)
    if group:
        yield group
