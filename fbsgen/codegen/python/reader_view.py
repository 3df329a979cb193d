"""The properties of a table's or a struct's reader."""

from collections.abc import Iterator
from typing import Any

from fbsgen import ir
from fbsgen.codegen.common import literals
from fbsgen.codegen.python import annotations, view
from fbsgen.codegen.python.scope import RUNTIME, Module, Scope

_LOCAL_NAMES = ("self", "at", "value", "number")


def reader_view(
    record: ir.Record, fields: dict[str, ir.Field], module: Module
) -> view.Reader:
    endings = ("", "_type", "_nested_root", "_flexbuffer_root")
    hidden = {*_LOCAL_NAMES, *(name + ending for name in fields for ending in endings)}
    scope = Scope(module, hidden)
    accessors: list[view.Accessor] = []
    for name, field in fields.items():
        if isinstance(record, ir.Struct):
            accessors.append(_struct_accessor(name, field, scope))
        else:
            accessors += _table_accessors(name, field, scope)
    return view.Reader(accessors, scope.builtin("property") if accessors else "")


def _scalar_parts(type_: ir.Type, scope: Scope) -> dict[str, Any]:
    scalar = type_.underlying if isinstance(type_, ir.EnumRef | ir.UnionRef) else type_
    assert isinstance(scalar, ir.Scalar)
    return {
        "read": f"{RUNTIME}.read_{scalar.name.lower()}",
        "enum": scope.description(type_) if isinstance(type_, ir.Ref) else "",
    }


def _assigned(field: ir.Field, scope: Scope) -> str:
    if field.key:
        return ""
    return annotations.element_type(ir.element_of(field.type), scope)


def _struct_accessor(name: str, field: ir.Field, scope: Scope) -> view.Accessor:
    annotation = annotations.reader_type(field, scope, in_struct=True)
    head = name, annotation, literals.docstring(field.doc)
    if not ir.scalar_of(field.type):
        return view.Accessor(*head, "call", field.offset, f"self._read({field.offset})")
    parts = _scalar_parts(field.type, scope)
    return view.Accessor(
        *head, "member", field.offset, **parts, assigned=_assigned(field, scope)
    )


def _table_accessors(
    name: str, field: ir.Field, scope: Scope
) -> Iterator[view.Accessor]:
    slot = field.id
    annotation = annotations.reader_type(field, scope, in_struct=False)
    head = name, annotation, literals.docstring(field.doc)
    if field.union:
        yield _tag_accessor(f"{name}_type", field, field.union, scope)
    if ir.scalar_of(field.type):
        yield view.Accessor(
            *head,
            "scalar",
            slot,
            **_scalar_parts(field.type, scope),
            default=annotations.default_value(field, scope, as_stored=True),
            assigned=_assigned(field, scope),
        )
    elif fallback := _fallback(field):
        call = _call(field, scope)
        held = annotations.either(annotation, "None") if "._read(" in call else ""
        yield view.Accessor(*head, "fallback", slot, call, default=fallback, held=held)
    else:
        yield view.Accessor(*head, "call", slot, _call(field, scope))
    if field.nested_root:
        root = scope.type(field.nested_root)
        read = f"self._nested({slot}, {root})"
        yield view.Accessor(
            f"{name}_nested_root", f"{root} | None", [], "call", slot, read
        )
    if "flexbuffer" in field.attributes:
        read, any_ = f"self._flexbuffer({slot})", f"{RUNTIME}.Any"
        yield view.Accessor(f"{name}_flexbuffer_root", any_, [], "call", slot, read)


def _tag_accessor(
    name: str, field: ir.Field, union: ir.UnionRef, scope: Scope
) -> view.Accessor:
    tags, slot = scope.type(union), field.id - 1
    if isinstance(field.type, ir.Vector):
        annotation = f"{RUNTIME}.Vector[{tags}]"
        return view.Accessor(
            name, annotation, [], "call", slot, f"self._vector({slot})"
        )
    parts = _scalar_parts(union, scope)
    return view.Accessor(
        name, tags, [], "scalar", slot, **parts, default=f"{tags}.NONE"
    )


def _call(field: ir.Field, scope: Scope) -> str:
    """The base class's method that reads a field; the commonest have their own."""
    type_, slot = field.type, field.id
    if isinstance(type_, ir.Vector):
        if isinstance(type_.element, ir.Scalar) and not field.offset64:
            return f"self._numbers({slot}, {RUNTIME}.{type_.element.name})"
        if isinstance(type_.element, ir.TableRef):
            return f"self._tables({slot})"
        return f"self._vector({slot})"
    if isinstance(type_, ir.String) and not field.offset64:
        return f"self._string({slot})"
    if isinstance(type_, ir.TableRef):
        return f"self._table({slot}, {scope.type(type_)})"
    if isinstance(type_, ir.StructRef) and not field.key:
        return f"self._struct({slot}, {scope.type(type_)})"
    return f"self._read({slot})"


def _fallback(field: ir.Field) -> str:
    """What stands in for None, where the accessor never returns that."""
    if isinstance(field.default, str):
        return literals.string(field.default)
    if field.required and not (isinstance(field.type, ir.Vector) or field.union):
        return f"self._missing({field.id})"
    return ""
