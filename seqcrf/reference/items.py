"""What the estimator's feature items mean, as python-crfsuite reads them."""

import re
from typing import Any

import numpy as np
from numpy import ndarray


def attributes_of(item: Any, prefix: str = "") -> list[tuple[str, float]]:
    """A token's names and values. A name may come more than once."""
    if isinstance(item, ndarray):
        return [(f"{prefix}{i}", value) for i, value in enumerate(item.tolist())]
    if not isinstance(item, dict):
        return [(prefix + name, 1.0) for name in item]
    found = []
    for key, value in item.items():
        if isinstance(value, str):
            found.append((f"{prefix}{key}:{value}", 1.0))
        elif isinstance(value, dict | list | tuple | set | ndarray):
            found += attributes_of(value, f"{prefix}{key}:")
        else:
            found.append((prefix + key, float(value)))
    return found


def fields_of(line: str) -> list[tuple[str, float]]:
    """The same from CRFsuite's text: name[:value] between tabs, with a backslash as the escape."""
    found = []
    for field in filter(None, (each.lstrip(" ") for each in line.split("\t"))):
        name, value = re.findall(r"((?:\\[:\\]|[^:])*+):?(.*)", field)[0]
        found.append((re.sub(r"\\([:\\])", r"\1", name), float(value or 1)))
    return found


def names_in(items: list[Any]) -> list[str]:
    """As first seen."""
    return list(dict.fromkeys(name for item in items for name, _ in attributes_of(item)))


def matrix_of(items: list[Any], names: list[str]) -> ndarray:
    """tokens x names. Repeats add up, and other names are ignored."""
    X, column = np.zeros((len(items), len(names))), {name: a for a, name in enumerate(names)}
    for t, item in enumerate(items):
        for name, value in attributes_of(item):
            if name in column:
                X[t, column[name]] += value
    return X
