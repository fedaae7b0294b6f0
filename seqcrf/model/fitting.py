"""From a prepared corpus and a plan of features to a model."""

from dataclasses import asdict, replace

import numpy as np

from seqcrf import crf
from seqcrf.arrays import Floats
from seqcrf.crf.data import seen_support
from seqcrf.crf.training import Fit
from seqcrf.errors import InputError
from seqcrf.features.batch import Batch, Strings, WordTypes
from seqcrf.features.clusters import Clusters, unit_vectors
from seqcrf.features.extractor import MOST_SLOTS, Extractor
from seqcrf.features.groups import GROUPS, VECTORS, Plan, plan
from seqcrf.features.knowledge import Knowledge
from seqcrf.features.matrix import attribute_matrix
from seqcrf.model.corpus import Corpus
from seqcrf.model.scorer import Weights
from seqcrf.model.sources import Sources
from seqcrf.model.tagger import Model
from seqcrf.settings import Penalty, Stopping
from seqcrf.version import VERSION


class Fitter:
    """Builds the attributes once, for any number of fits.

    Fitters with the same vectors may share `centres`: each uses those there, and adds the rest.
    """

    def __init__(
        self, corpus: Corpus, groups: list[str], sources: Sources, seed: int, threads: int | None,
        centres: dict[str, Floats] | None = None,
    ) -> None:  # fmt: skip
        self._corpus, self._threads = corpus, threads
        self._record = {"version": VERSION, "features": groups, "seed": seed}
        met = WordTypes()
        met.number(corpus.tokens)
        # In the order met, a model's words would spell out its first training sentences.
        batch = Batch(corpus.tokens, WordTypes(sorted(met.words)), Strings(open=True))
        self._plan, self._knowledge = _learn_unlabelled(
            groups, sources, batch, seed, threads, {} if centres is None else centres
        )
        extractor = Extractor(self._plan, self._knowledge.templates())
        attributes, self._keys = attribute_matrix(extractor, batch)
        self._strings = batch.strings.listed()
        sequences = crf.Sequences(corpus.tokens.sentences)
        self.data = crf.Data(attributes, sequences, corpus.gold, corpus.coding.rules())
        self._support = seen_support(self.data)

    def fit(self, penalty: Penalty, stopping: Stopping) -> Model:
        corpus = self._corpus
        fit = crf.train(self.data, penalty, stopping, self._support, self._threads)
        history = {
            **self._record,
            "corpus": corpus.counts,
            "attributes": len(self._keys),
            "penalty": asdict(penalty),
            "stopping": asdict(stopping),
            "losses": fit.losses,
            "stopped": fit.reason,
        }
        parts = (self._plan, self._knowledge, self._weights(fit), fit.chain)
        return Model(corpus.coding, corpus.tokeniser, *parts, history=history)

    def _weights(self, fit: Fit) -> Weights:
        """Only attributes with some weight, in the order of their keys."""
        fit.states.eliminate_zeros()
        kept = np.diff(fit.states.indptr).nonzero()[0]
        kept = kept[self._keys[kept].argsort()]
        states = fit.states[kept]
        bounds, labels = states.indptr.astype(np.int32), states.indices.astype(np.int16)
        return Weights(self._keys[kept], bounds, labels, states.data, self._strings)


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
        raise InputError("the lexicons have too many groups; keep a few hundred at most")
    lacking = [name for name in chosen if name not in centres]
    centres |= Clusters.fit(spaces, lacking, batch, seed, threads).centres
    clusters = Clusters(spaces, {name: centres[name] for name in chosen if name in centres})
    return chosen, replace(knowledge, clusters=clusters if spaces or clusters.centres else None)
