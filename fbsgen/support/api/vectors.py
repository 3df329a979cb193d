"""Sequences that read their elements from the buffer when asked."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from functools import cache
from math import isnan
from typing import TYPE_CHECKING, Any, TypeVar, overload

from ..deferred import Deferred
from ..descriptors import Field, Scalar, StructType, TableType
from ..engine import VectorBase, engine
from ..errors import past_end
from ..pure.readers import element_position


def _scalars() -> object:
    from ..wire import scalars

    return scalars


# A program that only reads never checks a value, nor needs the errors for one.
scalars = Deferred(_scalars)

T = TypeVar("T")
V = TypeVar("V", bound="Vector[Any]")
Key = TypeVar("Key")

if TYPE_CHECKING:
    from typing import Protocol

    Key_co = TypeVar("Key_co", covariant=True)

    class _Keyed(Protocol[Key_co]):
        """A reader with a key field. Its class declares the key's type as `__key__`."""

        @property
        def __key__(self) -> Key_co: ...

    class _KeyedVector(Protocol[Key_co]):
        def __iter__(self) -> Iterator[_Keyed[Key_co]]: ...

        def _find(self, key: Any, assume_sorted: bool, /) -> Any: ...

else:
    _KeyedVector = Sequence


class Vector(VectorBase, Sequence[T]):
    """A vector or a fixed array, in place. It equals a list of its elements."""

    __slots__ = ()

    if TYPE_CHECKING:

        @overload
        def __getitem__(self, index: int) -> T: ...

        @overload
        def __getitem__(self: V, index: slice) -> V: ...

        def __getitem__(self, index: int | slice) -> Any: ...

        def __iter__(self) -> Iterator[T]: ...

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Vector | list | tuple):
            return NotImplemented
        return len(self) == len(other) and list(self) == list(other)

    def __copy__(self: V) -> V:  # noqa: PYI019 (`Self` needs Python 3.11)
        return self[:]

    def __reduce__(self) -> Any:
        from .pickling import vector_state

        field = self._field
        return field.owner._restore_vector, (field.name, *vector_state(self))

    def __repr__(self) -> str:
        from .summary import summarize

        return summarize(self)


class EnumVector(Vector[T]):
    """Members of an enum."""

    __slots__ = ()

    def __setitem__(self, index: int, value: T) -> None:
        field = self._field
        if field.is_tag:
            raise TypeError(f"{field.label}: a union's tags cannot be assigned")
        assign(self._buf, element_position(field, self._positions, index), field, value)


@cache
def _prepare_polars() -> object:
    from ..columns.polars_hook import register

    return register()


class _NotAnArrayError(TypeError, AttributeError):
    """It is also an AttributeError, so that `hasattr` still answers False."""


class _CompoundVector(Vector[T]):
    """What vectors of tables and of structs have in common."""

    __slots__ = ()

    def find(
        self: _KeyedVector[Key], key: Key, *, assume_sorted: bool = False
    ) -> T | None:
        """The element with this key, or None. The elements may be in any order.

        With `assume_sorted`, a binary search has the last word.
        """
        found: T | None = self._find(key, assume_sorted)
        return found

    def __contains__(self, value: object) -> bool:
        """Whether an element has this key, or equals this reader or object."""
        compound: Any = self._field.element
        classes = compound.reader_class, compound.object_class
        if compound.key is not None and not isinstance(value, classes):
            try:
                return self._find(value, False) is not None
            except TypeError:
                pass  # It cannot be a key, so it is compared as a list would do.
        return super().__contains__(value)

    def column(self, name: str) -> Any:
        """One field of every element, as a NumPy array; "pos.x" is a struct's."""
        from ..columns.to_numpy import read_column

        return read_column(self, name)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """A copy for pyarrow, polars, pandas or DuckDB, with a column for each field."""
        from ..columns.to_arrow import record_batches

        return record_batches(self).__arrow_c_stream__(requested_schema)

    def __bool__(self) -> bool:
        # polars tests a sequence for truth before anything else, so this is the last
        # chance to register the hook that hands it whole columns.
        asker = _prepare_polars() if "polars" in sys.modules else None
        if len(self) or not asker:
            return len(self) > 0
        # An empty vector must pass that test too, or its frame would have no columns.
        return getattr(sys._getframe().f_back, "f_code", None) is asker

    if not TYPE_CHECKING:

        @property
        def ndim(self):
            # pandas takes any sequence for a list of rows, and has no hook for others.
            # This is the first thing that it asks of the vector and a list would lack.
            raise _NotAnArrayError(
                "a vector has no ndim, as it is not an array. For a pandas frame, use"
                " pyarrow.table(vector).to_pandas()"
            )


class StructVector(_CompoundVector[T]):
    """Structs. `numpy.asarray` views them as a structured array."""

    __slots__ = ()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        from ..pure.numpy_arrays import dtype_of, np, strided_view

        view = strided_view(self._buf, self._positions, dtype_of(self._field.struct))
        return (np.array if copy else np.asarray)(view, dtype)


class TableVector(_CompoundVector[T]):
    """Tables."""

    __slots__ = ()


engine.use_vectors(Vector, EnumVector, StructVector, TableVector)


def vector_class(field: Field) -> type[Vector[Any]]:
    match field.element:
        case Scalar():
            return EnumVector
        case StructType():
            return StructVector
        case TableType():
            return TableVector
        case _:
            return Vector


def _stores_default(field: Field, value: object) -> bool:
    scalar, default = field.scalar, field.default
    number = scalars.checked(scalar, value, field.label)
    return default is not None and (
        scalar.pack(number) == scalar.pack(default) or isnan(number) and isnan(default)
    )


def assign(buf: memoryview, pos: int | None, field: Field, value: object) -> None:
    """Overwrite one scalar. `pos` is None for a field that is not stored."""
    label, scalar = field.label, field.scalar
    if buf.readonly:
        raise TypeError(
            f"{label} is read-only: only a writable buffer, such as a bytearray,"
            " can be edited, and never a key"
        )
    if pos is None:
        if value is field.default or _stores_default(field, value):
            return
        raise ValueError(
            f"{label} is not stored in this buffer, so it cannot be assigned in place:"
            " unpack() it, change the object and call to_bytes(), or write the buffer"
            " with builder.ForceDefaults(True)"
        )
    if pos + scalar.size > len(buf):
        raise past_end("field", pos)
    buf[pos : pos + scalar.size] = scalar.pack(scalars.checked(scalar, value, label))
