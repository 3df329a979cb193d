"""Which module each type goes to, and under what name."""

import os
from dataclasses import dataclass
from pathlib import Path, PurePath

from fbsgen import ir
from fbsgen.codegen.common.identifiers import KEYWORDS, Names
from fbsgen.codegen.flatc.names import escaped, method

ModulePath = tuple[str, ...]
TypeDeclaration = ir.Enum | ir.Table | ir.Struct


@dataclass(frozen=True)
class Options:
    """The flags that shape this mode's output."""

    object_api: bool
    onefile: bool
    gen_all: bool
    no_includes: bool
    include_prefix: str
    compare: bool
    typing: bool
    decode_strings: bool
    no_type_prefix: bool
    numpy: bool
    object_prefix: str
    object_suffix: str
    filename_suffix: str
    grpc: bool
    grpc_filename_suffix: str
    typed_handlers: bool


@dataclass(frozen=True)
class Contents:
    path: ModulePath
    types: list[TypeDeclaration]
    # Every table in the module tests for this identifier.
    identifier: bytes | None


class Layout:
    """The modules of one schema on the command line.

    Types are named on demand, so that a schema pays only for the includes it uses.
    """

    def __init__(self, schema: ir.Schema, entry: ir.File, options: Options) -> None:
        self.schema = schema
        self.entry = entry
        self.options = options
        self._homes: dict[tuple[Path, str], tuple[ModulePath, str]] = {}
        self._object_names: dict[tuple[ModulePath, str], str] = {}

    def home(self, item: ir.Ref | ir.Declaration) -> tuple[ModulePath, str]:
        """A type's module, and the name of its class there."""
        name = item.name if isinstance(item, ir.Ref) else item.full_name
        if (item.file, name) not in self._homes:
            for contents in self._modules_of(self.schema.files[item.file]):
                self._name_types(contents)
        return self._homes[item.file, name]

    def object_name(self, item: ir.Ref | ir.Declaration) -> str:
        return self._object_names[self.home(item)]

    def prefixed(self, module: ModulePath) -> ModulePath | None:
        """The name by which --include-prefix has a module imported, if it applies.

        As in flatc, that is the prefix and then the path of the module's schema.
        """
        if not (self.options.onefile and self.options.include_prefix):
            return None
        file = next(
            f for f in self.schema.files.values() if self._single_file(f) == module
        )
        folder = PurePath(os.path.relpath(file.path)).parent
        # flatc's name for a file outside the working folder cannot be imported.
        folders = () if ".." in folder.parts else folder.parts
        prefix = self.options.include_prefix.replace("/", ".").split(".")
        return (*filter(None, prefix), *folders, *module)

    def modules(self) -> list[Contents]:
        """What is written. One file needs the modules of its includes beside it."""
        if self.options.onefile == self.options.gen_all:
            return self._modules_of(self.entry)
        return [
            contents
            for file in self.schema.files.values()
            if file.types or file is self.entry
            for contents in self._modules_of(file)
        ]

    def _modules_of(self, file: ir.File) -> list[Contents]:
        """The modules that hold this file's types."""
        entry = self.entry
        if not self.options.onefile:
            return [
                Contents(tuple(item.full_name.split(".")), [item], entry.identifier)
                for item in file.types
            ]
        if self.options.gen_all:
            types = list(self.schema.types())
            return [Contents(self._single_file(entry), types, entry.identifier)]
        return [Contents(self._single_file(file), list(file.types), file.identifier)]

    def _name_types(self, contents: Contents) -> None:
        options, taken = self.options, Names()
        # Of two types with one name in a module, flatc's later one wins.
        for item in reversed(contents.types):
            name = escaped(item.name)
            if taken.claim(name) != name:
                name = taken.claim(item.full_name.replace(".", "_"))
            self._homes[item.file, item.full_name] = contents.path, name
        for item in contents.types:
            name = self._homes[item.file, item.full_name][1]
            wanted = options.object_prefix + name + options.object_suffix
            self._object_names[contents.path, name] = taken.claim(wanted)

    def _single_file(self, file: ir.File) -> ModulePath:
        return (file.path.stem + self.options.filename_suffix,)


def creator_name(class_name: str) -> str:
    stem = class_name[:-1] if class_name[:-1] in KEYWORDS else class_name
    return f"{method(stem)}Creator"
