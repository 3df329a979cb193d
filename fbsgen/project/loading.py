"""Imports a generated package straight from memory."""

import importlib
import itertools
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any

from fbsgen import ir, support
from fbsgen._loaded import alias_package, next_package
from fbsgen.codegen.common.identifiers import SUPPORT_PACKAGE
from fbsgen.codegen.python.generator import module_sources
from fbsgen.codegen.python.package import Package
from fbsgen.codegen.python.placement import Roots
from fbsgen.frontend.binary.compiler import compile_binary
from fbsgen.frontend.compiler import compile_files
from fbsgen.frontend.paths import absolute
from fbsgen.project.fingerprint import schema_name
from fbsgen.project.target import AnyPath, Paths, absolute_paths
from fbsgen.support import module_api

_serial_numbers = itertools.count(1)


@dataclass(frozen=True)
class Loaded:
    package: Package
    entry: ir.File
    modules: Mapping[Path, ModuleType]

    @property
    def module(self) -> ModuleType:
        return self.modules[self.entry.path]

    def reader(self, table: ir.TableRef) -> Any:
        name = self.package.type_name(table.file, table.name)
        return getattr(self.modules[table.file], name)

    def object_class(self, table: ir.TableRef) -> Any:
        return self.reader(table)._descriptor.object_class


class _Finder(MetaPathFinder, Loader):
    def __init__(self, sources: Mapping[str, str]) -> None:
        self._sources = sources
        self._packages = {
            name[:end]
            for name in sources
            for end, char in enumerate(name)
            if char == "."
        }

    def find_spec(self, name: str, *_: object, **__: object) -> ModuleSpec | None:
        if name in self._sources or name in self._packages:
            return ModuleSpec(name, self, is_package=name in self._packages)
        return None

    def exec_module(self, module: ModuleType) -> None:
        source = self._sources.get(module.__name__, "")
        code = compile(source, f"<{module.__name__}>", "exec")
        exec(code, vars(module))  # noqa: S102


def load_schema(path: AnyPath, include: Paths) -> Loaded:
    entry, include_dirs = absolute(path), absolute_paths(include)
    return load_compiled(compile_files([entry], include_dirs), entry, include_dirs)


def load_compiled(
    schema: ir.Schema, entry: Path, include_dirs: Sequence[Path]
) -> Loaded:
    roots = Roots([entry.parent], include_dirs)
    package = Package(schema, roots, entry=schema.files[entry])
    with next_package(schema_name(package, schema.files[entry])) as top:
        modules = _import_package(package, top)
        # The first release numbered its packages in the order of all loads, and
        # its pickles hold those names.
        alias_package(top, f"_fbsgen_loaded_{next(_serial_numbers)}")
    loaded = Loaded(package, schema.files[entry], modules)
    _offer_included_types(loaded.module, list(modules.values()))
    return loaded


def load_binary_schema(data: bytes) -> Loaded:
    # This file is never read. It only gives the module its name, which pickles hold.
    entry = absolute("schema.bfbs")
    file = compile_binary(data, entry, "<bytes>")
    return load_compiled(ir.Schema({entry: file}), entry, ())


def _import_package(package: Package, top: str) -> dict[Path, ModuleType]:
    sources = module_sources(package, line_length=sys.maxsize)
    finder = _Finder({".".join((top, *name)): text for name, text in sources.items()})
    sys.modules[f"{top}.{SUPPORT_PACKAGE}"] = support
    sys.modules[f"{top}.{SUPPORT_PACKAGE}.module_api"] = module_api
    sys.meta_path.insert(0, finder)
    try:
        return {
            file: importlib.import_module(".".join((top, *place.module)))
            for file, place in package.places.items()
        }
    finally:
        sys.meta_path.remove(finder)


def _offer_included_types(module: ModuleType, modules: list[ModuleType]) -> None:
    """Make `fbs_support` and the included files' types attributes of the module.

    A loaded schema has no package on disk from which the user could import them.
    """

    def find(name: str) -> object:
        if name == SUPPORT_PACKAGE:
            return support
        found = [vars(other)[name] for other in modules if name in vars(other)]
        # A union's alias gives way to a class of that name.
        found = [c for c in found if getattr(c, "__name__", "") == name] or found
        if len(found) == 1 and not name.startswith("_"):
            return found[0]
        problem = "several included types" if found else "no type"
        raise AttributeError(f"the schema has {problem} named {name!r}")

    vars(module)["__getattr__"] = find
