"""The Python engine, under the names that the `Engine` protocol asks for."""

# ruff: noqa: F401
# mypy: implicit-reexport

from ..wire.builder import end_table, start_table
from .codecs import Codec, TableCodec
from .readers import ReaderBase, VectorBase
from .steps import add_offset, add_struct, create_vector, require, scalar_adder

NAME = "python"
table_codec, struct_codec = TableCodec, Codec
