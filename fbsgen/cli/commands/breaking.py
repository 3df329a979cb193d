"""The command `breaking`."""

from __future__ import annotations

import os
import sys
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from functools import cache, partial
from typing import TYPE_CHECKING

from fbsgen.cli.common import arguments
from fbsgen.cli.common.findings import add_format, print_findings
from fbsgen.diagnostics import Diagnostic, printable
from fbsgen.frontend.paths import absolute

if TYPE_CHECKING:
    from fbsgen.breaking.version import Version
    from fbsgen.project.target import Target

SUMMARY = "find the changes that break stored data or code"


def add_arguments(parser: ArgumentParser) -> None:
    arguments.add_paths(parser)
    parser.add_argument(
        "--against",
        required=True,
        metavar="OLD",
        help="a schema file, a folder or a git revision",
    )
    parser.add_argument(
        "--source", action="store_true", help="also fail when only Python code breaks"
    )
    add_format(parser)


def run(options: Namespace) -> int:
    return print_findings(_find, options)


def _find(options: Namespace) -> list[Diagnostic]:
    from fbsgen.breaking.comparison import compare
    from fbsgen.cli.common.targets import chosen_config, chosen_targets
    from fbsgen.lint.rules import WAIVABLE
    from fbsgen.project.sharing import check_extern_folders
    from fbsgen.waivers import Waivers

    targets = chosen_targets(options)
    for target in targets:
        check_extern_folders(target)
    ignored = chosen_config(options).ignored_rules
    old, new = _versions(options.against, targets)
    waivers_of = cache(partial(Waivers, known=WAIVABLE))
    found = compare(old, new, waivers_of)
    findings = [item for item in found if item.rule and item.rule.id not in ignored]
    if options.source:
        findings = [replace(item, severity="error") for item in findings]
    # A faulty waiver in the old version, or in another's file, is not the user's to mend.
    chosen = [file for path, file in new.schema.files.items() if path in new.chosen]
    faults = [fault for file in chosen for fault in waivers_of(file.span.source).faults]
    return faults + findings


def _versions(against: str, targets: list[Target]) -> tuple[Version, Version]:
    from fbsgen.project.versions.compiling import version_of
    from fbsgen.project.versions.from_folder import version_in
    from fbsgen.project.versions.from_revision import is_checked_out, version_at

    new = today = version_of(targets)
    if os.path.exists(against):
        return version_in(absolute(against), targets, today), new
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
    print(f"note: {printable(text)}", file=sys.stderr)
