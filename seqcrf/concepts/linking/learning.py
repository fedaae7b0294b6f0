"""What a labelled corpus teaches the linker: which groups fit each label and, where its mentions
have identifiers, which mentions to remember and how to rank candidates."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import compress
from typing import NamedTuple

import numpy as np

from seqcrf.base.arrays import Floats
from seqcrf.concepts.given import located, texts_of
from seqcrf.concepts.linking import ranking
from seqcrf.concepts.linking.context import Wording, wordings
from seqcrf.concepts.linking.identifiers import entries_of
from seqcrf.concepts.linking.linker import Ranker
from seqcrf.concepts.linking.phrases import Phrase, plain, without_determiners
from seqcrf.concepts.linking.search import Search
from seqcrf.concepts.linking.terminology import Memory, Remembered, Terminology
from seqcrf.features.batch import Batch, Strings, WordTypes
from seqcrf.features.privacy import Privacy, Vocabulary, patients_of
from seqcrf.lexicons.lexicon import Lexicon
from seqcrf.text.document import Document
from seqcrf.text.identifiers import parts_of
from seqcrf.text.splitting import split
from seqcrf.text.tokeniser import Tokeniser

_FOLDS = 10
_MOST_EXAMPLES = 20_000
_SOME, _MOST = 0.1, 0.8  # shares of a label's identifiers that a terminology has
_RARER = 3  # a label that a group matches this many times less often than another does not fit it
_ENOUGH_MATCHES, _STRAY = 30, 0.02  # of so many matches of a label, a group must have this share


class Example(NamedTuple):
    """A mention of the corpus."""

    label: str
    wording: str | Wording
    phrase: Phrase  # as written
    identifiers: list[str] | None  # empty if it is marked as having no concept
    document: int
    counts_for: int  # the document, as the rule on rare strings counts them; -1 for none


def examples_in(
    documents: Sequence[Document], min_documents: int, vocabulary: Vocabulary | None
) -> list[Example]:
    tokens, _ = split(documents, Tokeniser(), keep_given=False)
    batch = Batch(tokens, WordTypes(), Strings())
    spans, first, last = located([each.spans for each in documents], tokens)
    counted = Privacy(batch, min_documents, vocabulary, patients_of(documents)).documents
    barred = np.append(0, (counted < 0).cumsum())
    counts_for = np.where(barred[last] > barred[first], -1, counted[first])
    texts = texts_of(tokens, first, last)
    return list(
        map(
            Example,
            [span.label for span in spans],
            wordings(batch, first, last, texts),
            map(without_determiners, plain(texts)),
            [parts_of(span.identifier) if span.identifier else None for span in spans],
            (tokens.documents.searchsorted(first, "right") - 1).tolist(),
            counts_for.tolist(),
        )
    )


def learnt(
    terminology: Terminology,
    examples: Sequence[Example],
    min_documents: int,
    vocabulary: Vocabulary | None,
) -> Terminology:
    """The terminology after this corpus. It keeps what it had learnt before."""
    written = {each for example in examples for each in example.identifiers or ()}
    entries = entries_of(written, terminology.lexicon) if written else {}
    coded = Counter(each.label for each in examples if each.identifiers)
    known = Counter(each.label for each in examples if entries.keys() & (each.identifiers or ()))
    taught = {label for label, count in known.items() if count >= _SOME * coded[label]}
    own = [each for each in examples if each.label in taught and each.identifiers is not None]
    if not own:
        return replace(terminology, fits=_fits(terminology, examples, {}))

    # A corpus in this terminology's codes may use some that it has since retired.
    inside = {label for label in taught if known[label] >= _MOST * coded[label]}
    holders: defaultdict[str, set[int]] = defaultdict(set)
    for example in own:
        for each in example.identifiers or () if example.label in inside else ():
            holders[each].add(example.counts_for)
    common = [each for each, where in holders.items() if len(where - {-1}) >= min_documents]
    if vocabulary:  # an identifier that the lexicon lacks is the corpus's own string
        common = list(compress(common, vocabulary.allows(common)))
    foreign = list(
        dict.fromkeys([*terminology.memory.foreign, *sorted(set(common) - entries.keys())])
    )
    entries = {each: at for at, each in enumerate(foreign, terminology.entries)} | entries

    memory = _memory(own, entries, min_documents, replace(terminology.memory, foreign=foreign))
    updated = replace(terminology, memory=memory)
    updated.fits = _fits(updated, examples, entries)
    updated.weights, count = _weights(updated, own, entries, min_documents, terminology.memory)
    updated.examples += count
    return updated


def carried_over(earlier: Iterable[Terminology], lexicon: Lexicon) -> Terminology:
    """A lexicon with what was learnt of an earlier terminology that has the same identifiers, such
    as its last release."""
    for old in earlier:
        written = {entry: old.identifier((entry,)) for entry in old.memory.concepts}
        entries = entries_of(written.values(), lexicon) if written else {}
        moved = {entry: entries[each] for entry, each in written.items() if each in entries}
        if len(moved) > _SOME * len(written):
            mentions = {
                each._replace(concept=tuple(sorted({moved[entry] for entry in each.concept})))
                for each in old.memory.mentions
                if moved.keys() >= set(each.concept)
            }
            concepts = {new: old.memory.concepts[entry] for entry, new in moved.items()}
            memory = Memory(sorted(mentions), dict(sorted(concepts.items())))
            return Terminology(lexicon, {}, memory, old.weights, old.examples)
    return Terminology(lexicon, {})


def _fits(
    terminology: Terminology, examples: Sequence[Example], entries: dict[str, int]
) -> dict[str, list[int]]:
    """A label fits a group unless the corpus shows that the group's terms go with other labels."""
    lexicon, names = terminology.lexicon, terminology.index.names
    distinct = list({(e.label, e.phrase, e.document): e for e in examples}.values())
    labels, groups = sorted({each.label for each in distinct}), len(lexicon.groups)
    kinds = np.array([labels.index(each.label) for each in distinct])
    found = terminology.index.same(
        [each.phrase for each in distinct],
        lambda at: (names.capitals[at] == 0) & (names.group[at] < groups),
    )
    matched, coded = np.zeros((2, len(labels), groups))
    pairs = np.unique(found.phrase * groups + names.group[found.name])
    np.add.at(matched, (kinds[pairs // groups], pairs % groups), 1)
    (used,) = np.isin(lexicon.names.entry, list(entries.values())).nonzero()
    groups_of: defaultdict[int | None, set[int]] = defaultdict(set)
    for entry, group in zip(names.entry[used].tolist(), names.group[used].tolist(), strict=True):
        groups_of[entry].add(group)
    for kind, example in zip(kinds.tolist(), distinct, strict=True):
        for group in {
            g for each in example.identifiers or () for g in groups_of[entries.get(each)]
        }:
            coded[kind, group] += 1

    sizes, totals = np.bincount(kinds)[:, None], matched.sum(1, keepdims=True)
    expected = sizes * (matched / (sizes + 1)).max(0)
    fitting = (expected < _RARER) | (matched * _RARER >= expected)
    fitting &= (totals < _ENOUGH_MATCHES) | (matched >= _STRAY * totals)
    called = np.array(
        [
            [label.lower() in (g.lower(), lexicon.name.lower()) for g in lexicon.groups]
            for label in labels
        ]
    )
    fitting = np.where(called.any(0), called | (fitting & (matched >= _RARER)), fitting) | (
        coded >= _SOME * sizes
    )
    fits = {label: row.nonzero()[0].tolist() for label, row in zip(labels, fitting, strict=True)}
    # An update adds groups to an old label only on the evidence of its identifiers.
    for label, before in terminology.fits.items():
        shown = (
            (coded >= _SOME * sizes)[labels.index(label)].nonzero()[0].tolist()
            if label in fits
            else []
        )
        fits[label] = sorted({*before, *shown})
    return fits


def _memory(
    examples: Iterable[Example], entries: dict[str, int], least: int, before: Memory
) -> Memory:
    """Only what `least` documents hold, in an order that tells nothing of theirs."""
    mentions: defaultdict[tuple[str, tuple[int, ...]], set[int]] = defaultdict(set)
    concepts: defaultdict[int, set[int]] = defaultdict(set)
    for each in examples:
        concept = tuple(sorted({entries.get(part, -1) for part in each.identifiers or ()}))
        if concept and concept[0] >= 0 and each.counts_for >= 0 and each.phrase:
            mentions[" ".join(each.phrase), concept].add(each.counts_for)
            for entry in concept:
                concepts[entry].add(each.counts_for)
    common = Counter({key: len(where) for key, where in mentions.items() if len(where) >= least})
    common |= Counter({(each.phrase, each.concept): each.documents for each in before.mentions})
    usual = Counter({entry: len(where) for entry, where in concepts.items() if len(where) >= least})
    usual |= Counter(before.concepts)
    remembered = sorted(Remembered(*key, count) for key, count in common.items())
    return Memory(remembered, dict(sorted(usual.items())), before.foreign)


def _weights(
    terminology: Terminology,
    examples: Sequence[Example],
    entries: dict[str, int],
    least: int,
    before: Memory,
) -> tuple[Floats, int]:
    """Each tenth of the corpus is ranked with what the rest remembers, as new text would be.
    Also gives the number of examples."""
    ranked, right = [], []
    for fold in range(_FOLDS):
        rest = _memory((e for e in examples if e.document % _FOLDS != fold), entries, least, before)
        counts = {each[:2]: each.documents for each in rest.mentions}
        mentions = [
            each._replace(documents=counts.get(each[:2], 0)) for each in terminology.memory.mentions
        ]
        held_out = terminology.counts_of(
            Memory(mentions, rest.concepts, terminology.memory.foreign)
        )
        parts: defaultdict[tuple[int, ...], defaultdict[int, list[Example]]] = defaultdict(
            lambda: defaultdict(list)
        )
        for each in [e for e in examples if e.document % _FOLDS == fold][
            : _MOST_EXAMPLES // _FOLDS
        ]:
            parts[tuple(terminology.fits[each.label])][each.document].append(each)
        for groups, documents in parts.items():
            ranker = Ranker(terminology, Search(terminology, groups, held_out))
            found = ranker.ranked([[each.wording for each in own] for own in documents.values()])
            for own, findings in zip(documents.values(), found, strict=True):
                for wording, identifiers in {
                    each.wording: each.identifiers for each in own
                }.items():
                    gold = set(map(entries.get, identifiers or ()))
                    candidates = findings[wording][0]
                    ranked.append(candidates)
                    right += [gold.issuperset(each.concept) for each in candidates]
    return ranking.fit(ranked, np.array(right, bool), terminology.weights), len(ranked)
