"""The properties of a table's or a struct's reader."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from fbsgen import ir
from fbsgen.codegen.common import literals
from fbsgen.codegen.python import annotations, expressions, widths
from fbsgen.codegen.python.scope import RUNTIME, Module, Scope

_LOCAL_NAMES = ("self", "at", "value", "number")
_ENDINGS = ("", "_type", "_nested_root", "_flexbuffer_root")


class Number(NamedTuple):
    """The read of a scalar. An enum's `members` turn the number into one of them."""

    function: str
    members: str


class Accessor(NamedTuple):
    """A reader's property. `position` is a table's slot, or an offset in a struct."""

    name: str
    annotation: str
    position: int
    read: Number | str
    doc: Sequence[str] = ()
    # What an absent field gives instead of None.
    fallback: str = ""
    # What the setter takes, if there is one.
    assigned: str = ""


class ReaderView:
    def __init__(
        self, fields: dict[str, ir.Field], in_struct: bool, module: Module
    ) -> None:
        derived = (name + ending for name in fields for ending in _ENDINGS)
        scope = Scope(module, {*_LOCAL_NAMES, *derived})
        self.property = scope.builtin("property") if fields else ""
        key = next((field for field in fields.values() if field.key), None)
        self.key_type = annotations.key_type(key, scope) if key else ""
        self.accessors: list[Accessor] = []
        for name, field in fields.items():
            position = field.offset if in_struct else field.id
            is_assignable = field.scalar and not (field.is_tag or field.key)
            accessor = Accessor(
                name,
                annotations.reader_type(field, scope, in_struct),
                position,
                _read(name, field, position, in_struct, scope),
                literals.docstring(field.doc),
                "" if in_struct else _fallback(field, scope),
                annotations.element_type(field.element, scope) if is_assignable else "",
            )
            self.accessors += [accessor, *_roots(name, field, scope)]


def _read(
    name: str, field: ir.Field, position: int, in_struct: bool, scope: Scope
) -> Number | str:
    def call(what: str, *arguments: str) -> str:
        return expressions.call(f"self._read_{what}", position, *arguments)

    element = field.element
    if field.is_sequence:
        if field.union:
            return call("union_vector")
        how = "array" if field.is_array else "vector"
        if not isinstance(element, ir.Scalar):
            return call(how, annotations.vector_class(element))
        if field.is_array or not widths.is_narrow(field):
            return call(how, f"{RUNTIME}.numbers")
        return call("scalar_vector", scope.element(element))
    match element:
        case ir.Scalar() | ir.EnumRef():
            members = scope.description(element) if isinstance(element, ir.Ref) else ""
            scalar = field.element_scalar
            return Number(f"{RUNTIME}.read_{scalar.name.lower()}", members)
        case ir.StructRef():
            what = "key_struct" if field.key and not in_struct else "struct"
            return call(what, scope.type(element))
        case ir.String():
            return call(widths.string_read(field))
        case ir.TableRef():
            return call("table", scope.type(element))
        case ir.UnionRef():
            return call("union", f"self.{name}_type")


def _fallback(field: ir.Field, scope: Scope) -> str:
    """What a table's accessor gives for an absent field, if the read does not say."""
    if field.scalar:
        return expressions.default_value(field, scope, as_stored=True)
    if isinstance(field.default, str):
        return literals.string(field.default)
    if field.required and not (field.is_sequence or field.union):
        return f"self._missing({field.id})"
    return ""


def _roots(name: str, field: ir.Field, scope: Scope) -> Iterator[Accessor]:
    """The extra properties that open a nested buffer or a FlexBuffer."""
    slot = field.id
    if field.nested_root:
        root = scope.type(field.nested_root)
        read = f"self._read_nested_root({slot}, {root})"
        yield Accessor(f"{name}_nested_root", f"{root} | None", slot, read)
    if "flexbuffer" in field.attributes:
        read = f"self._read_flexbuffer_root({slot})"
        yield Accessor(f"{name}_flexbuffer_root", f"{RUNTIME}.Any", slot, read)
