"""Reading a cue file: rules, and the phrases under each. docs/assertions.md gives the format."""

import math
import re
from collections import Counter
from dataclasses import dataclass, field
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any

from seqcrf.base.errors import InputError
from seqcrf.base.files import PathName, open_text
from seqcrf.concepts.assertion import patterns
from seqcrf.concepts.assertion.patterns import Phrase
from seqcrf.text.tokeniser import Tokeniser

FORWARD, BACKWARD, DEFAULT, SECTION = "forward", "backward", "default", "section"
STOP, PSEUDO, SKIP, SUBHEADING, INCLUDE = "stop", "pseudo", "skip", "subheading", "built-in"
FARTHEST = 100  # tokens from a cue to a mention, unless its rule says fewer
MOST_RULES = 1000
_MOST_VERDICTS = 10**9  # combinations of values, which are numbered
_MOST_STOPS = 60  # each takes a bit of an integer
_LONGEST = 30  # words in a phrase
_DEFINITION = re.compile(r"(<[^<>]+>)\s*=(.*)")
_BUILT_IN = "the built-in cues"
_EXAMPLE = "[negated = yes; forward]"


@dataclass
class Rule:
    """A line in square brackets."""

    kind: str = ""
    name: str = ""  # of a stop or a section
    values: dict[str, str] = field(default_factory=dict)  # what it gives to attributes
    until: list[str] = field(default_factory=list)  # the stops that end a cue's scope
    within: int = FARTHEST
    outside: bool = False  # whether a cue must lie outside the mention
    unless: str = ""  # an attribute that must have its default
    place: tuple[PathName, int] = ("", 0)


