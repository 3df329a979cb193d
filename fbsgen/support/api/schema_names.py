"""From a generated class to its full name in the schema, and back."""

from collections.abc import Iterator
from types import ModuleType
from typing import Any

from ..bad_values import wrong_type
from ..descriptors import CompoundType, EnumType


def schema_name(cls: type, /) -> str:
    """The name, with its namespace, of a reader class, a `T` class or an enum."""
    described = getattr(cls, "_descriptor", None) if isinstance(cls, type) else None
    if isinstance(described, EnumType):
        return described.full_name
    if isinstance(described, CompoundType):
        return described.name
    given = cls.__name__ if isinstance(cls, type) else f"a {type(cls).__name__}"
    raise TypeError(f"schema_name: expected a generated class, got {given}")


def lookup(module: ModuleType, name: str, /) -> Any:
    """The reader class or enum with this full name, or KeyError.

    It may be declared in the module's schema, or in any file that the schema includes.
    """
    if not isinstance(module, ModuleType):
        raise wrong_type("lookup", "a generated module", module)
    for found in _with_includes(module):
        for cls in list(vars(found).values()):
            if _is_reader_or_enum(cls) and schema_name(cls) == name:
                return cls
    raise KeyError(name)


def _is_reader_or_enum(value: object) -> bool:
    described = vars(value).get("_descriptor") if isinstance(value, type) else None
    if isinstance(described, CompoundType):
        return value is described.reader_class
    return isinstance(described, EnumType)


def _with_includes(start: ModuleType) -> Iterator[ModuleType]:
    """A generated module, then those of all the files that it includes, nearest first."""
    modules = [start]
    for module in modules:
        yield module
        names = vars(module)
        imported = [
            value
            for value in list(names.values())
            if isinstance(value, ModuleType) and "_types" in vars(value)
        ]
        # A module imports only the includes whose types it uses. If it has others, it
        # has a function that imports them.
        for other in (*imported, *names.get("_unused_includes", tuple)()):
            if other not in modules:
                modules.append(other)
