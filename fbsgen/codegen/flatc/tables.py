"""The accessors, builder functions and plain attributes of a table."""

from collections.abc import Iterator
from dataclasses import replace

from fbsgen import ir
from fbsgen.codegen.flatc.fields import (
    ARRAY,
    Named,
    default,
    kind,
    number_type,
    plain_type,
)
from fbsgen.codegen.flatc.layout import Scope
from fbsgen.codegen.flatc.view import Attribute, Function, Parameter

BUILDER = Parameter("builder", "flatbuffers.Builder")


def accessors(named: Named, scope: Scope) -> Iterator[Function]:
    field, type_ = named.field, named.field.type
    at = f"self._tab, {4 + 2 * field.id}"
    if isinstance(type_, ir.Vector):
        yield from _vector_accessors(named, type_.element, at, scope)
        return
    if scalar := ir.scalar_of(type_):
        returns = plain_type(field, scope)
        read = f"_get_number({at}, {kind(scalar)}, {default(field)})"
    elif isinstance(type_, ir.UnionRef):
        returns, read = "flatbuffers.table.Table | None", f"_get_union({at})"
    elif isinstance(type_, ir.Ref):
        helper = "_get_struct" if isinstance(type_, ir.StructRef) else "_get_table"
        cls = scope.reader(type_)
        returns, read = f"{cls} | None", f"{helper}({at}, {cls})"
    else:
        returns, read = "bytes | None", f"_get_string({at})"
    yield Function(named.method, [], returns, read, named.doc)


def _vector_accessors(
    named: Named, element: ir.Element, at: str, scope: Scope
) -> Iterator[Function]:
    name, scalar = named.method, ir.scalar_of(element)
    if scalar:
        # An absent vector gives 0, even for bools.
        returns = "float" if scalar.is_float else "int"
        read = f"_number_at({at}, j, {kind(scalar)})"
    elif isinstance(element, ir.StructRef):
        cls, size = scope.reader(element), scope.layout.schema.struct(element).size
        returns, read = f"{cls} | None", f"_struct_at({at}, j, {cls}, {size})"
    elif isinstance(element, ir.Ref):
        cls = scope.reader(element)
        returns, read = f"{cls} | None", f"_table_at({at}, j, {cls})"
    else:
        returns, read = 'bytes | _Literal[""]', f"_string_at({at}, j)"
    yield Function(name, [Parameter("j", "int")], returns, read, named.doc)
    if scalar and scope.options.numpy:
        read = f"_get_array({at}, {kind(scalar)})"
        yield Function(f"{name}AsNumpy", [], f"{ARRAY} | _Literal[0]", read)
    if named.field.nested_root:
        cls = scope.reader(named.field.nested_root)
        read = f"_get_nested({at}, {cls})"
        yield Function(f"{name}NestedRoot", [], f"{cls} | _Literal[0]", read)
    yield Function(f"{name}Length", [], "int", f"_get_length({at})")
    yield Function(f"{name}IsNone", [], "bool", f"not _place({at})")


def builder_functions(
    table: str, slots: int, fields: list[Named], scope: Scope
) -> Iterator[Function]:
    """Each under its name with the table's in front, and as an alias without."""
    start = Function("Start", [BUILDER], "None", f"_start(builder, {slots})")
    end = Function("End", [BUILDER], "int", "_end(builder)")
    options = scope.options
    for function in (
        start,
        *(f for n in fields for f in _field_functions(n, scope)),
        end,
    ):
        if options.no_type_prefix and not function.name.startswith("Make"):
            yield function
        else:
            alias = "" if options.onefile else function.name
            yield replace(function, name=table + function.name, alias=alias)


def _field_functions(named: Named, scope: Scope) -> Iterator[Function]:
    field, name = named.field, named.method
    annotation = plain_type(field, scope) if ir.scalar_of(field.type) else "int"
    value = Parameter(named.variable, annotation)
    yield Function(f"Add{name}", [BUILDER, value], "None", _add(field, value.name))
    if not isinstance(field.type, ir.Vector):
        return
    element = field.type.element
    size, alignment = _size_and_alignment(element, scope)
    start = f"builder.StartVector({size}, numElems, {alignment})"
    count = Parameter("numElems", "int")
    yield Function(f"Start{name}Vector", [BUILDER, count], "int", start)
    data = Parameter("data", f"_Iterable[{_item_type(element, scope)}]")
    write = _write_vector(element, "data", scope)
    yield Function(f"Create{name}Vector", [BUILDER, data], "int", write)
    if field.nested_root:
        content = Parameter("bytes", "bytes | bytearray")
        write = "_put_numbers(builder, bytes, _UINT8)"
        yield Function(f"Make{name}VectorFromBytes", [BUILDER, content], "int", write)


