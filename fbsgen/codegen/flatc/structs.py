"""The accessors, the Create function and the object attributes of a struct."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Literal

from fbsgen import ir
from fbsgen.codegen.common.identifiers import Names
from fbsgen.codegen.flatc import names
from fbsgen.codegen.flatc.fields import (
    BUILDER,
    Named,
    default,
    named_fields,
    ref_in,
    scalar_in,
    size_and_alignment,
    unexpected,
)
from fbsgen.codegen.flatc.hints import ARRAY, Hints
from fbsgen.codegen.flatc.scope import Scope
from fbsgen.codegen.flatc.view import Attribute, Function, Parameter
from fbsgen.diagnostics import SchemaError, diagnose
from fbsgen.ir import Kind

_CODES = dict(zip(ir.Scalar, "?bBhHiIqQfd", strict=True))
_MAX_PARAMETERS = 10_000

_InlineKind = Literal[Kind.SCALAR, Kind.STRUCT, Kind.SCALAR_ARRAY, Kind.STRUCT_ARRAY]


def _kind(field: ir.Field) -> _InlineKind:
    """A field's kind, narrowed to those that a struct can hold."""
    match field.kind:
        case Kind.SCALAR | Kind.STRUCT | Kind.SCALAR_ARRAY | Kind.STRUCT_ARRAY as kind:
            return kind
        case _:
            raise unexpected(field)


def _count(field: ir.Field) -> int:
    return field.type.length if isinstance(field.type, ir.Array) else 1


def accessors(named: Named, scope: Scope, hints: Hints) -> Iterator[Function]:
    field, name, doc = named.field, named.method, named.doc
    offset, count = field.offset, _count(field)
    position = f"self._tab.Pos + {offset}"
    match _kind(field):
        case Kind.SCALAR:
            number = scope.number(scalar_in(field))
            read = f"{number}.read(self._tab.Bytes, {position})[0]"
            yield Function(name, [], hints.number(scalar_in(field)), read, doc)
        case Kind.STRUCT:
            hint = hints.reader(ref_in(field))
            read = scope.call("_into", "obj", "self._tab", offset)
            yield Function(name, [Parameter("obj", hint)], hint, read, doc)
        case Kind.SCALAR_ARRAY:
            number = scope.number(scalar_in(field))
            hint = hints.number(scalar_in(field))
            index = Parameter("j", "int | None", "None")
            read = scope.call("_array_item", "self._tab", offset, "j", number, count)
            yield Function(name, [index], f"list[{hint}] | {hint} | None", read, doc)
            if scope.options.numpy:
                read = f"self._tab.GetArrayAsNumpy({number}.flags, {position}, {count})"
                yield Function(f"{name}AsNumpy", [], ARRAY, read)
        case Kind.STRUCT_ARRAY:
            cls, hint = scope.reader(ref_in(field)), hints.reader(ref_in(field))
            size, _ = size_and_alignment(field, scope)
            read = scope.call(
                "_open", cls, "self._tab.Bytes", f"{position} + i * {size}"
            )
            yield Function(name, [Parameter("i", "int")], hint, read, doc)
    if isinstance(field.type, ir.Array):
        yield Function(f"{name}Length", [], "int", str(count))
        yield Function(f"{name}IsNone", [], "bool", "False")


@dataclass(frozen=True)
class _Leaf:
    """One number of a struct. `depth` counts the arrays around it."""

    name: str
    scalar: ir.Scalar
    depth: int


def _leaves(
    struct: ir.Struct, scope: Scope, prefix: str = "", outer: int = 0
) -> Iterator[_Leaf]:
    for field in struct.fields:
        name, element = prefix + names.variable(field.name), ir.element_of(field.type)
        depth = outer + isinstance(field.type, ir.Array)
        if isinstance(element, ir.StructRef):
            yield from _leaves(scope.schema.struct(element), scope, f"{name}_", depth)
        else:
            yield _Leaf(name, scalar_in(field), depth)


