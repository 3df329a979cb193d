"""A flexbuffer as a JSON value."""

from typing import Any

from flatbuffers import flexbuffers  # type: ignore[import-untyped, unused-ignore]

from ..flex import MAX_DEPTH


def encode(value: Any) -> bytes:
    builder = flexbuffers.Builder()
    _add(builder, value, 0)
    return bytes(builder.Finish())


def _add(builder: Any, value: Any, depth: int) -> None:
    if depth == MAX_DEPTH and isinstance(value, dict | list | str):
        raise ValueError(f"a flexbuffer cannot nest deeper than {MAX_DEPTH}")
    if isinstance(value, dict):
        with builder.Map():
            for key, item in value.items():
                if "\0" in key:
                    raise ValueError("a flexbuffer's key cannot hold a zero byte")
                builder.Key(key.encode())
                _add(builder, item, depth + 1)
    elif isinstance(value, list):
        with builder.Vector():
            for item in value:
                _add(builder, item, depth + 1)
    elif type(value) is int and not -(2**63) <= value < 2**63:
        if not 0 < value < 2**64:
            raise ValueError("a flexbuffer's integer must fit in 64 bits")
        builder.UInt(value)
    elif isinstance(value, float):
        # The runtime would try 32 bits first, and fail on a number past them.
        builder.Float(value, 8 if abs(value) > 1e38 else 0)
    else:
        builder.Add(value)
