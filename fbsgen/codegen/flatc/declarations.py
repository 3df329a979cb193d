"""The view of each kind of declaration.

Each function also tells the scope which helpers its template calls, so that the
module imports them.
"""

from fbsgen import ir
from fbsgen.codegen.common import literals
from fbsgen.codegen.common.identifiers import Names
from fbsgen.codegen.flatc import names, structs, tables, view
from fbsgen.codegen.flatc.fields import Named, accessor_names, named_fields
from fbsgen.codegen.flatc.hints import Hints
from fbsgen.codegen.flatc.layout import creator_name
from fbsgen.codegen.flatc.scope import Scope


def enum_view(enum: ir.Enum, scope: Scope) -> view.Enum:
    _, name = scope.layout.home(enum)
    taken = Names()
    in_order = sorted(enum.members, key=lambda member: member.value)
    creator = None
    if isinstance(enum, ir.Union) and scope.options.object_api:
        classes = {
            member.value: scope.object_class(member.type)
            for member in in_order
            if isinstance(member.type, ir.Ref)
        }
        creator = view.Creator(creator_name(name), classes, Hints(scope).union(enum))
        scope.use("_Table")
        if classes:
            scope.use("_object")
    return view.Enum(
        name,
        literals.docstring(enum.doc),
        {taken.claim(member.name): member.value for member in in_order},
        creator,
    )


def compound_view(
    compound: ir.Compound, identifier: bytes | None, scope: Scope
) -> view.Compound:
    _, name = scope.layout.home(compound)
    fields, constants = named_fields(compound), dict[str, str]()
    struct = compound if isinstance(compound, ir.Struct) else None
    slots = len(compound.stored_fields)
    hints = Hints(scope, accessor_names(fields))
    scope.use("_tab")
    if scope.options.numpy:
        scope.use("_numpy")
    if struct:
        accessors = structs.accessors
        functions = [structs.create_function(struct, name, constants, scope)]
    else:
        accessors = tables.accessors
        functions = list(tables.builder_functions(name, slots, fields, scope))
        scope.use("_open", "_follow")
    object_class = None
    if scope.options.object_api:
        object_class = _object_class(compound, fields, constants, scope)
    return view.Compound(
        name=name,
        doc=literals.docstring(compound.doc),
        is_struct=struct is not None,
        size=struct.size if struct else 0,
        alignment=struct.alignment if struct else 0,
        slots=slots,
        identifier=literals.byte_string(identifier) if identifier else "",
        constants=constants,
        methods=[m for named in fields for m in accessors(named, scope, hints)],
        functions=functions,
        object_class=object_class,
    )


def _object_class(
    compound: ir.Compound, fields: list[Named], constants: dict[str, str], scope: Scope
) -> view.ObjectClass:
    hints = Hints(scope, {named.variable for named in fields})
    scope.use("_open", "_follow")
    packed = ""
    if isinstance(compound, ir.Struct):
        _, name = scope.layout.home(compound)
        attributes = list(structs.attributes(fields, scope, hints))
        packed = structs.packed(compound, name, fields, constants, scope)
    else:
        attributes = list(tables.attributes(fields, scope, hints))
        if attributes:
            scope.use("_vtable")
    if scope.options.compare and any(a.is_sequence for a in attributes):
        scope.use("_same")
    return view.ObjectClass(
        scope.layout.object_name(compound),
        Names({"self", "cls"}).claim(names.variable(compound.name)),
        attributes,
        packed,
    )


def service_view(service: ir.Service, scope: Scope) -> view.Service:
    calls = [
        view.Call(
            name=names.escaped(call.name),
            path=literals.string(f"/{service.full_name}/{call.name}"),
            wire_name=literals.string(call.name),
            kind=call.kind,
            request=_message(call.request, call.streaming in ("client", "bidi"), scope),
            response=_message(
                call.response, call.streaming in ("server", "bidi"), scope
            ),
        )
        for call in service.calls
    ]
    return view.Service(service.name, literals.string(service.full_name), calls)


def _message(table: ir.TableRef, is_stream: bool, scope: Scope) -> view.Message:
    if not scope.options.typed_handlers:
        return view.Message("", "bytes", is_stream)
    scope.use("_root_bytes")
    return view.Message(scope.reader(table), Hints(scope).reader(table), is_stream)
