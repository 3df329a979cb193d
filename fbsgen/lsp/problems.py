"""The diagnostics of an open file, and the quick fixes for them."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from lsprotocol import types

from fbsgen.diagnostics import (
    Diagnostic,
    SchemaError,
    Span,
    Suggestion,
    diagnose,
    printable,
)
from fbsgen.frontend.loader import Unit
from fbsgen.lint.checking import lint_project
from fbsgen.lint.files import FileSet
from fbsgen.lint.project_rules import Project
from fbsgen.lsp.places import FILE_START, Places
from fbsgen.lsp.snapshot import Snapshot, View


def problems_of(snapshot: Snapshot) -> list[Diagnostic]:
    """The document's faults and findings. It also notes which files they rest on."""
    document = snapshot.document
    try:
        view = snapshot.view()
    except SchemaError as error:
        return list(error.diagnostics)
    name, unit = view.file.tree.source.name, view.analysis.unit
    found = [
        *_config_warnings(view),
        *(fault for fault in view.analysis.diagnostics if fault.file == name),
        *_faulty_includes(view),
        *_findings(view),
    ]
    read = {snapshot.files.real_path(file.path) for file in unit.files}
    document.dependencies = None if snapshot.has_searched else read
    return list(dict.fromkeys(found))


def _config_warnings(view: View) -> Iterator[Diagnostic]:
    """Editors seldom show the faults of a file that is not open, so the schema says it."""
    start = Span(view.file.tree.source, 0, 0)
    for fault in view.snapshot.settings_of(view.snapshot.document.path).faults[:1]:
        message = f"the config is not used: {summary(fault)}"
        yield replace(diagnose(start, message), severity="warning")


def _faulty_includes(view: View) -> Iterator[Diagnostic]:
    """Mark each include that leads to a fault, with the first such fault.

    The user needs to know, as a fault there may hide faults in this file.
    """
    unit, own = view.analysis.unit, view.file.tree.source.name
    faults = [fault for fault in view.analysis.diagnostics if fault.file != own]
    for include in view.file.tree.arguments_of("include") if faults else ():
        if include in unit.include_targets:
            reached = _reached_from(unit.include_targets[include], unit)
            if fault := next((f for f in faults if Path(f.file) in reached), None):
                yield diagnose(include.span, f"in an included file: {summary(fault)}")


def _reached_from(start: Path, unit: Unit) -> set[Path]:
    reached, waiting = set(), [start]
    while waiting:
        if (path := waiting.pop()) not in reached:
            reached.add(path)
            waiting += unit.includes.get(path, ())
    return reached


def _findings(view: View) -> list[Diagnostic]:
    """What lint finds in the document, given the files that it includes."""
    snapshot, document = view.snapshot, view.snapshot.document
    # A file whose IR is still the very same object has not changed, so what lint
    # gathered about it at the last edit is kept.
    files, models = FileSet(), view.analysis.schema.files
    for path, file in document.linted.files.items():
        if models.get(path) is file.model:
            files.files[path] = file
    files.add(view.analysis)
    document.linted = files

    project = Project([files], frozenset([view.file.path]))
    return lint_project(project, snapshot.settings_of(document.path).config.lint)


def summary(fault: Diagnostic) -> str:
    """A fault's place and message, on one line."""
    return f"{fault.span or fault.file}: {fault.message}"


def as_lsp(problem: Diagnostic, places: Places) -> types.Diagnostic:
    """Lint's findings are warnings, since they do not stop `generate`."""
    severities = types.DiagnosticSeverity
    is_error = problem.severity == "error" and not problem.rule
    lines = [problem.message, *([f"hint: {problem.hint}"] if problem.hint else [])]
    return types.Diagnostic(
        range=places.range(problem.span) if problem.span else FILE_START,
        message="\n".join(map(printable, lines)),
        severity=severities.Error if is_error else severities.Warning,
        code=problem.rule.id if problem.rule else None,
        source="fbsgen",
    )


def quick_fixes(snapshot: Snapshot, around: types.Range) -> Iterator[types.CodeAction]:
    """The fixes for the problems that a range touches, or else for those on its lines."""
    touched, on_lines = [], []
    for problem in problems_of(snapshot):
        marked = snapshot.places.range(problem.span) if problem.span else FILE_START
        if marked.start <= around.end and around.start <= marked.end:
            touched.append(problem)
        elif around.start.line <= marked.start.line <= around.end.line:
            on_lines.append(problem)
    for problem in touched or on_lines:
        span, hint = problem.span, problem.hint
        if not (span and isinstance(hint, Suggestion)):
            continue
        if word := _place_of(hint.written, span):
            edit = types.TextEdit(snapshot.places.range(word), hint.meant)
            yield types.CodeAction(
                title=f"Change to '{hint.meant}'",
                kind=types.CodeActionKind.QuickFix,
                diagnostics=[as_lsp(problem, snapshot.places)],
                is_preferred=True,
                edit=types.WorkspaceEdit(changes={snapshot.document.uri: [edit]}),
            )


def _place_of(word: str, span: Span) -> Span | None:
    """A span may hold more than the faulty word, such as quotes or other flags."""
    # A dotted name may have spaces around its dots.
    spelled = r"\s*\.\s*".join(map(re.escape, word.split(".")))
    pattern = re.compile(rf"(?<!\w){spelled}(?![\w.])")
    found = pattern.search(span.source.text, span.start, span.end)
    return Span(span.source, *found.span()) if found else None
