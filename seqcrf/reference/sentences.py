"""Where sentences start: the rules of docs/features.md, tried at every token of one text."""

import re
from typing import NamedTuple

MAX_TOKENS = 2000
ABBREVIATIONS = re.compile(
    "al|approx|ca|cf|dr|drs|eq|fig|figs|mr|mrs|prof|ref|resp|st|viz|vol|vs", re.I | re.A
)


class Token(NamedTuple):
    word: str
    classes: str  # a letter for each character, as `tokeniser` gives them
    start: int
    end: int
    breaks: int  # line breaks before it


def follows_stop(text: str, sentence: list[Token], token: Token) -> bool:
    """Whether the sentence so far has come to its stop."""
    spaced, rest = sentence[-1].end < token.start, list(sentence)
    while len(rest) > 1 and rest[-1].classes[0] == ")" and rest[-1].start == rest[-2].end:
        rest.pop()
    if len(rest) < 2 or rest[-1].classes[0] != ".":
        return False
    *earlier, before, stop = rest
    if stop.word[0] in "。？！":
        return True
    if not spaced or not (token.classes[0] in "Aa0(-" or token.word[0] == '"'):
        return False
    if token.classes[0] == "a":  # only such as p53 and mRNA
        return len(token.word) > 1 and token.classes[1] != "a"
    if stop.word[0] != ".":
        return True
    if before.classes[0] == "0" and len(before.word) <= 2:  # an item's number, or part of a code
        return bool(earlier) and earlier[-1].word[0] != ":" and token.classes[0] != "0"
    latin = text.endswith((".g", ".e"), 0, before.end) and len(before.word) == 1  # e.g. and i.e.
    return not (latin or ABBREVIATIONS.fullmatch(before.word))


def opens_item(text: str, token: Token, following: list[Token]) -> bool:
    """Whether a line opens with a bullet, "2." or "b)", or a heading such as "Plan:"."""
    number, after = token.classes[0] == "0", text[token.end : token.end + 1]
    if len(token.word) <= 1 + number and (after == ")" or (number and after == ".")):
        return True
    ahead = "".join("\n" * each.breaks + each.word[0] for each in following)
    return token.classes[0] == "-" or (token.classes[0] == "A" and ":" in ahead.split("\n")[0])


def sentence_starts(text: str, tokens: list[Token]) -> list[int]:
    starts, line = [0] if tokens else [], 0
    for t, token in enumerate(tokens[1:], 1):
        opens = t - starts[-1] >= MAX_TOKENS or follows_stop(text, tokens[starts[-1] : t], token)
        if token.breaks:
            last, long = tokens[t - 1].word[0], tokens[t - 1].end - tokens[line].start >= 60
            item = line == starts[-1] and tokens[t - 1].end - tokens[line].start < 45
            item &= tokens[line].classes[0] == "a" or t - line == 1
            goes_on = token.classes[0] == "a" and not item
            wrapped = token.breaks == 1 and (goes_on or last == "," or long)
            opens |= not wrapped or last == ":" or opens_item(text, token, tokens[t + 1 : t + 5])
            line = t
        if opens:
            starts.append(t)
    return starts
