"""Compiles targets for `lint`, as far as their faults allow, and checks them."""

from collections.abc import Sequence

from fbsgen.diagnostics import Diagnostic, Report
from fbsgen.frontend.compiler import compile_files
from fbsgen.lint.checking import lint_project
from fbsgen.lint.files import FileSet
from fbsgen.lint.project_rules import Project
from fbsgen.lint.rules import LintSettings
from fbsgen.project.target import Target


def lint_targets(targets: Sequence[Target], settings: LintSettings) -> list[Diagnostic]:
    """The faults and the findings of the targets' own schemas, in reading order."""
    report = Report()
    chosen = frozenset(path for target in targets for path in target.own_schemas())
    file_sets = [_compiled(target, report) for target in targets]
    findings = lint_project(Project(file_sets, chosen), settings)
    everything = dict.fromkeys((*report.diagnostics, *findings))
    return sorted(everything, key=lambda item: item.position)


def _compiled(target: Target, report: Report) -> FileSet:
    files, paths = FileSet(), target.own_schemas()
    with report:
        compile_files(
            paths, target.search_path, target.folders, target.provider, files.add
        )
    return files
