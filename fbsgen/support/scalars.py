"""The scalar types: how each is read, and which values it takes."""

import operator
import struct
from collections.abc import Callable, Mapping
from typing import Any, Generic, TypeAlias, TypeVar

from .errors import wrong_type

N = TypeVar("N")
Bytes: TypeAlias = "bytes | bytearray | memoryview"

# What `struct` raises for a value that does not fit its format.
PACK_ERRORS = (struct.error, OverflowError, TypeError, ValueError)


class Scalar(Generic[N]):
    """A number type. `code` is its letter in `struct`, `memoryview` and NumPy."""

    # For an enum: the member of each number.
    members: Mapping[int, Any] | None = None

    def __init__(self, name: str, code: str) -> None:
        layout = struct.Struct(f"<{code}")
        self.name = name
        self.code: Any = code
        self.size = self.alignment = layout.size
        self.pack = layout.pack
        self.read: Callable[[Bytes, int], tuple[N]] = layout.unpack_from
        self.is_float = code in "fd"
        self.is_bool = code == "?"
        self.zero: Any = layout.unpack(bytes(self.size))[0]
        self.minimum = -(1 << self.size * 8 - 1) if code.islower() else 0
        self.maximum = 1 if self.is_bool else self.minimum + (1 << self.size * 8) - 1

    def value_at(self, buf: Bytes, pos: int) -> Any:
        number: Any = self.read(buf, pos)[0]
        return number if self.members is None else self.members[number]

    def check(self, value: Any, label: str) -> Any:
        """The value as a plain bool, int or float that this type can store."""
        if self.is_float:
            return self._check_float(value, label)
        if self.is_bool and _numpy_kind(value) == "b":
            value = bool(value)
        try:
            number = int(operator.index(value))
        except TypeError:
            expected = "a bool" if self.is_bool else "an int"
            raise wrong_type(label, expected, value) from None
        if not self.minimum <= number <= self.maximum:
            shown = number if number.bit_length() < 256 else "the number"
            limits = f"{self.minimum} to {self.maximum}"
            raise ValueError(f"{label}: {shown} does not fit {self.name} ({limits})")
        return bool(number) if self.is_bool else number

    def _check_float(self, value: Any, label: str) -> float:
        if not hasattr(value, "__float__") or _numpy_kind(value) not in "biuf":
            raise wrong_type(label, "a float", value)
        try:
            number = float(value)
            self.pack(number)
        except OverflowError:
            raise ValueError(f"{label}: the value does not fit {self.name}") from None
        except TypeError:
            raise wrong_type(label, "a float", value) from None
        return number


def _numpy_kind(value: object) -> str:
    return getattr(getattr(value, "dtype", None), "kind", "")


BOOL: Scalar[bool] = Scalar("bool", "?")
INT8: Scalar[int] = Scalar("byte", "b")
UINT8: Scalar[int] = Scalar("ubyte", "B")
INT16: Scalar[int] = Scalar("short", "h")
UINT16: Scalar[int] = Scalar("ushort", "H")
INT32: Scalar[int] = Scalar("int", "i")
UINT32: Scalar[int] = Scalar("uint", "I")
INT64: Scalar[int] = Scalar("long", "q")
UINT64: Scalar[int] = Scalar("ulong", "Q")
FLOAT32: Scalar[float] = Scalar("float", "f")
FLOAT64: Scalar[float] = Scalar("double", "d")

read_bool = BOOL.read
read_int8 = INT8.read
read_uint8 = UINT8.read
read_int16 = INT16.read
read_uint16 = UINT16.read
read_int32 = INT32.read
read_uint32 = UINT32.read
read_int64 = INT64.read
read_uint64 = UINT64.read
read_float32 = FLOAT32.read
read_float64 = FLOAT64.read
