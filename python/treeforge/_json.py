"""Write JSON piece by piece, so that a large model is never in memory as text."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np

from treeforge import _native

Document = dict[str, Any]

#: How many of an array's numbers become text at once.
CHUNK = 1 << 12


def encode(document: Document) -> Iterator[bytes]:
    """A document's text, in which an array is a flat list and an iterator is a list."""
    yield from (piece.encode("ascii") for piece in _pieces(document))
    yield b"\n"


def _pieces(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        yield "{"
        for index, (key, item) in enumerate(value.items()):
            yield "," * (index > 0) + _text(key) + ":"
            yield from _pieces(item)
        yield "}"
    elif isinstance(value, Iterator) or (isinstance(value, list) and _holds_objects(value)):
        yield "["
        for index, item in enumerate(value):
            yield "," * (index > 0)
            yield from _pieces(item)
        yield "]"
    elif isinstance(value, np.ndarray):
        yield "["
        for start in range(0, value.size, CHUNK):
            yield "," * (start > 0) + _items(value.flat[start : start + CHUNK])
        yield "]"
    else:
        yield _text(value)


def _holds_objects(items: list[Any]) -> bool:
    return bool(items) and isinstance(items[0], dict)


def _text(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"), allow_nan=False)


def _items(array: Any) -> str:
    """The array as a list without its brackets. Python writes a float ten times as slowly."""
    if array.dtype.kind == "f":
        return _native.json_floats(array.astype(np.float64))
    return _text(array.tolist())[1:-1]
