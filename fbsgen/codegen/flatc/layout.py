"""Which module each type goes to, and under what name."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from fbsgen import ir
from fbsgen.codegen.common.identifiers import KEYWORDS, Names
from fbsgen.codegen.flatc.names import escaped, method
from fbsgen.codegen.flatc.options import Options

ModulePath = tuple[str, ...]
TypeDeclaration = ir.Enum | ir.Table | ir.Struct


@dataclass(frozen=True)
class Contents:
    path: ModulePath
    types: list[TypeDeclaration]
    # Every table in the module tests for this identifier.
    identifier: bytes | None


class Layout:
    """The modules of one schema on the command line."""

    def __init__(self, schema: ir.Schema, entry: ir.File, options: Options) -> None:
        self.schema = schema
        self.entry = entry
        self.options = options
        self._homes: dict[tuple[Path, str], tuple[ModulePath, str]] = {}
        self._object_names: dict[tuple[ModulePath, str], str] = {}
        self._groups = list(self._all_modules())
        for group in self._groups:
            taken = Names()
            # Of two types with one name in a module, flatc's later one wins.
            for item in reversed(group.types):
                name = escaped(item.name)
                if taken.claim(name) != name:
                    name = taken.claim(item.full_name.replace(".", "_"))
                self._homes[item.file, item.full_name] = group.path, name
            for item in group.types:
                name = self._homes[item.file, item.full_name][1]
                wanted = options.object_prefix + name + options.object_suffix
                self._object_names[group.path, name] = taken.claim(wanted)

    def home(self, item: ir.Ref | ir.Declaration) -> tuple[ModulePath, str]:
        """A type's module, and the name of its class there."""
        name = item.name if isinstance(item, ir.Ref) else item.full_name
        return self._homes[item.file, name]

    def object_name(self, item: ir.Ref | ir.Declaration) -> str:
        return self._object_names[self.home(item)]

    def modules(self) -> list[Contents]:
        """What is written. One file needs the modules of its includes beside it."""
        if self.options.onefile or self.options.gen_all:
            own = self._single_file(self.entry)
            return [group for group in self._groups if group.types or group.path == own]
        return [
            group for group in self._groups if group.types[0].file == self.entry.path
        ]

    def _all_modules(self) -> Iterator[Contents]:
        options, entry = self.options, self.entry
        if not options.onefile:
            for item in self.schema.types():
                path = (*filter(None, item.namespace.split(".")), item.name)
                yield Contents(path, [item], entry.identifier)
        elif options.gen_all:
            types = list(self.schema.types())
            yield Contents(self._single_file(entry), types, entry.identifier)
        else:
            for file in self.schema.files.values():
                yield Contents(
                    self._single_file(file), list(file.types), file.identifier
                )

    def _single_file(self, file: ir.File) -> ModulePath:
        return (file.path.stem + self.options.filename_suffix,)


def creator_name(class_name: str) -> str:
    stem = class_name[:-1] if class_name[:-1] in KEYWORDS else class_name
    return f"{method(stem)}Creator"
