"""Scalar types, and the importing of other generated modules."""

import functools
import importlib
import struct
from collections.abc import Callable
from typing import Any

import flatbuffers  # type: ignore[import-untyped, unused-ignore]

from fbsgen.support.wire.builder.tables import number_adder

# NumPy or None. The runtime has looked for it already, and looking again is slow.
_numpy = flatbuffers.number_types.np
_NAN = float("nan")
_INF = float("inf")


class _Number:
    """A scalar type. `add` takes the builder, a slot, a value and the default."""

    is_struct = False

    def __init__(self, code: str, flags: str) -> None:
        self.code = code
        self.size = struct.calcsize(f"<{code}")
        self.read = struct.Struct(f"<{code}").unpack_from
        # Anything packs as a bool, so the runtime must judge what is not one.
        usual = bool if code == "?" else object
        self.add = number_adder(code, usual, self._prepend_slot, subclasses=False)
        self.method = f"Prepend{flags}"
        self.flags = getattr(flatbuffers.number_types, f"{flags}Flags")
        self.dtype = _numpy and flatbuffers.number_types.to_numpy_type(self.flags)

    def _prepend_slot(
        self, builder: Any, slot: int, value: Any, default: Any, _: str
    ) -> None:
        getattr(builder, f"{self.method}Slot")(slot, value, default)


_BOOL = _Number("?", "Bool")
_INT8 = _Number("b", "Int8")
_UINT8 = _Number("B", "Uint8")
_INT16 = _Number("h", "Int16")
_UINT16 = _Number("H", "Uint16")
_INT32 = _Number("i", "Int32")
_UINT32 = _Number("I", "Uint32")
_INT64 = _Number("q", "Int64")
_UINT64 = _Number("Q", "Uint64")
_FLOAT32 = _Number("f", "Float32")
_FLOAT64 = _Number("d", "Float64")


@functools.lru_cache(maxsize=1024)
def _layout(count: int, code: str) -> struct.Struct:
    return struct.Struct(f"<{count}{code}")


# For a module that no import statement can name.
_import_module = importlib.import_module


class _Imports:
    """Imports each name on first use, so that modules can refer to each other."""

    def __init__(self, find: Callable[[str], Any]) -> None:
        self._find = find

    def __getattr__(self, name: str) -> Any:
        found = None if name.startswith("_") else self._find(name)
        if found is None:
            raise AttributeError(name)
        setattr(self, name, found)
        return found
