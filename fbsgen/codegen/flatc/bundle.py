"""Joins the support code into one text, with what it needs of the main mode's.

Every top-level name gets a leading underscore, because under --gen-onefile the text
shares a module with the schema's types. The source is cut and renamed where it
stands, so its comments and layout are kept.
"""

import ast
import functools
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import resources

from fbsgen.codegen.common.wrapping import DEFAULT_LINE_LENGTH, wrap

_BUILDER = "support/wire/builder.py"
_BUILDER_TITLE = "The only code that knows the insides of `flatbuffers.Builder`."
# In the order of their imports.
_PARTS = ("lazy", "scalars", "reading", "unpacking", "writing", "vectors", "structs")
_SIGNATURE = re.compile(r"^ *def .*:$", re.MULTILINE)
_UNTYPED = "  # type: ignore[import-untyped, unused-ignore]"


@dataclass(frozen=True)
class _Definition:
    """A top-level statement, and the comments and blank lines above it."""

    node: ast.stmt
    lines: list[str]

    @functools.cached_property
    def defines(self) -> set[str]:
        if isinstance(self.node, ast.FunctionDef | ast.ClassDef):
            return {self.node.name}
        return {n.id for n in self.mentions if isinstance(n.ctx, ast.Store)}

    @functools.cached_property
    def mentions(self) -> list[ast.Name]:
        return [node for node in ast.walk(self.node) if isinstance(node, ast.Name)]


@dataclass(frozen=True)
class _File:
    title: str
    # By the name that it binds: the module, and the statement up to its `as`.
    imports: dict[str, tuple[str, str]]
    definitions: list[_Definition]


@functools.cache
def support_code() -> str:
    """The imports and the definitions, to follow a module's own head."""
    parts = [_read(f"codegen/flatc/support/{part}.py") for part in _PARTS]
    builder = _read(_BUILDER)
    wanted = _mentioned([d for part in parts for d in part.definitions])
    needed = _needed(builder.definitions, wanted)
    files = [_File(_BUILDER_TITLE, builder.imports, needed), *parts]
    definitions = [d for file in files for d in file.definitions]
    used = _mentioned(definitions)
    imports = {n: i for file in files for n, i in file.imports.items() if n in used}
    names = [*imports, *(name for d in definitions for name in d.defines)]
    renames = {name: name if name[0] == "_" else f"_{name}" for name in names}
    if len(set(renames.values())) != len(names):
        raise AssertionError("two definitions in the support code have one name")
    sections = "\n\n".join(_section(file, renames) for file in files)
    return f"\n{_import_lines(imports, renames)}\n{sections}"


def _read(path: str) -> _File:
    source = resources.files("fbsgen").joinpath(path).read_text("utf-8")
    module, lines = ast.parse(source), source.splitlines()
    file = _File(ast.get_docstring(module) or "", {}, [])
    docstring, *statements = module.body
    start = docstring.end_lineno
    for node in statements:
        if isinstance(node, ast.Import | ast.ImportFrom):
            file.imports.update(_outside_imports(node))
        else:
            file.definitions.append(_Definition(node, lines[start : node.end_lineno]))
        start = node.end_lineno
    return file


def _outside_imports(
    node: ast.Import | ast.ImportFrom,
) -> Iterator[tuple[str, tuple[str, str]]]:
    """What comes from fbsgen needs no import: it is in the bundle."""
    for alias in node.names:
        module, statement = alias.name, f"import {alias.name}"
        if isinstance(node, ast.ImportFrom):
            module, statement = str(node.module), f"from {node.module} {statement}"
        if not module.startswith("fbsgen."):
            yield alias.asname or alias.name, (module, statement)


def _mentioned(definitions: list[_Definition]) -> set[str]:
    return {name.id for d in definitions for name in d.mentions}


def _needed(definitions: list[_Definition], wanted: set[str]) -> list[_Definition]:
    """The definitions of the wanted names, and of all that those mention in turn."""
    needed = [d for d in definitions if d.defines & wanted]
    more = _mentioned(needed) - wanted
    return _needed(definitions, wanted | more) if more else needed


def _import_lines(imports: dict[str, tuple[str, str]], renames: dict[str, str]) -> str:
    standard, others = [], []
    for name, (module, statement) in imports.items():
        line = f"{statement} as {renames[name]}"
        if module.partition(".")[0] in sys.stdlib_module_names:
            standard.append(f"{line}\n")
        else:
            others.append(f"{line}{_UNTYPED}\n")
    return "\n".join(
        "".join(sorted(group, key=lambda line: (line.startswith("from"), line)))
        for group in (standard, others)
    )


def _section(file: _File, renames: dict[str, str]) -> str:
    """A file's definitions under its title, spaced as black does."""
    text, follows_block = f"# {file.title}\n", True
    for definition in file.definitions:
        is_block = isinstance(definition.node, ast.FunctionDef | ast.ClassDef)
        blanks = 2 if is_block or follows_block else int(not definition.lines[0])
        text += "\n" * blanks + _fitted(_renamed(definition, renames))
        follows_block = is_block
    return text


def _renamed(definition: _Definition, renames: dict[str, str]) -> str:
    node, lines = definition.node, [line.encode() for line in definition.lines]
    first = (node.end_lineno or 0) - len(lines) + 1
    spots = [(name.lineno, name.col_offset, name.id) for name in definition.mentions]
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        keyword = "def " if isinstance(node, ast.FunctionDef) else "class "
        spots.append((node.lineno, len(keyword), node.name))
    for inner in ast.walk(node):
        if isinstance(inner, ast.arg) and inner.arg in renames:
            raise AssertionError(f"the parameter {inner.arg} hides a top-level name")
    for number, column, name in sorted(spots, reverse=True):
        if renames.get(name, name) != name:
            line = lines[number - first]
            # Before Python 3.12, a position within an f-string can be wrong.
            if not line.startswith(name.encode(), column):
                raise AssertionError(f"{name} cannot be renamed in {line!r}")
            lines[number - first] = line[:column] + b"_" + line[column:]
    return b"\n".join(lines).decode().lstrip("\n") + "\n"


def _fitted(code: str) -> str:
    """Black is slow, so it only sees a definition that the new names made too wide."""
    code = _SIGNATURE.sub(lambda line: wrap(line[0], DEFAULT_LINE_LENGTH), code)
    if max(map(len, code.splitlines())) <= DEFAULT_LINE_LENGTH:
        return code
    import black

    mode = black.Mode({black.TargetVersion.PY310})  # type: ignore[attr-defined]
    return black.format_str(code, mode=mode)
