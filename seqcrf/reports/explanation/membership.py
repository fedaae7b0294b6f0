"""What a model's clusters hold, as in tables 1 and 2 of De Vine et al. (2015)."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice, pairwise

import numpy as np

from seqcrf.base.arrays import Ints
from seqcrf.base.errors import InputError
from seqcrf.concepts.given import texts_of
from seqcrf.features.batch import Batch, Strings, WordTypes
from seqcrf.features.clusters import Clusters
from seqcrf.features.templates import subject_of
from seqcrf.model.tagger import Model
from seqcrf.reports.explanation.meanings import vocabulary
from seqcrf.text.document import Document
from seqcrf.text.normalise import normalise
from seqcrf.text.splitting import split

_OF_SEQUENCES = ("bigrams", "sentences")
_DOCUMENTS_AT_ONCE = 200


@dataclass(frozen=True)
class Cluster:
    name: str  # of its set of centres, as "words1/256"
    number: int
    members: list[str]  # distinct, the commonest first

    def holds(self, word: str) -> bool:
        """Whether a member is this word, or has it among its own, in any case."""
        whole = re.compile(rf"(?<!\w){re.escape(word)}(?!\w)", re.IGNORECASE)
        return normalise(word) in self.members or any(map(whole.search, self.members))


def list_clusters(
    model: Model, documents: Iterable[Document] | None = None, names: Iterable[str] = ()
) -> list[Cluster]:
    """Each cluster that has members, in the sets named or else in the largest set of each kind.

    Members are the words, bigrams or sentences of `documents`. A model holds no sentences, so
    without documents only words are listed, from its own vocabulary.
    """
    clusters = model.knowledge.clusters
    if not clusters or not clusters.centres:
        raise InputError("this model has no clusters; train one with --text or --vectors")
    chosen = _chosen(list(clusters.centres), list(names), documents is not None)
    counts = {name: Counter[tuple[int, str]]() for name in chosen}  # of (cluster, member)
    if documents is None:
        for name in chosen:
            words = vocabulary(model, clusters, name)
            counts[name].update(zip(clusters.of_words(name, words).tolist(), words, strict=True))
    waiting, types = iter(documents or ()), WordTypes()
    while part := list(islice(waiting, _DOCUMENTS_AT_ONCE)):
        tokens, _ = split(part, model.tokeniser, keep_given=model.coding.per_token)
        batch = Batch(tokens, types, Strings())
        for name in chosen if len(batch) else ():
            codes, texts = _sorted_into(clusters, name, batch)
            counts[name].update(zip(codes.tolist(), texts, strict=True))
    members = defaultdict(list)
    for name in chosen:
        for (number, text), _ in counts[name].most_common():
            if number >= 0:
                members[name, number].append(text)
    return [Cluster(name, number, own) for (name, number), own in sorted(members.items())]


def _chosen(held: list[str], names: list[str], has_text: bool) -> list[str]:
    for name in names:
        if name not in held:
            raise InputError(f"the model has no clusters {name!r}; choose from {', '.join(held)}")
    by_size = sorted(held, key=lambda name: int(name.partition("/")[2]))
    wanted = list(dict.fromkeys(names) or {subject_of(name): name for name in by_size}.values())
    possible = [name for name in wanted if has_text or subject_of(name) not in _OF_SEQUENCES]
    if not possible or (names and possible != wanted):
        raise InputError("a model holds no sentences or bigrams; give some text to sort into them")
    return possible


def _sorted_into(clusters: Clusters, name: str, batch: Batch) -> tuple[Ints, Iterable[str]]:
    """The cluster of each thing in the batch that this set of centres sorts, and the things."""
    tokens = batch.tokens
    if subject_of(name) == "sentences":
        first, last = tokens.sentences[:-1], tokens.sentences[1:]
        return clusters.of_tokens(name, batch)[first], texts_of(tokens, first, last)
    distinct, places = np.unique(batch.words, return_inverse=True)
    words = [batch.types.words[row] for row in distinct.tolist()]
    forms = np.array(list(map(normalise, words)), object)[places].tolist()
    if subject_of(name) == "bigrams":
        return clusters.of_tokens(name, batch)[:-1], map(" ".join, pairwise(forms))
    return clusters.of_words(name, words)[places], forms
