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

from .api.formats import missing_name as _missing_name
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

if TYPE_CHECKING:
    from .api.functions import (
        dump,
        file_identifier,
        from_dict,
        lost_on_unpack,
        raw_string,
        read_stream,
        read_stream_async,
        to_dict,
    )
else:
    # Seen by a type checker, this would make every misspelt name pass.
    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise _missing_name(__name__, name)
        from .api import functions

        found = globals()[name] = getattr(functions, name)
        return found

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
