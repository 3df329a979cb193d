"""The files of a generated package, by their paths in it."""

from pathlib import PurePosixPath

from fbsgen.codegen.common.rendering import render
from fbsgen.codegen.python.module_view import module_view
from fbsgen.codegen.python.package import Package
from fbsgen.codegen.python.placement import ModulePath, check_distinct
from fbsgen.codegen.python.service_view import service_module_path, service_module_view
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
        view = service_module_view(file, package)
        modules[path] = render("python/services.py.jinja", view, line_length)
    files = {_file_of(module): text for module, text in sorted(modules.items())}
    if lender:
        return borrowed_support(lender, package.imported_packages, line_length) | files
    return copied_support() | files


def module_sources(package: Package, line_length: int) -> dict[ModulePath, str]:
    return {
        package.places[file.path].module: render(
            "python/module.py.jinja", module_view(file, package), line_length
        )
        for file in package.files
    }


def _file_of(module: ModulePath) -> PurePosixPath:
    return PurePosixPath(*module[:-1], f"{module[-1]}.py")
