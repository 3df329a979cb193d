"""The accessors, the Create function and the object attributes of a struct."""

from collections.abc import Iterator

from fbsgen import ir
from fbsgen.codegen.common.identifiers import Names
from fbsgen.codegen.flatc import names
from fbsgen.codegen.flatc.fields import (
    BUILDER,
    Attribute,
    Function,
    Named,
    Parameter,
    default,
    named_fields,
)
from fbsgen.codegen.flatc.hints import ARRAY, Hints
from fbsgen.codegen.flatc.scope import Scope

_CODES = dict(zip(ir.Scalar, "?bBhHiIqQfd", strict=True))


def _size(field: ir.Field, scope: Scope) -> int:
    """The bytes of a field, with all the elements of an array."""
    return scope.schema.size_and_alignment(field.element)[0] * (field.length or 1)


def _paddings(struct: ir.Struct, scope: Scope) -> Iterator[int]:
    """The unused bytes after each field."""
    ends = [*(field.offset for field in struct.fields[1:]), struct.size]
    for field, end in zip(struct.fields, ends, strict=True):
        yield end - field.offset - _size(field, scope)


def accessors(named: Named, scope: Scope, hints: Hints) -> Iterator[Function]:
    field = named.field
    if isinstance(field.element, ir.StructRef):
        yield _struct_accessor(named, field.element, scope, hints)
    else:
        yield from _number_accessors(named, scope, hints)
    if field.is_array:
        yield Function(f"{named.method}Length", [], "int", str(field.length))
        yield Function(f"{named.method}IsNone", [], "bool", "False")


def _struct_accessor(
    named: Named, struct: ir.StructRef, scope: Scope, hints: Hints
) -> Function:
    offset = named.field.offset
    if not named.field.is_array:
        hint = hints.reader(struct)
        read = scope.call("_into", "obj", "self._tab", offset)
        return Function(named.method, [Parameter("obj", hint)], hint, read, named.doc)
    cls, hint = scope.reader(struct), hints.reader(struct)
    position = f"self._tab.Pos + {offset} + i * {scope.schema.struct(struct).size}"
    read = scope.call("_open", cls, "self._tab.Bytes", position)
    return Function(named.method, [Parameter("i", "int")], hint, read, named.doc)


def _number_accessors(named: Named, scope: Scope, hints: Hints) -> Iterator[Function]:
    field, name, count = named.field, named.method, named.field.length
    number = scope.number(field.element_scalar)
    hint = hints.number(field.element_scalar)
    position = f"self._tab.Pos + {field.offset}"
    if not field.is_array:
        read = f"{number}.read(self._tab.Bytes, {position})[0]"
        yield Function(name, [], hint, read, named.doc)
        return
    index = Parameter("j", "int | None", "None")
    read = scope.call("_array_item", "self._tab", field.offset, "j", number, count)
    yield Function(name, [index], f"list[{hint}] | {hint} | None", read, named.doc)
    if scope.options.numpy:
        read = f"self._tab.GetArrayAsNumpy({number}.flags, {position}, {count})"
        yield Function(f"{name}AsNumpy", [], ARRAY, read)


def _leaves(
    struct: ir.Struct, scope: Scope, prefix: str = "", outer: int = 0
) -> Iterator[tuple[str, ir.Scalar, int]]:
    """Each number in a struct: its name, its type, and how many arrays hold it."""
    for field in struct.fields:
        name, element = prefix + names.variable(field.name), field.element
        depth = outer + field.is_array
        if isinstance(element, ir.StructRef):
            yield from _leaves(scope.schema.struct(element), scope, f"{name}_", depth)
        else:
            yield name, field.element_scalar, depth


def create_function(struct: ir.Struct, name: str, scope: Scope) -> Function:
    """It takes every number as a parameter, those of inner structs included."""
    taken, hints = Names({BUILDER.name}), Hints(scope)
    parameters = []
    for leaf_name, scalar, depth in _leaves(struct, scope):
        hint = "_Sequence[" * depth + hints.number(scalar) + "]" * depth
        parameters.append(Parameter(taken.claim(leaf_name), hint))
    values = (parameter.name for parameter in parameters)
    write = scope.call("_create_struct", "builder", f"_{name}_shape", *values)
    stem = struct.name if names.escaped(struct.name) == name else name
    return Function(f"Create{names.method(stem)}", [BUILDER, *parameters], "int", write)


def shape(struct: ir.Struct, scope: Scope) -> str:
    """The support code's description of a struct, and of those within it."""
    members = []
    for named, padding in zip(named_fields(struct), _paddings(struct, scope)):
        field, element = named.field, named.field.element
        if isinstance(element, ir.StructRef):
            kind = shape(scope.schema.struct(element), scope)
        else:
            kind = scope.number(field.element_scalar)
        members.append(f'("{named.variable}", {kind}, {field.length}, {padding})')
    return scope.call("_Shape", struct.alignment, struct.size, *members)


def layout(struct: ir.Struct, scope: Scope) -> str:
    """The `struct.Struct` that takes the packed value of each field."""
    codes = ""
    for field, padding in zip(struct.fields, _paddings(struct, scope), strict=True):
        codes += _CODES[field.scalar] if field.scalar else f"{_size(field, scope)}s"
        codes += f"{padding}x" if padding else ""
    return f'{scope.helper("_struct")}.Struct("<{codes}")'


def packed_value(named: Named, scope: Scope) -> str:
    """What the layout is given for a field: a number, or else the field's bytes."""
    field, value = named.field, f"self.{named.variable}"
    if isinstance(field.element, ir.StructRef):
        cls = scope.object_class(field.element)
        if field.is_array:
            return scope.call("_struct_array_bytes", value, cls, field.length)
        # The method is called on the class, so any object with these attributes works.
        return f"{cls}._bytes({value})"
    if field.is_array:
        number = scope.number(field.element_scalar)
        return scope.call("_array_bytes", value, number, field.length)
    is_bool = field.element is ir.Scalar.BOOL
    return f"{scope.helper('_BOOLS')}[{value}]" if is_bool else value


def attributes(fields: list[Named], scope: Scope, hints: Hints) -> Iterator[Attribute]:
    for named in fields:
        field, name = named.field, named.variable
        hint, unset = hints.attribute(field), default(field, scope)
        yield Attribute(name, hint, unset, _unpack(field, scope), field.is_array)


def _unpack(field: ir.Field, scope: Scope) -> str:
    at, element = f"buf, pos + {field.offset}", field.element
    if isinstance(element, ir.StructRef):
        cls, size = scope.object_class(element), scope.schema.struct(element).size
        if field.is_array:
            return scope.call("_objects", cls, at, field.length, size)
        return scope.call("_object", cls, at)
    number = scope.number(field.element_scalar)
    if field.is_array:
        return scope.call("_run", at, number, field.length, scope.options.numpy)
    return f"{number}.read({at})[0]"
