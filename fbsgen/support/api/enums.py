"""The bases of generated enums, which also hold numbers that no member names."""

from __future__ import annotations

import enum
from collections.abc import Mapping
from typing import Any, ClassVar

from ..descriptors import EnumType, Scalar, UnionType

# The `enum` module keeps every combination of flags that it is asked for, so without a
# limit, hostile data could fill memory with them.
_MAX_NAMED_COMBINATIONS = 1024


def _nameless(cls: Any, number: int) -> Any:
    member = int.__new__(cls, number)
    member._name_ = None
    member._value_ = int(number)
    return member


class Enum(enum.IntEnum):
    _descriptor: ClassVar[EnumType]
    # Only the enum of a union's tags has this.
    _union: ClassVar[UnionType]

    @classmethod
    def _missing_(cls, value: object) -> Any:
        return _nameless(cls, value) if isinstance(value, int) else None

    def __repr__(self) -> str:
        name = type(self).__name__
        return f"{name}.{self._name_}" if self._name_ else f"{name}({int(self)})"

    def __reduce_ex__(self, protocol: object) -> Any:
        return type(self), (int(self),)


class Flags(enum.IntFlag):
    _descriptor: ClassVar[EnumType]

    @classmethod
    def _missing_(cls, value: object) -> Any:
        """The flags with these bits. Every operator makes its result through this.

        `~` gives a negative number, which `IntFlag` would cut down to the bits that the
        schema lists. Here it keeps all the bits of the underlying type.
        """
        if not isinstance(value, int):
            return None
        number, scalar = int(value), cls._descriptor
        if scalar.minimum == 0 and ~scalar.maximum <= number < 0:
            number &= scalar.maximum
        return scalar.members[number]

    @classmethod
    def _combination(cls, number: int) -> Any:
        """Listed bits only, which `IntFlag` names after their members."""
        return super()._missing_(number)

    def __reduce_ex__(self, protocol: object) -> Any:
        # The pickle names only the class, so it opens wherever the support lies.
        return type(self)._restore, (int(self),)

    @classmethod
    def _restore(cls, number: int) -> Any:
        return cls._descriptor.members[number]


class _Members(dict[int, Any]):
    """The member for each stored number, which is made up if the schema has none."""

    def __init__(self, cls: Any) -> None:
        super().__init__((int(member), member) for member in cls.__members__.values())
        self._cls = cls
        self._known_bits = sum(self) if issubclass(cls, Flags) else None

    def __missing__(self, number: int) -> Any:
        bits = self._known_bits
        if bits is None or number & ~bits or len(self) > _MAX_NAMED_COMBINATIONS:
            return _nameless(self._cls, number)
        member = self[number] = self._cls._combination(number)
        return member


def describe_enum(
    name: str, cls: Any, underlying: Scalar[int], renamed: Mapping[str, str]
) -> EnumType:
    """Bind a class to its descriptor. `renamed` maps Python names to the schema's."""
    members = _Members(cls)
    numbers = {renamed.get(key, key): int(m) for key, m in cls.__members__.items()}
    described = cls._descriptor = EnumType(
        **vars(underlying) | {"members": members, "zero": members[0]},
        full_name=name,
        is_flags=issubclass(cls, Flags),
        numbers=numbers,
        names={value: key for key, value in reversed(numbers.items())},
    )
    return described
