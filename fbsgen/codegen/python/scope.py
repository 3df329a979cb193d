"""How one module refers to things, whatever names its schema has taken.

No public name starts with an underscore, so the module's own helpers and imports
all do. Where a type or field hides a name that the code needs, it gets an alias.
"""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import takewhile

from fbsgen import ir
from fbsgen.codegen.common.identifiers import SUPPORT_PACKAGE, Names
from fbsgen.codegen.python.placement import ModulePath, Place
from fbsgen.codegen.python.surroundings import Surroundings
from fbsgen.support.descriptors import FORMAT

# The module of the support that generated code imports, and its name there.
SUPPORT_MODULE = "module_api"
RUNTIME = "_fbs"
FORMAT_CHECK = f"{RUNTIME}.check_format(__name__, {FORMAT})"
# The object with which a module describes its types.
TYPES = "_types"
_BUILTINS = "_builtins"
_IMPORTED = (RUNTIME, TYPES, _BUILTINS, "_annotations", "_unused_includes")


class Module:
    """Collects the imports and aliases that a module turns out to need."""

    def __init__(
        self, surroundings: Surroundings, path: ModulePath, file: ir.File | None
    ) -> None:
        self.surroundings = surroundings
        self.path = path
        self.file = file
        self.uses_builtins = False
        # A second name for each class that a field's name hides.
        self.aliases: dict[str, str] = {}
        # By its name, the type that each alias in annotations stands for.
        self.type_aliases: dict[str, str] = {}
        self._imports: dict[Place, str] = {}
        self._private: dict[tuple[str, str], str] = {}
        own = (
            [surroundings.type_name(t.file, t.full_name) for t in file.types]
            if file
            else []
        )
        self.public_names = set(own)
        self._names = Names({*_IMPORTED, *map(description_name, own)})

    def private_name(self, kind: str, wanted: str) -> str:
        if (kind, wanted) not in self._private:
            self._private[kind, wanted] = self._names.claim(f"_{wanted}")
        return self._private[kind, wanted]

    def import_name(self, target: Place) -> str:
        if target not in self._imports:
            packages = target.package.split(".") if target.package else []
            # A class body would mangle a name that starts with two underscores.
            stem = "_".join((*packages, *target.module)).lstrip("_")
            self._imports[target] = self._names.claim(f"_{stem}")
        return self._imports[target]

    def support_import(self) -> "Import":
        return self._import((SUPPORT_PACKAGE, SUPPORT_MODULE), RUNTIME)

    def imports(self) -> list["Import"]:
        """The imports of this package's own modules."""
        places = self._imports.items()
        return [self._import(p.module, alias) for p, alias in places if not p.package]

    def extern_imports(self) -> dict[str, list["Import"]]:
        """The imports from each of the other packages."""
        imports: dict[str, list[Import]] = {}
        for place, alias in self._imports.items():
            if place.package:
                *folders, name = place.module
                item = Import(0, ".".join((place.package, *folders)), name, alias)
                imports.setdefault(place.package, []).append(item)
        return {
            name: sorted(imports[name], key=Import.order) for name in sorted(imports)
        }

    def unused_includes(self) -> list["Import"]:
        """Imports of this package's modules that the file includes but does not use."""
        includes = self.file.includes if self.file else ()
        own = (path for path in includes if path not in self.surroundings.foreign)
        places = dict.fromkeys(self.surroundings.places[path] for path in own)
        unused = [p for p in places if p not in self._imports and p.module != self.path]
        stems = {place: "_".join(place.module).lstrip("_") for place in unused}
        return [
            self._import(place.module, self._names.claim(f"_{stem}"))
            for place, stem in stems.items()
        ]

    def imported_names(self) -> list[str]:
        """The names by which all the imported modules are known here."""
        return list(self._imports.values())

    def _import(self, target: ModulePath, alias: str) -> "Import":
        folders = zip(self.path[:-1], target[:-1], strict=False)
        shared = len(list(takewhile(lambda pair: pair[0] == pair[1], folders)))
        package = ".".join(target[shared:-1])
        return Import(len(self.path) - shared, package, target[-1], alias)


@dataclass(frozen=True)
class Import:
    level: int
    package: str
    name: str
    alias: str

    def __str__(self) -> str:
        return (
            f"from {'.' * self.level}{self.package} import {self.name} as {self.alias}"
        )

    def order(self) -> tuple[object, ...]:
        """The order in which import sorters want these."""
        package = _natural(self.package.lower())
        return -self.level, package, _natural(self.name)


def import_lines(imports: Iterable[Import]) -> list[str]:
    return [str(item) for item in sorted(imports, key=Import.order)]


def _natural(text: str) -> str:
    """A sort key that puts `a2` before `a10`, as ruff's import sorter does.

    A number with a leading zero is compared digit by digit instead.
    """
    return re.sub(
        "[0-9]+", lambda m: m[0] if m[0][0] == "0" else f"1{len(m[0]):04}{m[0]}", text
    )


def description_name(type_name: str) -> str:
    """The variable that describes a type, such as `_Monster`.

    It depends on the type's name alone, so that other modules can work it out.
    """
    name = f"_{type_name}"
    stem = name.rstrip("_")
    return f"{name}_" if stem in _IMPORTED else name


@dataclass(frozen=True)
class Scope:
    """Spells names at one place in a module.

    Inside a class, a field called `int` hides the builtin. `hidden` holds such names.
    """

    module: Module
    hidden: Collection[str] = ()

    def builtin(self, name: str) -> str:
        if name in self.hidden or name in self.module.public_names:
            self.module.uses_builtins = True
            return f"{_BUILTINS}.{name}"
        return name

    def type(self, ref: ir.Ref, suffix: str = "") -> str:
        name = self.module.surroundings.type_name(ref.file, ref.name) + suffix
        if self.is_foreign(ref) or name not in self.hidden:
            return self._prefix(ref) + name
        alias = self.module.private_name("alias", f"{name}_class")
        return self.module.aliases.setdefault(name, alias)

    def element(self, element: ir.Element) -> str:
        """A generated class, or the support's name for a built-in type."""
        if isinstance(element, ir.Ref):
            return self.type(element)
        name = element.name if isinstance(element, ir.Scalar) else "STRING"
        return f"{RUNTIME}.{name}"

    def description(self, ref: ir.Ref) -> str:
        name = self.module.surroundings.type_name(ref.file, ref.name)
        return self._prefix(ref) + description_name(name)

    def is_foreign(self, element: ir.Element | ir.Ref) -> bool:
        """Whether another module declares the type."""
        own = self.module.file and self.module.file.path
        return isinstance(element, ir.Ref) and element.file != own

    def _prefix(self, ref: ir.Ref) -> str:
        if not self.is_foreign(ref):
            return ""
        return self.module.import_name(self.module.surroundings.places[ref.file]) + "."
