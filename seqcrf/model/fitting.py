"""From a prepared corpus and a plan of features to a model."""

from collections.abc import Callable
from dataclasses import asdict, replace

import numpy as np
from scipy import sparse

from seqcrf import crf
from seqcrf.base.arrays import Floats
from seqcrf.base.errors import InputError
from seqcrf.base.settings import Penalty, Stopping
from seqcrf.base.version import VERSION
from seqcrf.crf.attributes import Matrix
from seqcrf.crf.data import seen_support, sharing_support
from seqcrf.crf.training import Fit
from seqcrf.features.batch import Batch, Strings, WordTypes
from seqcrf.features.clusters import Clusters, unit_vectors
from seqcrf.features.document import fixed_weights
from seqcrf.features.extractor import MOST_SLOTS, Extractor, key
from seqcrf.features.groups import GROUPS, VECTORS, Plan, plan
from seqcrf.features.knowledge import Knowledge
from seqcrf.features.matrix import attribute_matrix
from seqcrf.model.corpus import Corpus
from seqcrf.model.sources import Sources
from seqcrf.model.tagger import Model
from seqcrf.model.weights import Weights

Watch = Callable[[Callable[[], Model]], None]

_COMMON = 40  # tokens with an attribute, from which on it has a weight for every label


class Fitter:
    """Builds the attributes once, for any number of fits.

    Fitters with the same vectors may share `centres`: each uses those there, and adds the rest.
    With `start`, that model's features and knowledge stand in for `groups` and `sources`, and
    each fit starts from its weights.
    """

    def __init__(
        self, corpus: Corpus, groups: list[str], sources: Sources, seed: int, threads: int | None,
        centres: dict[str, Floats] | None = None, start: Model | None = None,
    ) -> None:  # fmt: skip
        coding = self._coding = corpus.coding
        self._tokeniser, self._threads = corpus.tokeniser, threads
        if coding.per_token:  # plain tags make no mentions to be consistent about
            groups = [group for group in groups if group != "consistency"]
        self._record = {
            "version": VERSION,
            "features": groups,
            "seed": seed,
            "corpus": corpus.counts,
        }
        met = WordTypes()
        met.number(corpus.tokens)
        # In the order met, a model's words would spell out its first training sentences.
        strings = Strings(start.weights.strings if start else (), open=True)
        batch = Batch(corpus.tokens, WordTypes(sorted(met.words)), strings)
        if start:
            self._plan, self._knowledge = start.plan, start.knowledge
        else:
            self._plan, self._knowledge = _learn_unlabelled(
                groups, sources, batch, seed, threads, {} if centres is None else centres
            )
        self._extractor = Extractor(self._plan, self._knowledge.templates())
        attributes, self._keys = attribute_matrix(self._extractor, batch)
        self._strings = strings.listed()
        sequences = crf.Sequences(corpus.tokens.sentences)
        self.data = data = crf.Data(attributes, sequences, corpus.gold, coding.rules())
        self._support = (
            seen_support(data)
            if coding.per_token
            else sharing_support(data, coding.shared(), _COMMON)
        )
        self._start = self._carried_over(start) if start else None

    def fit(self, penalty: Penalty, stopping: Stopping, watch: Watch | None = None) -> Model:
        """After each iteration, `watch` gets a function that gives the model so far."""

        def model_of(fit: Fit) -> Model:
            history = {
                **self._record,
                "attributes": len(self._keys),
                "penalty": asdict(penalty),
                "stopping": asdict(stopping),
                "losses": fit.losses,
                "stopped": fit.reason,
            }
            parts = (self._plan, self._knowledge, self._weights(fit), fit.chain)
            return Model(self._coding, self._tokeniser, *parts, history=history)

        def relay(_: list[float], so_far: Callable[[], Fit]) -> None:
            if watch:
                watch(lambda: model_of(so_far()))

        given = (self._support, self._threads, self._start)
        return model_of(crf.train(self.data, penalty, stopping, *given, callback=relay))

    def _carried_over(self, model: Model) -> tuple[Matrix, Floats]:
        """Its weights for those of our attributes and labels that it has."""
        table, found = model.weights.matrix(model.chain.labels), model.scorer.index.find(self._keys)
        (known,) = (found >= 0).nonzero()
        rows = Matrix((np.ones(len(known)), (known, found[known])), (len(found), table.shape[0]))
        same = np.equal.outer(model.coding.labels, self._coding.labels).astype(float)
        transitions = same.T @ np.nan_to_num(model.chain.transitions, neginf=0) @ same
        return rows @ table @ Matrix(same), transitions

    def _weights(self, fit: Fit) -> Weights:
        """The learnt and the fixed weights that are not 0, in the order of their keys."""
        keys, parts = [self._keys], [fit.states]
        for name, table in fixed_weights(len(self._coding.kinds)).items():
            if name in self._plan:
                keys.append(key(self._extractor.slots.index((name, 0)), np.arange(len(table))))
                parts.append(Matrix(table))
        all_keys, states = np.concatenate(keys), sparse.vstack(parts, format="csr")
        states.eliminate_zeros()
        kept = np.diff(states.indptr).nonzero()[0]
        kept = kept[all_keys[kept].argsort()]
        states = states[kept]
        bounds, labels = states.indptr.astype(np.int32), states.indices.astype(np.int16)
        return Weights(all_keys[kept], bounds, labels, states.data, self._strings)


def _learn_unlabelled(
    groups: list[str], sources: Sources, batch: Batch, seed: int, threads: int | None,
    centres: dict[str, Floats],
) -> tuple[Plan, Knowledge]:  # fmt: skip
    """The plan, and as much of the sources as it uses, with its clusters fitted."""
    needs = {GROUPS[group].needs for group in groups}
    lexicons = tuple(sources.lexicons)  # even with their features off, they give identifiers
    knowledge = Knowledge(None, lexicons, sources.pos if "pos" in groups else None)
    spaces = [unit_vectors(each, batch.types.words) for each in sources.spaces if VECTORS in needs]
    available = [*knowledge.templates(), *Clusters(spaces, {}).offers()]
    chosen = plan(groups, available, len(spaces))
    if sum(map(len, chosen.values())) > MOST_SLOTS:
        raise InputError("there are too many lexicons and sets of vectors; give fewer")
    lacking = [name for name in chosen if name not in centres]
    centres |= Clusters.fit(spaces, lacking, batch, seed, threads).centres
    clusters = Clusters(spaces, {name: centres[name] for name in chosen if name in centres})
    return chosen, replace(knowledge, clusters=clusters if spaces or clusters.centres else None)
