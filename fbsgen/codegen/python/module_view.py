"""The view of one schema file's module."""

from fbsgen import ir
from fbsgen.codegen.common import header, literals
from fbsgen.codegen.python import view
from fbsgen.codegen.python.compound_view import compound_view
from fbsgen.codegen.python.enum_view import enum_view, union_view
from fbsgen.codegen.python.package import Package
from fbsgen.codegen.python.scope import (
    FORMAT_CHECK,
    TYPES,
    Import,
    Module,
    import_lines,
)


def module_view(file: ir.File, package: Package) -> view.Module:
    place = package.places[file.path]
    module = Module(package, place.module, file)
    enums = [enum_view(t, module) for t in file.types if isinstance(t, ir.Enum)]
    unions = [union_view(t, module) for t in file.types if isinstance(t, ir.Union)]
    compounds = [
        compound_view(t, module) for t in file.types if isinstance(t, ir.Compound)
    ]
    early = [module.support_import()] if file.types else []
    late: list[Import] = []
    (late if enums and package.may_import_in_a_cycle(file) else early).extend(
        module.imports()
    )
    return view.Module(
        header=header.for_schema(place.source),
        doc=literals.docstring([f"Builders and readers for {place.source.name}."]),
        hides_annotations="annotations" in module.public_names,
        imports_builtins=module.uses_builtins,
        imports=import_lines(early),
        format_check=FORMAT_CHECK,
        late_imports=import_lines(late),
        imported_types=sorted(f"{line.alias}.{TYPES}" for line in module.imports()),
        enums=enums,
        unions=unions,
        compounds=compounds,
        aliases=module.aliases,
        union_aliases=module.union_aliases,
    )
