"""Forbidden transitions, and labels that are given in advance."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from seqcrf.base.errors import InputError
from seqcrf.crf.chain import Chain

Forbidden = str | Iterable[tuple[str | None, str | None]] | None

PLAIN_LABELS = {str, type(None)}  # the types that need no checking or converting


def rules_for(labels: list[str], forbidden: Forbidden) -> Chain:
    """`forbidden` is "BIO", or pairs (label, next label), where None is a sequence's start or end.

    A pair with a label that the data lacks is ignored, since a fold may lack a rare label.
    """
    if isinstance(forbidden, str) and forbidden.upper() == "BIO":
        forbidden = [
            (before, label)
            for label in labels
            for before in (None, *labels)
            if label.startswith("I-") or label == "I"
            if before not in (label, "B" + label[1:])
        ]
    numbers = {label: number for number, label in enumerate((*labels, None))}
    table = np.zeros((len(numbers), len(numbers)))
    for pair in () if forbidden is None else forbidden:
        if isinstance(pair, str) or not isinstance(pair, Iterable) or len(pair) != 2:
            raise InputError(
                f"forbidden_transitions is {forbidden!r:.60}; give 'BIO', or a list of pairs such "
                "as [('O', 'I-PER')]"
            )
        if pair[0] in numbers and pair[1] in numbers:
            table[numbers[pair[0]], numbers[pair[1]]] = -np.inf
    return Chain(table[:-1, :-1], [table[-1, :-1], table[:-1, -1]])


def checked_labels(given: Any, tokens: int, place: str) -> list[str | None]:
    if isinstance(given, str | bytes) or not isinstance(given, Iterable):
        raise InputError(f"{place}: the labels are {given!r:.60}; give a list, one for each token")
    labels = list(given)
    if len(labels) != tokens:
        raise InputError(f"{place} has {tokens} items but {len(labels)} labels; give one for each")
    if set(map(type, labels)) - PLAIN_LABELS:
        for token, label in enumerate(labels):
            if not isinstance(label, str | None):
                raise InputError(
                    f"{place}, token {token}: the label {label!r:.60} is not a string; use str(), "
                    "or None if it is unknown"
                )
        return [label if label is None else str.__str__(label) for label in labels]
    return labels
