"""Character spans to tokens, and chunks of tokens to string tags and back."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from seqcrf.base.arrays import Ints
from seqcrf.base.errors import InputError
from seqcrf.native.inputs import whole_numbers

Chunk = tuple[int, int, str]  # first token, one past the last, label

# The prefix of a chunk's first, inner, last and only token.
SCHEMES = {"BIO": "BIIB", "IOB1": "IIII", "BIOES": "BIES", "BILOU": "BILU"}
_OPENING, _CLOSING = frozenset("BSU"), frozenset("ELSU")


def tags_to_chunks(tags: Iterable[str]) -> list[Chunk]:
    """Read any scheme as conlleval does: an I- that continues nothing opens a chunk."""
    if isinstance(tags, str):
        raise InputError("tags is a single string; pass a list with a tag for each token")
    chunks = []
    first, current, at = 0, None, -1
    for at, tag in enumerate(tags):
        if tag == "O" and current is None:
            continue
        prefix, label = tag[:1], None if tag == "O" else tag[2:]
        if label != current or prefix in _OPENING:
            if current is not None:
                chunks.append((first, at, current))
            first, current = at, label
        if prefix in _CLOSING and current is not None:
            chunks.append((first, at + 1, current))
            current = None
    if current is not None:
        chunks.append((first, at + 1, current))
    return chunks


def chunks_to_tags(chunks: Iterable[Chunk], n_tokens: int, scheme: str = "BIO") -> list[str]:
    if scheme.upper() not in SCHEMES:
        raise InputError(f"there is no tag scheme {scheme!r}; choose from {', '.join(SCHEMES)}")
    opening, inner, closing, only = tuple(SCHEMES[scheme.upper()])
    tags = ["O"] * n_tokens
    previous_last, previous_label = 0, None
    for first, last, label in sorted(chunks):
        if not previous_last <= first < last <= n_tokens:
            raise InputError(f"chunk {first}-{last} is empty, overlaps another or is out of range")
        prefixes = only if last - first == 1 else opening + inner * (last - first - 2) + closing
        tags[first:last] = [f"{prefix}-{label}" for prefix in prefixes]
        if opening == inner and (first, label) == (previous_last, previous_label):
            tags[first] = f"B-{label}"  # IOB1's only use of B
        previous_last, previous_label = last, label
    return tags


@dataclass(frozen=True)
class Alignment:
    """Span kept[i] covers tokens first[i] to last[i] - 1. No span is in two of the counts."""

    kept: Ints  # indices of spans, in text order
    first: Ints
    last: Ints
    widened: int  # kept, with an end moved to a token boundary
    overlapping: int  # dropped for a longer or earlier span
    empty: int  # dropped for covering no token


def token_ranges(
    token_starts: Ints, token_ends: Ints, span_starts: Ints, span_ends: Ints
) -> tuple[Ints, Ints]:
    """The half-open range of tokens that each span touches; first >= last if it touches none."""
    first = token_ends.searchsorted(span_starts, "right")
    last = token_starts.searchsorted(span_ends, "left")
    return first, np.where(span_starts < span_ends, last, first)


def align(
    token_starts: ArrayLike, token_ends: ArrayLike, span_starts: ArrayLike, span_ends: ArrayLike,
    *, ranks: Ints | None = None,
) -> Alignment:  # fmt: skip
    """The one rule from character spans, in any order, to tokens, in text order.

    A mention that misses a token boundary is widened to whole tokens. Of mentions that then
    overlap, the longest in characters wins, then the earliest. One covering no token is dropped.
    Given each span's rank, the highest wins instead.
    """
    token_starts, token_ends = _offsets(token_starts, token_ends, "token")
    span_starts, span_ends = _offsets(span_starts, span_ends, "span")
    if (token_starts > token_ends).any() or (token_starts[1:] < token_ends[:-1]).any():
        raise InputError("some tokens overlap or run backwards; give them in text order")
    first, last = token_ranges(token_starts, token_ends, span_starts, span_ends)
    spans = np.flatnonzero(first < last)
    spans = spans[first[spans].argsort(kind="stable")]
    first, last = first[spans], last[spans]
    starts, ends = token_starts[first], token_ends[last - 1]
    wins = _winners(first, last, ends - starts if ranks is None else ranks[spans])
    moved = (starts != span_starts[spans]) | (ends != span_ends[spans])
    return Alignment(
        spans[wins],
        first[wins],
        last[wins],
        widened=int((moved & wins).sum()),
        overlapping=int((~wins).sum()),
        empty=len(span_starts) - len(spans),
    )


def _offsets(starts: ArrayLike, ends: ArrayLike, kind: str) -> tuple[Ints, Ints]:
    pair = whole_numbers(starts, f"{kind}_starts"), whole_numbers(ends, f"{kind}_ends")
    if len(pair[0]) != len(pair[1]):
        raise InputError(f"there are {len(pair[0])} {kind} starts and {len(pair[1])} ends")
    return pair


def _winners(first: Ints, last: Ints, ranks: Ints) -> np.ndarray:
    """Which of these ranges, sorted by `first`, stay. Only those that overlap cost a loop."""
    wins = np.ones(len(first), bool)
    wins[1:] &= first[1:] >= np.maximum.accumulate(last)[:-1]
    wins[:-1] &= last[:-1] <= first[1:]
    rivals = np.flatnonzero(~wins)
    taken = np.zeros(last[rivals].max(initial=0), bool)
    for rival in rivals[(-ranks[rivals]).argsort(kind="stable")]:
        tokens = taken[first[rival] : last[rival]]
        if not tokens.any():
            tokens[:] = wins[rival] = True
    return wins
