"""The properties of a table's or a struct's reader."""

from collections.abc import Iterator

from fbsgen import ir
from fbsgen.codegen.common import literals
from fbsgen.codegen.python import annotations, expressions, view, widths
from fbsgen.codegen.python.scope import RUNTIME, Module, Scope

_LOCAL_NAMES = ("self", "at", "value", "number")
_ENDINGS = ("", "_type", "_nested_root", "_flexbuffer_root")


def reader_view(
    fields: dict[str, ir.Field], in_struct: bool, module: Module
) -> view.Reader:
    derived = (name + ending for name in fields for ending in _ENDINGS)
    scope = Scope(module, {*_LOCAL_NAMES, *derived})
    accessors: list[view.Accessor] = []
    for name, field in fields.items():
        position = field.offset if in_struct else field.id
        is_assignable = field.scalar and not (field.is_tag or field.key)
        element = field.element
        accessor = view.Accessor(
            name,
            annotations.reader_type(field, scope, in_struct),
            literals.docstring(field.doc),
            position,
            _read(name, field, position, in_struct, scope),
            fallback=_fallback(field, in_struct, scope),
            assigned=annotations.element_type(element, scope) if is_assignable else "",
        )
        accessors += [accessor, *_roots(name, field, scope)]
    return view.Reader(accessors, scope.builtin("property") if accessors else "")


def _read(
    name: str, field: ir.Field, position: int, in_struct: bool, scope: Scope
) -> view.Number | view.Call:
    def call(what: str, *arguments: str) -> view.Call:
        return view.Call(f"self._read_{what}", [str(position), *arguments])

    element = field.element
    if field.is_sequence:
        if field.union:
            return call("union_vector")
        how = "array" if field.is_array else "vector"
        if not isinstance(element, ir.Scalar):
            return call(how, annotations.vector_class(element))
        if field.is_array or not widths.has_fast_read(field):
            return call(how, f"{RUNTIME}.numbers")
        return call("scalar_vector", expressions.element(field, scope))
    match element:
        case ir.Scalar() | ir.EnumRef():
            members = scope.description(element) if isinstance(element, ir.Ref) else ""
            scalar = field.element_scalar
            return view.Number(f"{RUNTIME}.read_{scalar.name.lower()}", members)
        case ir.StructRef():
            what = "key_struct" if field.key and not in_struct else "struct"
            return call(what, scope.type(element))
        case ir.String():
            return call(widths.string_read(field))
        case ir.TableRef():
            return call("table", scope.type(element))
        case ir.UnionRef():
            return call("union", f"self.{name}_type")


def _fallback(field: ir.Field, in_struct: bool, scope: Scope) -> str:
    """What a table's accessor gives for an absent field, if the read does not say."""
    if in_struct:
        return ""
    if field.scalar:
        return expressions.default_value(field, scope, as_stored=True)
    if isinstance(field.default, str):
        return literals.string(field.default)
    if field.required and not (field.is_sequence or field.union):
        return f"self._missing({field.id})"
    return ""


def _roots(name: str, field: ir.Field, scope: Scope) -> Iterator[view.Accessor]:
    """The extra properties that open a nested buffer or a FlexBuffer."""
    slot = field.id
    if field.nested_root:
        root = scope.type(field.nested_root)
        read = view.Call("self._read_nested_root", [str(slot), root])
        yield view.Accessor(f"{name}_nested_root", f"{root} | None", [], slot, read)
    if "flexbuffer" in field.attributes:
        read = view.Call("self._read_flexbuffer_root", [str(slot)])
        yield view.Accessor(f"{name}_flexbuffer_root", f"{RUNTIME}.Any", [], slot, read)
