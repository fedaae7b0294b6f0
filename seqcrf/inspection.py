"""`seqcrf.inspect`: what a model, a corpus or a vector file holds."""

import zipfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from seqcrf import formats
from seqcrf.arrays import owners_of
from seqcrf.embedding import Vectors, read_vectors
from seqcrf.errors import InputError
from seqcrf.evaluation.embeddings import is_vector_file
from seqcrf.files import PathName
from seqcrf.membership import Meanings
from seqcrf.model.corpus import prepare
from seqcrf.model.saving import load
from seqcrf.model.tagger import Model
from seqcrf.tabulation import TOP, Cell, Table, as_text
from seqcrf.text.document import Document
from seqcrf.text.normalise import fold
from seqcrf.text.splitting import split
from seqcrf.text.tokeniser import Tokeniser

LOSS = "Loss"
_FACTS = ("fact", "value")
_TRAINING_PROBLEMS = {
    "widened": "mentions that end inside a token, which training widens",
    "overlapping": "mentions that overlap another, which training leaves out",
    "empty": "mentions that cover no token, which training leaves out",
    "joined_sentences": "sentence breaks inside mentions, which training removes",
}


@dataclass(frozen=True, repr=False)
class Inspection:
    kind: str  # "model", "corpus" or "vectors"
    tables: list[Table]
    losses: list[float] = field(default_factory=list)  # a model's, at every iteration

    def to_dict(self) -> dict[str, Any]:
        """A table of facts becomes one object, and any other a list of rows."""
        found: dict[str, Any] = {"kind": self.kind}
        for table in self.tables:
            rows = [dict(zip(table.columns, row, strict=True)) for row in table.rows]
            facts = table.columns == _FACTS
            found[table.title.lower()] = {r["fact"]: r["value"] for r in rows} if facts else rows
        return found | ({"losses": self.losses} if self.losses else {})

    def __str__(self) -> str:
        return as_text(self.tables)


def inspect(
    given: PathName | Model | Vectors,
    top: int = TOP,
    words: Sequence[str] = (),
    format: str | None = None,
) -> Inspection:
    """`top` is the length of each list; `words` are those whose neighbours to show in vectors."""
    if not isinstance(given, Model | Vectors) and format is None:
        if str(given).lower().endswith(".seqcrf") or zipfile.is_zipfile(given):
            given = load(given)
        elif is_vector_file(given):
            given = read_vectors(given)
    if isinstance(given, Vectors):
        return _of_vectors(given, top, words)
    if words:
        raise InputError("only a vector file has neighbours of words; give one, or name no word")
    return _of_model(given, top) if isinstance(given, Model) else _of_corpus(given, top, format)


def _flattened(name: str, value: Any) -> Iterable[list[Cell]]:
    """A model's history as rows, whatever the version that wrote it."""
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _flattened(f"{name} {key}".strip(), inner)
    elif isinstance(value, list):
        yield [name, ", ".join(map(str, value))]
    elif value is not None:
        yield [name.replace("_", " "), value]


def _records(title: str, records: Any) -> Table:
    columns = list(dict.fromkeys(key for record in records for key in record))
    return Table(title, columns, [list(map(record.get, columns)) for record in records])


def _of_model(model: Model, top: int) -> Inspection:
    history, knowledge = dict(model.history), model.knowledge
    losses, inputs, trials = (history.pop(key, []) for key in ("losses", "inputs", "dev"))
    clusters = knowledge.clusters
    facts = {
        "labels": model.labels,
        "merged into": model.merge_labels,
        "weights": len(model.weights.values),
        **history,
        "iterations": len(losses) - 1 if losses else None,
        "lexicon": {each.name: f"{len(each):,} forms" for each in knowledge.lexicons},
        "vectors": {
            str(number): f"{len(space):,} words of {space.matrix.shape[1]} dimensions"
            for number, space in enumerate(clusters.spaces if clusters else (), 1)
        },
        "clusters": list(clusters.centres) if clusters else None,
        "parts of speech": len(knowledge.pos.labels) if knowledge.pos else None,
    }
    marks = sorted({*(2**n for n in range(len(losses).bit_length())), 0, len(losses) - 1})
    tables = [
        Table("Settings", _FACTS, list(_flattened("", facts))),
        _records("Inputs", inputs),
        *([_records("Dev trials", trials)] if trials else []),
        Table(LOSS, ("iteration", "loss"), [[i, losses[i]] for i in marks if 0 <= i < len(losses)]),
        _strongest_features(model, top),
        _transitions(model, top),
    ]
    return Inspection("model", tables, losses)


