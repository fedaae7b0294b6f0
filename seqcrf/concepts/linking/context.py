"""What the rest of a document says about a mention's candidates.

A short form such as "DM" or "PSA" means different things in different fields, so a terminology that
happens to list one meaning is no evidence. It gets a code only if the document defines it or names
the concept in full, if training saw it so coded, or if it is the concept's main name.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from seqcrf.base.arrays import Ints
from seqcrf.concepts.given import texts_of
from seqcrf.concepts.linking.phrases import Phrase, abbreviates
from seqcrf.concepts.linking.ranking import FEATURES, UNSUPPORTED, Candidate, by_score
from seqcrf.concepts.linking.search import Found
from seqcrf.concepts.linking.terminology import Terminology
from seqcrf.features.batch import Batch
from seqcrf.features.document import abbreviations
from seqcrf.lexicons.acronyms import ACRONYM_LETTERS, EVERYDAY

_SAME, _MAIN, _REMEMBERED = (
    FEATURES[each] for each in ("same words", "main name", "this mention in training")
)
_AMBIGUOUS = 3  # characters, up to which an acronym is likely to have other meanings
_LONGEST_SHORT_FORM = 6
_UNSPOKEN = frozenset(["of", "the", "and", "in", "with", ","])  # in a short form


class Wording(NamedTuple):
    """How a mention is put, where that is more than its text."""

    text: str  # with the document's abbreviations written out
    written: str
    follows: str = ""  # the mention before it, if this one is in brackets just after that


class LookedUp(NamedTuple):
    """All that is known of a mention's text apart from its document."""

    phrase: Phrase
    candidates: list[Candidate]
    short: bool  # whether it may abbreviate another mention
    sure: tuple[int, ...] | None  # the concept that it names in full


def wordings(batch: Batch, first: Ints, last: Ints, texts: list[str]) -> list[str | Wording]:
    """For mentions in order: each one's text, or else its `Wording`."""
    tokens, (definitions, uses) = batch.tokens, batch.once(abbreviations)
    found: list[str | Wording] = list(texts)
    bracketed = (first[1:] == last[:-1] + 1) & (
        tokens.characters[tokens.starts[first[1:] - 1]] == ord("(")
    )
    for at in bracketed.nonzero()[0].tolist():
        found[at + 1] = Wording(texts[at + 1], texts[at + 1], texts[at])
    (used,) = (uses >= 0).nonzero()
    (holding,) = (used.searchsorted(first) < used.searchsorted(last)).nonzero()
    long_forms = texts_of(tokens, definitions[:, 2], definitions[:, 3])
    for at, start, end in zip(
        holding.tolist(), first[holding].tolist(), last[holding].tolist(), strict=True
    ):
        own, words = uses[start:end].tolist(), []
        for token, use in enumerate(own, start):
            if use < 0:
                words.append(tokens.text[tokens.starts.item(token) : tokens.ends.item(token)])
            elif own.index(use) == token - start and long_forms[use] not in texts[at]:
                words.append(long_forms[use])
        found[at] = Wording(" ".join(words), texts[at])
    return found


def looked_up(text: str, found: Found, terminology: Terminology) -> LookedUp:
    phrase, candidates = found
    size, word = len("".join(phrase)), text.rpartition(" ")[2]
    if size > _LONGEST_SHORT_FORM:
        return LookedUp(phrase, candidates, False, _named(candidates))
    capitals, letters = sum(map(str.isupper, word)), max(size, sum(map(str.isupper, word)))
    everyday = word.lower() in EVERYDAY and capitals < 2
    short = capitals >= 2 or size <= 2
    judged = []
    for each in candidates:
        acronym = terminology.index.names.capitals.item(each.name)
        # Plain forms drop a last S as a plural's, but ALDS is not ALD.
        other = acronym and short and (acronym > size) != (word.isupper() and len(word) > size)
        doubtful = (letters <= _AMBIGUOUS and (short or acronym)) or (acronym and everyday)
        known = each.features[_MAIN] or each.features[_REMEMBERED] or terminology.trusts_short_forms
        if other or (doubtful and not known) or (short and not each.features[_SAME]):
            each = each.having({"short form with no evidence": 1}, terminology.weights)
        judged.append(each)
    judged.sort(key=by_score)
    short |= size <= ACRONYM_LETTERS and not everyday and not _named(judged)
    return LookedUp(phrase, judged, short, None if short else _named(judged))


def _named(candidates: list[Candidate]) -> tuple[int, ...] | None:
    best = candidates[0] if candidates else None
    return (
        best.concept if best and best.features[_SAME] and not best.features[UNSUPPORTED] else None
    )


class Context:
    """The mentions of one document, for one terminology."""

    def __init__(self, mentions: Iterable[LookedUp], terminology: Terminology) -> None:
        self._terminology, self._weights = terminology, terminology.weights
        self._named = {each.sure: each for each in mentions if each.sure}

    def bears_on(self, own: LookedUp) -> bool:
        """Whether the other mentions can change its ranking."""
        if own.sure and len(own.candidates) == 1:
            return False
        return own.short or any(each.concept in self._named for each in own.candidates)

    def candidates(
        self, own: LookedUp, written: LookedUp | None, follows: LookedUp | None
    ) -> list[Candidate]:
        """`own.candidates` itself, if the document has nothing to add. Otherwise the best first."""
        changes: dict[tuple[int, ...], dict[str, float]] = {}
        for each in own.candidates if not (own.sure and len(own.candidates) == 1) else ():
            if each.concept in self._named and self._named[each.concept].phrase != own.phrase:
                changes[each.concept] = {
                    "named elsewhere in the document": 1,
                    "short form with no evidence": 0,
                }
        for each in written.candidates if written and len(own.candidates) > 1 else ():
            if each.features[_SAME]:
                changes.setdefault(each.concept, {})["its short form is a name"] = 1
        added = self._abbreviated(own, follows) if own.short else []
        if written and not own.sure:
            added += self._only_as_short_form(written)
        if not (changes or added):
            return own.candidates
        found = [
            each.having(changes[each.concept], self._weights) if each.concept in changes else each
            for each in own.candidates
        ]
        known = {each.concept for each in found if not each.features[UNSUPPORTED]}
        added = [each for each in added if each.concept not in known]
        return sorted(found + added, key=by_score)

    def _only_as_short_form(self, written: LookedUp) -> list[Candidate]:
        """A list may have "COPD" and never spell it out. No definition can then contradict it."""
        short, terminology = "".join(written.phrase), self._terminology
        return [
            each
            for each in (written.candidates if terminology.trusts_short_forms else ())
            if each.features[_SAME] and not terminology.spells_out(each.concept[0], short)
        ]

    def _abbreviated(self, own: LookedUp, follows: LookedUp | None) -> list[Candidate]:
        """The concepts of the mentions that a short form with no definition may stand for."""
        short, found = "".join(own.phrase), []
        for other in {
            **self._named,
            **({follows.candidates[0].concept: follows} if follows and follows.candidates else {}),
        }.values():
            bracketed = other is follows and set(short) <= set("".join(other.phrase))
            if other.phrase != own.phrase and (bracketed or abbreviates(short, other.phrase)):
                initials = "".join(word[0] for word in other.phrase if word not in _UNSPOKEN)
                facts = {
                    "abbreviates another mention": 1.0,
                    "is its initials": float(initials == short),
                    "follows it in brackets": float(bracketed),
                }
                blank = other.candidates[0]._replace(features=np.zeros(len(FEATURES)))
                found.append(blank.having(facts, self._weights))
        return found
