"""Runs the rules, and applies the settings and the waivers. It reads no file."""

from collections.abc import Iterator
from dataclasses import replace

from fbsgen.diagnostics import Diagnostic, diagnose
from fbsgen.lint.file_rules import FILE_RULES
from fbsgen.lint.files import Hazard
from fbsgen.lint.project_rules import PROJECT_RULES, Project
from fbsgen.lint.rules import RULES, WAIVABLE, LintSettings
from fbsgen.waivers import Waivers


def lint_project(project: Project, settings: LintSettings) -> list[Diagnostic]:
    """The findings and the faulty waivers of the chosen files, in reading order.

    Files with faults are checked as far as they could be compiled.
    """
    waivers = {
        file.tree.source: Waivers(file.tree.source, WAIVABLE, file.tree)
        for target in project.targets
        for file in project.chosen_in(target)
    }
    found = [fault for own in waivers.values() for fault in own.faults]
    for rule_id in sorted(settings.enabled):
        for span, message, remedy in _hazards(rule_id, project):
            own = waivers.get(span.source)
            if own and not own.cover(rule_id, span):
                finding = diagnose(span, message, remedy)
                found.append(replace(finding, rule=RULES[rule_id]))
    # A file that belongs to two targets gives its findings twice.
    return sorted(dict.fromkeys(found), key=lambda finding: finding.position)


def _hazards(rule_id: str, project: Project) -> Iterator[Hazard]:
    if rule_id in PROJECT_RULES:
        yield from PROJECT_RULES[rule_id](project)
        return
    for target in project.targets:
        for file in project.chosen_in(target):
            yield from FILE_RULES[rule_id](file, target)
