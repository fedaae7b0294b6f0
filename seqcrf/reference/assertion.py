"""Cues and their scopes, in one paragraph, with every phrase tried at every word."""

from collections.abc import Mapping, Sequence
from typing import Any

Range = tuple[int, int]  # the first word, and the one after the last
Phrase = tuple[tuple[str, ...], int, int]  # words; how many of them are context before, and after


def judge(
    words: Sequence[str],
    mentions: Sequence[Range],
    phrases: Mapping[Phrase, Sequence[int]],
    rules: Sequence[Any],
) -> list[dict[str, str]]:
    """Each mention's attributes. `phrases` gives the places in `rules` that list each phrase."""
    found = [
        (at + before, at + len(phrase) - after, number)
        for at in range(len(words))
        for (phrase, before, after), numbers in phrases.items()
        if tuple(words[at : at + len(phrase)]) == phrase
        for number in numbers
    ]

    def is_hidden(first: int, last: int) -> bool:
        return any(a < first and last < b for a, b in mentions) or any(
            a <= first and last <= b and (b - a > last - first or rules[number].kind == "pseudo")
            for a, b, number in found
        )

    shown = [each for each in found if not is_hidden(*each[:2])]
    stops = [
        (first, rules[number].name) for first, _, number in shown if rules[number].kind == "stop"
    ]

    def distance(rule: Any, first: int, last: int, start: int, end: int) -> float:
        """From a cue to a mention; infinite if that is out of its scope."""
        if rule.kind == "forward":
            gap, between = start - last, range(last, start + 1)
            is_part = first <= start < last and (first < start or last < end)
        else:
            gap, between = first - end, range(start, first)
            is_part = start < first and end == last
        stopped = any(at in between and name in rule.until for at, name in stops)
        if stopped or not (0 <= gap < rule.within or (is_part and not rule.outside)):
            return float("inf")
        return max(gap, 0)

    defaults = {k: v for rule in rules if rule.kind == "default" for k, v in rule.values.items()}
    results = []
    for mention in mentions:
        ranked = sorted(
            (
                rules[number].kind == "backward",
                -distance(rules[number], first, last, *mention),
                number,
            )
            for first, last, number in shown
            if rules[number].kind in ("forward", "backward")
        )
        cues = [rules[number] for _, nearness, number in ranked if nearness > -float("inf")]
        best = {name: rule for rule in cues for name in rule.values}
        values = defaults | {name: rule.values[name] for name, rule in best.items()}
        barred = [n for n, r in best.items() if r.unless and values[r.unless] != defaults[r.unless]]
        results.append(values | {name: defaults[name] for name in barred})
    return results
