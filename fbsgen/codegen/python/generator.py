"""The files of a generated package, by their paths in it."""

from pathlib import PurePosixPath

from fbsgen.codegen.common.rendering import render
from fbsgen.codegen.common.wrapping import wrap
from fbsgen.codegen.python.module_view import ModuleView
from fbsgen.codegen.python.package import Package
from fbsgen.codegen.python.placement import ModulePath, check_distinct
from fbsgen.codegen.python.service_view import ServiceModuleView, service_module_path
from fbsgen.codegen.python.support_files import borrowed_support, copied_support


def package_files(
    package: Package, line_length: int, lender: str | None = None
) -> dict[PurePosixPath, str]:
    """Every file but the `__init__.py` files, which belong to the user.

    `lender` is the package whose support is used instead of a copy.
    """
    modules = module_sources(package, line_length)
    schemas = package.files
    served = [(f, service_module_path(f, package)) for f in schemas if f.services]
    check_distinct([(f, package.places[f.path].module) for f in schemas] + served)
    for file, path in served:
        view = ServiceModuleView(file, package)
        modules[path] = wrap(
            render("python/services.py.jinja", module=view), line_length
        )
    files = {_file_of(module): text for module, text in sorted(modules.items())}
    if lender:
        return borrowed_support(lender, package.imported_packages, line_length) | files
    return copied_support() | files


def module_sources(package: Package, line_length: int) -> dict[ModulePath, str]:
    sources = {}
    for file in package.files:
        text = render("python/module.py.jinja", module=ModuleView(file, package))
        sources[package.places[file.path].module] = wrap(text, line_length)
    return sources


def _file_of(module: ModulePath) -> PurePosixPath:
    return PurePosixPath(*module[:-1], f"{module[-1]}.py")
