"""The files for one schema, by their paths in the output folder."""

import functools
import re
from importlib import resources
from pathlib import PurePosixPath

from fbsgen import ir
from fbsgen.codegen.common import header, literals
from fbsgen.codegen.common.rendering import render
from fbsgen.codegen.common.wrapping import DEFAULT_LINE_LENGTH
from fbsgen.codegen.flatc import declarations
from fbsgen.codegen.flatc.layout import Layout, ModulePath, Scope, is_importable
from fbsgen.codegen.flatc.limits import check_supported
from fbsgen.codegen.flatc.options import Options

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


def _module_files(kind: str, scope: Scope, **views: object) -> dict[PurePosixPath, str]:
    options = scope.options
    folder, name = PurePosixPath(*scope.path[:-1]), scope.path[-1]

    def text(template: str, **more: object) -> str:
        module = {"header": header.FLATC_MODE, "options": options, **views, **more}
        return render(f"flatc/{template}.jinja", module, DEFAULT_LINE_LENGTH)

    modules = [
        {
            "alias": alias,
            "name": ".".join(path) if is_importable(path) else "",
            "arguments": f"globals(), {len(scope.path)}, {literals.string('.'.join(path))}",
        }
        for path, alias in sorted(scope.aliases.items())
    ]
    body = text(f"{kind}.py", modules=modules)
    helpers = sorted(_support_names().intersection(re.findall(r"\b_\w+", body)))
    # One file stays one file: people copy it around.
    embedded = (
        _support_source().partition("annotations\n")[2] if options.onefile else ""
    )
    top = text(
        "imports.py",
        helpers=helpers,
        support=_SUPPORT_MODULE,
        is_embedded=bool(embedded),
        kind=kind,
        has_records=bool(views.get("records")),
    )
    files = {folder / f"{name}.py": top + embedded + body}
    if helpers and not embedded:
        files[folder / f"{_SUPPORT_MODULE}.py"] = (
            f"{header.FLATC_MODE}\n{_support_source()}"
        )
    if options.typing:
        files[folder / f"{name}.pyi"] = text(f"{kind}.pyi", modules=modules)
    return files


@functools.cache
def _support_source() -> str:
    return resources.files(__package__).joinpath("support.py").read_text("utf-8")


@functools.cache
def _support_names() -> frozenset[str]:
    defined = r"^(?:def |class |import \w+ as )?(_\w+)"
    return frozenset(re.findall(defined, _support_source(), re.MULTILINE))
