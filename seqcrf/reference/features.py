"""Each token's attributes, by name, as docs/features.md defines them.

A template gives each token some values, each with an amount. An attribute is a template's value
at the token that a view points to: "suffix3[-1]=oma". A plan lists each template's views.
"""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import pairwise

import numpy as np

from seqcrf.reference.abbreviations import find_definitions
from seqcrf.reference.lexicon import Term, match, word_counts
from seqcrf.reference.repeats import find_repeats
from seqcrf.reference.tokeniser import Tokens
from seqcrf.reference.variants import fold

Amounts = dict[str, float]
Template = list[Amounts]  # for each token
Plan = Mapping[str, Sequence[int | str]]

PLACES = "first", "inside", "last", "whole"  # of a token in a phrase


def counted(values: Iterable[object]) -> Amounts:
    names = [str(value) for value in values if value is not None]
    return {name: names.count(name) for name in names}


def one_each(values: Iterable[object]) -> Template:
    """From one value for each token, or None where it has none."""
    return [counted([value]) for value in values]


def place_in(t: int, first: int, last: int) -> int:
    """Which of PLACES token t has in the tokens first to last - 1."""
    return 3 if last - first == 1 else 0 if t == first else 2 if t == last - 1 else 1


def word_templates(tokens: Tokens) -> dict[str, Template]:
    words = list(map(fold, tokens.words()))
    found = {"bias": one_each("" for _ in words), "word": one_each(words)}
    for n in 2, 3, 4, 5:
        found[f"prefix{n}"] = one_each(word[:n] for word in words)
        found[f"suffix{n}"] = one_each(word[-n:] for word in words)
        found[f"{n}-gram"] = [
            counted(word[i : i + n] for i in range(len(word[:60]) - n + 1)) for word in words
        ]
    places = [place_in(t, a, b) for a, b in pairwise(tokens.sentences) for t in range(a, b)]
    found["place"] = one_each(("first", None, "last", "alone")[place] for place in places)
    found["bigram"] = one_each(
        f"{words[t]} {words[t + 1]}" if place < 2 else None for t, place in enumerate(places)
    )
    return found


def long_forms(tokens: Tokens) -> dict[int, range]:
    """For each token of a short form, wherever its document uses it, the tokens of the long one."""
    definitions = np.array(find_definitions(tokens), int).reshape(-1, 4)
    own = [(first, last, i) for i, (first, last, _, _) in enumerate(definitions)]
    repeats = find_repeats(np.array(tokens.words()), tokens.documents, *definitions.T[:2]).T
    return {t: range(*definitions[i, 2:]) for a, b, i in [*repeats, *own] for t in range(a, b)}


def abbreviation_template(tokens: Tokens) -> Template:
    rows, roles = find_definitions(tokens), dict.fromkeys(long_forms(tokens), "short form")
    roles |= {t: "in long form" for _, _, first, last in rows for t in range(first, last)}
    roles |= {first: "opens long form" for _, _, first, _ in rows}
    roles |= {last - 1: "ends long form" for _, _, _, last in rows}
    roles |= {t: "being defined" for first, last, _, _ in rows for t in range(first, last)}
    return one_each(map(roles.get, range(len(tokens.starts))))


def lexicon_templates(
    tokens: Tokens, terms: Sequence[Term], everyday: Collection[str] = ()
) -> dict[str, Template]:
    """The group of the longest match over each token, and of the next; its place in each; and in
    how many terms its word occurs, comes last, and stands alone, rounded down to a power of 2."""
    groups, words = list(dict.fromkeys(term[1] for term in terms)), tokens.words()
    over: list[list[tuple[int, int, int]]] = [[] for _ in words]
    for first, last, group, _ in match(terms, tokens, everyday):
        for t in range(first, last):
            over[t].append((first - last, groups.index(group), place_in(t, first, last)))
    named = [[f"{groups[g]}, {PLACES[p]}" for _, g, p in sorted(each)] for each in over]
    uses = [
        counted(
            f"{use} {2 ** min(int(math.log2(n)), 7)}+ terms"
            for use, n in zip(("in", "ending", "being"), counts, strict=True)
            if n
        )
        for counts in word_counts(terms, words)
    ]
    return {
        "match": [counted(each[:1]) for each in named],
        "second match": [counted(each[1:2]) for each in named],
        "word": uses,
    }


def second_pass_templates(
    tokens: Tokens, mentions: Sequence[tuple[int, int]]
) -> dict[str, Template]:
    """From the token ranges that a first pass found: their repeats, in any case but capitals, and
    whether a short form's long form ends in one."""
    words = [word if word.isupper() else fold(word) for word in tokens.words()]
    first, last = np.array(mentions, int).reshape(-1, 2).T
    repeats = find_repeats(np.array(words), tokens.documents, first, last).T
    places = {t: PLACES[place_in(t, a, b)] for a, b, _ in repeats for t in range(a, b)}
    verdicts = {
        t: "mention" if ((first <= long[-1]) & (long[-1] < last)).any() else "no mention"
        for t, long in long_forms(tokens).items()
    }
    return {
        "repeat": one_each(map(places.get, range(len(words)))),
        "long form": one_each(map(verdicts.get, range(len(words)))),
    }


def sources(tokens: Tokens, view: int | str) -> dict[int, int]:
    """The token that each token sees, if any: a neighbour in its sentence, or a long form's end."""
    if isinstance(view, str):
        end = {"long form's first word": 0, "long form's last word": -1}[view]
        return {t: long_form[end] for t, long_form in long_forms(tokens).items()}
    sentences = [range(*each) for each in pairwise(tokens.sentences)]
    return {t: t + view for sentence in sentences for t in sentence if t + view in sentence}


def attributes(tokens: Tokens, templates: Mapping[str, Template], plan: Plan) -> list[Amounts]:
    found: list[Amounts] = [{} for _ in tokens.starts]
    seen = {view: sources(tokens, view) for view in set().union(*plan.values())}
    for name, views in plan.items():
        for view in views:
            where = f"[{view}]" if isinstance(view, str) else f"[{view:+}]" if view else ""
            for t, source in seen[view].items():
                for value, amount in templates[name][source].items():
                    found[t][f"{name}{where}{'=' if value else ''}{value}"] = amount
    return found
