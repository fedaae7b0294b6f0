"""The rules' verdict on each mention of a batch, with the cue behind it."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from seqcrf.base.arrays import Ints
from seqcrf.concepts.assertion.cues import BACKWARD, FORWARD, SECTION, Cues
from seqcrf.concepts.assertion.phrases import Phrases
from seqcrf.concepts.assertion.scopes import Scopes, Targets, targets_of
from seqcrf.concepts.assertion.sections import Headings, Sections, heading_above
from seqcrf.concepts.assertion.stream import stream_of
from seqcrf.features.batch import Batch
from seqcrf.native.jit import Compiled

# Up to this many tokens in all, the kernels run as plain Python. A few notes then take hundredths
# of a second, and the first run after installing does not wait seconds for the compiler.
_UNCOMPILED_TOKENS = 3000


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

    def __init__(self, cues: Cues, uncompiled_tokens: int = _UNCOMPILED_TOKENS) -> None:
        rules, self._uncompiled_tokens = cues.rules, uncompiled_tokens
        self.values = {name: [default] for name, default in cues.defaults.items()}
        names = list(self.values)
        # gives[rule, attribute] is a value or -1. The last row serves headings that no rule lists.
        self._gives = np.full((len(rules) + 1, len(names)), -1)
        for number, rule in enumerate(rules):
            for name, value in (
                rule.values.items() if rule.kind in (FORWARD, BACKWARD, SECTION) else ()
            ):
                if value not in self.values[name]:
                    self.values[name].append(value)
                self._gives[number, names.index(name)] = self.values[name].index(value)
        self._implies = (self._gives > 0).any(axis=1)
        self._unless = np.array([names.index(r.unless) if r.unless else -1 for r in rules])
        self._phrases, self._sections = Phrases(cues), Sections(rules)
        self._scopes = Scopes(rules, names)

    def judge(self, batch: Batch, first: Ints, last: Ints) -> Verdicts:
        """Mention i is tokens first[i] to last[i] - 1. There is at least one, and `first` rises."""
        self._uncompiled_tokens -= len(batch)
        targets = targets_of(first, last, len(batch))
        stream = stream_of(batch, self._phrases.symbols_of)
        hits = self._phrases.find(stream, self._run)
        headings = self._sections.headings(batch, stream, hits, targets)
        above = heading_above(headings, targets, batch.tokens.documents)
        shape = len(self.values), len(first)
        values, cue_first, cue_last = np.zeros((3, *shape), np.int64)
        sections = np.append(headings.name, -1).take(above)
        verdicts = Verdicts(self.values, values, cue_first, cue_last, sections, headings.names)
        self._apply_headings(verdicts, headings, above, targets)
        self._apply_cues(verdicts, self._scopes.winners(stream, hits, targets, self._run))
        return verdicts

    def _run(self, kernel: Compiled) -> Compiled:
        return kernel if self._uncompiled_tokens < 0 else getattr(kernel, "py_func", kernel)

    def _apply_headings(
        self, verdicts: Verdicts, headings: Headings, above: Ints, targets: Targets
    ) -> None:
        (mention,) = np.append(self._implies.take(headings.rule), False).take(above).nonzero()
        heading, first = above.take(mention), targets.first.take(mention)
        under = (headings.last[heading] <= first) & (first < headings.paragraph_end[heading])
        which, attribute = ((self._gives[headings.rule[heading]] > 0) & under[:, None]).nonzero()
        heading, cells = heading[which], (attribute, mention[which])
        verdicts.values[cells] = self._gives[headings.rule[heading], attribute]
        verdicts.first[cells] = headings.first[heading]
        verdicts.last[cells] = headings.last[heading]

    def _apply_cues(self, verdicts: Verdicts, winners: Ints) -> None:
        (cells,) = (winners[0].ravel() >= 0).nonzero()
        attribute, mention = np.divmod(cells, winners.shape[2])
        rule, first, last = winners.reshape(3, -1).take(cells, axis=1)
        values, unless = self._gives[rule, attribute], self._unless.take(rule)
        verdicts.values.put(cells, values)
        values[(unless >= 0) & (verdicts.values[unless, mention] > 0)] = 0
        verdicts.values.put(cells, values)
        verdicts.first.put(cells, first * (values > 0))
        verdicts.last.put(cells, last * (values > 0))


rules_of = lru_cache(4)(Rules)
