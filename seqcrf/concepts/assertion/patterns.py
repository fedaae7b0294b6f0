"""A line of a cue file, expanded to the phrases that it stands for."""

import re
from collections.abc import Iterator

from seqcrf.text.normalise import fold

Phrase = tuple[str, ...]  # words; OPEN and CLOSE enclose those that are only context

OPEN, CLOSE = "<{>", "<}>"
SENTENCE, LINE, PARAGRAPH = BREAKS = "<sentence>", "<line>", "<paragraph>"
NUMBER, YEAR = "<number>", "<year>"
BUILT_IN = (*BREAKS, NUMBER, YEAR)
MOST_PHRASES = 200_000
_DEEPEST = 20

_PIECE = re.compile(r"\\\S|<[^<>]+>|[(){}|]|[^\s\\(){}|<]+|\S")
_NUMBER = re.compile(r"\d+(?:\.\d+)*")
_YEAR = re.compile(r"(?:19|20)\d\d")
_CLOSER = {"(": ")", "{": "}"}


def word_of(token: str) -> str:
    """The form in which a token is compared with the words of a phrase."""
    if token[0].isdigit() and _NUMBER.fullmatch(token):
        return YEAR if _YEAR.fullmatch(token) else NUMBER
    return "'" if token in "’ʼ`" else fold(token)


def literals(line: str) -> list[str]:
    """The stretches of plain text in a line, which the tokeniser must cut into words."""
    return [piece.removeprefix("\\") for piece in _PIECE.findall(line)]


def expand(line: str, words: dict[str, Phrase], names: dict[str, list[Phrase]]) -> list[Phrase]:
    """`words` has the words of each of the line's `literals`. Raises ValueError at a mistake."""

    def choices(pieces: Iterator[str], closer: str, depth: int) -> list[Phrase]:
        if depth > _DEEPEST:
            raise ValueError(f"brackets are nested more than {_DEEPEST} deep; use fewer")
        done: list[Phrase] = []
        growing: list[Phrase] = [()]
        for piece in pieces:
            if piece == closer:
                return done + growing
            if piece == "|":
                done, growing = done + growing, [()]
                continue
            if piece in _CLOSER:
                endings = choices(pieces, _CLOSER[piece], depth + 1)
                if piece == "{":
                    endings = [(OPEN, *each, CLOSE) for each in endings]
            elif piece in _CLOSER.values():
                raise ValueError(f"this {piece} closes nothing; for the sign, write \\{piece}")
            elif piece[0] == "<" and piece[-1] == ">":
                if piece not in names:
                    raise ValueError(f"{piece} is not defined; put {piece} = ... above this line")
                endings = names[piece]
            else:
                endings = [words[piece.removeprefix("\\")]]
            if len(done) + len(growing) * len(endings) > MOST_PHRASES:
                raise ValueError(f"this is over {MOST_PHRASES:,} phrases; give it fewer choices")
            growing = [start + ending for start in growing for ending in endings]
        if closer:
            raise ValueError(f"a {closer} is missing; for the sign, write \\ before a bracket")
        return done + growing

    return choices(iter(_PIECE.findall(line)), "", 0)


def without_context(phrase: Phrase) -> tuple[Phrase, int, int]:
    """Its words, and how many of them at the start and at the end are only context."""
    before = phrase.index(CLOSE) - 1 if phrase[:1] == (OPEN,) else 0
    if phrase[:1] == (OPEN,):
        phrase = phrase[1 : before + 1] + phrase[before + 2 :]
    after = 0
    if OPEN in phrase and phrase[-1] == CLOSE:
        at = phrase.index(OPEN)
        phrase, after = phrase[:at] + phrase[at + 1 : -1], len(phrase) - at - 2
    if OPEN in phrase or CLOSE in phrase:
        raise ValueError("braces may stand only at the start and at the end of a phrase")
    if before + after >= len(phrase):
        raise ValueError("a phrase here has no word outside braces; remove the empty choice")
    if PARAGRAPH in phrase[bool(before) : len(phrase) - bool(after)]:
        raise ValueError(f"{PARAGRAPH} may only start or end a phrase, inside braces")
    return phrase, before, after
