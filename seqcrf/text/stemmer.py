"""Porter's stemmer: "An algorithm for suffix stripping", Program 14(3), 1980.

A stem has the form [C](VC){m}[V], where C is a run of consonants, V a run of vowels and m its
measure. Y is a vowel after a consonant. In each step only the longest matching suffix is tried.
There is no departure from the paper, so even two-letter words are stemmed (as -> a).
"""

import re

# Possessive quantifiers take whole runs, which is what settles each y.
_C = "(?:[^aeiou][^aeiouy]*+)"
_V = "(?:[aeiouy][aeiou]*+)"

# The paper's conditions on a stem.
_has_vowel = re.compile(f"{_C}?+{_V}").match  # *v*
_m_above_0 = re.compile(f"{_C}?+{_V}{_C}").match
_m_above_1 = re.compile(f"{_C}?+{_V}{_C}{_V}{_C}").match
_m_1_and_cvc = re.compile(f"{_C}[aeiouy][^aeiouwxy]").fullmatch  # m = 1 and *o


def _rules(table: str) -> dict[str, list[tuple[str, str]]]:
    """Rules "suffix>replacement", filed by their last two letters, the longest first."""
    rules: dict[str, list[tuple[str, str]]] = {}
    for rule in sorted(table.split(), key=lambda rule: -rule.index(">")):
        suffix, replacement = rule.split(">")
        rules.setdefault(suffix[-2:], []).append((suffix, replacement))
    return rules


_STEP_2 = _rules(
    """ational>ate tional>tion enci>ence anci>ance izer>ize abli>able alli>al entli>ent eli>e
    ousli>ous ization>ize ation>ate ator>ate alism>al iveness>ive fulness>ful ousness>ous
    aliti>al iviti>ive biliti>ble"""
)
_STEP_3 = _rules("icate>ic ative> alize>al iciti>ic ical>ic ful> ness>")
_STEP_4 = _rules(
    """al> ance> ence> er> ic> able> ible> ant> ement> ment> ent> ion> ou> ism> ate> iti> ous>
    ive> ize>"""
)
_STEPS_2_TO_4 = ((_STEP_2, _m_above_0), (_STEP_3, _m_above_0), (_STEP_4, _m_above_1))
_ENDINGS = {*_STEP_2, *_STEP_3, *_STEP_4}


def _step_1b(word: str) -> str:
    if word.endswith("eed"):
        return word[:-1] if _m_above_0(word[:-3]) else word
    base = word[:-2] if word[-1] == "d" else word[:-3]
    if not _has_vowel(base):
        return word
    if base.endswith(("at", "bl", "iz")) or _m_1_and_cvc(base):
        return base + "e"
    if base[-1] == base[-2:-1] and base[-1] not in "aeiouylsz":
        return base[:-1]
    return base


def _steps_2_to_4(word: str) -> str:
    for rules, condition in _STEPS_2_TO_4:
        for suffix, replacement in rules.get(word[-2:], ()):
            if word.endswith(suffix):
                base = word[: -len(suffix)]
                if condition(base) and (suffix != "ion" or base[-1] in "st"):
                    word = base + replacement
                break
    return word


def stem(word: str) -> str:
    """The stem of a word in lower case."""
    if word[-1:] == "s":  # step 1a
        if word.endswith(("sses", "ies")):
            word = word[:-2]
        elif word[-2:] != "ss":
            word = word[:-1]
    if word.endswith(("ed", "ing")):
        word = _step_1b(word)
    if word[-1:] == "y" and _has_vowel(word[:-1]):  # step 1c
        word = word[:-1] + "i"
    if word[-2:] in _ENDINGS:
        word = _steps_2_to_4(word)
    if word[-1:] == "e":  # step 5a
        base = word[:-1]
        if _m_above_0(base) and not _m_1_and_cvc(base):
            word = base
    if word[-2:] == "ll" and _m_above_1(word):  # step 5b
        word = word[:-1]
    return word
