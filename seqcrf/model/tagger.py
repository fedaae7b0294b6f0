"""A trained model: documents in, spans out."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from seqcrf.base.arrays import Floats, Ints
from seqcrf.base.errors import InputError
from seqcrf.base.files import PathName
from seqcrf.concepts.assertion.step import Assertion
from seqcrf.concepts.given import copy_of, located
from seqcrf.concepts.listed import with_listed
from seqcrf.concepts.step import Step
from seqcrf.crf import Sequences, forward_backward, viterbi
from seqcrf.features.batch import Batch, Mentions, WordTypes
from seqcrf.features.extractor import Extractor
from seqcrf.model.batches import as_document, batches, in_passages, on_cores
from seqcrf.model.brackets import keep_pairs
from seqcrf.model.candidates import Decoded, candidates
from seqcrf.model.parts import Parts
from seqcrf.model.saving import save
from seqcrf.model.scorer import Scorer
from seqcrf.model.spans import span_marginals, spans_of
from seqcrf.model.tagging import Tagging
from seqcrf.text.document import Document
from seqcrf.text.span import Span
from seqcrf.text.splitting import split
from seqcrf.text.tokeniser import Tokens
lazy from seqcrf.concepts.linking.linker import Linker  # SciPy is slow to import
lazy from seqcrf.model.alternatives import best_taggings

BATCH_CHARACTERS = 150_000
PASSAGE_CHARACTERS = 100_000, 1_000_000  # the least, with many labels, and the most
WORD_CACHE_BYTES = 100 << 20
_BYTES_PER_WORD = 300  # besides its scores and its characters
_BYTES_PER_CHARACTER = 12
_AS_USUAL = Tagging()


@dataclass(eq=False, repr=False)
class Model(Parts):
    """Made by `seqcrf.train` or `seqcrf.load`. Threads may share one."""

    def __post_init__(self) -> None:
        extractor = Extractor(self.plan, self.knowledge.templates())
        self.scorer = Scorer(extractor, self.weights, self.chain.labels)
        self._types, self._cached_bytes = WordTypes(), 0
        self._inner_model: Model | None = None
        if self.inner:
            features = self.coding, self.tokeniser, self.plan, self.knowledge
            self._inner_model = Model(*features, *self.inner, history=self.history)
        self._bytes_per_word = self.scorer.bytes_per_word * len(self.layers)
        # With very many labels, more characters of new words would outgrow the whole cache.
        room = 4 * WORD_CACHE_BYTES // (self._bytes_per_word + 1)
        self._batch_size = min(room, BATCH_CHARACTERS)
        self._passage_size = int(np.clip(room, *PASSAGE_CHARACTERS))

    def __repr__(self) -> str:
        return f"<seqcrf.Model of {', '.join(self.labels)}: {self.size:,} weights>"

    @property
    def layers(self) -> list[Model]:
        """For each chain, a model whose `weights`, `chain` and `scored` are that chain's."""
        return [self, self._inner_model] if self._inner_model else [self]

    @property
    def size(self) -> int:
        return sum(len(each.weights.values) for each in self.layers)

    def __reduce__(self) -> tuple[Any, ...]:
        """Copies and worker processes get the model without its caches and locks."""
        return Model, tuple(getattr(self, name) for name in self.__dataclass_fields__)

    def save(self, path: PathName) -> None:
        save(self, path)

    def tag(self, text: str | Document, **options: Any) -> Document:
        """The document with the spans that the model finds, in place of any that it had.

        `assertion=True` adds attributes by the built-in cues, and `cues=PATH` by those of a file.
        `keep_spans=True` finds no mentions, and links and asserts the document's own.
        `min_confidence=X` gives every mention with that confidence or more; they may overlap.
        """
        tagging = Tagging.of(**options) if options else _AS_USUAL
        return self._tag_batch(tagging, [as_document(text, 1)])[0]

    def tag_many(
        self, texts: Iterable[str | Document], threads: int | None = None, **options: Any
    ) -> Iterator[Document]:
        """`tag` for each text: lazy, batched, on several cores, and in order."""
        if isinstance(texts, str | Document):
            raise InputError("tag_many takes several texts; use tag for one")
        if hasattr(texts, "columns") or isinstance(texts, Mapping):  # these yield their keys
            raise InputError("tag_many takes texts, not a table or a dict; give table['text']")
        tagging, cut = Tagging.of(**options), batches(texts, self._batch_size)
        yield from on_cores(partial(self._tag_batch, tagging), cut, threads, tagging.keep_spans)

    def n_best(self, text: str | Document, n: int, **options: Any) -> list[tuple[Document, float]]:
        """The n most probable taggings of the whole text, best first, with their probabilities."""

        documents, tagging = [as_document(text, 1)], Tagging.of(**options)
        if tagging.keep_spans:
            raise InputError("spans that are kept have no alternatives; ask for one or the other")
        if tagging.min_confidence is not None:
            raise InputError("the n best taggings have no least confidence; leave out one of them")
        if len(documents[0].text) > self._passage_size:
            raise InputError(
                f"document {documents[0].id} has over {self._passage_size:,} characters, too many "
                "to list its taggings; cut it into parts"
            )
        batch, chains = self.decoded(documents)
        return [
            (self._tagged(tagging, documents, batch, own)[0], chance)
            for own, chance in best_taggings(chains, self.coding, batch.tokens.sentences, n)
        ]

    def best_labels(self, documents: Sequence[Document]) -> tuple[Tokens, Ints]:
        """The tokens and each one's label, for a model that takes these as parts of speech."""
        batch, _, path = self.scored(documents)
        return batch.tokens, path

    def scored(self, documents: Sequence[Document]) -> tuple[Batch, Floats, Ints]:
        """The documents' tokens, and the first chain's label scores at each and best path."""
        batch, ((_, scores, path), *_) = self.decoded(documents, with_inner=False)
        return batch, scores, path

    def decoded(
        self, documents: Sequence[Document], with_inner: bool = True
    ) -> tuple[Batch, list[Decoded]]:
        """The same for every chain. They share all that is worked out about the tokens."""
        tokens, joined = split(documents, self.tokeniser, keep_given=self.coding.per_token)
        batch = self._batch_of(tokens)
        chains = [self._decode(batch, joined)]
        if with_inner and self._inner_model:
            chains.append(self._inner_model._decode(batch, joined))
        return batch, chains

    def _decode(self, batch: Batch, joined: Ints) -> Decoded:
        scores, sentences = self.scorer.scores(batch), batch.once(_sentences)
        self.coding.keep_together(scores, joined)
        path = viterbi(scores, self.chain, sentences)
        if len(late := self.scorer.extractor.second_pass_slots):
            batch.first_pass = self.coding.decode(path)
            if len(changed := self.scorer.add(batch, late, scores)):
                path = viterbi(scores, self.chain, sentences.holding(changed), before=path)
        if self.coding.pairs_brackets:
            keep_pairs(batch.tokens, self.coding, self.chain, scores, path)
        return Decoded(self.chain, scores, path)

    def _batch_of(self, tokens: Tokens) -> Batch:
        """Number the tokens by the words met so far, starting afresh once those are too many."""
        if self._cached_bytes > WORD_CACHE_BYTES:
            self._types, self._cached_bytes = WordTypes(), 0
        known = len(self._types.words)
        batch = Batch(tokens, self._types, self.scorer.strings)
        if new := batch.types.words[known:]:
            each = self._bytes_per_word + _BYTES_PER_WORD
            self._cached_bytes += len(new) * each + sum(map(len, new)) * _BYTES_PER_CHARACTER
        return batch

    @cached_property
    def linker(self) -> Linker | None:
        """The step that gives spans their concepts, if it has any to give."""
        if not any(each.lexicon.has_identifiers for each in self.terminologies):
            return None

        return Linker(self.terminologies, self.labels)

    def assertion(self, tagging: Tagging) -> Assertion | None:
        """The last step, if spans are to have attributes."""
        usual_tokens = not (self.tokeniser.joiners or self.coding.per_token)
        wanted = tagging.cues or self.classifier
        return (
            Assertion(tagging.cues, self.classifier, usual_tokens, self._label_of)
            if wanted
            else None
        )

    def _label_of(self, span: Span) -> str:
        """A span that came with the text may have a label that the model has merged."""
        if self.merge_labels and span.label not in self.labels:
            return self.merge_labels
        return span.label

    def _run_steps(
        self, tagging: Tagging, batch: Batch, mentions: Mentions, spans: list[Span]
    ) -> None:
        steps: list[Step | None] = [self.linker, self.assertion(tagging)]
        for step in filter(None, steps) if spans else ():
            step(batch, mentions, spans)

    def _tag_batch(self, tagging: Tagging, documents: list[Document]) -> list[Document]:
        if tagging.keep_spans:
            return self._with_own_spans(tagging, documents)

        def tag(documents: list[Document]) -> list[Document]:
            return self._tagged(tagging, documents, *self.decoded(documents))

        # Only the last can be long, since a long document ends its batch.
        if not documents or len(documents[-1].text) <= self._passage_size:
            return tag(documents)
        return [*tag(documents[:-1]), in_passages(tag, documents[-1], self._passage_size)]

    def _with_own_spans(self, tagging: Tagging, documents: list[Document]) -> list[Document]:
        tokens, _ = split(documents, self.tokeniser, keep_given=self.coding.per_token)
        copies = [list(map(copy_of, each.spans)) for each in documents]
        spans, first, last = located(copies, tokens)
        numbers = {kind: i for i, kind in enumerate(self.labels)}
        other = numbers.get(self.merge_labels or "", -1)
        kinds = np.array([numbers.get(span.label, other) for span in spans], np.int64)
        self._run_steps(tagging, self._batch_of(tokens), Mentions(first, last, kinds), spans)
        return [
            Document(d.id, d.text, own, d.sentences, d.per_token, d.meta, d.annotated)
            for d, own in zip(documents, copies, strict=True)
        ]

    def _tagged(
        self, tagging: Tagging, documents: list[Document], batch: Batch, chains: list[Decoded]
    ) -> list[Document]:
        """The documents with the spans on these paths. Overwrites the scores."""
        if tagging.min_confidence is None and len(chains) == 1:
            mentions, confidences = self._on_path(batch, *chains[0][1:])
        else:
            mentions, confidences = self._among_candidates(batch, chains, tagging.min_confidence)
        if lists := self.lists:
            mentions, confidences = with_listed(batch, mentions, confidences, lists, self.labels)
        spans: list[Span] = []
        if len(confidences):
            spans = spans_of(batch.tokens, mentions, self.labels, confidences)
            self._run_steps(tagging, batch, mentions, spans)
        cuts = mentions.first.searchsorted(batch.tokens.documents).tolist()
        per_token = self.coding.per_token
        return [
            Document(each.id, each.text, spans[start:end], each.sentences, per_token, each.meta)
            for each, start, end in zip(documents, cuts, cuts[1:], strict=False)
        ]

    def _on_path(self, batch: Batch, scores: Floats, path: Ints) -> tuple[Mentions, Floats]:
        first, last, _ = mentions = self.coding.decode(path)
        if not len(first):
            return mentions, np.zeros(0)
        mentioning = batch.once(_sentences).holding(first)
        pairs = forward_backward(scores, self.chain, mentioning, path=path).path_pairs
        own = span_marginals(scores, pairs, path, first, last)
        return mentions, self.calibrator(own) if self.calibrator else own.clip(0, 1)

    def _among_candidates(
        self, batch: Batch, chains: list[Decoded], least: float | None
    ) -> tuple[Mentions, Floats]:
        if self.coding.per_token:
            raise InputError("this model tags every token; leave out the least confidence")
        mentions, own, on_path = candidates(batch.tokens, self.coding, chains)
        confidences = own.max(axis=0)
        if self.calibrator:
            confidences = self.calibrator.of_chains(own) if self.inner else self.calibrator(own[0])
        kept = on_path if least is None else confidences >= least
        return Mentions(*mentions[:, kept]), confidences[kept]


def _sentences(batch: Batch) -> Sequences:
    return Sequences.of(batch.tokens.sentences)