def _item_type(element: ir.Element, scope: Scope) -> str:
    if scalar := ir.scalar_of(element):
        return number_type(scalar)
    if not isinstance(element, ir.Ref):
        return "int | bytes | str"
    plain = scope.plain(element) if scope.options.object_api else "_Any"
    return plain if isinstance(element, ir.StructRef) else f"int | {plain}"


def _size_and_alignment(element: ir.Element, scope: Scope) -> tuple[int, int]:
    if isinstance(element, ir.StructRef):
        struct = scope.layout.schema.struct(element)
        return struct.size, struct.alignment
    scalar = ir.scalar_of(element)
    return (scalar.size, scalar.size) if scalar else (4, 4)


def _add(field: ir.Field, value: str) -> str:
    if scalar := ir.scalar_of(field.type):
        return f"_add(builder, {field.id}, {kind(scalar)}, {value}, {default(field)})"
    helper = "_add_struct" if isinstance(field.type, ir.StructRef) else "_add_offset"
    return f"{helper}(builder, {field.id}, {value})"


def _write_vector(element: ir.Element, values: str, scope: Scope) -> str:
    if scalar := ir.scalar_of(element):
        return f"_put_numbers(builder, {values}, {kind(scalar)})"
    if isinstance(element, ir.StructRef):
        size, alignment = _size_and_alignment(element, scope)
        return f"_put_structs(builder, {values}, {size}, {alignment})"
    return f"_put_offsets(builder, {values})"


def attribute(named: Named, previous: Named, scope: Scope) -> Attribute:
    """`previous` is the field before this one, which for a union is its tag."""
    field, type_, own = named.field, named.field.type, f"self.{named.variable}"
    is_scalar = ir.scalar_of(type_) is not None
    written = ""
    if isinstance(type_, ir.Vector):
        written = _write_vector(type_.element, own, scope)
    elif isinstance(type_, ir.String):
        written = f"_put_string(builder, {own})"
    elif isinstance(type_, ir.TableRef | ir.UnionRef):
        written = f"{own}.Pack(builder)"
    value = (
        own if is_scalar else f"{named.variable}" if written else f"{own}.Pack(builder)"
    )
    read = _unpack(type_, f"pos + at[{field.id}]", previous, scope)
    return Attribute(
        Parameter(named.variable, plain_type(field, scope), default(field)),
        f"{read} if at[{field.id}] else {default(field)}",
        is_sequence=isinstance(type_, ir.Vector),
        written=written,
        added=_add(field, value),
        may_be_absent=not is_scalar,
    )


def _unpack(type_: ir.Type, place: str, previous: Named, scope: Scope) -> str:
    element = ir.element_of(type_)
    scalar, at = ir.scalar_of(element), f"buf, {place}"
    if isinstance(type_, ir.Vector):
        if scalar:
            return f"_numbers({at}, {kind(scalar)}, {scope.options.numpy})"
        if isinstance(element, ir.StructRef):
            size, _ = _size_and_alignment(element, scope)
            return f"_structs({scope.plain(element)}, {at}, {size})"
        if isinstance(element, ir.Ref):
            return f"_tables({scope.plain(element)}, {at})"
        return f"_strings({at})"
    if scalar:
        return f"{kind(scalar)}.read({at})[0]"
    if isinstance(element, ir.UnionRef):
        table = f"_tab(buf, _follow({at}))"
        return f"{scope.creator(element)}(self.{previous.variable}, {table})"
    if isinstance(element, ir.StructRef):
        return f"_object({scope.plain(element)}, {at})"
    if isinstance(element, ir.Ref):
        return f"_object({scope.plain(element)}, buf, _follow({at}))"
    return f"_string({at})" + (".decode()" if scope.options.decode_strings else "")
