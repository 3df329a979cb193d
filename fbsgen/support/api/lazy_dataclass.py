"""The decorator that makes generated objects dataclasses with slots, on first use.

The standard `dataclass` compiles source for each class, which would take most of the
time that importing a large schema takes.
"""

from __future__ import annotations

import functools
import sys
from typing import TYPE_CHECKING, Any

from ..descriptors import SINGLE, Field, Scalar, StructType
from .annotations import held_type, required

# The attributes that the standard decorator makes.
_MADE = "__init__", "__dataclass_fields__", "__dataclass_params__", "__match_args__"
# A table with more fields than this gets its constructor from `_wide_init`.
_MAX_ORDINARY_FIELDS = 500

ZEROED: Any = object()
"""The default of a struct's array or struct member: a new one, full of zeros."""


class _Deferred:
    """Stands in for one attribute of a dataclass, until any of them is needed.

    Then the standard decorator is run on a twin of the `declared` class, and what it
    makes replaces all the stand-ins on the `slotted` class, which users see.
    """

    def __init__(self, name: str, declared: type, slotted: Any, kw_only: bool) -> None:
        self._name, self._kw_only = name, kw_only
        self._declared, self._slotted = declared, slotted

    def __get__(self, instance: object, owner: type) -> Any:
        import dataclasses

        declared, slotted = self._declared, self._slotted
        namespace = {"__module__": declared.__module__, "__doc__": declared.__name__}
        annotations = {n: held_type(a) for n, a in declared.__annotations__.items()}
        # Only a table's fields are keyword-only, and only its object has a mark.
        kw_only = self._kw_only
        bases = (_mark_carrier(),) if kw_only else ()
        twin: Any = type(declared.__name__, bases, namespace)
        twin.__annotations__ = annotations
        fields = slotted._descriptor.object_fields
        for index, field in enumerate(fields):
            declaration = _dataclass_field(field, index, vars(declared)[field.name])
            setattr(twin, field.name, declaration)
        is_wide = kw_only and len(annotations) > _MAX_ORDINARY_FIELDS
        dataclasses.dataclass(
            twin, init=not is_wide, eq=False, repr=False, kw_only=kw_only
        )
        if is_wide:
            twin.__init__ = _wide_init(twin)
            twin.__dataclass_params__.init = True
        elif kw_only:
            _hide_mark(twin.__init__)
        if kw_only:
            twin.__dataclass_fields__ = _TableFields(twin.__dataclass_fields__)
        # The native engine may bypass this one, but none that a program supplies. It
        # points to itself, as a wrapper may copy its attributes.
        twin.__init__._generated = twin.__init__
        for name in _MADE:
            # A program may have assigned its own, such as an `__init__`, by now.
            if isinstance(vars(slotted).get(name), _Deferred):
                setattr(slotted, name, vars(twin)[name])
        value = vars(twin)[self._name]
        return value.__get__(instance, owner) if hasattr(value, "__get__") else value


class _InitOnly:
    """The kind of a pseudo-field that `__init__` stores and `replace` passes on.

    `dataclasses` picks the parameters of `__init__` by comparing kinds with `==`, and
    the real fields with `is`. An `InitVar` would not do: a subclass's `__init__` does
    not store one, and hands it to a `__post_init__` that does not expect it.
    """

    def __eq__(self, other: object) -> bool:
        return getattr(other, "name", None) == "_FIELD"


@functools.cache
def _mark_carrier() -> type:
    """A dataclass whose only pseudo-field is the mark, for others to inherit."""
    import dataclasses

    mark: Any = dataclasses.field(default=None, compare=False, kw_only=True)
    carrier = dataclasses.make_dataclass("Marked", [("_lost", object, mark)], eq=False)
    mark._field_type = _InitOnly()
    return carrier


class _TableFields:
    """A table's `__dataclass_fields__`, which lists the mark only where it is needed.

    That is on the class, for subclasses to inherit, and on a marked object. So `replace`
    passes no mark to a program's own `__init__` unless there is one.
    """

    def __init__(self, fields: dict[str, Any]) -> None:
        self._real = {name: f for name, f in fields.items() if name != "_lost"}
        self._all = self._real | {"_lost": fields["_lost"]}

    def __get__(self, obj: Any, owner: type | None = None) -> dict[str, Any]:
        if obj is not None:
            # `replace` is about to copy the fields, and must not share an iterator.
            obj._keep_iterators()
        return self._all if obj is None or getattr(obj, "_lost", None) else self._real


def _hide_mark(init: Any) -> None:
    """Keep the mark's parameter out of what `help` and `inspect` show."""
    import inspect

    signature = inspect.signature(init)
    shown = [p for p in signature.parameters.values() if p.name != "_lost"]
    init.__signature__ = signature.replace(parameters=shown)
    del init.__annotations__["_lost"]


def _wide_init(declared: type) -> Any:
    """The `__init__` of a wide table, for which `dataclass` takes quadratic time."""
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
    def interning(*args: Any, _lost: Any = None, **values: Any) -> None:
        # Python finds an interned keyword by its identity. Any other is compared with
        # the text of every parameter, which is slow when there are thousands.
        init(*args, **{sys.intern(str(name)): value for name, value in values.items()})
        args[0]._lost = _lost

    return interning


def _dataclass_field(field: Field, index: int, default: Any) -> Any:
    """A field with its metadata. `default` is what the generated class gave it."""
    import dataclasses

    is_in_struct = field.slot < 0
    metadata = {
        "name": field.schema_name,
        "id": index if is_in_struct else field.slot,
        "attributes": dict(field.attributes),
    }
    if default is required:
        is_number = isinstance(field.element, Scalar) and field.shape is SINGLE
        default = field.default if is_number else ZEROED if is_in_struct else None
    if default is ZEROED:
        zeros = functools.partial(_zeros, field)
        return dataclasses.field(default_factory=zeros, metadata=metadata)
    return dataclasses.field(default=default, metadata=metadata)


def _zeros(field: Field) -> Any:
    if not isinstance(field.element, StructType):
        return [field.scalar.zero] * field.length
    cls = field.element.object_class
    return cls() if field.shape is SINGLE else [cls() for _ in range(field.length)]


def _slotted_dataclass(declared: type, kw_only: bool) -> Any:
    names = tuple(declared.__annotations__)
    namespace = {**vars(declared), "__slots__": names}
    for name in (*names, "__dict__", "__weakref__"):
        namespace.pop(name, None)
    slotted: Any = type(declared.__name__, declared.__bases__, namespace)
    for name in _MADE:
        setattr(slotted, name, _Deferred(name, declared, slotted, kw_only))
    return slotted


if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import TypeVar

    from typing_extensions import dataclass_transform

    C = TypeVar("C", bound=type)

    # With the standard decorator, mypy would not see through a required `Holds`.
    @dataclass_transform(field_specifiers=(required,))
    def dataclass(*, kw_only: bool) -> Callable[[C], C]: ...

else:

    def dataclass(*, kw_only: bool) -> Any:
        return functools.partial(_slotted_dataclass, kw_only=kw_only)


__all__ = ["ZEROED", "dataclass"]