class Cues:
    """The content of a cue file."""

    def __init__(self, text: str, source: PathName) -> None:
        self.text, self._source = text, source
        self.rules: list[Rule] = []
        # (words, context before, context after) -> the rules that list it
        self.phrases: dict[tuple[Phrase, int, int], list[int]] = {}
        self._names: dict[str, list[Phrase]] = {name: [(name,)] for name in patterns.BUILT_IN}
        self._read(text, source)
        self.defaults = {
            name: value
            for rule in self.rules
            if rule.kind == DEFAULT
            for name, value in rule.values.items()
        }
        self._check(source)

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker process gets the text, and reads it once for all its jobs."""
        return parse, (self.text, str(self._source))

    def _read(self, text: str, source: PathName) -> None:
        lines = [(number, line.strip()) for number, line in enumerate(text.splitlines(), 1)]
        lines = [(number, line) for number, line in lines if line and line[0] != "#"]
        words = _words([each for _, line in lines for each in patterns.literals(line)])
        listing = False  # whether the last rule takes phrases
        for number, line in lines:
            try:
                if line[0] == "[":
                    rule = _rule(line, (source, number))
                    listing = rule.kind not in (INCLUDE, DEFAULT)
                    if rule.kind == INCLUDE:
                        self._read(built_in_text(), _BUILT_IN)
                    else:
                        self.rules.append(rule)
                    if len(self.rules) > MOST_RULES:
                        raise ValueError(f"there are over {MOST_RULES:,} rules; merge some")
                elif definition := _DEFINITION.match(line):
                    name, meaning = definition.groups()
                    if name in patterns.BUILT_IN:
                        raise ValueError(f"{name} has a fixed meaning; choose another name")
                    words |= _words(patterns.literals(meaning))
                    phrases = patterns.expand(meaning, words, self._names)
                    self._names[name] = self._names.get(name, []) + phrases
                elif listing:
                    self._add(patterns.expand(line, words, self._names))
                else:
                    raise ValueError(f"phrases need a rule above them, such as {_EXAMPLE}")
            except ValueError as error:
                raise InputError(str(error), source, number) from None

    def _add(self, phrases: list[Phrase]) -> None:
        rule, skipping = len(self.rules) - 1, self.rules[-1].kind == SKIP
        for phrase in phrases:
            if len(phrase) > (1 if skipping else _LONGEST):
                raise ValueError(f"{' '.join(phrase)[:60]!r} has too many words; shorten it")
            self.phrases.setdefault(patterns.without_context(phrase), []).append(rule)
        if len(self.phrases) > patterns.MOST_PHRASES:
            raise ValueError(f"there are over {patterns.MOST_PHRASES:,} phrases; list fewer")

    def _check(self, source: PathName) -> None:
        if not any(rule.kind in (FORWARD, BACKWARD, SECTION) for rule in self.rules):
            raise InputError(f"there are no cues here; list some under {_EXAMPLE}", source)
        stops = {rule.name for rule in self.rules if rule.kind == STOP}
        if len(stops) > _MOST_STOPS:
            raise InputError(f"there are over {_MOST_STOPS} kinds of stop; merge some", source)
        pairs = {pair for rule in self.rules for pair in rule.values.items()}
        sizes = Counter(name for name, _ in pairs).values()
        if len(sizes) > 30 or math.prod(sizes) > _MOST_VERDICTS:
            raise InputError("there are too many attributes and values; use fewer", source)
        for rule in self.rules:
            for name in rule.until:
                if name not in stops:
                    raise InputError(f"there is no [stop {name}]; add one", *rule.place)
            for name in filter(None, [*rule.values, rule.unless]):
                if name not in self.defaults:
                    remedy = f"add [{name} = VALUE; default], or [{INCLUDE}] for the built-in cues"
                    raise InputError(f"{name} has no default; {remedy}", *rule.place)


def _words(literals: list[str]) -> dict[str, Phrase]:
    distinct = list(dict.fromkeys(literals))
    tokens = Tokeniser().split(distinct)
    words, bounds = list(map(patterns.word_of, tokens.words())), tokens.documents.tolist()
    return {text: tuple(words[bounds[i] : bounds[i + 1]]) for i, text in enumerate(distinct)}


def _rule(line: str, place: tuple[PathName, int]) -> Rule:
    if line[-1] != "]":
        raise ValueError("a rule must end in ]; for the sign itself, write \\[")
    rule, kinds = Rule(place=place), []
    for part in filter(None, (" ".join(each.split()) for each in line[1:-1].split(";"))):
        name, equals, value = (each.strip() for each in part.partition("="))
        word, _, rest = part.lower().partition(" ")
        if equals and name and value:
            if name.lower() == SECTION:
                kinds.append(SECTION)
                rule.name = value
            else:
                rule.values[name] = value
        elif part.lower() in (FORWARD, BACKWARD, DEFAULT, PSEUDO, SKIP, SUBHEADING, INCLUDE):
            kinds.append(word)
        elif word == STOP and rest:
            kinds.append(STOP)
            rule.name = rest
        elif word == "until" and rest:
            rule.until = [each.strip() for each in rest.split(",")]
        elif word == "within" and rest.isdecimal() and 0 < int(rest) <= FARTHEST:
            rule.within = int(rest)
        elif word == "unless" and rest:
            rule.unless = part.partition(" ")[2]
        elif part.lower() == "outside":
            rule.outside = True
        else:
            parts = f"NAME = VALUE, forward, backward, until STOP, or within 1 to {FARTHEST}"
            raise ValueError(f"{part!r} is no part of a rule; write, for example, {parts}")
    if len(kinds) != 1:
        raise ValueError(f"a rule needs one direction, or one other kind, as in {_EXAMPLE}")
    rule.kind = kinds[0]
    if rule.kind != SECTION and len(rule.values) != (rule.kind in (FORWARD, BACKWARD, DEFAULT)):
        raise ValueError(f"a cue or a default gives one value, as in {_EXAMPLE}; a stop gives none")
    return rule


def built_in_text() -> str:
    return (files("seqcrf.data") / "cues.txt").read_text("utf-8")


@lru_cache(4)
def parse(text: str, source: str) -> Cues:
    return Cues(text, source)


@cache
def built_in() -> Cues:
    return parse(built_in_text(), _BUILT_IN)


def read(path: PathName) -> Cues:
    with open_text(path) as stream:
        return parse(stream.read(), str(path))
