"""The tags of a file that lists tokens: what kind they are, and the spans that they mark."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from seqcrf.formats.common.source import Flaw, excerpt
from seqcrf.text.document import Sentence
from seqcrf.text.span import Span
lazy from seqcrf.text.tags import tags_to_chunks  # loads NumPy, which other formats are spared

UNNAMED = "Entity"  # the label of a mention that has none, as with tags that are just B and I
BLANK_TAGS = {"_", "0", "-", "--", "*"}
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


def _stand_ins_for_outside(counts: Counter[str]) -> set[str]:
    """The tags that a file has in place of O: _ or 0, or the one tag that has no prefix."""
    bare = {tag for tag in counts if entity_tag(tag) is None}
    blanks, others = bare & BLANK_TAGS, bare - BLANK_TAGS
    prefixed = sum(count for tag, count in counts.items() if tag not in bare and len(tag) > 2)
    if prefixed and len(bare) == 1 and "O" not in counts and counts.most_common(1)[0][0] in bare:
        return bare
    if prefixed > sum(counts[tag] for tag in others):
        return blanks
    mostly_blank = sum(counts[tag] for tag in blanks) * 2 > counts.total()
    return blanks if mostly_blank and not any(map(str.isdecimal, others)) else set()


class TagSet:
    """The kind of tags that a file has, judged from its first ones."""

    def __init__(self, sample: Iterable[str], per_token: bool | None = None) -> None:
        counts = Counter(sample)
        self._known = dict.fromkeys(_stand_ins_for_outside(counts), "O")
        kinds: Counter[str | None] = Counter()
        for tag, count in counts.items():
            kinds[self._known.get(tag) or entity_tag(tag)] += count
        outside, bare = kinds["O"], kinds[None]
        prefixed = kinds.total() - outside - bare
        self.per_token = bare > outside + prefixed if per_token is None else per_token
        self._allows_bare = bare > prefixed or not kinds  # no prefixes, as in O, Drug, Drug, O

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
        if tags.count("O") == len(tags):
            return []

        known = self._known
        usual = [known.get(tag) or self.standard(tag) or "" for tag in tags]
        if "" in usual:
            at = usual.index("")
            raise Flaw(
                f"{excerpt(tags[at])} is not a tag like this file's others; write O, or a prefix "
                "and a label as in B-Disease",
                lines[at] if lines else None,
            )
        edges = [(tokens[a][0], tokens[b - 1][1], label) for a, b, label in tags_to_chunks(usual)]
        return [Span(start, end, label, text[start:end]) for start, end, label in edges]
