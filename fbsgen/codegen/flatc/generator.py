"""The files for the schemas of a command line, by their paths in the output folder."""

import functools
from collections.abc import Sequence
from pathlib import PurePosixPath

from fbsgen import ir
from fbsgen.codegen.common import header
from fbsgen.codegen.common.rendering import render
from fbsgen.codegen.flatc.bundle import support_code
from fbsgen.codegen.flatc.declarations import CompoundView, EnumView, ServiceView
from fbsgen.codegen.flatc.layout import Contents, Layout, Options
from fbsgen.codegen.flatc.limits import check_expansion, check_supported
from fbsgen.codegen.flatc.scope import Scope

_SUPPORT_MODULE = "_fbsgen_support"
# A module runs only with a support of its own format. The number changes whenever
# modules come to use a new helper, or to call one differently.
FORMAT = 1


def python_files(
    entries: Sequence[tuple[ir.Schema, ir.File]], options: Options
) -> dict[PurePosixPath, str]:
    """If several entries make the same module, the last one wins, as in flatc."""
    # Entries share the files that they include.
    distinct = {id(f): f for schema, _ in entries for f in schema.files.values()}
    check_supported(item for file in distinct.values() for item in file.types)
    layouts = [Layout(schema, entry, options) for schema, entry in entries]
    modules = {
        contents.path: (contents, layout)
        for layout in layouts
        for contents in layout.modules()
    }
    check_expansion(
        (item, layout.schema)
        for contents, layout in modules.values()
        for item in contents.types
        if isinstance(item, ir.Struct)
    )
    files: dict[PurePosixPath, str] = {}
    for contents, layout in modules.values():
        files |= _type_files(contents, layout)
    for layout in layouts:
        if options.grpc and layout.entry.services:
            files |= _service_files(layout)
    return files


def _type_files(contents: Contents, layout: Layout) -> dict[PurePosixPath, str]:
    scope, types = Scope(layout, contents.path), contents.types
    enums = [EnumView(t, scope) for t in types if isinstance(t, ir.Enum)]
    compounds = [
        CompoundView(t, contents.identifier, scope)
        for t in types
        if isinstance(t, ir.Compound)
    ]
    return _module_files("types", scope, enums=enums, compounds=compounds, services=[])


def _service_files(layout: Layout) -> dict[PurePosixPath, str]:
    entry, options = layout.entry, layout.options
    namespace = "" if options.onefile else entry.services[-1].namespace
    name = f"{entry.path.stem}_grpc{options.grpc_filename_suffix.replace('.', '_')}"
    scope = Scope(layout, (*filter(None, namespace.split(".")), name))
    services = [ServiceView(service, scope) for service in entry.services]
    return _module_files("services", scope, compounds=[], services=services)


def _module_files(
    template: str, scope: Scope, **views: Sequence[object]
) -> dict[PurePosixPath, str]:
    options = scope.options
    text = functools.partial(
        _text, scope=scope, options=options, support_module=_SUPPORT_MODULE, **views
    )
    folder, name = PurePosixPath(*scope.path[:-1]), scope.path[-1]
    # People copy the output of --gen-onefile around, so it holds the support too.
    embedded = support_code() if options.onefile else ""
    files = {folder / f"{name}.py": text("head.py") + embedded + text(f"{template}.py")}
    if scope.helpers and not embedded:
        support = _text("support.py", support_code=support_code())
        files[folder / f"{_SUPPORT_MODULE}.py"] = support
    if options.typing:
        files[folder / f"{name}.pyi"] = text(f"{template}.pyi")
    return files


def _text(template: str, /, **variables: object) -> str:
    path = f"flatc/{template}.jinja"
    return render(path, header=header.FLATC_MODE, format=FORMAT, **variables)
