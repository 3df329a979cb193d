"""The accessors, builder functions and object attributes of a table.

`limits` has refused vectors of unions by now, so a union here is always single.
"""

from collections.abc import Iterator
from dataclasses import replace

from fbsgen import ir
from fbsgen.codegen.flatc.fields import (
    BUILDER,
    Attribute,
    Function,
    Named,
    Parameter,
    default,
)
from fbsgen.codegen.flatc.hints import ARRAY, Hints
from fbsgen.codegen.flatc.scope import Scope


def accessors(named: Named, scope: Scope, hints: Hints) -> Iterator[Function]:
    field, name = named.field, named.method

    def read(helper: str, *arguments: object) -> str:
        return scope.call(helper, "self._tab", 4 + 2 * field.id, *arguments)

    match element := field.element:
        case ir.Scalar() | ir.EnumRef() if field.is_vector:
            # An absent vector gives 0, even for bools.
            returns = "float" if field.element_scalar.is_float else "int"
            value = read("_number_at", "j", scope.number(field.element_scalar))
        case ir.Scalar() | ir.EnumRef():
            returns, number = hints.attribute(field), scope.number(field.element_scalar)
            value = read("_get_number", number, default(field, scope))
        case ir.String() if field.is_vector:
            returns, value = 'bytes | _Literal[""]', read("_string_at", "j")
        case ir.String():
            returns, value = "bytes | None", read("_get_string")
        case ir.StructRef():
            returns, cls = f"{hints.reader(element)} | None", scope.reader(element)
            if field.is_vector:
                value = read("_struct_at", "j", cls, scope.schema.struct(element).size)
            else:
                value = read("_get_struct", cls)
        case ir.TableRef():
            returns, cls = f"{hints.reader(element)} | None", scope.reader(element)
            if field.is_vector:
                value = read("_table_at", "j", cls)
            else:
                value = read("_get_table", cls)
        case ir.UnionRef():
            returns, value = "flatbuffers.table.Table | None", read("_get_union")
    if not field.is_vector:
        yield Function(name, [], returns, value, named.doc)
        return
    yield Function(name, [Parameter("j", "int")], returns, value, named.doc)
    if scope.options.numpy and (scalar := ir.scalar_of(field.element)):
        value = read("_get_array", scope.number(scalar))
        yield Function(f"{name}AsNumpy", [], f"{ARRAY} | _Literal[0]", value)
    if field.nested_root:
        returns = f"{hints.reader(field.nested_root)} | _Literal[0]"
        value = read("_get_nested", scope.reader(field.nested_root))
        yield Function(f"{name}NestedRoot", [], returns, value)
    yield Function(f"{name}Length", [], "int", read("_get_length"))
    yield Function(f"{name}IsNone", [], "bool", f"not {read('_position')}")


def builder_functions(
    table: str, slots: int, fields: list[Named], scope: Scope
) -> Iterator[Function]:
    """Functions such as `MonsterAddHp`, each with a short alias such as `AddHp`."""

    def prefixed(function: Function) -> Function:
        alias = "" if scope.options.onefile else function.name
        return replace(function, name=table + function.name, alias=alias)

    def as_asked(function: Function) -> Function:
        return function if scope.options.no_type_prefix else prefixed(function)

    start = scope.call("_start", "builder", slots)
    yield as_asked(Function("Start", [BUILDER], None, start))
    for named in fields:
        yield from map(as_asked, _field_functions(named, scope))
        if named.field.nested_root:
            # flatc prefixes this one whatever the flags say.
            yield prefixed(_nested_from_bytes(named, scope))
    yield as_asked(Function("End", [BUILDER], "int", scope.call("_end", "builder")))


def _field_functions(named: Named, scope: Scope) -> Iterator[Function]:
    field, name, hints = named.field, named.method, Hints(scope)
    hint = hints.attribute(field) if field.scalar else "int"
    add = add_call(field, named.variable, scope)
    yield Function(f"Add{name}", [BUILDER, Parameter(named.variable, hint)], None, add)
    if not field.is_vector:
        return
    size, alignment = scope.schema.size_and_alignment(field.element)
    start = f"builder.StartVector({size}, numElems, {alignment})"
    count = Parameter("numElems", "int")
    yield Function(f"Start{name}Vector", [BUILDER, count], "int", start)
    data = Parameter("data", f"_Iterable[{_item_hint(field.element, scope)}]")
    if isinstance(field.element, ir.String | ir.TableRef):
        of_strings = isinstance(field.element, ir.String)
        write = scope.call("_create_offsets", "builder", "data", of_strings)
    else:
        write = write_call(field, "data", scope)
    yield Function(f"Create{name}Vector", [BUILDER, data], "int", write)


