"""The view of a file's gRPC module."""

from dataclasses import dataclass

from fbsgen import ir
from fbsgen.codegen.common import header, literals
from fbsgen.codegen.common.identifiers import Names, public
from fbsgen.codegen.python.package import Package
from fbsgen.codegen.python.placement import ModulePath
from fbsgen.codegen.python.scope import FORMAT_CHECK, Module, Scope, import_lines


@dataclass(frozen=True)
class Call:
    name: str
    doc: list[str]
    wire_name: str
    path: str
    kind: str
    streams_in: bool
    streams_out: bool
    request: str
    response: str


@dataclass(frozen=True)
class Service:
    name: str
    doc: list[str]
    wire_name: str
    calls: list[Call]


@dataclass(frozen=True)
class ServiceModule:
    header: str
    doc: list[str]
    imports: list[str]
    format_check: str
    services: list[Service]


def service_module_path(file: ir.File, package: Package) -> ModulePath:
    *folders, name = package.places[file.path].module
    return (*folders, f"{name}_grpc")


def service_module_view(file: ir.File, package: Package) -> ServiceModule:
    module = Module(package, service_module_path(file, package), None)
    taken, namespaces = Names(), dict[str, str]()
    services = []
    for service in file.services:
        wanted = public(service.name)
        if namespaces.setdefault(wanted, service.namespace) != service.namespace:
            wanted = public(service.full_name.replace(".", "_"))
        name = taken.claim(wanted, ("Stub", "AsyncStub", "Servicer"))
        methods = Names()
        calls = [_call(service, c, methods, Scope(module)) for c in service.calls]
        wire_name = literals.string(service.full_name)
        services.append(
            Service(name, literals.docstring(service.doc), wire_name, calls)
        )
    source = package.places[file.path].source
    return ServiceModule(
        header.for_schema(source),
        literals.docstring([f"gRPC clients and servers for {source.name}."]),
        import_lines([module.support_import(), *module.imports()]),
        FORMAT_CHECK,
        services,
    )


def _call(service: ir.Service, call: ir.Call, methods: Names, scope: Scope) -> Call:
    return Call(
        name=methods.claim(public(call.name)),
        doc=literals.docstring(call.doc),
        wire_name=literals.string(call.name),
        path=literals.string(f"/{service.full_name}/{call.name}"),
        kind=literals.string(call.kind),
        streams_in=call.kind.startswith("stream"),
        streams_out=call.kind.endswith("stream"),
        request=scope.type(call.request),
        response=scope.type(call.response),
    )
