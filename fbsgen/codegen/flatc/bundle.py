"""Joins the support code into one text, with what it needs of the main mode's.

Every top-level name gets a leading underscore, because under --gen-onefile the text
shares a module with the schema's types. The source is cut and renamed where it
stands, so its comments and layout are kept.
"""

import ast
import functools
import sys
from importlib import resources

# Each of these is in the order of its files' imports.
_BUILDER_PARTS = ("__init__", "tables")
_PARTS = ("basics", "reading", "writing")
_UNTYPED = "  # type: ignore[import-untyped, unused-ignore]"


class _Definition:
    """A top-level statement. Its `lines` begin with the comments and blanks above it."""

    def __init__(self, node: ast.stmt, lines: list[str]) -> None:
        self.node, self.lines = node, lines
        self.mentions = [n for n in ast.walk(node) if isinstance(n, ast.Name)]
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            self.defines = {node.name}
        else:
            self.defines = {n.id for n in self.mentions if isinstance(n.ctx, ast.Store)}

    def renamed(self, names: set[str]) -> str:
        """The text, with an underscore before each of these names."""
        # The tree counts columns in bytes.
        node, lines = self.node, [line.encode() for line in self.lines]
        first = (node.end_lineno or 0) - len(lines) + 1
        spots = [(name.lineno, name.col_offset, name.id) for name in self.mentions]
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            keyword = "def " if isinstance(node, ast.FunctionDef) else "class "
            spots.append((node.lineno, len(keyword), node.name))
        for inner in ast.walk(node):
            if isinstance(inner, ast.arg) and inner.arg in names:
                raise AssertionError(f"the parameter {inner.arg} hides a global name")
        for number, column, name in sorted(spots, reverse=True):
            if name in names and name[0] != "_":
                line = lines[number - first]
                # Before Python 3.12, a position within an f-string can be wrong.
                if not line.startswith(name.encode(), column):
                    raise AssertionError(f"{name} cannot be renamed in {line!r}")
                lines[number - first] = line[:column] + b"_" + line[column:]
        return b"\n".join(lines).decode() + "\n"


class _File:
    def __init__(self, path: str) -> None:
        source = resources.files("fbsgen").joinpath(path).read_text("utf-8")
        module, lines = ast.parse(source), source.splitlines()
        self.title = (ast.get_docstring(module) or "").splitlines()[0]
        # By the name that it binds: each import, up to its `as`.
        self.imports: dict[str, str] = {}
        self.definitions: list[_Definition] = []
        for above, node in zip(module.body, module.body[1:], strict=False):
            if isinstance(node, ast.Import):
                self.imports |= {a.name: f"import {a.name}" for a in node.names}
            elif not isinstance(node, ast.ImportFrom):
                own_lines = lines[above.end_lineno : node.end_lineno]
                self.definitions.append(_Definition(node, own_lines))
            # What comes from fbsgen needs no import, as it is in the bundle.
            elif not node.level and not str(node.module).startswith("fbsgen."):
                for alias in node.names:
                    self.imports[alias.name] = f"from {node.module} import {alias.name}"


@functools.cache
def support_code() -> str:
    """The imports and the definitions, to follow a module's own head."""
    parts = [_File(f"codegen/flatc/support/{part}.py") for part in _PARTS]
    builder = [_File(f"support/wire/builder/{part}.py") for part in _BUILDER_PARTS]
    wanted = _mentioned([d for part in parts for d in part.definitions])
    needed = _needed([d for part in builder for d in part.definitions], wanted)
    for part in builder:
        part.definitions = [d for d in part.definitions if d in needed]
    files = [*builder, *parts]
    definitions = [d for file in files for d in file.definitions]
    used = _mentioned(definitions)
    imports = {n: i for file in files for n, i in file.imports.items() if n in used}
    names = [*imports, *(name for d in definitions for name in d.defines)]
    if len({name.removeprefix("_") for name in names}) != len(names):
        raise AssertionError("two definitions in the support code have one name")
    text, renamed = _import_lines(imports), set(names)
    for file in files:
        text += f"\n\n# {file.title}\n"
        text += "".join(definition.renamed(renamed) for definition in file.definitions)
    return text


def _mentioned(definitions: list[_Definition]) -> set[str]:
    return {name.id for d in definitions for name in d.mentions}


def _needed(definitions: list[_Definition], wanted: set[str]) -> list[_Definition]:
    """The definitions of the wanted names, and of all that those mention in turn."""
    needed = [d for d in definitions if d.defines & wanted]
    more = _mentioned(needed) - wanted
    return _needed(definitions, wanted | more) if more else needed


def _import_lines(imports: dict[str, str]) -> str:
    """Build scripts delete each line with `import flatbuffers`, and add one of their own.

    So the code takes that module from the plain name, which the file's head binds.
    """
    standard, others = "", ""
    lines = (f"{s} as _{name}" for name, s in imports.items() if name != "flatbuffers")
    for line in sorted(lines, key=lambda line: (line.startswith("from"), line)):
        if line.split()[1].partition(".")[0] in sys.stdlib_module_names:
            standard += f"{line}\n"
        else:
            others += f"{line}{_UNTYPED}\n"
    return f"\n{standard}\n{others}\n_flatbuffers = flatbuffers\n"
