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

from .api.vectors import EnumVector, StructVector, TableVector, Vector
from .descriptors import FORMAT as _FORMAT
from .errors import JsonError, VerificationError

__all__ = [
    "EnumVector",
    "JsonError",
    "StructVector",
    "TableVector",
    "Vector",
    "VerificationError",
]

# Seen by a type checker, this would make every misspelt name pass.
if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """Modules import the support by a name that says which format they need."""
        is_format = name.startswith("format") and name[6:].isdigit()
        if name in ("internal", "rpc") or (is_format and name != f"format{_FORMAT}"):
            raise ImportError(
                f"a module was generated for another version of {__name__}:"
                " regenerate all of its package with `fbsgen generate`"
            )
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
