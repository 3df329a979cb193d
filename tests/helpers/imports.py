"""Reads the imports of a package from its source, those inside functions included."""

import ast
from importlib.util import resolve_name

_IMPORT_FUNCTIONS = ("import_module", "__import__", "resolve_name", "run_module")


class ImportGraph:
    """`imports` maps each module to the modules of the package that it imports.
    `computed` holds the modules that import by a name made at run time."""

    def __init__(self, folder):
        self._paths = {}
        for path in sorted(folder.rglob("*.py")):
            parts = path.relative_to(folder.parent).with_suffix("").parts
            self._paths[".".join(parts).removesuffix(".__init__")] = path
        self.imports = {}
        self.computed = set()
        for module, path in self._paths.items():
            names = list(_imported_names(path, self._package_of(module)))
            if None in names:
                self.computed.add(module)
            found = {self._module_of(name) for name in names if name}
            self.imports[module] = found - {""}

    def _package_of(self, module):
        is_package = self._paths[module].name == "__init__.py"
        return module if is_package else module.rpartition(".")[0]

    def _module_of(self, name):
        """The module that is, or that holds, this name; "" for another package's."""
        while name and name not in self._paths:
            name = name.rpartition(".")[0]
        return name


def _imported_names(path, package):
    """Each imported name in full, and None for one that is computed."""
    nodes = list(ast.walk(ast.parse(path.read_bytes())))
    functions = {*_IMPORT_FUNCTIONS} | {
        node.asname
        for node in nodes
        if isinstance(node, ast.alias) and node.name in _IMPORT_FUNCTIONS
    }
    for node in nodes:
        match node:
            case ast.Import():
                yield from (alias.name for alias in node.names)
            case ast.ImportFrom():
                base = resolve_name("." * node.level + (node.module or ""), package)
                yield from (f"{base}.{alias.name}" for alias in node.names)
            case ast.Call(func=ast.Name(id=called) | ast.Attribute(attr=called)) if (
                called in functions
            ):
                match node.args:
                    case [ast.Constant(value=str(name)), *_]:
                        yield resolve_name(name, package)
                    case _:
                        yield None
