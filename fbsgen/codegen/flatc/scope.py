"""How one module's code spells what it does not define."""

from itertools import takewhile

from fbsgen import ir
from fbsgen.codegen.common.identifiers import Names, is_importable, public
from fbsgen.codegen.flatc.layout import Layout, ModulePath, creator_name


class Source:
    """The dotted name of a module to import from."""

    def __init__(self, path: ModulePath, dots: int = 0) -> None:
        self.name = "." * dots + ".".join(path)
        self.is_importable = is_importable(path)


class Import:
    """A class or function of another module, imported when it is first used.

    The output folder may be on sys.path or inside a package, so it has two sources.
    """

    def __init__(self, own: ModulePath, other: ModulePath, name: str, alias: str):
        self.name, self.alias = name, alias
        folders = zip(own[:-1], other[:-1], strict=False)
        shared = len(list(takewhile(lambda pair: pair[0] == pair[1], folders)))
        self.in_package = Source(other[shared:], dots=len(own) - shared)
        self.on_path = Source(other)
        # Within one top-level namespace, the relative name works on sys.path too.
        if shared and not self.on_path.is_importable:
            self.on_path = self.in_package


class Scope:
    """Notes each name that it hands out, so that the module imports just those."""

    def __init__(self, layout: Layout, path: ModulePath) -> None:
        self.layout = layout
        self.schema = layout.schema
        self.options = layout.options
        self.path = path
        # Under --no-includes, build scripts join all the modules into one file.
        self.may_be_joined = self.options.no_includes and not self.options.onefile
        self.helpers: set[str] = set()
        self._imports: dict[tuple[ModulePath, str], Import] = {}
        self._stub_aliases: dict[ModulePath, str] = {}
        self._aliases = Names()

    def use(self, *helpers: str) -> None:
        """Note the names of the support code that a template spells out."""
        self.helpers.update(helpers)

    def helper(self, name: str) -> str:
        self.use(name)
        return name

    def call(self, helper: str, *arguments: object) -> str:
        return f"{self.helper(helper)}({', '.join(map(str, arguments))})"

    def number(self, scalar: ir.Scalar) -> str:
        """The support code's description of a scalar type."""
        return self.helper(f"_{scalar.name}")

    def reader(self, ref: ir.Ref) -> str:
        return self._spell(*self.layout.home(ref))

    def object_class(self, ref: ir.Ref) -> str:
        return self._spell(self.layout.home(ref)[0], self.layout.object_name(ref))

    def creator(self, union: ir.Ref) -> str:
        path, name = self.layout.home(union)
        return self._spell(path, creator_name(name))

    def _spell(self, path: ModulePath, name: str) -> str:
        if path == self.path:
            return name
        if (path, name) not in self._imports:
            alias = self._aliases.claim(public(name))
            new = self._imports[path, name] = Import(self.path, path, name, alias)
            if prefixed := self.layout.prefixed(path):
                new.on_path = new.in_package = Source(prefixed)
            self.use("_Imports")
            if not (new.on_path.is_importable and new.in_package.is_importable):
                self.use("_import_module")
        return f"_imported.{self._imports[path, name].alias}"

    def stub_alias(self, path: ModulePath) -> str:
        """The name under which this module's stub knows another module."""
        if path not in self._stub_aliases:
            stem = "".join(
                char if char.isalnum() and char.isascii() else "_" for char in path[-1]
            )
            alias = self._aliases.claim(f"_{stem.lstrip('_')}_module")
            self._stub_aliases[path] = alias
        return self._stub_aliases[path]

    def imports(self) -> list[Import]:
        return [self._imports[key] for key in sorted(self._imports)]

    def stub_imports(self) -> dict[str, Source]:
        """The modules that the stub names, by their aliases."""
        return {
            alias: Source(self.layout.prefixed(path) or path)
            for path, alias in sorted(self._stub_aliases.items())
        }
