"""The bases of generated objects, which give them their methods."""

# `typing.Self` needs Python 3.11.
# ruff: noqa: PYI019

from __future__ import annotations

import functools
import reprlib
from typing import TYPE_CHECKING, Any, ClassVar, SupportsIndex, TypeVar, cast

from ..deferred import Deferred
from ..descriptors import Bytes
from ..engine import engine
from ..errors import too_deep
from ..wire.builder import Builder

if TYPE_CHECKING:
    from ..protocols import Codec, TableCodec

P = TypeVar("P", bound="Object")
T = TypeVar("T", bound="TableObject")


def _iterators() -> object:
    from ..wire import iterators

    return iterators


def _equality() -> object:
    from . import equality

    return equality


def _object_state() -> object:
    from . import object_state

    return object_state


iterators = Deferred(_iterators)
object_state = Deferred(_object_state)


class Object:
    __slots__ = ()
    _descriptor: ClassVar[Any]
    if TYPE_CHECKING:
        _codec: ClassVar[Codec]
    # The native engine's `==` turns to this module too, for unusual values.
    _equality: ClassVar[Any] = Deferred(_equality)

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
        options = (defaults, indent, ascii, quote_nan)
        return self._codec.to_json(self._codec.reader_of(self), options)

    @engine.shortcut("__eq__")
    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Object) or other._descriptor is not self._descriptor:
            return NotImplemented
        try:
            same: bool = self._equality.comparison(self._descriptor)(self, other)
        except RecursionError:
            raise too_deep(self._descriptor.label) from None
        return same

    @reprlib.recursive_repr()
    def __repr__(self) -> str:
        names = (field.name for field in self._descriptor.object_fields)
        values = ((name, getattr(self, name)) for name in names)
        try:
            shown = ", ".join(f"{name}={_shown(value)}" for name, value in values)
        except RecursionError:
            shown = "..."
        return f"{type(self).__name__}({shown})"

    def _keep_iterators(self) -> None:
        """A copy must not share an iterator, as only one of the two would get values."""
        iterators.keep_all(self, self._descriptor)

    @engine.shortcut("__reduce_ex__")
    def __reduce_ex__(self, protocol: SupportsIndex) -> Any:
        self._keep_iterators()
        return object_state.for_storing(self, super().__reduce_ex__(protocol))

    @engine.shortcut("__setstate__")
    def __setstate__(self, state: Any) -> None:
        """Fill in a copy, or an object that another version of the schema pickled."""
        if inherited := getattr(super(), "__setstate__", None):
            inherited(object_state.expanded(self, state))
        else:
            object_state.restore(self, state)

    @engine.shortcut("__copy__")
    def __copy__(self: P) -> P:
        inherited = getattr(super(), "__copy__", None)
        copy: P = inherited() if inherited else object_state.copied(self, None)
        return copy

    @engine.shortcut("__deepcopy__")
    def __deepcopy__(self: P, memo: dict[int, Any]) -> P:
        inherited = getattr(super(), "__deepcopy__", None)
        copy: P = inherited(memo) if inherited else object_state.copied(self, memo)
        return copy

    @engine.shortcut("__replace__")
    def __replace__(self: Any, /, **changes: Any) -> Any:
        import dataclasses

        return dataclasses.replace(self, **changes)

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: Any, /) -> Any:
        """Tell pydantic to follow the schema, and not to treat this as any dataclass."""
        from .pydantic_hook import object_schema

        return object_schema(cls, as_subclass)


class StructObject(Object):
    __slots__ = ()

    def pack(self, builder: Builder, /) -> int:
        """Write the struct at the builder's current position."""
        return self._codec.pack(builder, self)


class TableObject(Object):
    # This is the mark that `pure/marks.py` describes.
    __slots__ = ("_lost",)
    if TYPE_CHECKING:
        _codec: ClassVar[TableCodec]
        _lost: Any

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        # A program's subclass may be a dataclass of its own. Then `replace` reads the
        # mark of every instance, and the slot is empty in one from an old pickle.
        if hasattr(cls, "_descriptor"):
            cls._lost = _MARK_OR_NONE  # type: ignore[misc]
            if "__init__" in vars(cls):
                cls.__init__ = _taking_mark(cls.__init__)  # type: ignore[method-assign]

    @classmethod
    @engine.shortcut("from_bytes")
    def from_bytes(
        cls: type[T],
        data: Any,
        offset: int = 0,
        *,
        size_prefixed: bool = False,
        check_identifier: bool = True,
        copy: bool = True,
        ignore_unknown: bool = False,
    ) -> T:
        """A trusted buffer as objects. Without `copy`, numbers stay views of it.

        If an object lacks data that the bytes held, writing it raises DataLossError,
        unless `ignore_unknown` is given here.
        """
        obj: T = cls._codec.from_bytes(
            data, offset, size_prefixed, check_identifier, copy, ignore_unknown
        )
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


_MARK_SLOT = vars(TableObject)["_lost"]


def _mark_or_none(obj: TableObject) -> Any:
    try:
        return _MARK_SLOT.__get__(obj)
    except AttributeError:
        return None


_MARK_OR_NONE = property(_mark_or_none, _MARK_SLOT.__set__)


def _taking_mark(init: Any) -> Any:
    """Wrap a program's own `__init__`, to take the mark that `replace` passes on."""

    @functools.wraps(init)
    def taking(self: Any, /, *args: Any, _lost: Any = None, **values: Any) -> None:
        init(self, *args, **values)
        if _lost:
            self._lost = _lost

    return taking


def _shown(value: object) -> str:
    if type(value) is not memoryview:
        return repr(value)
    from .summary import summarize

    return summarize(value)


def as_subclass(cls: type[P], obj: Any) -> P:
    """Copy an object into a user's subclass, whose added fields get their defaults.

    Like unpickling, this calls no `__init__`.
    """
    copy: Any = object.__new__(cls)
    if isinstance(obj, TableObject):
        _MARK_SLOT.__set__(copy, obj._lost)
    for name in obj.__slots__:
        setattr(copy, name, getattr(obj, name))
    object_state.fill_defaults(copy)
    return cast("P", copy)
