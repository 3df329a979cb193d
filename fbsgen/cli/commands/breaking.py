"""The command `breaking`."""

from __future__ import annotations

import json
import os
import sys
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from typing import TYPE_CHECKING

from fbsgen.cli.common import arguments
from fbsgen.diagnostics import diagnose
from fbsgen.frontend.paths import absolute, display_name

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
    from fbsgen.cli.common.targets import chosen_config, chosen_targets
    from fbsgen.project.sharing import check_extern_folders

    targets = chosen_targets(options)
    for target in targets:
        check_extern_folders(target)
    ignored = chosen_config(options).ignored_rules
    found = compare(*_versions(options.against, targets))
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


def _versions(against: str, targets: list[Target]) -> tuple[Version, Version]:
    from fbsgen.project.revisions import is_checked_out, version_at
    from fbsgen.project.versions import version_in, version_of

    new = today = version_of(targets)
    if os.path.exists(against):
        old = version_in(absolute(against), targets)
        for path in sorted(old.sources.keys() & new.sources.keys()):
            is_named = path.is_relative_to(absolute(against))
            if not (is_named or path in old.extern or path in old.stand_ins):
                _note(f"both versions read {display_name(path)}")
        return old, new
    # pre-commit sets these for a push, and for `run --from-ref A --to-ref B`.
    start, end = map(os.environ.get, ("PRE_COMMIT_FROM_REF", "PRE_COMMIT_TO_REF"))
    if start and end:
        against = start if against == "HEAD" else against
        if not is_checked_out(end, targets):
            new = version_at(end, targets, today)
    old = version_at(against, targets, today)
    if not old.sources:
        _note(f"{against} has none of these schemas")
    return old, new


def _note(text: str) -> None:
    print(f"note: {text}", file=sys.stderr)


def _as_text(finding: Finding, severity: str) -> str:
    message = f"{finding.message} [{finding.rule.id}]"
    diagnostic = diagnose(finding.span, message, finding.rule.effect)
    return str(replace(diagnostic, severity=severity))


def _as_json(finding: Finding, severity: str) -> dict[str, object]:
    place = diagnose(finding.span, finding.message)
    return {
        "rule": finding.rule.id,
        "kind": "wire" if finding.rule.breaks_wire else "source",
        "severity": severity,
        "file": place.file,
        "line": place.line,
        "column": place.column,
        "message": finding.message,
        "effect": finding.rule.effect,
    }
