"""The files for one schema, by their paths in the output folder."""

import functools
from collections.abc import Sequence
from pathlib import PurePosixPath

from fbsgen import ir
from fbsgen.codegen.common import header
from fbsgen.codegen.common.rendering import render
from fbsgen.codegen.common.wrapping import DEFAULT_LINE_LENGTH
from fbsgen.codegen.flatc import declarations, view
from fbsgen.codegen.flatc.bundle import support_code
from fbsgen.codegen.flatc.layout import Layout, ModulePath
from fbsgen.codegen.flatc.limits import check_supported
from fbsgen.codegen.flatc.options import Options
from fbsgen.codegen.flatc.scope import Scope

_SUPPORT_MODULE = "_fbsgen_support"


def schema_files(
    schema: ir.Schema, entry: ir.File, options: Options
) -> dict[PurePosixPath, str]:
    check_supported(schema)
    layout = Layout(schema, entry, options)
    files: dict[PurePosixPath, str] = {}
    for contents in layout.modules():
        scope, types = Scope(layout, contents.path), contents.types
        enums = [
            declarations.enum_view(t, scope) for t in types if isinstance(t, ir.Enum)
        ]
        records = [
            declarations.record_view(t, contents.identifier, scope)
            for t in types
            if isinstance(t, ir.Record)
        ]
        files |= _module_files("types", scope, enums=enums, records=records)
    if options.grpc and entry.services:
        scope = Scope(layout, _services_path(entry, options))
        services = [declarations.service_view(s, scope) for s in entry.services]
        files |= _module_files("services", scope, services=services)
    return files


def _services_path(entry: ir.File, options: Options) -> ModulePath:
    namespace = "" if options.onefile else entry.services[-1].namespace
    return (*filter(None, namespace.split(".")), f"{entry.path.stem}_grpc_fb")


def _module_files(
    template: str,
    scope: Scope,
    enums: Sequence[view.Enum] = (),
    records: Sequence[view.Record] = (),
    services: Sequence[view.Service] = (),
) -> dict[PurePosixPath, str]:
    options = scope.options
    folder, name = PurePosixPath(*scope.path[:-1]), scope.path[-1]
    module = view.Module(
        header=header.FLATC_MODE,
        options=options,
        depth=len(scope.path),
        support_module=_SUPPORT_MODULE,
        helpers=sorted(scope.helpers),
        imports=scope.imports(),
        stub_imports=scope.stub_imports(),
        enums=enums,
        records=records,
        services=services,
    )
    # One file stays one file: people copy it around.
    embedded = support_code() if options.onefile else ""
    code = _text("head.py", module) + embedded + _text(f"{template}.py", module)
    files = {folder / f"{name}.py": code}
    if module.helpers and not embedded:
        files[folder / f"{_SUPPORT_MODULE}.py"] = _support_module()
    if options.typing:
        files[folder / f"{name}.pyi"] = _text(f"{template}.pyi", module)
    return files


@functools.cache
def _support_module() -> str:
    head = _text("support_head.py", {"header": header.FLATC_MODE})
    return head + support_code() + _text("support_foot.py", {})


def _text(template: str, module: object) -> str:
    return render(f"flatc/{template}.jinja", module, DEFAULT_LINE_LENGTH)
