"""The rules' verdict on each mention of a batch, with the cue behind it."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from seqcrf.base.arrays import Ints
from seqcrf.concepts.assertion.cues import BACKWARD, FARTHEST, FORWARD, SECTION, Cues
from seqcrf.concepts.assertion.phrases import Phrases
from seqcrf.concepts.assertion.scopes import Links, Scopes, Targets
from seqcrf.concepts.assertion.sections import Headings, Sections, heading_above
from seqcrf.concepts.assertion.stream import stream_of
from seqcrf.features.batch import Batch


class Verdicts(NamedTuple):
    """`values`, `first` and `last` are (attributes, mentions). The cue or heading that gave a
    value is tokens first to last - 1; both are 0 where the value is the default."""

    names: dict[str, list[str]]  # each attribute's values, from its default
    values: Ints  # places in those lists
    first: Ints
    last: Ints
    sections: Ints  # (mentions,) places in `section_names`, or -1
    section_names: list[str]


class Rules:
    """A cue file made ready for use. Threads may share one."""

    def __init__(self, cues: Cues) -> None:
        rules = cues.rules
        self.values = {name: [default] for name, default in cues.defaults.items()}
        names = list(self.values)
        # gives[rule, attribute] is a value or -1. The last row serves headings that no rule lists.
        self._gives = np.full((len(rules) + 1, len(names)), -1)
        self._attribute = np.zeros(len(rules), np.int64)
        for number, rule in enumerate(rules):
            for name, value in (
                rule.values.items() if rule.kind in (FORWARD, BACKWARD, SECTION) else ()
            ):
                if value not in self.values[name]:
                    self.values[name].append(value)
                self._gives[number, names.index(name)] = self.values[name].index(value)
                self._attribute[number] = names.index(name)
        self._implies = (self._gives > 0).any(axis=1)
        self._unless = np.array([names.index(r.unless) if r.unless else -1 for r in rules])
        self._is_backward = np.array([rule.kind == BACKWARD for rule in rules])
        self._phrases, self._scopes, self._sections = Phrases(cues), Scopes(rules), Sections(rules)

    def judge(self, batch: Batch, first: Ints, last: Ints) -> Verdicts:
        """Mention i is tokens first[i] to last[i] - 1. There is at least one, and `first` rises."""
        targets = Targets(first, last, len(batch))
        stream = stream_of(batch, self._phrases.symbols_of)
        hits = self._phrases.find(stream)
        headings = self._sections.headings(batch, stream, hits, targets)
        above = heading_above(headings, targets, batch.tokens.documents)
        shape = len(self.values), len(first)
        values, cue_first, cue_last = np.zeros((3, *shape), np.int64)
        sections = np.append(headings.name, -1).take(above)
        verdicts = Verdicts(self.values, values, cue_first, cue_last, sections, headings.names)
        self._apply_headings(verdicts, headings, above, targets)
        hits = hits.taking((~self._sections.is_heading).take(hits.rule).nonzero()[0])
        self._apply_cues(verdicts, self._scopes.links(stream, hits, targets))
        return verdicts

    def _apply_headings(
        self, verdicts: Verdicts, headings: Headings, above: Ints, targets: Targets
    ) -> None:
        (mention,) = np.append(self._implies.take(headings.rule), False).take(above).nonzero()
        heading, first = above.take(mention), targets.first.take(mention)
        under = (headings.last[heading] <= first) & (first < headings.paragraph_end[heading])
        which, attribute = ((self._gives[headings.rule[heading]] > 0) & under[:, None]).nonzero()
        heading, cells = heading[which], (attribute, mention[which])
        verdicts.values[cells] = self._gives[headings.rule[heading], attribute]
        verdicts.first[cells], verdicts.last[cells] = (
            headings.first[heading],
            headings.last[heading],
        )

    def _apply_cues(self, verdicts: Verdicts, links: Links) -> None:
        """Backward cues win, then the nearest, then the latest rule."""
        attribute, count = self._attribute.take(links.rule), len(links.rule)
        nearness = (self._is_backward.take(links.rule) + 1) * FARTHEST - links.distance
        ranks = (nearness * len(self._attribute) + links.rule) * count + np.arange(count)
        cells = attribute * verdicts.values.shape[1] + links.mention
        best = np.zeros(verdicts.values.size, np.int64)
        np.maximum.at(best, cells, ranks)
        (won,) = (best.take(cells) == ranks).nonzero()
        cells, rule = cells.take(won), links.rule.take(won)
        values = self._gives[rule, attribute.take(won)]
        verdicts.values.put(cells, values)
        unless = self._unless.take(rule)
        values[(unless >= 0) & (verdicts.values[unless, links.mention.take(won)] > 0)] = 0
        verdicts.values.put(cells, values)
        verdicts.first.put(cells, links.first.take(won) * (values > 0))
        verdicts.last.put(cells, links.last.take(won) * (values > 0))


rules_of = lru_cache(4)(Rules)
