"""From a prepared corpus and a plan of features to a model."""

from collections.abc import Callable, Hashable
from dataclasses import asdict, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from seqcrf import crf
from seqcrf.base.arrays import Floats
from seqcrf.base.errors import InputError
from seqcrf.base.settings import NESTED_PENALTY, STATES_PENALTY, TAGGER_PENALTY, Penalty
from seqcrf.base.version import VERSION
from seqcrf.crf.attributes import Matrix
from seqcrf.crf.data import FirstWeights, Support, seen_support, sharing_support
from seqcrf.crf.remapping import label_map, moved_transitions
from seqcrf.crf.training import Fit
from seqcrf.features.batch import Batch, Strings, WordTypes
from seqcrf.features.clusters import Clusters
from seqcrf.features.document import fixed_weights
from seqcrf.features.extractor import MOST_SLOTS, Extractor, key
from seqcrf.features.groups import Plan, plan, use_vectors
from seqcrf.features.knowledge import Knowledge
from seqcrf.features.matrix import attribute_matrix
from seqcrf.features.privacy import Privacy
from seqcrf.features.spaces import unit_vectors, wanted_by
from seqcrf.model.assembly import Rows, assembled, learnt_rows, summed_at
from seqcrf.model.corpus import Corpus
from seqcrf.model.lower_case import with_lower_case_copies
from seqcrf.model.options import Options
from seqcrf.model.parts import Inner
from seqcrf.model.sources import Sources
from seqcrf.model.tagger import Model
from seqcrf.model.updating import Start, as_change

Watch = Callable[[Callable[[], Model]], None]

_COMMON = 40  # tokens with an attribute, from which on it has a weight for every label

SharedCentres = dict[Hashable, dict[str, Floats]]


class _Problem(NamedTuple):
    """What one chain is trained on."""

    data: crf.Data
    support: Support
    first: FirstWeights
    fixed: list[Rows]  # added to what is learnt


class Fitter:
    """Builds the attributes once, for any number of fits.

    Fitters with the same vectors may share `centres`: each uses those there, and adds the rest.
    With `start`, that model's features and knowledge stand in for `groups` and `sources`.
    """

    def __init__(
        self, corpus: Corpus, groups: list[str], sources: Sources, options: Options,
        centres: SharedCentres | None = None, start: Start | None = None,
    ) -> None:  # fmt: skip
        coding = self._coding = corpus.coding
        self._tokeniser, self._options = corpus.tokeniser, options
        if coding.per_token:  # plain tags make no mentions to be consistent about
            groups = [group for group in groups if group != "consistency"]
        self._record = {
            "version": VERSION,
            "features": groups,
            "seed": options.seed,
            "shared_weights": options.shares_weights,
            "lower_case": options.lower_case is not False,
            "min_documents": options.least_documents,
            "vocabulary": sources.vocabulary and len(sources.vocabulary.folded),
            "corpus": corpus.counts,
        }
        if options.lower_case is not False:
            corpus = with_lower_case_copies(corpus)
        met = WordTypes()
        met.number(corpus.tokens)
        batch = Batch(corpus.tokens, WordTypes(sorted(met.words)), Strings(open=True))
        privacy = Privacy(batch, options.least_documents, sources.vocabulary, corpus.patients)
        if start:
            self._plan, self._knowledge = start.model.plan, start.model.knowledge
        else:
            self._plan, self._knowledge = _learn_unlabelled(
                groups, sources, batch, privacy, options, {} if centres is None else centres
            )
        self._extractor = Extractor(self._plan, self._knowledge.templates())
        attributes, self._keys = attribute_matrix(self._extractor, batch, privacy)
        self._shares = _shares(attributes)
        sequences = crf.Sequences(corpus.tokens.sentences)
        self._problems = [
            self._problem(
                crf.Data(attributes, sequences, gold, coding.rules()),
                corpus,
                batch,
                start and start.for_chain(number),
            )
            for number, gold in enumerate(corpus.gold)
        ]
        self.data, self._strings = self._problems[0].data, batch.strings.listed()
        flat = STATES_PENALTY if self._knowledge.language_model else TAGGER_PENALTY
        self.usual_penalty = NESTED_PENALTY if corpus.is_nested else flat

    def _problem(
        self, data: crf.Data, corpus: Corpus, batch: Batch, start: Start | None
    ) -> _Problem:
        coding, fixed, first, before = self._coding, self._fixed_rows(), None, []
        if start and start.origin:
            old = learnt_rows(start.origin, batch.strings, coding.labels)
            data = as_change(data, corpus, start.origin, old, self._keys, self._shares)
            fixed, before = [*fixed, old], [old._replace(states=-old.states)]
        if start and start.resumes:
            reached = learnt_rows(start.model, batch.strings, coding.labels)
            same = label_map(start.model.coding.labels, coding.labels)
            change = summed_at(self._keys, [reached, *before])
            first = change, moved_transitions(start.model.chain, same)
        if coding.per_token or not self._options.shares_weights:
            return _Problem(data, seen_support(data), first, fixed)
        return _Problem(data, sharing_support(data, coding.shared(), _COMMON), first, fixed)

    def fit(self, penalty: Penalty, watch: Watch | None = None) -> Model:
        """After each iteration, `watch` gets a function that gives the model so far."""
        stopping, done = self._options.stopping, list[Fit]()

        def model_of(fits: list[Fit]) -> Model:
            history = {
                **self._record,
                "attributes": len(self._keys),
                "penalty": asdict(penalty),
                "stopping": asdict(stopping),
                "losses": fits[0].losses,
                "stopped": fits[-1].reason,
            }
            fits = [fits[0], fits[-1]][: len(self._problems)]  # one not yet begun copies the first
            rows = [
                [Rows(self._keys, fit.states, self._shares), *problem.fixed]
                for fit, problem in zip(fits, self._problems, strict=True)
            ]
            weights, *more = assembled(rows, self._extractor, self._strings)
            parts = (self._plan, self._knowledge, weights, fits[0].chain)
            inner = Inner(more[0], fits[1].chain) if more else None
            return Model(self._coding, self._tokeniser, *parts, history=history, inner=inner)

        def relay(earlier: list[Fit], _: list[float], so_far: Callable[[], Fit]) -> None:
            if watch:
                watch(lambda: model_of([*earlier, so_far()]))

        for data, support, first, _ in self._problems:
            given = (support, self._options.threads, first)
            done += [crf.train(data, penalty, stopping, *given, callback=partial(relay, [*done]))]
        return model_of(done)

    def _fixed_rows(self) -> list[Rows]:
        return [
            Rows(
                key(self._extractor.slots.index((name, 0)), np.arange(len(table))),
                Matrix(table),
                np.zeros(len(table)),
            )
            for name, table in fixed_weights(len(self._coding.kinds)).items()
            if name in self._plan
        ]


