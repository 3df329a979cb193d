"""The view of each kind of declaration."""

import re
from dataclasses import replace

from fbsgen import ir
from fbsgen.codegen.common import literals
from fbsgen.codegen.common.identifiers import Names
from fbsgen.codegen.flatc import names, structs, tables, view
from fbsgen.codegen.flatc.fields import named_fields
from fbsgen.codegen.flatc.layout import Scope, creator_name

_BUILTINS = ("bool", "bytes", "float", "int", "list", "str")


def enum_view(enum: ir.Enum, scope: Scope) -> view.Enum:
    _, name = scope.layout.home(enum)
    taken = Names()
    in_order = sorted(enum.members, key=lambda member: member.value)
    has_creator = isinstance(enum, ir.Union) and scope.options.object_api
    return view.Enum(
        name,
        literals.docstring(enum.doc),
        {taken.claim(member.name): member.value for member in in_order},
        creator_name(name) if has_creator else "",
        {
            member.value: scope.plain(member.type)
            for member in in_order
            if has_creator and isinstance(member.type, ir.Ref)
        },
    )


def record_view(
    record: ir.Record, identifier: bytes | None, scope: Scope
) -> view.Record:
    _, name = scope.layout.home(record)
    fields, constants = named_fields(record), dict[str, str]()
    struct = record if isinstance(record, ir.Struct) else None
    slots = record.fields[-1].id + 1 if record.fields else 0
    if struct:
        methods = [m for field in fields for m in structs.accessors(field, scope)]
        functions = [structs.create_function(struct, name, constants, scope)]
    else:
        methods = [m for field in fields for m in tables.accessors(field, scope)]
        functions = list(tables.builder_functions(name, slots, fields, scope))
    hidden = {method.name for method in methods}
    methods = [
        replace(
            method,
            returns=_unhidden(method.returns, hidden),
            parameters=[
                _clear_of(parameter, hidden) for parameter in method.parameters
            ],
        )
        for method in methods
    ]
    plain = None
    if scope.options.object_api:
        attributes = [
            (
                structs.attribute(field, scope)
                if struct
                else tables.attribute(field, fields[index - 1], scope)
            )
            for index, field in enumerate(fields)
        ]
        hidden = {field.variable for field in fields}
        attributes = [
            replace(a, parameter=_clear_of(a.parameter, hidden)) for a in attributes
        ]
        plain = view.Plain(
            scope.layout.object_name(record),
            Names({"self", "cls"}).claim(names.variable(record.name)),
            attributes,
            structs.packed(struct, name, fields, constants, scope) if struct else "",
        )
    return view.Record(
        name=name,
        doc=literals.docstring(record.doc),
        is_struct=struct is not None,
        size=struct.size if struct else 0,
        alignment=struct.alignment if struct else 0,
        slots=slots,
        identifier=literals.byte_string(identifier) if identifier else "",
        constants=constants,
        methods=methods,
        functions=functions,
        plain=plain,
    )


def _unhidden(annotation: str, hidden: set[str]) -> str:
    """In a stub, a member hides the type of the same name, so use that type's alias."""

    def alias(match: re.Match[str]) -> str:
        name = match[0]
        if name not in hidden:
            return name
        return f"_builtins.{name}" if name in _BUILTINS else f"_{name}_class"

    return re.sub(r"(?<![\w.])\w+", alias, annotation)


def _clear_of(parameter: view.Parameter, hidden: set[str]) -> view.Parameter:
    return replace(parameter, annotation=_unhidden(parameter.annotation, hidden))


def service_view(service: ir.Service, scope: Scope) -> view.Service:
    calls = [
        view.Call(
            name=names.escaped(call.name),
            path=literals.string(f"/{service.full_name}/{call.name}"),
            wire_name=literals.string(call.name),
            kind=call.kind,
            parameter=(
                "request_iterator" if call.kind.startswith("stream") else "request"
            ),
            request=scope.reader(call.request),
            response=scope.reader(call.response),
        )
        for call in service.calls
    ]
    return view.Service(service.name, literals.string(service.full_name), calls)
