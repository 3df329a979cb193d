"""The modules of a generated package, by their paths in it."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from fbsgen import ir
from fbsgen.codegen.common.rendering import render
from fbsgen.codegen.common.wrapping import wrap
from fbsgen.codegen.python.module_view import ModuleView
from fbsgen.codegen.python.outlines import outlines_for_services, outlines_for_types
from fbsgen.codegen.python.package import Package
from fbsgen.codegen.python.placement import ModulePath, check_distinct
from fbsgen.codegen.python.service_view import ServiceModuleView, service_module_path
from fbsgen.codegen.python.surroundings import Surroundings


@dataclass(frozen=True)
class Recipe:
    """All that one module's text is made of."""

    file: ir.File
    surroundings: Surroundings
    line_length: int
    # Whether this is the file's gRPC module, rather than that of its types.
    is_for_services: bool = False

    def text(self) -> str:
        if self.is_for_services:
            services = ServiceModuleView(self.file, self.surroundings)
            text = render("python/services.py.jinja", module=services)
        else:
            types = ModuleView(self.file, self.surroundings)
            text = render("python/module.py.jinja", module=types)
        return wrap(text, self.line_length)


def module_recipes(package: Package, line_length: int) -> dict[PurePosixPath, Recipe]:
    """Return the recipe of every module, by its file's path in the package."""
    modules: list[tuple[ModulePath, Recipe]] = []
    for file in package.files:
        place, around = package.places[file.path], _surroundings(file, package)
        modules.append((place.module, Recipe(file, around, line_length)))
        if file.services:
            recipe = Recipe(file, around, line_length, is_for_services=True)
            modules.append((service_module_path(place), recipe))
    # In a clash, the error points at the later module, which should be the gRPC one.
    modules.sort(key=lambda item: item[1].is_for_services)
    check_distinct([(recipe.file, module) for module, recipe in modules])
    modules.sort(key=lambda item: item[0])
    return {_file_of(module): recipe for module, recipe in modules}


def module_sources(package: Package, line_length: int) -> dict[ModulePath, str]:
    """Return the text of each schema's main module."""
    sources = {}
    for file in package.files:
        recipe = Recipe(file, _surroundings(file, package), line_length)
        sources[package.places[file.path].module] = recipe.text()
    return sources


def _surroundings(file: ir.File, package: Package) -> Surroundings:
    named = package.named_by(file)
    type_names: dict[Path, dict[str, str]] = defaultdict(dict)
    for ref in named:
        type_names[ref.file][ref.name] = package.type_name(ref.file, ref.name)
    type_names[file.path] = package.type_names[file.path]
    near = [*type_names, *file.includes]
    unions = [package.schema.enum(r) for r in named if isinstance(r, ir.UnionRef)]
    unions += [item for item in file.types if isinstance(item, ir.Union)]
    union_members = {(u.file, u.full_name): _member_types(u) for u in unions}
    tables = [ir.TableRef(file.path, name) for name in type_names[file.path]]
    aliases, identifiers = package.union_aliases, package.identifiers
    return Surroundings(
        places={path: package.places[path] for path in near if path in package.places},
        foreign=frozenset(path for path in near if path in package.foreign),
        type_names=dict(type_names),
        default_members=_default_members(file, package),
        union_members=union_members,
        union_aliases={key: aliases[key] for key in union_members if key in aliases},
        identifiers={t.name: found for t in tables if (found := identifiers.get(t))},
        long_prefixed=frozenset(t.name for t in tables if t in package.long_prefixed),
        may_import_in_a_cycle=package.may_import_in_a_cycle(file),
        type_outlines=tuple(outlines_for_types(file, package)),
        service_outlines=tuple(outlines_for_services(file, package)),
    )


def _member_types(union: ir.Enum) -> list[ir.Element]:
    """Members that share a number all hold the type of the last of them."""
    return list({m.value: m.type for m in union.members if m.type}.values())


def _default_members(
    file: ir.File, package: Package
) -> dict[tuple[ir.EnumRef, int], list[str]]:
    defaults = dict.fromkeys(
        (field.element, field.default)
        for item in file.types
        if isinstance(item, ir.Compound)
        for field in item.stored_fields
        if isinstance(field.element, ir.EnumRef) and isinstance(field.default, int)
    )
    return {
        (ref, value): [package.members(ref)[n] for n in package.members_for(ref, value)]
        for ref, value in defaults
    }


def _file_of(module: ModulePath) -> PurePosixPath:
    return PurePosixPath(*module[:-1], f"{module[-1]}.py")