def _shares(attributes: crf.Attributes) -> Floats:
    """The share of the tokens that have each attribute."""
    tokens = attributes.direct.shape[0]
    held = attributes.mapped(np.ones_like).summed_by(np.full(tokens, 1 / tokens))
    return np.pad(held, (0, attributes.count - len(held)), constant_values=1)


def _learn_unlabelled(
    groups: list[str], sources: Sources, batch: Batch, privacy: Privacy, options: Options,
    shared: SharedCentres,
) -> tuple[Plan, Knowledge]:  # fmt: skip
    """The plan, and as much of the sources as it uses, with its clusters fitted."""
    lexicons = tuple(sources.lexicons)  # even with their features off, they give identifiers
    knowledge = Knowledge(None, lexicons, sources.pos if "pos" in groups else None)
    spaces = [
        unit_vectors(each, privacy.common_words(batch), sources.vocabulary)
        for each in wanted_by(groups, sources.spaces)
        if use_vectors(groups)
    ]
    available = [*knowledge.templates(), "states", *Clusters(spaces, {}).offers()]
    chosen = plan(groups, available, len(spaces))
    if sum(map(len, chosen.values())) > MOST_SLOTS:
        raise InputError("there are too many lexicons and sets of vectors; give fewer")
    # The groups may leave out a set of vectors, and a centre's name then means another set.
    centres = shared.setdefault(tuple((s.positional, bool(s.guesser)) for s in spaces), {})
    lacking = [name for name in chosen if name not in centres]
    centres |= Clusters.fit(spaces, lacking, batch, options.seed, options.threads).centres
    fitted = Clusters(spaces, {name: centres[name] for name in chosen if name in centres})
    clusters = Clusters(spaces, fitted.without_rare(batch, privacy))
    knowledge = replace(knowledge, clusters=clusters if spaces or clusters.centres else None)
    return chosen, replace(
        knowledge, language_model=sources.language_model if "states" in chosen else None
    )
