"""A word's pieces in their plain forms, by regular expressions."""

import re

from seqcrf.lexicons import pieces as rules
from seqcrf.lexicons.variants import cut

_PREFIX = re.compile(f"({'|'.join(rules.PREFIXES)})(.{{{rules.SHORTEST_AFTER_PREFIX},}})")
_AMERICAN = {british: american for british, american, _ in rules.BRITISH}
_BRITISH = re.compile(
    "|".join(
        old + ("$" if following == rules.AT_END else f"(?={'.' * following})")
        for old, _, following in rules.BRITISH
    )
)


def _plain(piece: str) -> str:
    for ending, replacement, shortest in rules.PLURALS:
        if piece.endswith(ending) and len(piece) >= shortest:
            piece = piece.removesuffix(ending) + replacement
            break
    if len(piece) >= rules.SHORTEST_BRITISH:
        piece = _BRITISH.sub(lambda found: _AMERICAN[found[0]], piece)
    return rules.GREEK.get(piece, piece)


def pieces_of(word: str) -> list[str]:
    plain: list[str] = []
    for piece in cut(word).split():
        prefixed = _PREFIX.match(piece)
        plain += (prefixed[1], _plain(prefixed[2])) if prefixed else (_plain(piece),)
    return plain if len(plain) <= rules.MAX_PIECES else ["".join(plain)]
