"""The accessors, the Create function and the plain attributes of a struct."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from fbsgen import ir
from fbsgen.codegen.common.identifiers import Names
from fbsgen.codegen.flatc import names
from fbsgen.codegen.flatc.fields import (
    ARRAY,
    Named,
    default,
    kind,
    number_type,
    plain_type,
)
from fbsgen.codegen.flatc.layout import Scope
from fbsgen.codegen.flatc.tables import BUILDER
from fbsgen.codegen.flatc.view import Attribute, Function, Parameter
from fbsgen.diagnostics import SchemaError, diagnose

_CODES = dict(zip(ir.Scalar, "?bBhHiIqQfd", strict=True))
_MAX_PARAMETERS = 10_000


def accessors(named: Named, scope: Scope) -> Iterator[Function]:
    type_, name, at = named.field.type, named.method, named.field.offset
    element = ir.element_of(type_)
    scalar = ir.scalar_of(element)
    if not isinstance(type_, ir.Array):
        if scalar:
            read = f"{kind(scalar)}.read(self._tab.Bytes, self._tab.Pos + {at})[0]"
            yield Function(name, [], number_type(scalar), read, named.doc)
        elif isinstance(element, ir.Ref):
            cls, read = scope.reader(element), f"_into(obj, self._tab, {at})"
            yield Function(name, [Parameter("obj", cls)], cls, read, named.doc)
        return
    if scalar:
        index, number = Parameter("j", "int | None", "None"), number_type(scalar)
        read = f"_array_item(self._tab, {at}, j, {kind(scalar)}, {type_.length})"
        yield Function(
            name, [index], f"list[{number}] | {number} | None", read, named.doc
        )
        if scope.options.numpy:
            place = f"self._tab.Pos + {at}, {type_.length}"
            read = f"self._tab.GetArrayAsNumpy({kind(scalar)}.flags, {place})"
            yield Function(f"{name}AsNumpy", [], ARRAY, read)
    elif isinstance(element, ir.StructRef):
        cls, size = scope.reader(element), scope.layout.schema.struct(element).size
        read = f"_open({cls}, self._tab.Bytes, self._tab.Pos + {at} + i * {size})"
        yield Function(name, [Parameter("i", "int")], cls, read, named.doc)
    yield Function(f"{name}Length", [], "int", str(type_.length))
    yield Function(f"{name}IsNone", [], "bool", "False")


@dataclass(frozen=True)
class _Leaf:
    """One number of a struct, with the (count, stride) of each array around it."""

    name: str
    scalar: ir.Scalar
    offset: int
    dimensions: tuple[tuple[int, int], ...]


def _leaves(struct: ir.Struct, outer: _Leaf | None, scope: Scope) -> Iterator[_Leaf]:
    for field in struct.fields:
        element = ir.element_of(field.type)
        scalar = ir.scalar_of(element) or ir.Scalar.UINT8
        inner = (
            scope.layout.schema.struct(element)
            if isinstance(element, ir.StructRef)
            else None
        )
        dimensions = outer.dimensions if outer else ()
        if isinstance(field.type, ir.Array):
            dimensions += ((field.type.length, (inner or scalar).size),)
        name = (f"{outer.name}_" if outer else "") + names.variable(field.name)
        leaf = _Leaf(
            name, scalar, field.offset + (outer.offset if outer else 0), dimensions
        )
        yield from _leaves(inner, leaf, scope) if inner else [leaf]


def create_function(
    struct: ir.Struct, name: str, constants: dict[str, str], scope: Scope
) -> Function:
    """It takes every number as a parameter, those of inner structs included."""
    leaves = list(islice(_leaves(struct, None, scope), _MAX_PARAMETERS + 1))
    if len(leaves) > _MAX_PARAMETERS:
        message = f"this struct's Create function is past the limit of {_MAX_PARAMETERS} parameters"
        raise SchemaError([diagnose(struct.span, message, "use `fbsgen generate`")])
    taken = Names({BUILDER.name})
    parameters = []
    for leaf in leaves:
        depth = len(leaf.dimensions)
        annotation = "_Sequence[" * depth + number_type(leaf.scalar) + "]" * depth
        parameters.append(Parameter(taken.claim(leaf.name), annotation))
    values, constant = ", ".join(p.name for p in parameters), f"_{name}_leaves"
    if any(leaf.dimensions for leaf in leaves):
        described = (
            f"({', '.join([kind(leaf.scalar), *map(str, (leaf.offset, *leaf.dimensions))])})"
            for leaf in leaves
        )
        constants[constant] = f"[{', '.join(described)}]"
        data = f"_from_leaves({struct.size}, {constant}, {values})"
    else:
        parts = [
            (leaf.offset, leaf.scalar.size, _CODES[leaf.scalar]) for leaf in leaves
        ]
        constants[constant] = _layout(parts, struct.size)
        data = f"_packed({constant}, {values})"
    write = f"_put(builder, {data}, {struct.alignment})"
    stem = struct.name if names.escaped(struct.name) == name else name
    return Function(f"Create{names.method(stem)}", [BUILDER, *parameters], "int", write)


def _layout(parts: list[tuple[int, int, str]], size: int) -> str:
    """A `struct.Struct` for these (offset, size, code), with padding between."""
    codes, end = [], 0
    for offset, width, code in (*parts, (size, 0, "")):
        codes.append(f"{offset - end}x{code}" if offset > end else code)
        end = offset + width
    return f'_struct.Struct("<{"".join(codes)}")'


def packed(
    struct: ir.Struct,
    name: str,
    fields: list[Named],
    constants: dict[str, str],
    scope: Scope,
) -> str:
    """The bytes of a plain object, as an expression."""
    parts, values = [], []
    for named in fields:
        type_, value = named.field.type, f"self.{named.variable}"
        element = ir.element_of(type_)
        scalar = ir.scalar_of(element)
        size = (
            scope.layout.schema.struct(element).size
            if isinstance(element, ir.StructRef)
            else 0
        )
        size = scalar.size if scalar else size
        code = _CODES[scalar] if scalar else f"{size}s"
        if isinstance(type_, ir.Array):
            size, count = size * type_.length, type_.length
            code = f"{size}s"
            value = (
                f"_number_bytes({value}, {kind(scalar)}, {count})"
                if scalar
                else f"_struct_bytes({value}, {count})"
            )
        parts.append((named.field.offset, size, code))
        values.append(f"{value}._bytes()" if isinstance(type_, ir.StructRef) else value)
    constants[f"_{name}_layout"] = _layout(parts, struct.size)
    return f"_packed(_{name}_layout, {', '.join(values)})"


def attribute(named: Named, scope: Scope) -> Attribute:
    field, type_ = named.field, named.field.type
    element, at = ir.element_of(type_), f"buf, pos + {field.offset}"
    count = type_.length if isinstance(type_, ir.Array) else 0
    if scalar := ir.scalar_of(element):
        read = f"{kind(scalar)}.read({at})[0]"
        if count:
            read = f"_run({at}, {kind(scalar)}, {count}, {scope.options.numpy})"
    else:
        assert isinstance(element, ir.StructRef)
        cls, size = scope.plain(element), scope.layout.schema.struct(element).size
        read = (
            f"_objects({cls}, {at}, {count}, {size})"
            if count
            else f"_object({cls}, {at})"
        )
    parameter = Parameter(named.variable, plain_type(field, scope), default(field))
    return Attribute(parameter, read, is_sequence=bool(count))
