"""How a model was made, and its strongest weights."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from seqcrf.base.tabulation import Cell, Table
from seqcrf.model.contents import strings_of
from seqcrf.model.tagger import Model
from seqcrf.reports.explanation.meanings import Meanings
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
        "span attribute": {
            each.name: list(filter(None, each.values))
            for each in (model.classifier.attributes if model.classifier else ())
        },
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
        Table("Settings", FACTS, list(_flattened("", facts))),
        _records("Inputs", inputs),
        *([_records("Dev trials", trials)] if trials else []),
        Table(LOSS, ("iteration", "loss"), [[i, losses[i]] for i in marks if 0 <= i < len(losses)]),
        _strongest_features(model, top),
        _transitions(model, top),
    ]
    return Inspection("model", tables, losses)


def inspect_strings(model: Model) -> Inspection:
    rows: list[list[Cell]] = list(map(list, strings_of(model)))
    return Inspection("model", [Table("Strings", ("place", "string"), rows)])


def _strongest_features(model: Model, top: int) -> Table:
    weights, meanings = model.weights, Meanings(model)
    rows: list[list[Cell]] = []
    for number, label in enumerate(model.coding.labels):
        (own,) = (weights.labels == number).nonzero()
        sizes = abs(weights.values[own])
        if len(own) > top:  # sorts only those that can be shown
            own = own[sizes >= np.partition(sizes, -top)[-top]]
        for entry in own[np.argsort(-abs(weights.values[own]), kind="stable")[:top]]:
            key = weights.keys[weights.bounds.searchsorted(np.int32(entry), "right") - 1]
            name, meaning = meanings.describe(int(key))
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
