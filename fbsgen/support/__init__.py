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

from .errors import DataLossError, JsonError, VerificationError

__all__ = [
    "ENGINE",
    "DataLossError",
    "EnumVector",
    "JsonError",
    "Records",
    "StructVector",
    "TableVector",
    "Vector",
    "VerificationError",
    "dump",
    "file_identifier",
    "from_dict",
    "log_writer",
    "lookup",
    "lost_on_unpack",
    "open_log",
    "raw_bytes",
    "raw_string",
    "read_stream",
    "read_stream_async",
    "records",
    "schema_name",
    "to_dict",
    "to_records",
    "trailing_bytes",
]

if TYPE_CHECKING:
    from .api.functions import (
        dump,
        file_identifier,
        from_dict,
        log_writer,
        lookup,
        lost_on_unpack,
        raw_bytes,
        raw_string,
        read_stream,
        read_stream_async,
        schema_name,
        to_dict,
        to_records,
        trailing_bytes,
    )
    from .api.records import Records, open_log, records
    from .api.vectors import EnumVector, StructVector, TableVector, Vector
    from .engine import ENGINE
else:
    # These names load on first use. Most programs need none of the functions, and the
    # generator, which imports a few submodules, needs no engine and no NumPy. A type
    # checker must not see `__getattr__`, or it would accept every misspelt name.
    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        if name == "ENGINE":
            from . import engine as home
        elif name.endswith("Vector"):
            from .api import vectors as home
        elif name in ("Records", "open_log", "records"):
            from .api import records as home
        else:
            from .api import functions as home
        found = globals()[name] = getattr(home, name)
        return found

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
