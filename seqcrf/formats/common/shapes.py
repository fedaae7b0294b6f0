"""JSON from outside: decoding it, and checking its shape before anything relies on it."""

import gc
import json
import re
from collections.abc import Iterator, Sequence
from itertools import chain, cycle
from operator import countOf
from typing import Any

from seqcrf.formats.common.source import Flaw, Source, report, shown

_NAMES = {str: "a string", int: "a whole number", list: "a list", dict: "an object"}
_MAX_DEPTH = 100
_SPREAD_OVER_LINES = re.compile(r"\s*(\[|\{[ \t]*[\r\n])")
_VISIBLE = re.compile(r"\S")
_DECODER = json.JSONDecoder(strict=False)  # a tab typed into a string is just a tab


def _type_of(shape: Any) -> type:
    return list if type(shape) in (list, tuple) else dict if type(shape) is dict else shape


def all_fit(values: Sequence[Any], shape: Any) -> bool:
    """Whether each has the shape: a type, [each item], (first, second, ...) or {key: shape}.

    Keys may be absent, and {str: shape} stands for every key. The values are taken apart column
    by column, so that no Python runs for each one.
    """
    kind = _type_of(shape)
    if countOf(map(type, values), kind) < len(values):
        return False
    if kind is shape or not values:
        return True
    if type(shape) is list:
        return all_fit(list(chain.from_iterable(values)), shape[0])
    if type(shape) is tuple:
        whole = countOf(map(len, values), len(shape)) == len(values)
        return whole and all(map(all_fit, zip(*values, strict=True), shape))
    if str in shape:
        return all_fit(list(chain.from_iterable(map(dict.values, values))), shape[str])
    for key in shape.keys() & set().union(*values):
        if not all_fit([value[key] for value in values if key in value], shape[key]):
            return False
    return True


def expect(value: Any, shape: Any, name: str) -> Any:
    """`value`, if it has the shape. Otherwise the flaw names the first part of it that is wrong."""
    kind = type(value)
    if kind is shape or all_fit([value], shape):
        return value
    if kind is _type_of(shape):
        if isinstance(shape, dict):
            for key, item in value.items():
                if inner := shape.get(key, shape.get(str)):
                    expect(item, inner, shown(key))
        elif isinstance(shape, list) or len(value) == len(shape):
            for item, inner in zip(value, cycle(shape)):
                expect(item, inner, f"an item of {name}")
    wanted = f"a list of {len(shape)}" if isinstance(shape, tuple) else _NAMES[_type_of(shape)]
    raise Flaw(f"{name} is {shown(value)}; it must be {wanted}")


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
        level = gc.get_referents(*level)  # all that its lists and objects hold, in one call
    if {list, dict} & set(map(type, level)):
        raise RecursionError
