"""Everything that generated modules refer to. Not for other code."""

from collections.abc import Iterable
from math import inf, nan
from typing import Any, Union

from . import rpc
from .buffer import Builder
from .enums import Enum, Flags, enum_of
from .model import STRING, Columns, Field, Fields, Members, struct, table, union
from .objects import (
    ZEROED,
    StructObject,
    TableObject,
    dataclass,
)
from .readers import Struct, Table
from .scalars import (
    BOOL,
    FLOAT32,
    FLOAT64,
    INT8,
    INT16,
    INT32,
    INT64,
    UINT8,
    UINT16,
    UINT32,
    UINT64,
    read_bool,
    read_float32,
    read_float64,
    read_int8,
    read_int16,
    read_int32,
    read_int64,
    read_uint8,
    read_uint16,
    read_uint32,
    read_uint64,
)
from .vectors import EnumVector, StructVector, TableVector, Vector

__all__ = [
    "BOOL",
    "FLOAT32",
    "FLOAT64",
    "INT8",
    "INT16",
    "INT32",
    "INT64",
    "STRING",
    "UINT8",
    "UINT16",
    "UINT32",
    "UINT64",
    "ZEROED",
    "Any",
    "Builder",
    "Columns",
    "Enum",
    "EnumVector",
    "Field",
    "Fields",
    "Flags",
    "Iterable",
    "Members",
    "Struct",
    "StructObject",
    "StructVector",
    "Table",
    "TableObject",
    "TableVector",
    "Union",
    "Vector",
    "dataclass",
    "enum_of",
    "inf",
    "nan",
    "read_bool",
    "read_float32",
    "read_float64",
    "read_int8",
    "read_int16",
    "read_int32",
    "read_int64",
    "read_uint8",
    "read_uint16",
    "read_uint32",
    "read_uint64",
    "rpc",
    "struct",
    "table",
    "union",
]
