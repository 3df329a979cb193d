"""The slow part of a run: from a target's schemas to the texts of its modules."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Protocol

from fbsgen.codegen.python.externs import Extern
from fbsgen.codegen.python.generator import Recipe, module_recipes
from fbsgen.codegen.python.package import Package
from fbsgen.codegen.python.placement import Roots
from fbsgen.codegen.python.support_files import borrowed_support
from fbsgen.frontend.compiler import compile_with
from fbsgen.frontend.loader import Loader
from fbsgen.frontend.provider import FileProvider
from fbsgen.frontend.resolve import Resolver
from fbsgen.project.sharing import check_not_generated_twice

Texts = Mapping[PurePosixPath, str]


@dataclass(frozen=True)
class Request:
    """All that decides a target's modules, apart from what a provider says of files."""

    # The schemas that were asked for, as opposed to those that are only included.
    entries: list[Path]
    search_path: tuple[Path, ...]
    last_dirs: list[Path]
    roots: Roots
    externs: tuple[Extern, ...]
    line_length: int


@dataclass(frozen=True)
class Contents:
    """What planning needs to know of a package, besides its texts."""

    # Every schema that was read, also those of other packages.
    schemas: list[Path]
    # Each schema that becomes a module, with its path below its root.
    sources: dict[Path, PurePosixPath]
    imported_packages: list[str]


class Generator(Protocol):
    """Does all the slow work of a run, either afresh or with the cache."""

    def modules(
        self, request: Request, provider: FileProvider
    ) -> tuple[Contents, Texts]: ...

    def borrowed_support(
        self, lender: str, imported_packages: list[str], line_length: int
    ) -> Texts: ...

    def loader(
        self, provider: FileProvider, search_path: tuple[Path, ...], last: list[Path]
    ) -> Loader:
        """Return a loader for following includes. Its trees may hold nothing else."""


class FreshGenerator:
    """The generator that keeps nothing from one run to the next."""

    def modules(
        self, request: Request, provider: FileProvider
    ) -> tuple[Contents, Texts]:
        loader = Loader(provider, request.search_path, request.last_dirs)
        contents, recipes = compile_recipes(request, loader, Resolver())
        return contents, {path: recipe.text() for path, recipe in recipes.items()}

    def borrowed_support(
        self, lender: str, imported_packages: list[str], line_length: int
    ) -> Texts:
        return borrowed_support(lender, imported_packages, line_length)

    def loader(
        self, provider: FileProvider, search_path: tuple[Path, ...], last: list[Path]
    ) -> Loader:
        return Loader(provider, search_path, last)


FRESH = FreshGenerator()


def compile_recipes(
    request: Request, loader: Loader, resolver: Resolver
) -> tuple[Contents, dict[PurePosixPath, Recipe]]:
    """Do all that can find a fault in the schemas. Only rendering is left after it."""
    schema = compile_with(request.entries, loader, resolver)
    package = Package(schema, request.roots, request.externs, provider=loader.provider)
    check_not_generated_twice(request.entries, package)
    sources = {file.path: package.places[file.path].source for file in package.files}
    contents = Contents(sorted(schema.files), sources, package.imported_packages)
    return contents, module_recipes(package, request.line_length)
