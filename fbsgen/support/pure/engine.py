"""The Python engine, under the names that the `Engine` protocol asks for."""

# ruff: noqa: F401
# mypy: implicit-reexport

from ..wire.builder import end_table, start_table
from .codecs import StructCodec as struct_codec
from .codecs import TableCodec as table_codec
from .readers import ReaderBase, VectorBase
from .steps import add_offset, add_struct, require, scalar_adder
from .vector_steps import (
    create_scalar_vector,
    create_string_vector,
    create_struct_vector,
    create_table_vector,
    create_tag_vector,
    create_union_vector,
)

NAME = "python"
