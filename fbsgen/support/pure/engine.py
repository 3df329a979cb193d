"""The Python engine. This module implements the protocol `PythonEngine`."""

# ruff: noqa: F401
# mypy: implicit-reexport

from __future__ import annotations

import functools
import struct
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

from ..descriptors import CompoundType, Field, Scalar, StructType, TableType
from ..errors import InputError
from ..wire.builder import SHARES_VTABLES
from .codecs import Codec, TableCodec
from .readers import ReaderBase, VectorBase, open_table
from .steps import scalar_adder, scalars

F = TypeVar("F")
P = ParamSpec("P")

NAME = "python"
table_codec, struct_codec = TableCodec, Codec


def use_vectors(*classes: type) -> None:
    """This engine needs no list of them: the readers' own code makes the vectors."""


def shortcut(job: str) -> Callable[[F], F]:
    return lambda method: method


def stream(codec: Any, fallback: F, *source_and_options: Any) -> F:
    return fallback


def copy_runs(target: Any, to: Any, source: Any, starts: Any, sizes: Any) -> None:
    target, source = memoryview(target), memoryview(source)
    # Views make the numbers one at a time, where lists would hold them all at once.
    for at, start, size in zip(to.data, starts.data, sizes.data):
        target[at : at + size] = source[start : start + size]


def record_ends(block: bytes, start: int, max_size: int) -> bytes:
    from . import batches

    return batches.record_ends(block, start, max_size)


def checksum(data: Any) -> int:
    import zlib

    return zlib.crc32(data)


def join_messages(
    messages: list[Any], first: int, stop: int, gap: int, limit: int
) -> tuple[bytearray, bytes]:
    from . import batches

    return batches.join_messages(messages, first, stop, gap, limit)


def _left_to_numpy(*arguments: Any) -> bool:
    return False


locate_fields = load_values = locate_runs = _left_to_numpy


# The native engine borrows the rest, so that rare rules are written only once.


def _borrowed(convert: Callable[P, Any]) -> Callable[P, Any]:
    """Return NotImplemented for faulty input, and let any other error through.

    An error from here would lack the path to the value. So the native engine declines,
    and the Python engine meets the fault again on its own way through the input.
    """

    @functools.wraps(convert)
    def attempt(*arguments: P.args, **options: P.kwargs) -> Any:
        try:
            return convert(*arguments, **options)
        except (InputError, UnicodeError, RecursionError, struct.error):
            return NotImplemented
        except (TypeError, ValueError) as error:
            from ..bad_values import fault_of

            if fault_of(error).code == "other":
                raise
            return NotImplemented

    return attempt


@_borrowed
def plain_scalar(scalar: Scalar[Any], value: object) -> Any:
    return scalars.checked(scalar, value, "")


@_borrowed
def encode_elements(field: Field, values: object) -> Any:
    if isinstance(field.element, StructType):
        from .pack_structs import encode_structs

        return encode_structs(field, values)
    from .pack_scalars import encode_scalars

    return encode_scalars(field, values)


@_borrowed
def listed_elements(field: Field, values: object) -> list[Any]:
    from ..wire.inputs import as_list

    return as_list(field, values)


def keep(obj: object, field: Field, values: object) -> Any:
    from ..wire.iterators import failing, lasting

    try:
        return lasting(obj, field, values)
    except (TypeError, ValueError) as error:
        # The Python engine meets this error in the iterator's place, and adds the path.
        object.__setattr__(obj, field.name, failing(error))
        return NotImplemented


def tail_size(
    table: TableType, buf: memoryview, root: int, end: int, opaque: list[int]
) -> int:
    from . import extents

    return extents.tail_size(table, buf, root, end, opaque)


@_borrowed
def verify_nested(root: TableType, data: bytes) -> Any:
    return root.reader_class.verify(data, check_identifier=False)


@_borrowed
def flexbuffer_to_json(data: bytes, options: tuple[Any, ...]) -> str:
    from .flex import decode
    from .json.options import JsonOptions
    from .json.writing import flexible_text

    return flexible_text(JsonOptions(*options), decode(memoryview(data)))


@_borrowed
def flexbuffer_from_json(text: str) -> bytes:
    from .json import flexible, syntax

    return flexible.encode(syntax.parse(text))


@_borrowed
def scalar_from_json(compound: CompoundType, field: Field, text: str) -> Any:
    from .json.values import scalar_value

    return scalar_value(compound, field, text)


def resume_json(
    compound: CompoundType, given: object, lenient: bool, parts: list[Any]
) -> Any:
    from .json.reading import from_json

    return from_json(compound, given, lenient, parts)


def resume_dict(
    compound: CompoundType, given: object, lenient: bool, parts: list[Any]
) -> Any:
    from .json.from_dict import from_dict

    return from_dict(compound, given, lenient, parts)


@_borrowed
def flexbuffer_to_dict(data: bytes) -> Any:
    from .json.to_dict import flexbuffer_value

    return flexbuffer_value(memoryview(data))


@_borrowed
def compound_from_dict(compound: CompoundType, given: object, lenient: bool) -> Any:
    from .json.from_dict import from_dict

    return from_dict(compound, given, lenient)


@_borrowed
def vector_from_dict(
    compound: CompoundType, field: Field, given: object, lenient: bool
) -> Any:
    from .json.from_dict import value_rules

    return value_rules(lenient).converter(compound, field)(given)


@_borrowed
def scalar_from_dict(compound: CompoundType, field: Field, given: object) -> Any:
    from .json.from_dict import value_rules

    return value_rules(False).scalar(compound, field, given)
