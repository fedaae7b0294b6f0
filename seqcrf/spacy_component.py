"""A model as a component of a spaCy pipeline: `nlp.add_pipe("seqcrf", config={"model": path})`.

spaCy finds this module through an entry point and imports it for every pipeline, so it loads
nothing heavy until a model is used.
"""

from collections.abc import Iterable, Iterator
from functools import cached_property, partial
from itertools import tee
from pathlib import Path
from typing import Any

from seqcrf.text.document import Document
from seqcrf.text.span import Span
lazy from seqcrf.model.loading import load
lazy from seqcrf.model.tagger import Model
lazy from seqcrf.model.tagging import Tagging

try:
    import spacy.tokens
    from spacy.language import Language
    from spacy.tokens import Doc
    from spacy.util import filter_spans
except ModuleNotFoundError as error:
    raise ModuleNotFoundError("the component needs spaCy: pip install 'seqcrf[spacy]'") from error


_FIELDS = "confidence", "identifier", "name", "link_confidence", "attributes"
_MODEL, _CUES = "model.seqcrf", "cues.txt"


class Component:
    """Puts every mention in `doc.spans[name]`, and in `doc.ents` those that find room there."""

    def __init__(self, name: str, model: str, **options: Any) -> None:
        self.name, self._path, self._options = name, model, options
        _add_extensions()

    @cached_property
    def model(self) -> Model:
        """Read at first use, since a saved pipeline has its own copy in place of this path."""

        return load(self._path)

    @cached_property
    def _tagging(self) -> Tagging:

        return Tagging.of(**self._options)

    def __call__(self, doc: Doc) -> Doc:
        return self._annotate(doc, self.model.tag(_document(doc), **vars(self._tagging)))

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 0) -> Iterator[Doc]:
        """The model makes its own batches."""
        docs, ahead = tee(stream)
        tagged = self.model.tag_many(map(_document, ahead), threads=1, **vars(self._tagging))
        return map(self._annotate, docs, tagged)

    def _annotate(self, doc: Doc, tagged: Document) -> Doc:
        _add_extensions()  # a worker process may not have them
        found: dict[tuple[int, int, str], tuple[spacy.tokens.Span, Span]] = {}
        for span in tagged.spans:
            ends, code = (span.start, span.end), span.identifier or 0
            if own := doc.char_span(*ends, span.label, kb_id=code, alignment_mode="expand"):
                found.setdefault((own.start, own.end, span.label), (own, span))
        for own, span in found.values():
            for field in _FIELDS:
                own._.set(field, getattr(span, field))
        doc.spans[self.name] = spans = [own for own, _ in found.values()]
        earlier = [] if self._tagging.keep_spans else list(doc.ents)
        taken = {token.i for each in earlier for token in each}
        free = [each for each in spans if taken.isdisjoint(range(each.start, each.end))]
        doc.set_ents(earlier + filter_spans(free))
        return doc

    def to_disk(self, path: Path, *, exclude: Iterable[str] = ()) -> None:
        path.mkdir(exist_ok=True)
        self.model.save(path / _MODEL)
        if self._tagging.cues:
            (path / _CUES).write_text(self._tagging.cues.text, "utf-8")

    def from_disk(self, path: Path, *, exclude: Iterable[str] = ()) -> Component:

        self.model = load(path / _MODEL)
        if self._options["assertion"] or self._options["cues"]:
            self._options["cues"] = path / _CUES
        return self


def _add_extensions() -> None:
    for field in _FIELDS:
        if not spacy.tokens.Span.has_extension(field):
            getter, setter = partial(_get, field), partial(_set, field)
            spacy.tokens.Span.set_extension(field, getter=getter, setter=setter)


def _key(field: str, span: spacy.tokens.Span) -> Any:
    """Like spaCy's own key for an extension, which has no label. Two mentions of the same words
    would share that one."""
    return "._.", f"{field} {span.label_}", span.start_char, span.end_char


def _get(field: str, span: spacy.tokens.Span) -> Any:
    return span.doc.user_data.get(_key(field, span))


def _set(field: str, span: spacy.tokens.Span, value: Any) -> None:
    span.doc.user_data[_key(field, span)] = value


def _document(doc: Doc) -> Document:
    spans = [
        Span(each.start_char, each.end_char, each.label_, each.text, identifier=each.kb_id_ or None)
        for each in doc.ents
    ]
    return Document("", doc.text, spans)


@Language.factory(
    "seqcrf",
    assigns=["doc.ents", "doc.spans"],
    default_config={"assertion": False, "cues": None, "keep_spans": False, "min_confidence": None},
)
def create(
    nlp: Language, name: str, model: str, assertion: bool, cues: str | None, keep_spans: bool,
    min_confidence: float | None,
) -> Component:  # fmt: skip
    options = {"assertion": assertion, "cues": cues, "keep_spans": keep_spans}
    return Component(name, model, **options, min_confidence=min_confidence)
