"""Turns the syntax trees of one unit into the IR of its files."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from fbsgen import ir
from fbsgen.diagnostics import Span, fault
from fbsgen.frontend import syntax
from fbsgen.frontend.attributes import Attributes
from fbsgen.frontend.compounds import build_compound, check_table_sizes
from fbsgen.frontend.context import Context, claim, declaration_parts, node_parts
from fbsgen.frontend.enums import build_enum
from fbsgen.frontend.loader import Parsed, Unit
from fbsgen.frontend.scope import Declared, Scope
from fbsgen.frontend.symbols import Binder, Symbols

_Built = ir.Enum | ir.Table | ir.Struct | ir.Service


@dataclass(frozen=True)
class _Step:
    """Files that were resolved together, and the scope's checkpoint before them."""

    checkpoint: list[int]
    files: list[ir.File]
    symbols: Symbols
    has_errors: bool


class Resolver:
    """Resolves units one after another.

    A file's meaning depends on the files before it. Many units start with the same
    ones, so the work on those is kept, and only the rest is undone.
    """

    def __init__(self) -> None:
        self._scope = Scope()
        self._steps: list[_Step] = []

    def resolve(self, unit: Unit) -> list[ir.File]:
        """Faults go to the unit's report; if there are any, the result is partial."""
        done = self._keep_common_prefix(unit)
        while done < len(unit.files):
            checkpoint = self._scope.checkpoint()
            context, files = self._resolve_next(unit.files[done:], unit)
            # This check is no part of the step. Else the cache would take the step
            # again whenever a struct in one of its tables changes size.
            check_table_sizes(files, context)
            has_errors = bool(unit.report.diagnostics)
            self._steps.append(_Step(checkpoint, files, context.symbols, has_errors))
            done += len(files)
        return [file for step in self._steps for file in step.files]

    def symbols(self) -> Symbols:
        """What the last unit resolved declares, and what each name in it means."""
        merged = Symbols()
        for step in self._steps:
            merged.add(step.symbols)
        return merged

    def attributes(self) -> dict[str, syntax.Name | None]:
        """The attributes of the last unit resolved, as `Scope.attributes` has them."""
        return dict(self._scope.attributes)

    def _resolve_next(
        self, remaining: list[Parsed], unit: Unit
    ) -> tuple[Context, list[ir.File]]:
        """Take one step. The cache of `generate` overrides this."""
        return self._resolve_afresh(iter(remaining), unit)

    def _resolve_afresh(
        self, remaining: Iterator[Parsed], unit: Unit
    ) -> tuple[Context, list[ir.File]]:
        symbols = Binder(self._scope, unit).bind(remaining)
        context = Context(symbols, self._scope, unit.report)
        return context, build_files(context, unit)

    def _keep_common_prefix(self, unit: Unit) -> int:
        """Undo the steps that this unit does not start with; count the files kept."""
        kept = 0
        for index, step in enumerate(self._steps):
            wanted = unit.files[kept : kept + len(step.files)]
            is_same = step.symbols.files == wanted and all(
                built.includes == _includes(file, unit)
                for built, file in zip(step.files, wanted, strict=True)
            )
            if step.has_errors or not is_same:
                self._scope.roll_back(step.checkpoint)
                del self._steps[index:]
                break
            kept += len(step.files)
        return kept


def _includes(file: Parsed, unit: Unit) -> tuple[Path, ...]:
    return tuple(dict.fromkeys(unit.includes[file.path]))


def build_files(context: Context, unit: Unit) -> list[ir.File]:
    """The IR of the files whose names the context has bound.

    It is sound only once `check_table_sizes` has passed it too.
    """
    built: dict[Path, list[_Built]] = defaultdict(list)
    for declared in context.symbols.declarations:
        with context.report:
            built[declared.file].append(_declaration(declared, context))
    return [_file(f, built[f.path], unit, context) for f in context.symbols.files]


def _declaration(declared: Declared, context: Context) -> _Built:
    node = declared.node
    if isinstance(node, syntax.Compound):
        return build_compound(node, declared, context)
    if isinstance(node, syntax.Service):
        return _service(node, declared, context)
    return build_enum(node, declared, context)


def _service(node: syntax.Service, declared: Declared, context: Context) -> ir.Service:
    calls = []
    taken: dict[str, syntax.Name] = {}
    for item in node.calls:
        with context.report:
            claim(item.name, item.name.text, taken)
            call = ir.Call(
                **node_parts(item, Attributes(item, context.report)),
                request=context.table(item.request, "a request"),
                response=context.table(item.response, "a response"),
            )
            calls.append(call)
    parts = declaration_parts(declared, Attributes(node, context.report))
    return ir.Service(**parts, calls=tuple(calls))


def _file(
    file: Parsed, declarations: list[_Built], unit: Unit, context: Context
) -> ir.File:
    """If a setting such as `root_type` is repeated, each is checked and the last wins."""
    tree = file.tree
    start = Span(tree.source, 0, 0)
    root_type, root_span = None, start
    roots = tree.arguments_of("root_type")
    for name in roots:
        with context.report:
            root_type, root_span = context.table(name, "the root type"), name.span
    identifier, identifier_span = None, start
    for name in tree.arguments_of("file_identifier"):
        with context.report:
            identifier, identifier_span = _identifier(name), name.span
    for brace in () if roots else tree.arguments_of("data"):
        context.report.error(brace.span, "a data object needs a root_type above it")
    extensions = tree.arguments_of("file_extension")
    return ir.File(
        path=file.path,
        span=start,
        includes=_includes(file, unit),
        types=tuple(d for d in declarations if not isinstance(d, ir.Service)),
        services=tuple(d for d in declarations if isinstance(d, ir.Service)),
        root_type=root_type,
        root_span=root_span,
        identifier=identifier,
        identifier_span=identifier_span,
        extension=extensions[-1].text if extensions else None,
    )


def _identifier(name: syntax.Name) -> bytes:
    identifier = name.text.encode(errors="replace")
    if len(identifier) != 4:
        message = f"a file identifier takes exactly 4 bytes, not {len(identifier)}"
        raise fault(name.span, message)
    return identifier