def _nested_from_bytes(named: Named, scope: Scope) -> Function:
    parameters = [BUILDER, Parameter("bytes", "bytes | bytearray")]
    write = scope.call("_put_bytes", "builder", "bytes")
    return Function(f"Make{named.method}VectorFromBytes", parameters, "int", write)


def _item_hint(element: ir.Element, scope: Scope) -> str:
    hints = Hints(scope)
    if scalar := ir.scalar_of(element):
        return hints.number(scalar)
    if not isinstance(element, ir.Ref):
        return "int | bytes | str"
    hint = hints.object_class(element) if scope.options.object_api else "_Any"
    return hint if isinstance(element, ir.StructRef) else f"int | {hint}"


def add_call(field: ir.Field, value: str, scope: Scope) -> str:
    """The call that puts a number, or the offset of a written value, in its slot."""
    if scalar := field.scalar:
        number, unset = scope.number(scalar), default(field, scope)
        return f"{number}.add(builder, {field.id}, {value}, {unset})"
    helper = "_add_struct" if field.is_struct else "_add_offset"
    return scope.call(helper, "builder", field.id, value)


def write_call(field: ir.Field, value: str, scope: Scope) -> str:
    """The call that writes a value ahead of its table; none if it lies within it."""
    if field.scalar or field.is_struct:
        return ""
    match element := field.element:
        case ir.Scalar() | ir.EnumRef():
            number = scope.number(field.element_scalar)
            return scope.call("_put_numbers", "builder", value, number)
        case ir.StructRef():
            size, alignment = scope.schema.size_and_alignment(element)
            return scope.call("_put_structs", "builder", value, size, alignment)
        case ir.String():
            helper = "_put_strings" if field.is_vector else "_put_string"
            return scope.call(helper, "builder", value)
        case ir.TableRef() | ir.UnionRef():
            if field.is_vector:
                return scope.call("_put_tables", "builder", value)
            return f"{value}.Pack(builder)"


def attributes(fields: list[Named], scope: Scope, hints: Hints) -> Iterator[Attribute]:
    variables = {named.field.id: named.variable for named in fields}
    for named in fields:
        field, unset = named.field, default(named.field, scope)
        yield Attribute(
            named.variable,
            hints.attribute(field),
            unset,
            f"{_unpack(field, variables, scope)} if at[{field.id}] else {unset}",
            is_sequence=field.is_vector,
        )


def _unpack(field: ir.Field, variables: dict[int, str], scope: Scope) -> str:
    """`variables` has the name of each slot's attribute."""
    at = f"buf, pos + at[{field.id}]"
    match element := field.element:
        case ir.Scalar() | ir.EnumRef():
            number = scope.number(field.element_scalar)
            if field.is_vector:
                return scope.call("_numbers", at, number, scope.options.numpy)
            return f"{number}.read({at})[0]"
        case ir.String():
            if field.is_vector:
                return scope.call("_strings", at)
            text = scope.call("_string", at)
            return f"{text}.decode()" if scope.options.decode_strings else text
        case ir.StructRef():
            cls, size = scope.object_class(element), scope.schema.struct(element).size
            if field.is_vector:
                return scope.call("_structs", cls, at, size)
            return scope.call("_object", cls, at)
        case ir.TableRef():
            cls = scope.object_class(element)
            if field.is_vector:
                return scope.call("_tables", cls, at)
            return scope.call("_object", cls, "buf", scope.call("_follow", at))
        case ir.UnionRef():
            assert field.tag_field
            tag = f"self.{variables[field.tag_field.id]}"
            table = scope.call("_tab", "buf", scope.call("_follow", at))
            return f"{scope.creator(element)}({tag}, {table})"
