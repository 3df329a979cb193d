"""What is known about the package as a whole before any module is rendered."""

import graphlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from fbsgen import ir
from fbsgen.codegen.common.includes import reachable
from fbsgen.codegen.python import names, widths
from fbsgen.codegen.python.externs import Extern
from fbsgen.codegen.python.placement import Roots, place_externs, place_modules
from fbsgen.diagnostics import Report, Span
from fbsgen.frontend.provider import DISK, FileProvider


class Package:
    def __init__(
        self,
        schema: ir.Schema,
        roots: Roots,
        externs: Sequence[Extern] = (),
        entry: ir.File | None = None,
        provider: FileProvider = DISK,
    ) -> None:
        """`entry` is the one file that the package is loaded for, if there is one."""
        self.schema = schema
        extern_places = place_externs(schema.files, externs, provider)
        # The files that other packages have generated, each with the name of one.
        # They are the extern files and all that those include.
        origins = reachable(extern_places, lambda path: schema.files[path].includes)
        self.foreign = {p: str(extern_places[o].package) for p, o in origins.items()}
        # The files that become this package's modules.
        self.files = [f for f in schema.files.values() if f.path not in self.foreign]
        own = ir.Schema({file.path: file for file in self.files})
        self.places = place_modules(own, roots) | extern_places
        self._references = {f.path: _references(f, schema) for f in self.files}
        self.imported_packages = self._imported_packages()
        self._check_extern_identifiers()
        self.identifiers = file_identifiers(schema, entry)
        self.long_prefixed = widths.long_prefixed_tables(schema)
        self.type_names = {p: names.type_names(f) for p, f in schema.files.items()}
        self.union_aliases = names.union_aliases(self.files, schema, self.type_names)
        self._members: dict[ir.Ref, dict[int, str]] = {}
        self._reaching_a_cycle = _files_reaching_a_cycle(self._references)

    def type_name(self, file: Path, full_name: str) -> str:
        return self.type_names[file][full_name]

    def members(self, ref: ir.EnumRef | ir.UnionRef) -> dict[int, str]:
        """The Python name of the first member with each number."""
        if ref not in self._members:
            enum = self.schema.enum(ref)
            spelled = names.member_names(enum)
            by_value = {m.value: spelled[m.name] for m in reversed(enum.members)}
            self._members[ref] = by_value
        return self._members[ref]

    def members_for(self, ref: ir.EnumRef, value: int) -> list[int]:
        """The numbers of the members that spell a value: one, several flags, or none."""
        members = self.members(ref)
        if value in members:
            return [value]
        flags = sorted(flag for flag in members if flag & value)
        return flags if sum(flags) == value else []

    def named_by(self, file: ir.File) -> list[ir.Ref]:
        """The types that a file's modules name."""
        return [*self._references[file.path], *(ref for ref, _ in _messages(file))]

    def may_import_in_a_cycle(self, file: ir.File) -> bool:
        return file.path in self._reaching_a_cycle

    def _imported_packages(self) -> list[str]:
        """The other packages whose types this one's modules name."""
        packages, report = set(), Report()
        for file in self.files:
            for ref, span in (*self._references[file.path].items(), *_messages(file)):
                if ref.file not in self.places:
                    name = self.schema.files[ref.file].span.source.name
                    report.error(
                        span,
                        f"'{ref.name}' is already generated, as the schemas of"
                        f" {self.foreign[ref.file]} include '{name}',"
                        " but no extern says where",
                        "add that file's root folder, and its package, to extern",
                    )
                elif package := self.places[ref.file].package:
                    packages.add(package)
        report.raise_if_any()
        return sorted(packages)

    def _check_extern_identifiers(self) -> None:
        """Refuse to give an extern table another identifier than its class has."""
        theirs = file_identifiers(
            ir.Schema({p: f for p, f in self.schema.files.items() if p in self.foreign})
        )
        report = Report()
        for file in self.files:
            root = file.root_type
            if not (root and file.identifier and root.file in self.foreign):
                continue
            if (identifier := theirs.get(root)) != file.identifier:
                found = (
                    repr(identifier.decode(errors="replace")) if identifier else "none"
                )
                report.error(
                    file.identifier_span,
                    f"'{root.name}' cannot take this file identifier: its class comes"
                    f" from {self.foreign[root.file]}, whose schemas give it {found}",
                    "name it root_type, with one identifier, in the file that declares it",
                )
        report.raise_if_any()


def file_identifiers(
    schema: ir.Schema, entry: ir.File | None = None
) -> dict[ir.TableRef, bytes | None]:
    """The file identifier of each root table that has one.

    A class has one identifier, so the files that give it one must agree. But a package
    that is loaded for `entry` serves no other file. There the entry decides, as in
    flatc, and after it the file that declares the table.
    """
    giving = [
        (f.root_type, f) for f in schema.files.values() if f.root_type and f.identifier
    ]
    deciding = {root: f for root, f in giving if entry and root.file == f.path}
    deciding |= {root: file for root, file in giving if file is entry}
    report = Report()
    naming: dict[ir.TableRef, ir.File] = {}
    for root, file in giving:
        first = naming.setdefault(root, file)
        if first.identifier != file.identifier and root not in deciding:
            report.error(
                file.identifier_span,
                f"'{root.name}' has another file identifier at {first.identifier_span}",
                "its class can have only one: give both files the same,"
                " or give each a root table of its own",
            )
    report.raise_if_any()
    found = {root: file.identifier for root, file in (naming | deciding).items()}
    for table in schema.types():
        kept = table.attributes.get(ir.IDENTIFIER_ATTRIBUTE, "").encode()
        if isinstance(table, ir.Table) and len(kept) == 4:
            found.setdefault(ir.TableRef(table.file, table.full_name), kept)
    return found


def files_used_by(file: ir.File, schema: ir.Schema) -> set[Path]:
    """The files that declare a file's root, its messages and the types of its fields."""
    refs = [*_references(file, schema), *(ref for ref, _ in _messages(file))]
    return {ref.file for ref in (*refs, file.root_type) if ref}


def _files_reaching_a_cycle(references: Mapping[Path, Iterable[ir.Ref]]) -> set[Path]:
    graph = {
        path: {ref.file for ref in refs} - {path} for path, refs in references.items()
    }
    sorter = graphlib.TopologicalSorter(graph)
    with suppress(graphlib.CycleError):
        sorter.prepare()
    blocked = set(graph)
    while ready := sorter.get_ready():
        sorter.done(*ready)
        blocked.difference_update(ready)
    return blocked


def _references(file: ir.File, schema: ir.Schema) -> dict[ir.Ref, Span]:
    """The types that a file's module names, each with the first place that needs it."""
    reached: dict[object, Span] = {}
    for item in file.types:
        if isinstance(item, ir.Enum):
            for member in item.members:
                reached.setdefault(member.type, member.span)
        else:
            for field in item.fields:
                reached.setdefault(field.element, field.span)
                reached.setdefault(field.nested_root, field.span)
    for union in [ref for ref in reached if isinstance(ref, ir.UnionRef)]:
        for member in schema.enum(union).members:
            reached.setdefault(member.type, reached[union])
    return {ref: span for ref, span in reached.items() if isinstance(ref, ir.Ref)}


def _messages(file: ir.File) -> Iterator[tuple[ir.Ref, Span]]:
    for service in file.services:
        for call in service.calls:
            yield from ((call.request, call.span), (call.response, call.span))
