"""How a generated module describes its types, and binds its classes to them.

Importing it only registers them. Fields are listed when a type is first used.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar, Union, get_args

from .. import descriptors
from ..descriptors import (
    ARRAY,
    SINGLE,
    VECTOR,
    Field,
    Scalar,
    StructType,
    TableType,
    UnionType,
)
from ..engine import engine
from ..wire.reading import value_at
from .enums import describe_enum

if TYPE_CHECKING:
    from ..protocols import Codec, TableCodec

E = TypeVar("E", bound=int)
Fields: TypeAlias = Iterable[Field]
Members: TypeAlias = Iterable[tuple[int, Any]]
_Listing: TypeAlias = Callable[[], Fields]

# By the module and name of an object class that an import cycle has yet to define: the
# module and name of each alias that waits for it.
_waiting: dict[tuple[str, str], list[tuple[str, str]]] = {}


def field(slot: int, name: str, type_: Any, **options: Any) -> Field:
    """A table's field. `type_` is a scalar, STRING or a generated class.

    A union's class stands for its values or, with `is_tag`, for its tags.
    """
    is_union = hasattr(type_, "_union") and not options.get("is_tag")
    element = type_._union if is_union else _descriptor_of(type_)
    if "nested" in options:
        options["nested"] = _descriptor_of(options["nested"])
    options.setdefault("schema_name", name)
    return Field(name=name, slot=slot, element=element, **options)


def vector(slot: int, name: str, type_: Any, **options: Any) -> Field:
    return field(slot, name, type_, shape=VECTOR, **options)


def struct_field(offset: int, name: str, type_: Any, **options: Any) -> Field:
    return field(-1, name, type_, offset=offset, **options)


def array(offset: int, name: str, type_: Any, **options: Any) -> Field:
    return struct_field(offset, name, type_, shape=ARRAY, **options)


def _descriptor_of(type_: Any) -> Any:
    """A generated class is bound to its descriptor, and a built-in type is one."""
    return getattr(type_, "_descriptor", type_)


def complete_alias(module: str, alias: str) -> None:
    """Replace the quoted names in a union's alias by their classes, once all exist.

    Each is spelt like `_other.WeaponT`, where `_other` may be only half imported.
    """
    names, classes = vars(sys.modules[module]), []
    for member in get_args(names[alias]) or [names[alias]]:
        found = getattr(member, "__forward_arg__", member)
        if isinstance(found, str):
            imported, _, name = found.partition(".")
            other = names[imported]
            if name not in vars(other):
                _waiting.setdefault((other.__name__, name), []).append((module, alias))
            # This asks again, in case another thread has defined it in the meantime.
            if (found := vars(other).get(name)) is None:
                return
        classes.append(found)
    names[alias] = Union[tuple(classes)]  # noqa: UP007


class Types:
    """The types of one module. `imported` lists those of the modules that it uses."""

    def __init__(self, imported: Callable[[], Iterable[Types]] = tuple) -> None:
        self._imported = imported
        self._enums: list[descriptors.EnumType] = []

    def enum(
        self, name: str, cls: type[E], underlying: Scalar[int], /, **renamed: str
    ) -> Mapping[int, E]:
        """Describe an enum, and return the member for each stored number."""
        described = describe_enum(name, cls, underlying, renamed)
        self._enums.append(described)
        return described.members

    def union(self, cls: Any) -> Callable[[Callable[[], Members]], None]:
        """Describe a union by the function that lists its members."""

        def describe(members: Callable[[], Members]) -> None:
            def listed() -> Members:
                return ((int(n), _descriptor_of(m)) for n, m in members())

            tags = cls._descriptor
            cls._union = UnionType(name=tags.full_name, tags=tags, list_members=listed)

        return describe

    def table(self, *bound: Any, **facts: Any) -> Callable[[_Listing], TableCodec]:
        """Describe a table by its name and classes, and a function of its fields."""
        return partial(self._compound, TableType, engine.table_codec, bound, facts)

    def struct(self, *bound: Any, **facts: Any) -> Callable[[_Listing], Codec]:
        return partial(self._compound, StructType, engine.struct_codec, bound, facts)

    def _compound(
        self, describe: Any, codec_for: Any, bound: Any, facts: Any, fields: _Listing
    ) -> Any:
        name, reader, obj = bound
        facts |= {"reader_class": reader, "object_class": obj, "label": reader.__name__}
        facts["list_fields"] = partial(_completed, reader, fields)
        deprecated = facts.pop("deprecated_types", tuple)
        facts["list_deprecated"] = partial(_completed, reader, deprecated)
        compound = describe(name=name, list_enums=self._visible_enums, **facts)
        reader._descriptor = obj._descriptor = compound
        reader._codec = obj._codec = codec_for(compound)
        if _waiting:
            for module, alias in _waiting.pop((obj.__module__, obj.__name__), ()):
                complete_alias(module, alias)
        return reader._codec

    def _visible_enums(self) -> Iterator[descriptors.EnumType]:
        for types in (self, *self._imported()):
            yield from types._enums


def _completed(owner: type, fields: _Listing) -> Iterator[Field]:
    """Adds to the fields what their descriptions leave out.

    That is the owner, the label, the default as it reads back once stored (a float
    is rounded), and for a union the field before it, which holds its tag.
    """
    done: Any = None
    for given in fields():
        tag = {"tag_field": done} if isinstance(given.element, UnionType) else {}
        default, label = given.default, f"{owner.__name__}.{given.name}"
        is_number = isinstance(given.element, Scalar) and given.shape is SINGLE
        if is_number and not given.optional:
            stored = given.scalar.pack(0 if default is None else default)
            default = value_at(given.scalar, stored, 0)
        facts = {"owner": owner, "label": label, "default": default}
        done = Field(**vars(given) | facts | tag)
        yield done
