"""Shared code for the modules that fbsgen generates.

The names listed here are public. Every submodule is internal.
"""

import sys
from typing import TYPE_CHECKING

if sys.byteorder != "little":
    raise ImportError(
        "this package needs a little-endian machine: it hands out vectors as"
        " views of FlatBuffers data, which is little-endian"
    )

from .api.dicts import from_dict, to_dict
from .api.files import dump
from .api.formats import missing_name as _missing_name
from .api.losses import lost_on_unpack, raw_string
from .api.streams import file_identifier, read_stream, read_stream_async
from .api.vectors import EnumVector, StructVector, TableVector, Vector
from .engine import ENGINE
from .errors import JsonError, VerificationError

__all__ = [
    "ENGINE",
    "EnumVector",
    "JsonError",
    "StructVector",
    "TableVector",
    "Vector",
    "VerificationError",
    "dump",
    "file_identifier",
    "from_dict",
    "lost_on_unpack",
    "raw_string",
    "read_stream",
    "read_stream_async",
    "to_dict",
]

# Seen by a type checker, this would make every misspelt name pass.
if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        raise _missing_name(__name__, name)
