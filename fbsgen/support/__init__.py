"""Shared code for the modules that fbsgen generates.

The names listed here are public. Every submodule is internal.
"""

import sys

from .errors import JsonError, VerificationError
from .vectors import EnumVector, StructVector, TableVector, Vector

__all__ = [
    "EnumVector",
    "JsonError",
    "StructVector",
    "TableVector",
    "Vector",
    "VerificationError",
]

if sys.byteorder != "little":
    raise ImportError(
        "this package needs a little-endian machine: it hands out vectors as"
        " views of FlatBuffers data, which is little-endian"
    )
