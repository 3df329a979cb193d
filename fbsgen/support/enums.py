"""The bases of generated enums, which also hold numbers that no member names."""

import enum
from collections.abc import Mapping
from typing import Any, ClassVar, TypeVar

from .scalars import Scalar

E = TypeVar("E", bound=int)

# The `enum` module keeps every combination of flags that it is asked for.
_MAX_NAMED_COMBINATIONS = 1024


def _nameless(cls: Any, number: int) -> Any:
    member = int.__new__(cls, number)
    member._name_ = None
    member._value_ = int(number)
    return member


def _member(cls: Any, number: int) -> Any:
    return cls._type.members[number]


class Enum(enum.IntEnum):
    _type: ClassVar["EnumType"]

    @classmethod
    def _missing_(cls, value: object) -> Any:
        return _nameless(cls, value) if isinstance(value, int) else None

    def __repr__(self) -> str:
        name = type(self).__name__
        return f"{name}.{self._name_}" if self._name_ else f"{name}({int(self)})"

    def __reduce_ex__(self, protocol: object) -> Any:
        return type(self), (int(self),)


class Flags(enum.IntFlag):
    _type: ClassVar["EnumType"]

    def __reduce_ex__(self, protocol: object) -> Any:
        return _member, (type(self), int(self))


class _Members(dict[int, Any]):
    def __init__(self, cls: Any) -> None:
        super().__init__((int(member), member) for member in cls.__members__.values())
        self._cls = cls
        self._known_bits = sum(self) if issubclass(cls, Flags) else None

    def __missing__(self, number: int) -> Any:
        bits = self._known_bits
        if bits is None or number & ~bits or len(self) > _MAX_NAMED_COMBINATIONS:
            return _nameless(self._cls, number)
        member = self[number] = self._cls(number)
        return member


class EnumType(Scalar[int]):
    """Describes an enum. `renamed` maps Python names to the schema's."""

    members: Mapping[int, Any]
    # The union whose tags these are, if any.
    union: Any = None

    def __init__(
        self,
        name: str,
        cls: Any,
        underlying: Scalar[int],
        renamed: Mapping[str, str],
    ) -> None:
        super().__init__(underlying.name, underlying.code)
        self.full_name = name
        self.is_flags = issubclass(cls, Flags)
        self.members = _Members(cls)
        self.zero = self.members[0]
        self.numbers = {
            renamed.get(key, key): int(member)
            for key, member in cls.__members__.items()
        }
        self.names = {number: key for key, number in reversed(self.numbers.items())}
        cls._type = self


def enum_of(
    name: str, cls: type[E], underlying: Scalar[int], /, **renamed: str
) -> Mapping[int, E]:
    """Describe an enum, and return the member for each stored number."""
    return EnumType(name, cls, underlying, renamed).members
