"""JSON from outside: decoding it, and checking its shape before anything relies on it."""

import json
import re
from collections.abc import Iterator
from typing import Any

from seqcrf.formats.source import Flaw, Source, report, shown

_NAMES = {str: "a string", int: "a whole number", list: "a list", dict: "an object"}
_MAX_DEPTH = 100
_SPREAD_OVER_LINES = re.compile(r"\s*(\[|\{[ \t]*[\r\n])")
_VISIBLE = re.compile(r"\S")
_DECODER = json.JSONDecoder(strict=False)  # a tab typed into a string is just a tab


def expect(value: Any, shape: Any, name: str) -> Any:
    """`value`, if it has the shape: a type, [each item], (first, second, ...) or {key: shape}.

    Keys may be absent, and the key `str` stands for every key.
    """
    kind = shape if isinstance(shape, type) else dict if isinstance(shape, dict) else list
    fits = type(value) is kind
    if not fits or (isinstance(shape, tuple) and len(value) != len(shape)):
        wanted = f"a list of {len(shape)}" if isinstance(shape, tuple) else _NAMES[kind]
        raise Flaw(f"{name} is {shown(value)}; it must be {wanted}")
    if isinstance(shape, dict):
        for key, item in value.items():
            if inner := shape.get(key, shape.get(str)):
                expect(item, inner, shown(key))
    elif isinstance(shape, list | tuple):
        for at, item in enumerate(value):
            expect(item, shape[at if isinstance(shape, tuple) else 0], f"an item of {name}")
    return value


def json_values(source: Source) -> Iterator[tuple[int, Any]]:
    """Each value and its line: a value a line, streamed, or indented JSON, read whole."""
    if _SPREAD_OVER_LINES.match(source.head):
        yield from _decode(source, source.text(), 1)
        return
    for number, line in source.lines():
        yield from _decode(source, line.removeprefix("\ufeff"), number)


def _decode(source: Source, text: str, line: int) -> Iterator[tuple[int, Any]]:
    start = end = 0
    first_line = line
    while visible := _VISIBLE.search(text, end):
        line += text.count("\n", start, visible.start())
        start = visible.start()
        try:
            value, end = _DECODER.raw_decode(text, start)
            if isinstance(value, dict | list):
                _check_depth(value)
        except json.JSONDecodeError as error:
            message = f"not valid JSON at column {error.colno} ({error.msg}); mend or remove it"
            return report(source.error(message, first_line + error.lineno - 1), source.on_error)
        except (RecursionError, ValueError):
            message = f"JSON nested over {_MAX_DEPTH} deep, or with a huge number; remove it"
            return report(source.error(message, line), source.on_error)
        yield line, value


def _check_depth(value: Any) -> None:
    level = [value]
    for _ in range(_MAX_DEPTH):
        if not level:
            return
        level = [
            inner
            for outer in level
            for inner in (outer.values() if isinstance(outer, dict) else outer)
            if isinstance(inner, dict | list)
        ]
    if level:
        raise RecursionError
