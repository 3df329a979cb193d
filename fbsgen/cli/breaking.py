"""The command `breaking`."""

from __future__ import annotations

import json
import os
import sys
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from typing import TYPE_CHECKING

from fbsgen.cli import arguments
from fbsgen.diagnostics import diagnose
from fbsgen.frontend.paths import absolute

if TYPE_CHECKING:
    from fbsgen.breaking.findings import Finding
    from fbsgen.breaking.version import Version
    from fbsgen.project.target import Target

SUMMARY = "find the changes that break stored data or code"


def add_arguments(parser: ArgumentParser) -> None:
    arguments.add_include(parser)
    arguments.add_paths(parser)
    arguments.add_extern(parser)
    parser.add_argument(
        "--against",
        required=True,
        metavar="OLD",
        help="a schema file, a folder or a git revision",
    )
    parser.add_argument(
        "--source", action="store_true", help="also fail when only Python code breaks"
    )
    parser.add_argument("--format", choices=("text", "json"), default="text")


def run(options: Namespace) -> int:
    from fbsgen.breaking.comparison import compare
    from fbsgen.cli.targets import chosen_config, chosen_targets
    from fbsgen.project.sharing import check_extern_folders
    from fbsgen.project.versions import version_of

    targets = chosen_targets(options)
    for target in targets:
        check_extern_folders(target)
    ignored = chosen_config(options).ignored_rules
    new = version_of(targets)
    found = compare(_old_version(options.against, targets), new)
    findings = [finding for finding in found if finding.rule.id not in ignored]
    severities = [
        "error" if finding.rule.breaks_wire or options.source else "warning"
        for finding in findings
    ]
    pairs = list(zip(findings, severities, strict=True))
    if options.format == "json":
        print(json.dumps([_as_json(*pair) for pair in pairs], indent=2))
    else:
        for pair in pairs:
            print(_as_text(*pair))
    return int("error" in severities)


def _old_version(against: str, targets: list[Target]) -> Version:
    from fbsgen.project.versions import version_at, version_in

    if not os.path.exists(against):
        old = version_at(against, targets)
        if not old.sources:
            print(f"note: {against} has none of these schemas", file=sys.stderr)
        return old
    return version_in(absolute(against), targets)


def _as_text(finding: Finding, severity: str) -> str:
    message = f"{finding.message} [{finding.rule.id}]"
    diagnostic = diagnose(finding.span, message, finding.rule.effect)
    return str(replace(diagnostic, severity=severity))


def _as_json(finding: Finding, severity: str) -> dict[str, object]:
    return {
        "rule": finding.rule.id,
        "kind": "wire" if finding.rule.breaks_wire else "source",
        "severity": severity,
        "file": finding.span.source.name,
        "line": finding.span.line,
        "column": finding.span.column,
        "message": finding.message,
        "effect": finding.rule.effect,
    }
