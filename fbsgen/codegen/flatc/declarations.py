"""The view of each kind of declaration, which gives both its code and its stub.

Each view also tells the scope which helpers its template calls, so that the module
imports them.
"""

from fbsgen import ir
from fbsgen.codegen.common import literals
from fbsgen.codegen.common.identifiers import Names
from fbsgen.codegen.flatc import names, packing, structs, tables
from fbsgen.codegen.flatc.fields import Named, accessor_names, named_fields
from fbsgen.codegen.flatc.hints import Hints
from fbsgen.codegen.flatc.layout import creator_name
from fbsgen.codegen.flatc.scope import Scope


class EnumView:
    def __init__(self, enum: ir.Enum, scope: Scope) -> None:
        _, self.name = scope.layout.home(enum)
        self.doc = literals.docstring(enum.doc)
        taken, in_order = Names(), sorted(enum.members, key=lambda m: m.value)
        self.members = {taken.claim(member.name): member.value for member in in_order}
        # The name of the function that unpacks a union's value.
        self.creator = ""
        if isinstance(enum, ir.Union) and scope.options.object_api:
            self.creator = creator_name(self.name)
            self.object_classes = {
                member.value: scope.object_class(member.type)
                for member in in_order
                if isinstance(member.type, ir.Ref)
            }
            self.object_annotation = Hints(scope).union(enum)
            scope.use("_Table")
            if self.object_classes:
                scope.use("_object")


class CompoundView:
    def __init__(
        self, compound: ir.Compound, identifier: bytes | None, scope: Scope
    ) -> None:
        _, name = scope.layout.home(compound)
        self.name = name
        self.doc = literals.docstring(compound.doc)
        self.is_struct = isinstance(compound, ir.Struct)
        self.slots = slots = len(compound.stored_fields)
        self.identifier = literals.byte_string(identifier) if identifier else ""
        # The module's variables that describe a struct, by name.
        self.constants: dict[str, str] = {}
        fields = named_fields(compound)
        scope.use("_tab")
        if scope.options.numpy:
            scope.use("_numpy")
        if isinstance(compound, ir.Struct):
            self.size = compound.size
            self.functions = [structs.create_function(compound, name, scope)]
            self.constants[f"_{name}_shape"] = structs.shape(compound, scope)
            if scope.options.object_api:
                self.constants[f"_{name}_layout"] = structs.layout(compound, scope)
        else:
            self.functions = list(tables.builder_functions(name, slots, fields, scope))
            scope.use("_open", "_follow")
        if scope.options.object_api:
            self.object_class = ObjectView(compound, fields, scope)
        # The functions whose replacement an alias or `Pack` must notice.
        called = self.object_class.pack_calls if scope.options.object_api else []
        if self.is_struct and scope.options.object_api:
            called = [self.functions[0].name]
        aliased = [function.name for function in self.functions if function.alias]
        self.replaceable = list(dict.fromkeys([*aliased, *called]))
        accessors = structs.accessors if self.is_struct else tables.accessors
        hints = Hints(scope, accessor_names(fields))
        self.methods = [m for named in fields for m in accessors(named, scope, hints)]


class ObjectView:
    def __init__(
        self, compound: ir.Compound, fields: list[Named], scope: Scope
    ) -> None:
        self.name = scope.layout.object_name(compound)
        # The name of InitFromObj's parameter.
        self.argument = Names({"self", "cls"}).claim(names.variable(compound.name))
        hints = Hints(scope, {named.variable for named in fields})
        scope.use("_open", "_follow")
        # The builder functions that a table's `Pack` calls if one has been replaced.
        self.pack_calls: list[str] = []
        if isinstance(compound, ir.Struct):
            self.attributes = list(structs.attributes(fields, scope, hints))
            self.packed_values = [structs.packed_value(f, scope) for f in fields]
            scope.use("_pack_struct", "_leaves")
        else:
            self.attributes = list(tables.attributes(fields, scope, hints))
            if self.attributes:
                scope.use("_vtable")
            self.shortcut = packing.shortcut(len(compound.stored_fields), fields, scope)
            options = scope.options
            prefix = "" if options.no_type_prefix else scope.layout.home(compound)[1]
            # Where tables share a file, a function with no prefix may be another's.
            if prefix or not (options.onefile or options.no_includes):
                self.pack_calls = packing.called_functions(prefix, fields)
                self.by_calls = packing.by_calls(prefix, fields, scope)
        if scope.options.compare and any(a.is_sequence for a in self.attributes):
            scope.use("_same")


class ServiceView:
    def __init__(self, service: ir.Service, scope: Scope) -> None:
        self.name, self.full_name = service.name, service.full_name
        self.calls = [CallView(service, call, scope) for call in service.calls]


class CallView:
    def __init__(self, service: ir.Service, call: ir.Call, scope: Scope) -> None:
        self.name = names.escaped(call.name)
        self.wire_name = literals.string(call.name)
        self.path = literals.string(f"/{service.full_name}/{call.name}")
        self.kind = call.kind
        streams_in = call.kind.startswith("stream")
        self.parameter = "request_iterator" if streams_in else "request"
        self.request = MessageView(call.request, streams_in, scope)
        self.response = MessageView(call.response, call.kind.endswith("stream"), scope)


class MessageView:
    """A call's request or response. It has no reader if it is passed as bytes."""

    def __init__(self, table: ir.TableRef, is_stream: bool, scope: Scope) -> None:
        hint = "bytes"
        if scope.options.typed_handlers:
            self.reader, hint = scope.reader(table), Hints(scope).reader(table)
            scope.use("_root_bytes")
        self.annotation = f"_Iterator[{hint}]" if is_stream else hint
