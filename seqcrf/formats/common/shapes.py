"""JSON from outside: decoding it, and checking its shape before anything relies on it."""

import json
import re
from collections.abc import Iterator
from itertools import cycle
from typing import Any

from seqcrf.formats.common.source import Flaw, Source, excerpt, pass_or_raise

_NAMES = {str: "a string", int: "a whole number", list: "a list", dict: "an object"}
_MAX_DEPTH = 100
_SPREAD_OVER_LINES = re.compile(r"\s*(\[|\{[ \t]*[\r\n])")
_VISIBLE = re.compile(r"\S")
_DECODER = json.JSONDecoder(strict=False)  # a tab typed into a string is just a tab


def _type_of(shape: Any) -> type:
    return list if type(shape) in (list, tuple) else dict if type(shape) is dict else shape


def expect(value: Any, shape: Any, name: str) -> Any:
    """`value`, if it has the shape: a type, [each item], (first, second, ...) or {key: shape}.

    Keys may be absent, and {str: shape} stands for every key. The flaw names the wrong part.
    """
    kind: Any = type(value)
    if kind is shape:
        return value
    is_tuple = type(shape) is tuple
    if kind is not _type_of(shape) or (is_tuple and len(value) != len(shape)):
        wanted = f"a list of {len(shape)}" if is_tuple else _NAMES[_type_of(shape)]
        raise Flaw(f"{name} is {'null' if value is None else excerpt(value)}; it must be {wanted}")
    if type(shape) is dict:
        for key, item in value.items():
            if inner := shape.get(key, shape.get(str)):
                expect(item, inner, excerpt(key))
    else:
        for item, inner in zip(value, cycle(shape)):
            expect(item, inner, f"an item of {name}")
    return value


def is_spread_over_lines(source: Source) -> bool:
    return bool(_SPREAD_OVER_LINES.match(source.head))


def json_values(source: Source) -> Iterator[tuple[int, Any]]:
    """Each value and its line: a value a line, streamed, or indented JSON, read whole."""
    for line, text in [(1, source.text())] if is_spread_over_lines(source) else source.lines():
        yield from values_in(source, text, line)


def values_in(source: Source, text: str, line: int) -> Iterator[tuple[int, Any]]:
    """The same for some text that starts on this line of the source."""
    start = end = int(text.startswith("\ufeff"))
    first_line = line
    while visible := _VISIBLE.search(text, end):
        line += text.count("\n", start, visible.start())
        start = visible.start()
        try:
            value, end = _DECODER.raw_decode(text, start)
            if type(value) in (list, dict):
                _check_depth(value)
        except json.JSONDecodeError as error:
            message = f"not valid JSON at column {error.colno} ({error.msg}); mend or remove it"
            return pass_or_raise(
                source.error(message, first_line + error.lineno - 1), source.on_error
            )
        except RecursionError, ValueError:
            message = f"JSON nested over {_MAX_DEPTH} deep, or with a huge number; remove it"
            return pass_or_raise(source.error(message, line), source.on_error)
        yield line, value


def _check_depth(value: Any) -> None:
    level = [value]
    for _ in range(_MAX_DEPTH):
        inner = (each.values() if type(each) is dict else each for each in level)
        level = [item for items in inner for item in items if type(item) in (list, dict)]
        if not level:
            return
    raise RecursionError
