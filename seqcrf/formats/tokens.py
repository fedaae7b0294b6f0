"""What the formats that list tokens share: tags to spans, and a document to tagged sentences."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import accumulate, chain, pairwise

from seqcrf.formats.source import Flaw, shown
from seqcrf.formats.target import Losses
from seqcrf.text.document import Document, Span
from seqcrf.text.tags import align, chunks_to_tags, tags_to_chunks

Sentence = list[tuple[int, int]]

UNNAMED = "Entity"  # the label of tags that are just B and I
WIDENED, EMPTY = "mentions' exact ends (widened to tokens)", "mentions that cover no token"
_PREFIXED = re.compile(r"(?P<prefix>[BIMESLU])(?:[-_](?P<label>.+))?", re.IGNORECASE)
_SUFFIXED = re.compile(r"(?P<label>.+)-(?P<prefix>[BIMESLU])")
_MAX_REMEMBERED = 10_000


def entity_tag(tag: str) -> str | None:
    """The usual spelling of an entity tag (b_Drug and Drug-B are B-Drug), or None if not one."""
    if tag in ("O", "o"):
        return "O"
    found = _PREFIXED.fullmatch(tag) or _SUFFIXED.fullmatch(tag)
    if not found:
        return None
    return f"{found['prefix'].upper().replace('M', 'I')}-{found['label'] or UNNAMED}"


class TagSet:
    """The kind of tags that a file has, judged from its first ones."""

    def __init__(self, sample: Iterable[str], per_token: bool | None = None) -> None:
        kinds = Counter(tag and tag[0] == "O" for tag in map(entity_tag, sample))
        outside, prefixed, bare = kinds[True], kinds[False], kinds[None]
        self.per_token = bare > outside + prefixed if per_token is None else per_token
        self._allows_bare = bare > prefixed or not kinds  # no prefixes, as in O, Drug, Drug, O
        self._known: dict[str, str] = {}

    def standard(self, tag: str) -> str | None:
        """An entity tag in its usual spelling, or None if this file cannot mean it as one."""
        if tag not in self._known:
            usual = entity_tag(tag) or (f"I-{tag}" if self._allows_bare else None)
            if usual is None or len(self._known) > _MAX_REMEMBERED:
                return usual
            self._known[tag] = usual
        return self._known[tag]

    def spans(
        self, text: str, tokens: Sentence, tags: Sequence[str], lines: Sequence[int] = ()
    ) -> list[Span]:
        """The spans of one sentence."""
        if self.per_token:
            return [Span(a, b, tag, text[a:b]) for (a, b), tag in zip(tokens, tags, strict=True)]
        usual = [self._known.get(tag) or self.standard(tag) or "" for tag in tags]
        if "" in usual:
            at = usual.index("")
            raise Flaw(
                f"{shown(tags[at])} is not a tag like this file's others; write O, or a prefix "
                "and a label as in B-Disease",
                lines[at] if lines else None,
            )
        edges = [(tokens[a][0], tokens[b - 1][1], label) for a, b, label in tags_to_chunks(usual)]
        return [Span(start, end, label, text[start:end]) for start, end, label in edges]


def sentences_of(document: Document) -> list[Sentence]:
    """A document's own sentences, or the tokeniser's, joined wherever a mention runs on."""
    sentences = document.sentences
    if sentences is None:
        from seqcrf.text.tokeniser import Tokeniser  # loads Numba, which reading never needs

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


def tags_of(document: Document, sentences: list[Sentence], losses: Losses) -> list[list[str]]:
    """Each sentence's tags: BIO, or the plain labels of a per-token document."""
    tokens, spans = list(chain.from_iterable(sentences)), document.spans
    found = align(
        [start for start, _ in tokens],
        [end for _, end in tokens],
        [span.start for span in spans],
        [span.end for span in spans],
    )
    losses.add(WIDENED, found.widened)
    losses.add("overlapping mentions", found.overlapping)
    losses.add(EMPTY, found.empty)
    labels = [losses.one_word(spans[at].label) for at in found.kept.tolist()]
    chunks = zip(found.first.tolist(), found.last.tolist(), labels, strict=True)
    tags = chunks_to_tags(chunks, len(tokens))
    if document.per_token:
        tags = [tag[2:] or "_" for tag in tags]
    return [tags[a:b] for a, b in pairwise(accumulate(map(len, sentences), initial=0))]


def lay_out(sentences: Iterable[Sequence[str]]) -> tuple[str, list[Sentence]]:
    """Words joined by spaces and sentences by line breaks, with each word's offsets."""
    lines, offsets, end = [], [], -1
    for words in sentences:
        lines.append(" ".join(words))
        offsets.append([(end + 1, end := end + 1 + size) for size in map(len, words)])
    return "\n".join(lines), offsets


def count_respacing(document: Document, text: str, losses: Losses) -> None:
    losses.add("documents' spacing, and so their offsets", text != document.text)
