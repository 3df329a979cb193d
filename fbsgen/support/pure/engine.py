"""The Python engine, under the names that the `Engine` protocol asks for.

A native engine is given this module. It hands over the calls that it cannot finish,
and borrows the rules that are written once, here.
"""

# ruff: noqa: F401
# mypy: implicit-reexport

from __future__ import annotations

from typing import Any

from ..descriptors import CompoundType, Field, Kind
from ..wire.builder import end_table, start_table
from ..wire.scalars import checked
from .codecs import Codec, TableCodec
from .readers import ReaderBase, VectorBase, open_table
from .steps import (
    add_offset,
    add_offset64,
    add_struct,
    add_vector64,
    create_vector,
    pair_union,
    require,
    scalar_adder,
    start_vector,
    vector_field,
)

NAME = "python"
table_codec, struct_codec = TableCodec, Codec


def use_vectors(*classes: type) -> None:
    """Here the readers' own code makes the vectors."""


def shortcut(job: str) -> Any:
    return lambda method: method


def encode_elements(field: Field, values: Any) -> bytes | memoryview:
    """The stored bytes of scalars or structs, from any container."""
    if field.kind in (Kind.STRUCT_VECTOR, Kind.STRUCT_ARRAY):
        from .pack_structs import encode_structs

        return encode_structs(field, values)
    from .pack_scalars import encode_scalars

    return encode_scalars(field, values)


def copy_runs(target: Any, to: Any, source: Any, starts: Any, sizes: Any) -> None:
    target, source = memoryview(target), memoryview(source)
    for at, start, size in zip(to.tolist(), starts.tolist(), sizes.tolist()):
        target[at : at + size] = source[start : start + size]


def flexbuffer_to_json(data: bytes, options: tuple[Any, ...]) -> str:
    from .flex import decode
    from .json.options import JsonOptions
    from .json.spelling import flexible_text

    return flexible_text(JsonOptions(*options), decode(memoryview(data)))


def flexbuffer_from_json(text: str) -> bytes:
    from .json import flexible, syntax

    return flexible.encode(syntax.parse(text))


def scalar_from_json(record: CompoundType, field: Field, text: str) -> Any:
    from .json.values import scalar_value

    return scalar_value(record, field, text)


def flexbuffer_to_dict(data: bytes) -> Any:
    from .json.to_dict import flexbuffer_value

    return flexbuffer_value(memoryview(data))


def record_from_dict(record: CompoundType, given: object, ignore_unknown: bool) -> Any:
    from .json.from_dict import from_dict

    return from_dict(record, given, ignore_unknown)


def vector_from_dict(
    record: CompoundType, field: Field, given: object, ignore_unknown: bool
) -> Any:
    from .json.from_dict import value_rules
    from .json.reading import converter

    return converter(value_rules(ignore_unknown), record, field)(given)


def scalar_from_dict(record: CompoundType, field: Field, given: object) -> Any:
    from .json.from_dict import value_rules

    return value_rules(False).scalar(record, field, given)
