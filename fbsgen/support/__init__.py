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
from .engine import ENGINE
from .errors import DataLossError, JsonError, VerificationError

__all__ = [
    "ENGINE",
    "DataLossError",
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
    "raw_bytes",
    "raw_string",
    "read_stream",
    "read_stream_async",
    "to_dict",
    "trailing_bytes",
]

if TYPE_CHECKING:
    from .api.functions import (
        dump,
        file_identifier,
        from_dict,
        lost_on_unpack,
        raw_bytes,
        raw_string,
        read_stream,
        read_stream_async,
        to_dict,
        trailing_bytes,
    )
else:
    # The functions load on first use, to keep importing quick. A type checker must
    # not see `__getattr__`, or it would accept every misspelt name.
    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from .api import functions

        found = globals()[name] = getattr(functions, name)
        return found

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
