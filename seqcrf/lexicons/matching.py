"""Finding a trie's terms among tokens: for each group, the leftmost and longest in each sentence.

The tokens are spelt out as one stream of pieces, and a walk down the trie starts at each token.
A large trie lies outside the cache, so a window of walks goes down together, a level at a time,
and their waits for memory overlap.
"""

from typing import NamedTuple

import numpy as np

from seqcrf.base.arrays import Ints
from seqcrf.lexicons.pieces import MAX_PIECES
from seqcrf.lexicons.trie import ANY_CASE, MAX_TERM_PIECES, Trie
from seqcrf.lexicons.variants import APOSTROPHES
from seqcrf.native.jit import inline, kernel
from seqcrf.native.simd.prefetch import prefetch
from seqcrf.native.tables import MISSING
from seqcrf.text.tokeniser import Tokens

KEY_WIDTH = MAX_PIECES + 1  # a word's pieces, padded with END, and then its number of capitals
END = -2
_APOSTROPHES = tuple(map(ord, APOSTROPHES))
_S = tuple(b"sS")
_WINDOW = 256

# The stream's columns: a piece, the token that it opens, the one after the token that it closes
# (MISSING inside a token), and the capitals in all tokens that closed before it. A stretch whose
# capitals sum to less than 0 holds a token whose case tells nothing (see `acronyms`).
_PIECE, _FIRST, _LAST, _CAPITALS = range(4)
# The rows of `walks`, for those still going: a place in the window, and its binary search.
_WALK, _WANTED, _AT, _COUNT = range(4)

Text = tuple[Ints, Ints, Ints]  # characters, and the tokens' starts and ends


class Matches(NamedTuple):
    """Half-open token ranges, in order of their first token."""

    first: Ints
    last: Ints
    group: Ints  # places in `Lexicon.groups`
    entry: Ints  # for `Lexicon.identifier`


@inline
def _is_possessive_s(text: Text, keys: Ints, token: int) -> bool:
    if token == 0 or keys[token - 1, 0] != END:
        return False
    characters, starts, ends = text
    is_s = ends[token] - starts[token] == 1 and characters[starts[token]] in _S
    return is_s and characters[ends[token - 1] - 1] in _APOSTROPHES


@kernel
def _spell_out(text: Text, sentences: Ints, keys: Ints, stream: Ints) -> int:
    """Hyphens and possessives give no piece. Each sentence ends in a MISSING one."""
    size = capitals = 0
    for sentence in range(len(sentences) - 1):
        for token in range(sentences[sentence], sentences[sentence + 1]):
            if keys[token, 0] == END or _is_possessive_s(text, keys, token):
                continue
            for column in range(MAX_PIECES):
                if keys[token, column] == END:
                    break
                row, size = stream[size], size + 1
                row[_PIECE], row[_FIRST] = keys[token, column], MISSING if column else token
                row[_LAST], row[_CAPITALS] = MISSING, capitals
            stream[size - 1, _LAST] = token + 1
            capitals += keys[token, MAX_PIECES]
        row, size = stream[size], size + 1
        row[_PIECE], row[_FIRST], row[_LAST], row[_CAPITALS] = MISSING, MISSING, MISSING, capitals
    return size


@inline
def _search(trie: Trie, walks: Ints, going: int) -> None:
    """Narrow each run of children to the last whose piece is at most the wanted one."""
    wanted, at, counts, widest = walks[_WANTED], walks[_AT], walks[_COUNT], 0
    for k in range(going):
        widest = max(widest, counts[k])
    while widest > 1:
        for k in range(going):
            half = counts[k] >> 1
            at[k] += half * (trie.piece[np.uint64(at[k] + half)] <= wanted[k])
            counts[k] -= half
        widest -= widest >> 1


@inline
def _walk(trie: Trie, stream: Ints, size: int, walks: Ints, nodes: Ints, depths: Ints) -> None:
    """For w < size and d < depths[w], the pieces from w to w + d lead to nodes[d, w]."""
    going = depth = 0
    for w in range(size):
        walks[_WALK, going], nodes[0, w] = w, stream[w, _PIECE]
        depths[w] = (stream[w, _FIRST] != MISSING) & (0 <= stream[w, _PIECE] < len(trie.piece))
        going += depths[w]
    while going:
        depth, kept = depth + 1, 0
        for k in range(going):
            w = walks[_WALK, k]
            node, wanted = np.uint32(nodes[depth - 1, w]), stream[w + depth, _PIECE]
            first, count = trie.children[node], trie.children[node + 1] - trie.children[node]
            sense = trie.senses[node]
            prefetch(trie.capitals, sense)
            prefetch(trie.group, sense)
            prefetch(trie.entry, sense)
            walks[_WALK, kept], walks[_WANTED, kept] = w, wanted
            walks[_AT, kept], walks[_COUNT, kept] = first, count
            kept += (count > 0) & (wanted != MISSING) & (depth < len(nodes))
        _search(trie, walks, kept)
        going = 0
        for k in range(kept):
            w, node = walks[_WALK, k], walks[_AT, k]
            found = trie.piece[np.uint64(node)] == walks[_WANTED, k]
            walks[_WALK, going], nodes[depth, w] = w, node
            depths[w] += found
            going += found


@kernel
def _match(
    trie: Trie, stream: Ints, walks: Ints, nodes: Ints, depths: Ints, latest: Ints, out: Ints
) -> int:
    """How many matches went in `out`, or -1 if it is too short. latest[g] is group g's last."""
    count = 0
    for base in range(0, len(stream), _WINDOW):
        window, size = stream[base:], min(_WINDOW, len(stream) - base)
        _walk(trie, window, size, walks, nodes, depths)
        for w in range(size):
            for d in range(depths[w]):
                node, first, last = np.uint32(nodes[d, w]), window[w, _FIRST], window[w + d, _LAST]
                capitals = window[w + d + 1, _CAPITALS] - window[w, _CAPITALS]
                for sense in range(trie.senses[node], trie.senses[node + 1]):
                    fits = capitals < 0 or trie.capitals[sense] in (ANY_CASE, capitals)
                    if last == MISSING or not fits:
                        continue
                    group = trie.group[sense]
                    at = latest[group]
                    if at == MISSING or out[1, at] <= first:
                        if count == out.shape[1]:
                            return -1
                        at = latest[group] = count
                        count += 1
                    elif out[0, at] < first or out[1, at] == last:
                        continue  # inside an earlier match, or no longer than a preferred one
                    out[0, at], out[1, at] = first, last
                    out[2, at], out[3, at] = group, trie.entry[sense]
    return count


def find_matches(trie: Trie, groups: int, tokens: Tokens, keys: Ints) -> Matches:
    """`keys` is int32, with a row for each token."""
    stream = np.empty((MAX_PIECES * len(tokens) + len(tokens.sentences), 4), np.int32)
    text = (tokens.characters, tokens.starts, tokens.ends)
    stream = stream[: _spell_out(text, tokens.sentences, keys, stream)]
    scratch = np.empty((4 + MAX_TERM_PIECES + 1, _WINDOW), np.int64)
    count, room = -1, len(tokens) * min(groups, 2)
    while count < 0:
        out, latest = np.empty((4, room), np.int64), np.full(groups, MISSING)
        count = _match(trie, stream, scratch[:4], scratch[4:-1], scratch[-1], latest, out)
        room *= 4
    return Matches(*out[:, :count])