def _strongest_features(model: Model, top: int) -> Table:
    weights, extractor, meanings = model.weights, model.scorer.extractor, Meanings(model)
    keys = weights.keys[owners_of(weights.bounds)]
    rows: list[list[Cell]] = []
    for number, label in enumerate(model.coding.labels):
        (own,) = (weights.labels == number).nonzero()
        for entry in own[np.argsort(-abs(weights.values[own]), kind="stable")[:top]]:
            key = int(keys[entry])
            template, _, value = extractor.parts(key, weights.strings)
            name, meaning = extractor.name(key, weights.strings), meanings.of(template, value)
            rows.append([label, name, float(weights.values[entry]), ", ".join(meaning)])
    width = None if any(row[-1] for row in rows) else -1
    columns = ("label", "feature", "weight", "cluster's words")
    return Table("Strongest features", columns[:width], [row[:width] for row in rows])


def _transitions(model: Model, top: int) -> Table:
    steps, names = model.chain.transitions, model.coding.labels
    allowed = sorted(np.argwhere(np.isfinite(steps)).tolist(), key=lambda p: -steps[p[0], p[1]])
    ends = allowed[:top] + allowed[top:][-top:]
    rows: list[list[Cell]] = [[names[i], names[j], float(steps[i, j])] for i, j in ends]
    note = f"The most and least favoured of {len(allowed):,} that are allowed."
    return Table("Transitions", ("from", "to", "weight"), rows, note)


def _of_corpus(path: PathName, top: int, format: str | None) -> Inspection:
    unread: list[InputError] = []
    documents = list(formats.stream(path, format, on_error=unread.append))
    if unread and not documents:
        raise unread[0]
    tokens, _ = split(documents, Tokeniser(), keep_given=True)
    wordings: dict[str, Counter[str]] = defaultdict(Counter)
    for document in documents:
        for span in document.spans:
            wordings[span.label][fold(document.text[span.start : span.end])] += 1
    facts: list[tuple[str, Cell]] = [
        ("documents", len(documents)),
        ("sentences", len(tokens.sentences) - 1),
        ("tokens", len(tokens)),
        ("distinct words", len(set(map(fold, tokens.words())))),
        ("mentions", sum(own.total() for own in wordings.values())),
    ]
    labels: list[list[Cell]] = [
        [label, own.total(), len(own), " | ".join(words for words, _ in own.most_common(top))]
        for label, own in sorted(wordings.items())
    ]
    problems: list[list[Cell]] = [
        [what, len(cases), cases[0]]
        for what, cases in _problems(documents, wordings, unread)
        if cases
    ]
    tables = [
        Table("Counts", _FACTS, facts),
        Table("Labels", ("label", "mentions", "distinct", "commonest"), labels),
        Table("Problems", ("problem", "count", "first"), problems),
    ]
    return Inspection("corpus", tables)


def _repeated(values: Iterable[str]) -> list[str]:
    return [value for value, count in Counter(values).items() for _ in range(count - 1)]


def _problems(
    documents: list[Document], wordings: dict[str, Counter[str]], unread: list[InputError]
) -> Iterable[tuple[str, Sequence[str]]]:
    """Each kind of problem, with its cases."""
    yield "documents that cannot be read", list(map(str, unread))
    yield "documents with no text", [each.id for each in documents if not each.text.strip()]
    yield "repeated ids", _repeated(each.id for each in documents)
    ids = {each.text: each.id for each in documents}
    yield "repeated texts", [ids[text] for text in _repeated(each.text for each in documents)]
    spans = [(d, s, d.text[s.start : s.end]) for d in documents for s in d.spans]
    yield (
        "mentions with white space at an end",
        [f"{d.id} at {s.start}" for d, s, words in spans if words != words.strip()],
    )
    yield "labels that differ only in case", _repeated(label.lower() for label in wordings)
    if not any(each.per_token for each in documents):
        yield (
            "wordings with more than one label",
            list(dict.fromkeys(_repeated(words for own in wordings.values() for words in own))),
        )
    try:
        counts = prepare(documents).counts if spans else {}
    except InputError as error:
        yield "reasons that training would refuse it", [str(error)]
    else:
        yield from ((what, [""] * counts.get(key, 0)) for key, what in _TRAINING_PROBLEMS.items())


def _of_vectors(vectors: Vectors, top: int, words: Sequence[str]) -> Inspection:
    lengths = np.linalg.norm(vectors.matrix.astype(np.float64), axis=1)
    facts: list[tuple[str, Cell]] = [
        ("words", len(vectors)),
        ("dimensions", vectors.matrix.shape[1]),
        ("median length", float(np.median(lengths))),
        ("vectors of zeros", int((lengths == 0).sum())),
        ("repeated words", len(_repeated(vectors.words))),
    ]
    ranks = np.unique(np.geomspace(max(len(vectors) / 500, 1), len(vectors) / 4 + 1, 8).astype(int))
    rows = [
        [
            word,
            ", ".join(f"{other} {cosine:.2f}" for other, cosine in vectors.neighbours(word, top)),
        ]
        for word in words or [vectors.words[rank - 1] for rank in ranks]
    ]
    neighbours = Table("Neighbours", ("word", "nearest, by cosine"), rows)
    return Inspection("vectors", [Table("Size", _FACTS, facts), neighbours])
