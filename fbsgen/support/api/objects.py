"""The bases of generated objects, and the decorator that makes them dataclasses."""

# `typing.Self` needs Python 3.11.
# ruff: noqa: PYI019

from __future__ import annotations

import functools
import reprlib
import sys
from typing import TYPE_CHECKING, Any, ClassVar, SupportsIndex, TypeVar, cast

from ..descriptors import Bytes, Field, Kind
from ..engine import Codec, TableCodec, engine
from ..errors import too_deep
from ..pure.json.options import JsonOptions
from ..wire.builder import Builder

P = TypeVar("P", bound="Object")
T = TypeVar("T", bound="TableObject")

# What `dataclass` makes.
_MADE = "__init__", "__dataclass_fields__", "__dataclass_params__", "__match_args__"
_MAX_ORDINARY_FIELDS = 500

ZEROED: Any = object()
"""The default of a struct's array or struct member: a new one, full of zeros."""


class Object:
    __slots__ = ()
    _descriptor: ClassVar[Any]
    _codec: ClassVar[Codec]

    @classmethod
    def from_json(
        cls: type[P], text: str | Bytes, *, ignore_unknown: bool = False
    ) -> P:
        """Parse JSON in flatc's dialect. A fault raises ValueError."""
        obj: P = cls._codec.from_json(text, ignore_unknown)
        return obj if type(obj) is cls else as_subclass(cls, obj)

    def to_json(
        self,
        *,
        defaults: bool = False,
        indent: int | None = 2,
        ascii: bool = True,
        quote_nan: bool = False,
    ) -> str:
        """The text that `flatc --json --strict-json` gives, with exact floats.

        `defaults` adds absent scalars, `indent=None` gives one line, `ascii=False`
        leaves text unescaped, and `quote_nan` puts `nan` and `inf` in quotes.
        """
        options = JsonOptions(defaults, indent, ascii, quote_nan)
        return self._codec.to_json(self._codec.reader_of(self), options)

    def __eq__(self, other: object) -> bool:
        from .equality import same_object

        if not isinstance(other, Object) or other._descriptor is not self._descriptor:
            return NotImplemented
        try:
            return same_object(self._descriptor, self, other)
        except RecursionError:
            raise too_deep(self._descriptor.label) from None

    @reprlib.recursive_repr()
    def __repr__(self) -> str:
        names = (field.name for field in self._descriptor.object_fields)
        values = ((name, getattr(self, name)) for name in names)
        try:
            shown = ", ".join(f"{name}={_shown(value)}" for name, value in values)
        except RecursionError:
            shown = "..."
        return f"{type(self).__name__}({shown})"

    def __replace__(self: Any, /, **changes: Any) -> Any:
        import dataclasses

        return dataclasses.replace(self, **changes)


class StructObject(Object):
    __slots__ = ()

    def pack(self, builder: Builder, /) -> int:
        """Write the struct at the builder's current position."""
        return self._codec.pack(builder, self)


class TableObject(Object):
    __slots__ = ()
    _codec: ClassVar[TableCodec]

    @classmethod
    @engine.shortcut("from_bytes")
    def from_bytes(
        cls: type[T],
        data: Any,
        offset: int = 0,
        *,
        size_prefixed: bool = False,
        copy: bool = True,
    ) -> T:
        """A trusted buffer as objects. Without `copy`, numbers stay views of it."""
        obj: T = cls._codec.from_bytes(data, offset, size_prefixed, copy)
        return obj if type(obj) is cls else as_subclass(cls, obj)

    def pack(self, builder: Builder, /) -> int:
        """Write the table and all that it holds, and return its offset."""
        return self._codec.pack(builder, self)

    @engine.shortcut("to_bytes")
    def to_bytes(
        self, *, size_prefixed: bool = False, force_defaults: bool = False
    ) -> bytes:
        """A finished buffer with this table as its root."""
        return self._codec.to_bytes(self, size_prefixed, force_defaults)

    def __reduce_ex__(self, protocol: SupportsIndex) -> Any:
        """A view cannot be pickled, so it goes as what `copy=True` would give."""
        reduced: Any = super().__reduce_ex__(protocol)
        state = reduced[2] if len(reduced) > 2 else None
        slots = state[1] if type(state) is tuple and type(state[-1]) is dict else {}
        for name, value in slots.items():
            if type(value) is memoryview:
                slots[name] = value.tobytes() if value.format == "B" else value.tolist()
        return reduced


