"""Turns parsed JSON into a flexbuffer."""

import math
from typing import Any

from flatbuffers import flexbuffers  # type: ignore[import-untyped, unused-ignore]

from ...errors import JsonError
from ..flex import MAX_DEPTH
from .syntax import Blob, Word
from .values import checked_text, expected, not_finite


def encode(value: Any) -> bytes:
    builder = flexbuffers.Builder()
    _add(builder, value, 0)
    return bytes(builder.Finish())


def _add(builder: Any, value: Any, depth: int) -> None:
    if depth == MAX_DEPTH and type(value) in (dict, list, str, bytes, Blob):
        raise JsonError(f"a flexbuffer cannot nest deeper than {MAX_DEPTH}")
    if isinstance(value, dict):
        with builder.Map():
            for key, item in value.items():
                if "\0" in key:
                    raise JsonError("a flexbuffer's key cannot hold a zero byte")
                builder.Key(checked_text(key).encode())
                _add(builder, item, depth + 1)
    elif isinstance(value, list):
        with builder.Vector():
            for item in value:
                _add(builder, item, depth + 1)
    elif isinstance(value, Word):
        if (named := not_finite(value)) is None:
            raise expected("a value, with text in quotes", value)
        builder.Float(named)
    elif isinstance(value, str):
        builder.String(checked_text(value))
    elif type(value) is int and not -(2**63) <= value < 2**63:
        if not 0 < value < 2**64:
            raise JsonError("a flexbuffer's integer must fit in 64 bits")
        builder.UInt(value)
    elif isinstance(value, float):
        if math.isinf(value):
            raise JsonError("the value does not fit double")
        # The runtime would try 32 bits first, and fail on a number past them.
        builder.Float(value, 8 if abs(value) > 1e38 else 0)
    else:
        builder.Add(value)
