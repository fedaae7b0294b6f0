"""What a model knows from outside its labelled corpus, and the templates that follow from it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Protocol

from seqcrf.base.arrays import Ints
from seqcrf.base.errors import InputError
from seqcrf.features import context, document, spelling
from seqcrf.features.batch import Batch
from seqcrf.features.templates import Template, TokenTemplate, as_one_of
from seqcrf.features.terms import Terms
from seqcrf.lexicons.lexicon import Lexicon
from seqcrf.text.document import Document
from seqcrf.text.tokeniser import Tokens

if TYPE_CHECKING:
    from seqcrf.features.clusters import Clusters
    from seqcrf.features.states import LanguageModel, States


# Far above real use. Past them, a small file could cost much memory or time for every word tagged.
MOST_DIMENSIONS, MOST_PARTS, MOST_NESTING = 5000, 100, 2


class TokenTagger(Protocol):
    @property
    def labels(self) -> list[str]: ...

    @property
    def knowledge(self) -> Knowledge: ...

    def best_labels(self, documents: Sequence[Document]) -> tuple[Tokens, Ints]: ...


@dataclass(frozen=True)
class Knowledge:
    clusters: Clusters | None = None
    lexicons: tuple[Lexicon, ...] = ()
    pos: TokenTagger | None = None
    language_model: LanguageModel | None = None  # it reads the clusters' first sets of vectors

    def __post_init__(self) -> None:
        spaces, centres = (
            (self.clusters.spaces, self.clusters.centres) if self.clusters else ([], {})
        )
        if (
            max(len(spaces), len(centres), len(self.lexicons)) > MOST_PARTS
            or sum(space.matrix.shape[1] for space in spaces) > MOST_DIMENSIONS
            or self.nesting > MOST_NESTING
        ):
            raise InputError(
                f"the model passes the limits of {MOST_DIMENSIONS:,} dimensions in all, "
                f"{MOST_PARTS} sets of vectors, centres or lexicons, or {MOST_NESTING} nested POS "
                "models; use fewer"
            )

    @property
    def nesting(self) -> int:
        return 1 + self.pos.knowledge.nesting if self.pos else 0

    @cached_property
    def terms(self) -> list[Terms]:
        return [Terms(lexicon, number) for number, lexicon in enumerate(self.lexicons, 1)]

    @cached_property
    def states(self) -> States | None:
        model, clusters = self.language_model, self.clusters
        return model.over(clusters.spaces) if model and clusters else None

    def templates(self) -> dict[str, Template]:
        found = spelling.TEMPLATES | context.TEMPLATES | document.TEMPLATES
        for terms in self.terms:
            found |= terms.templates()
        if self.clusters:
            found |= self.clusters.templates()
        if self.states:
            found["states"] = self.states.template()
        if self.pos:
            found["pos"] = TokenTemplate(self._parts_of_speech, as_one_of(self.pos.labels))
        return found

    def _parts_of_speech(self, batch: Batch) -> Ints:
        """The POS tagger splits the text its own way; a token takes the tag of where it starts."""
        assert self.pos
        text, origins = batch.tokens.text, batch.tokens.origins.tolist()
        documents = [Document("", text[start : end - 1]) for start, end in pairwise(origins)]
        own, tags = self.pos.best_labels(documents)
        return tags[own.starts.searchsorted(batch.tokens.starts, "right") - 1]