def _shown(value: object) -> str:
    if type(value) is not memoryview:
        return repr(value)
    from .summary import summarize

    return summarize(value)


def as_subclass(cls: type[P], obj: Any) -> P:
    """Like unpickling, this calls no `__init__`. Added fields get their defaults."""
    import dataclasses

    copy: Any = object.__new__(cls)
    for field in dataclasses.fields(copy):
        if field.name in obj.__slots__:
            setattr(copy, field.name, getattr(obj, field.name))
        elif field.default_factory is not dataclasses.MISSING:
            setattr(copy, field.name, field.default_factory())
        elif field.default is not dataclasses.MISSING:
            setattr(copy, field.name, field.default)
    return cast("P", copy)


class _Deferred:
    """Stands in for one attribute of a dataclass until any of them is needed.

    `dataclass` compiles source for each class, which would take most of the time
    that importing a large schema takes.
    """

    def __init__(self, name: str, declared: type, slotted: Any, kw_only: bool) -> None:
        self._name, self._kw_only = name, kw_only
        self._declared, self._slotted = declared, slotted

    def __get__(self, instance: object, owner: type) -> Any:
        import dataclasses

        declared, slotted = self._declared, self._slotted
        namespace = {"__module__": declared.__module__, "__doc__": declared.__name__}
        annotations = declared.__annotations__
        twin: Any = type(declared.__name__, (), namespace)
        twin.__annotations__ = annotations
        for name in annotations:
            default = vars(declared)[name]
            if default is ZEROED:
                zeros = functools.partial(_zeros, slotted._descriptor.by_name[name])
                default = dataclasses.field(default_factory=zeros)
            setattr(twin, name, default)
        kw_only = self._kw_only
        is_wide = kw_only and len(annotations) > _MAX_ORDINARY_FIELDS
        dataclasses.dataclass(
            twin, init=not is_wide, eq=False, repr=False, kw_only=kw_only
        )
        if is_wide:
            twin.__init__ = _wide_init(declared)
            twin.__dataclass_params__.init = True
        for name in _MADE:
            setattr(slotted, name, vars(twin)[name])
        value = vars(twin)[self._name]
        return value.__get__(instance, owner) if callable(value) else value


def _wide_init(declared: type) -> Any:
    """The `__init__` of a table, which `dataclass` takes quadratic time to compile."""
    names = declared.__annotations__
    this = "__dataclass_self__" if "self" in names else "self"
    body = "".join(f" {this}.{name} = {name}\n" for name in names)
    scope: dict[str, Any] = {}
    source = f"def __init__({this}, *, {', '.join(names)}):\n{body}"
    # The module's names let `typing.get_type_hints` resolve the annotations.
    module = sys.modules.get(declared.__module__)
    exec(source, vars(module) if module else {}, scope)  # noqa: S102
    init = scope["__init__"]
    init.__qualname__ = f"{declared.__name__}.__init__"
    init.__kwdefaults__ = {name: vars(declared)[name] for name in names}
    init.__annotations__ = {**names, "return": None}

    @functools.wraps(init)
    def interning(*args: Any, **values: Any) -> None:
        # Python compares a keyword that is not interned with every parameter's text.
        init(*args, **{sys.intern(str(name)): value for name, value in values.items()})

    return interning


def _zeros(field: Field) -> Any:
    if field.kind is Kind.SCALAR_ARRAY:
        return [field.scalar.zero] * field.length
    cls = field.struct.object_class
    return [cls() for _ in range(field.length)] if field.length else cls()


def _slotted_dataclass(declared: type[P], kw_only: bool) -> Any:
    names = tuple(declared.__annotations__)
    namespace = {**vars(declared), "__slots__": names}
    for name in (*names, "__dict__", "__weakref__"):
        namespace.pop(name, None)
    slotted: Any = type(declared.__name__, declared.__bases__, namespace)
    for name in _MADE:
        setattr(slotted, name, _Deferred(name, declared, slotted, kw_only))
    return slotted


# Type checkers see the standard decorator, whose effect this one has, slots aside.
if TYPE_CHECKING:
    from dataclasses import dataclass
else:

    def dataclass(*, kw_only: bool) -> Any:
        return functools.partial(_slotted_dataclass, kw_only=kw_only)


__all__ = ["ZEROED", "StructObject", "TableObject", "dataclass"]
