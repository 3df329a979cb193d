"""What is known about the package as a whole before any module is rendered."""

import graphlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from fbsgen import ir
from fbsgen.codegen.python import names
from fbsgen.codegen.python.placement import Roots, place_modules
from fbsgen.diagnostics import Report


class Package:
    def __init__(self, schema: ir.Schema, roots: Roots) -> None:
        self.schema = schema
        self.places = place_modules(schema, roots)
        self.identifiers = file_identifiers(schema)
        self._type_names = {p: names.type_names(f) for p, f in schema.files.items()}
        self._members: dict[ir.Ref, dict[int, str]] = {}
        self._reaching_a_cycle = _files_reaching_a_cycle(schema)

    def type_name(self, file: Path, full_name: str) -> str:
        return self._type_names[file][full_name]

    def members(self, ref: ir.EnumRef | ir.UnionRef) -> dict[int, str]:
        """The Python name of the first member with each number."""
        if ref not in self._members:
            enum = self.schema.enum(ref)
            spelled = names.member_names(enum)
            by_value = {m.value: spelled[m.name] for m in reversed(enum.members)}
            self._members[ref] = by_value
        return self._members[ref]

    def may_import_in_a_cycle(self, file: ir.File) -> bool:
        return file.path in self._reaching_a_cycle


def file_identifiers(schema: ir.Schema) -> dict[ir.TableRef, bytes | None]:
    """Each root table's identifier: its own file's if that names it, else another's."""
    report = Report()
    files = schema.files.values()
    own = {
        file.root_type: file.identifier
        for file in files
        if file.root_type and file.root_type.file == file.path
    }
    naming: dict[ir.TableRef, ir.File] = {}
    for file in files:
        if file.root_type and file.identifier and file.root_type not in own:
            first = naming.setdefault(file.root_type, file)
            if first.identifier != file.identifier:
                report.error(
                    file.identifier_span,
                    f"'{file.root_type.name}' has another file identifier"
                    f" at {first.identifier_span}",
                    "name it root_type, with one identifier, in the file that declares it",
                )
    report.raise_if_any()
    return own | {root: file.identifier for root, file in naming.items()}


def _files_reaching_a_cycle(schema: ir.Schema) -> set[Path]:
    graph = {
        path: {ref.file for ref in _references(file, schema)} - {path}
        for path, file in schema.files.items()
    }
    sorter = graphlib.TopologicalSorter(graph)
    with suppress(graphlib.CycleError):
        sorter.prepare()
    blocked = set(graph)
    while ready := sorter.get_ready():
        sorter.done(*ready)
        blocked.difference_update(ready)
    return blocked


def _references(file: ir.File, schema: ir.Schema) -> Iterator[ir.Ref]:
    reached: set[object] = set()
    for item in file.types:
        if isinstance(item, ir.Enum):
            reached.update(member.type for member in item.members)
        else:
            for field in item.fields:
                reached.update((ir.element_of(field.type), field.nested_root))
    for union in [ref for ref in reached if isinstance(ref, ir.UnionRef)]:
        reached.update(member.type for member in schema.enum(union).members)
    return (ref for ref in reached if isinstance(ref, ir.Ref))