def create_function(
    struct: ir.Struct, name: str, constants: dict[str, str], scope: Scope
) -> Function:
    """It takes every number as a parameter, those of inner structs included."""
    leaves = list(islice(_leaves(struct, scope), _MAX_PARAMETERS + 1))
    if len(leaves) > _MAX_PARAMETERS:
        message = f"this struct's Create function is past the limit of {_MAX_PARAMETERS} parameters"
        raise SchemaError([diagnose(struct.span, message, "use `fbsgen generate`")])
    taken, hints = Names({BUILDER.name}), Hints(scope)
    parameters = []
    for leaf in leaves:
        hint = "_Sequence[" * leaf.depth + hints.number(leaf.scalar) + "]" * leaf.depth
        parameters.append(Parameter(taken.claim(leaf.name), hint))
    constants[f"_{name}_shape"] = _shape(struct, scope)
    values = (parameter.name for parameter in parameters)
    write = scope.call("_create_struct", "builder", f"_{name}_shape", *values)
    stem = struct.name if names.escaped(struct.name) == name else name
    return Function(f"Create{names.method(stem)}", [BUILDER, *parameters], "int", write)


def _shape(struct: ir.Struct, scope: Scope) -> str:
    """The support code's description of a struct, and of those within it."""
    members = []
    ends = [*(field.offset for field in struct.fields[1:]), struct.size]
    for named, end in zip(named_fields(struct), ends, strict=True):
        field, element = named.field, ir.element_of(named.field.type)
        if isinstance(element, ir.StructRef):
            kind = _shape(scope.schema.struct(element), scope)
        else:
            kind = scope.number(scalar_in(field))
        length = _count(field) if isinstance(field.type, ir.Array) else 0
        size = size_and_alignment(field, scope)[0] * _count(field)
        padding = end - field.offset - size
        members.append(f'("{named.variable}", {kind}, {length}, {padding})')
    return scope.call("_Shape", struct.alignment, struct.size, *members)


def _layout(parts: list[tuple[int, int, str]], size: int, scope: Scope) -> str:
    """A `struct.Struct` for these (offset, size, code), with padding between."""
    codes, end = [], 0
    for offset, width, code in (*parts, (size, 0, "")):
        codes.append(f"{offset - end}x{code}" if offset > end else code)
        end = offset + width
    return f'{scope.helper("_struct")}.Struct("<{"".join(codes)}")'


def packed(
    struct: ir.Struct,
    name: str,
    fields: list[Named],
    constants: dict[str, str],
    scope: Scope,
) -> str:
    """The bytes of an object, as an expression."""
    parts, values = [], []
    for named in fields:
        field, value = named.field, f"self.{named.variable}"
        count = _count(field)
        size = size_and_alignment(field, scope)[0] * count
        code = f"{size}s"
        match _kind(field):
            case Kind.SCALAR:
                code = _CODES[scalar_in(field)]
                if field.type is ir.Scalar.BOOL:
                    value = f"{scope.helper('_BOOLS')}[{value}]"
            case Kind.STRUCT:
                # By its class, so that any object with these attributes will do.
                value = f"{scope.object_class(ref_in(field))}._bytes({value})"
            case Kind.SCALAR_ARRAY:
                number = scope.number(scalar_in(field))
                value = scope.call("_array_bytes", value, number, count)
            case Kind.STRUCT_ARRAY:
                cls = scope.object_class(ref_in(field))
                value = scope.call("_struct_array_bytes", value, cls, count)
        parts.append((field.offset, size, code))
        values.append(value)
    constants[f"_{name}_layout"] = _layout(parts, struct.size, scope)
    scope.use("_pack_struct")
    return f"_{name}_layout.pack({', '.join(values)})"


def attributes(fields: list[Named], scope: Scope, hints: Hints) -> Iterator[Attribute]:
    for named in fields:
        field = named.field
        yield Attribute(
            Parameter(named.variable, hints.attribute(field), default(field, scope)),
            _unpack(field, scope),
            is_sequence=isinstance(field.type, ir.Array),
        )


def _unpack(field: ir.Field, scope: Scope) -> str:
    at, count = f"buf, pos + {field.offset}", _count(field)
    match _kind(field):
        case Kind.SCALAR:
            return f"{scope.number(scalar_in(field))}.read({at})[0]"
        case Kind.STRUCT:
            return scope.call("_object", scope.object_class(ref_in(field)), at)
        case Kind.SCALAR_ARRAY:
            number = scope.number(scalar_in(field))
            return scope.call("_run", at, number, count, scope.options.numpy)
        case Kind.STRUCT_ARRAY:
            cls = scope.object_class(ref_in(field))
            size, _ = size_and_alignment(field, scope)
            return scope.call("_objects", cls, at, count, size)
