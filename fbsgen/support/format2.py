"""Everything that generated modules refer to. Not for other code.

The name holds the descriptors' format, so a module of another format cannot load.
Modules of this format may borrow a later support, so no name here may go.
"""

# ruff: noqa: F401
# mypy: implicit-reexport

from __future__ import annotations

from collections.abc import Iterable, Mapping
from math import inf, nan
from typing import TYPE_CHECKING, Any, Protocol, Union

from . import descriptors
from .api.describing import Fields, Members, Types, array, field, struct_field, vector
from .api.enums import Enum, Flags
from .api.formats import missing_name
from .api.lazy_dataclass import ZEROED, dataclass
from .api.objects import StructObject, TableObject
from .api.readers import Struct, Table
from .api.vectors import EnumVector, StructVector, TableVector, Vector, numbers
from .deferred import Deferred
from .descriptors import OFFSET64, STRING, VECTOR64, Kind, N, Read, Scalar
from .engine import AddScalar, engine
from .wire.builder import Builder


def _rpc() -> object:
    from .api import rpc

    return rpc


if TYPE_CHECKING:
    from .api import rpc
else:
    rpc = Deferred(_rpc)


class _ArrowStream(Protocol):
    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


Columns = Mapping[str, Any] | _ArrowStream


def _primitives(scalar: Scalar[N]) -> tuple[Scalar[N], Read[N], AddScalar[N]]:
    return scalar, scalar.read, engine.scalar_adder(scalar)


BOOL, read_bool, add_bool = _primitives(descriptors.BOOL)
INT8, read_int8, add_int8 = _primitives(descriptors.INT8)
UINT8, read_uint8, add_uint8 = _primitives(descriptors.UINT8)
INT16, read_int16, add_int16 = _primitives(descriptors.INT16)
UINT16, read_uint16, add_uint16 = _primitives(descriptors.UINT16)
INT32, read_int32, add_int32 = _primitives(descriptors.INT32)
UINT32, read_uint32, add_uint32 = _primitives(descriptors.UINT32)
INT64, read_int64, add_int64 = _primitives(descriptors.INT64)
UINT64, read_uint64, add_uint64 = _primitives(descriptors.UINT64)
FLOAT32, read_float32, add_float32 = _primitives(descriptors.FLOAT32)
FLOAT64, read_float64, add_float64 = _primitives(descriptors.FLOAT64)


def create_vector_from_columns(
    b: Builder, columns: Columns, cls: Any, sort: bool
) -> int:
    from .columns.writing import write_columns

    return write_columns(cls._descriptor, b, columns, sort)
