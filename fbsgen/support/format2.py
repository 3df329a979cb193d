"""Everything that generated modules refer to. Not for other code.

The name holds the descriptors' format, so a module of another format cannot load.
"""

# ruff: noqa: F401
# mypy: implicit-reexport

from collections.abc import Iterable
from math import inf, nan
from typing import Any, Union

from .api import rpc
from .api.columns import Columns, create_vector_from_columns
from .api.describing import Fields, Members, Types, field, member
from .api.enums import Enum, Flags
from .api.objects import ZEROED, StructObject, TableObject, dataclass
from .api.readers import Struct, Table
from .api.sharing import missing_name
from .api.vectors import EnumVector, StructVector, TableVector, Vector
from .descriptors import (
    BOOL,
    FLOAT32,
    FLOAT64,
    INT8,
    INT16,
    INT32,
    INT64,
    STRING,
    UINT8,
    UINT16,
    UINT32,
    UINT64,
    Kind,
)
from .engine import engine
from .pure.long_vectors import widen_started
from .pure.steps import add_offset64, add_vector64
from .pure.vector_steps import nested_alignment, nested_buffer, start_vector
from .wire.builder import Builder

read_bool, add_bool = BOOL.read, engine.scalar_adder(BOOL)
read_int8, add_int8 = INT8.read, engine.scalar_adder(INT8)
read_uint8, add_uint8 = UINT8.read, engine.scalar_adder(UINT8)
read_int16, add_int16 = INT16.read, engine.scalar_adder(INT16)
read_uint16, add_uint16 = UINT16.read, engine.scalar_adder(UINT16)
read_int32, add_int32 = INT32.read, engine.scalar_adder(INT32)
read_uint32, add_uint32 = UINT32.read, engine.scalar_adder(UINT32)
read_int64, add_int64 = INT64.read, engine.scalar_adder(INT64)
read_uint64, add_uint64 = UINT64.read, engine.scalar_adder(UINT64)
read_float32, add_float32 = FLOAT32.read, engine.scalar_adder(FLOAT32)
read_float64, add_float64 = FLOAT64.read, engine.scalar_adder(FLOAT64)

start_table = engine.start_table
add_offset = engine.add_offset
add_struct = engine.add_struct
require = engine.require
end_table = engine.end_table
create_scalar_vector = engine.create_scalar_vector
create_struct_vector = engine.create_struct_vector
create_string_vector = engine.create_string_vector
create_table_vector = engine.create_table_vector
create_union_vector = engine.create_union_vector
create_tag_vector = engine.create_tag_vector
