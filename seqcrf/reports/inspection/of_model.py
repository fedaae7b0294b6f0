"""How a model was made, and what it holds."""

from collections.abc import Iterable
from dataclasses import asdict, replace
from typing import Any

from seqcrf.base.tabulation import Cell, Table
from seqcrf.concepts.assertion.classifier import Classifier
from seqcrf.features.states import LanguageModel
from seqcrf.model.contents import strings_of
from seqcrf.model.linking import has_only_lists
from seqcrf.model.pretrained import Pretrained
from seqcrf.model.tagger import Model
from seqcrf.reports.inspection.of_lexicon import terminology_tables
from seqcrf.reports.inspection.of_weights import weight_tables
from seqcrf.reports.inspection.result import FACTS, LOSS, Inspection


def _flattened(name: str, value: Any) -> Iterable[list[Cell]]:
    """A model's history as rows, whatever the version that wrote it."""
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _flattened(f"{name} {key}".strip(), inner)
    elif isinstance(value, list):
        yield [name.replace("_", " "), ", ".join(map(str, value))]
    elif value is not None:
        yield [name.replace("_", " "), value]


def _records(title: str, records: Any) -> Table:
    columns = list(dict.fromkeys(key for record in records for key in record))
    return Table(title, columns, [list(map(record.get, columns)) for record in records])


def inspect_model(model: Model, top: int) -> Inspection:
    history, knowledge = dict(model.history), model.knowledge
    losses, inputs, trials = (history.pop(key, []) for key in ("losses", "inputs", "dev"))
    clusters = knowledge.clusters
    facts = {
        "labels": model.labels,
        "merged into": model.merge_labels,
        "weights": None if has_only_lists(model) else model.size,
        "chains": ["outermost mentions", "innermost mentions"] if model.inner else None,
        "calibration": _calibration(model),
        **history,
        "iterations": len(losses) - 1 if losses else None,
        "lexicon": {each.name: f"{len(each):,} forms" for each in knowledge.lexicons},
        "vectors": {
            str(number): f"{len(space):,} words of {space.matrix.shape[1]} dimensions"
            for number, space in enumerate(clusters.spaces if clusters else (), 1)
        },
        "clusters": list(clusters.centres) if clusters else None,
        "language model": _size(knowledge.language_model),
        "parts of speech": len(knowledge.pos.labels) if knowledge.pos else None,
    }
    if has_only_lists(model):
        tables = [*terminology_tables(model.terminologies), _records("Inputs", inputs)]
        return Inspection("model", [Table("Settings", FACTS, list(_flattened("", facts))), *tables])
    marks = sorted({*(2**n for n in range(len(losses).bit_length())), 0, len(losses) - 1})
    tables = [
        Table("Settings", FACTS, list(_flattened("", facts))),
        _records("Inputs", inputs),
        *([_records("Dev trials", trials)] if trials else []),
        Table(LOSS, ("iteration", "loss"), [[i, losses[i]] for i in marks if 0 <= i < len(losses)]),
        *weight_tables(model, top),
        *(
            replace(table, title=f"{table.title} of the inner chain")
            for second in model.layers[1:]
            for table in weight_tables(second, top)
        ),
        # Then a table for each step that follows decoding, if the model has it.
        *([_attributes(model.classifier, top)] if model.classifier else []),
        *terminology_tables(model.terminologies),
    ]
    return Inspection("model", tables, losses)


def _calibration(model: Model) -> dict[str, float] | None:
    if not model.calibrator:
        return None
    return {k: v for k, v in asdict(model.calibrator).items() if model.inner or "doubt" not in k}


def _attributes(classifier: Classifier, top: int) -> Table:
    pairs = zip(classifier.kinds, classifier.strings, strict=True)
    features = [f"{kind}: {string}".rstrip(": ") for kind, string in pairs]
    rows: list[list[Cell]] = []
    for name, labels, values, weights in classifier.attributes:
        for value, own in zip(values, weights.T - weights.mean(axis=1), strict=True):
            best = [features[i] for i in (-own).argsort(kind="stable")[:top] if own[i] > 0]
            rows.append([name, value or "(none)", ", ".join(labels), "; ".join(best)])
    return Table("Learnt attributes", ("attribute", "value", "of labels", "favoured by"), rows)


def inspect_pretrained(learnt: Pretrained) -> Inspection:
    history = dict(learnt.history)
    losses, inputs = history.pop("losses", []), history.pop("inputs", [])
    facts = history | {
        "words": len(learnt.spaces[0]),
        "language model": _size(learnt.language_model),
    }
    tables = [
        Table("Settings", FACTS, list(_flattened("", facts))),
        _records("Inputs", inputs),
        Table(
            "Held-out loss", ("test", "nats a token"), [[*each] for each in enumerate(losses, 1)]
        ),
    ]
    return Inspection("pretraining", tables)


def _size(model: LanguageModel | None) -> str | None:
    return f"{model.networks[0].units:,} units each way" if model else None


def inspect_strings(model: Model | Pretrained) -> Inspection:
    rows: list[list[Cell]] = list(map(list, strings_of(model)))
    return Inspection("model", [Table("Strings", ("place", "string"), rows)])
