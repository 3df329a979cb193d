"""The view of a file's gRPC module."""

from fbsgen import ir
from fbsgen.codegen.common import header, literals
from fbsgen.codegen.common.identifiers import Names, public
from fbsgen.codegen.python.placement import ModulePath, Place
from fbsgen.codegen.python.scope import FORMAT_CHECK, Module, Scope, import_lines
from fbsgen.codegen.python.surroundings import Surroundings


def service_module_path(place: Place) -> ModulePath:
    *folders, name = place.module
    return (*folders, f"{name}_grpc")


class ServiceModuleView:
    def __init__(self, file: ir.File, surroundings: Surroundings) -> None:
        place = surroundings.places[file.path]
        source = place.source
        self.header = header.for_schema(source)
        self.doc = literals.docstring([f"gRPC clients and servers for {source.name}."])
        self.format_check = FORMAT_CHECK
        self.extern_outlines = surroundings.service_outlines
        module = Module(surroundings, service_module_path(place), None)
        taken, namespaces = Names(), dict[str, str]()
        self.services = []
        for service in file.services:
            wanted = public(service.name)
            if namespaces.setdefault(wanted, service.namespace) != service.namespace:
                wanted = public(service.full_name.replace(".", "_"))
            name = taken.claim(wanted, ("Stub", "AsyncStub", "Servicer"))
            self.services.append(ServiceView(name, service, Scope(module)))
        self.imports = import_lines([module.support_import(), *module.imports()])
        self.extern_imports = module.extern_imports()


class ServiceView:
    def __init__(self, name: str, service: ir.Service, scope: Scope) -> None:
        self.name = name
        self.doc = literals.docstring(service.doc)
        self.wire_name = literals.string(service.full_name)
        methods = Names()
        self.calls = [CallView(service, call, methods, scope) for call in service.calls]


class CallView:
    def __init__(
        self, service: ir.Service, call: ir.Call, methods: Names, scope: Scope
    ) -> None:
        self.name = methods.claim(public(call.name))
        self.doc = literals.docstring(call.doc)
        self.wire_name = literals.string(call.name)
        self.path = literals.string(f"/{service.full_name}/{call.name}")
        self.kind = literals.string(call.kind)
        self.streams_in = call.kind.startswith("stream")
        self.streams_out = call.kind.endswith("stream")
        self.request = scope.type(call.request)
        self.response = scope.type(call.response)
