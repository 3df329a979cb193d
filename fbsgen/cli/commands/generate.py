"""The command `generate`."""

from __future__ import annotations

import difflib
import os
import sys
from argparse import ArgumentParser, Namespace
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from fbsgen.cli.common import arguments
from fbsgen.cli.common.collector import collector_paused
from fbsgen.diagnostics import file_error, printable
from fbsgen.frontend.paths import absolute, display_name

if TYPE_CHECKING:
    from fbsgen.output.plan import Change, Plan
    from fbsgen.project.pipeline import Build

SUMMARY = "write the Python package"


def add_arguments(parser: ArgumentParser) -> None:
    arguments.add_paths(parser)
    parser.add_argument(
        "-o", dest="output", metavar="DIR", help="where to write (default: generated)"
    )
    parser.add_argument(
        "--support",
        type=arguments.package_name,
        metavar="PACKAGE",
        help="use this package's fbs_support (default: the first extern's, or a copy)",
    )
    switches = {
        "--check": "write nothing; list what is out of date, and fail if anything is",
        "--diff": "as --check, and show the differences",
        "--hook": "fail if a file changed, or has not been added to git",
        "--no-cache": "neither read nor write the cache of earlier runs",
    }
    arguments.add_switches(parser, switches)
    parser.add_argument(
        "--depfile", metavar="FILE", help="write dependencies for Make and Ninja"
    )


def run(options: Namespace) -> int:
    from fbsgen.cli.common.targets import chosen_targets
    from fbsgen.project import pipeline
    from fbsgen.project.cache.generator import caching_generator
    from fbsgen.project.modules import FRESH

    checking = options.check or options.diff
    chosen = nullcontext(FRESH) if options.no_cache else caching_generator()
    with collector_paused(), chosen as generator:
        targets = chosen_targets(options, options.output, options.support, generator)
        with pipeline.prepared(targets, not checking, generator) as builds:
            if not checking:
                _write(builds, options.depfile)
    changes = [c for build in builds for c in _listed_changes(build.plan, checking)]
    changes.sort(key=lambda change: change.path)
    if not checking:
        for warning in pipeline.warnings_of(builds):
            print(warning, file=sys.stderr)
    for change in changes:
        if checking or options.hook or change.new is None:
            _show(change, checking, options.diff)
    failed = bool(changes) and (checking or options.hook)
    if options.hook and not failed:
        for path in _untracked(builds):
            print(f"not added to git: {printable(display_name(path))}")
            failed = True
    return int(failed)


def _write(builds: list[Build], depfile_name: str | None) -> None:
    from fbsgen.output.apply import apply
    from fbsgen.project.depfile import depfile_of

    also = {}
    if depfile_name:
        depfile = absolute(depfile_name)
        _check_depfile(depfile, builds)
        also[depfile] = os.fsencode(depfile_of(builds))
    apply(*(build.plan for build in builds), also=also)


def _listed_changes(plan: Plan, checking: bool) -> list[Change]:
    """Manifests change whenever files do, so they are listed only if nothing else is."""
    changes = plan.changes + plan.kept if checking else plan.changes
    if changes or plan.manifests_are_sound:
        return changes
    return plan.manifests


def _check_depfile(depfile: Path, builds: list[Build]) -> None:
    from fbsgen.output.plan import check_not_inputs

    for build in builds:
        config = [build.target.config] if build.target.config else []
        check_not_inputs([depfile], [*build.schemas, *config])
        if os.path.realpath(depfile) in map(os.path.realpath, build.outputs):
            message = "this file is part of the package, and cannot be the depfile"
            raise file_error(display_name(depfile), message, "choose another name")


def _show(change: Change, checking: bool, with_diff: bool) -> None:
    if change.old is None:
        word = "missing" if checking else "created"
    elif change.new is None:
        word = "extra" if checking else "removed"
    else:
        word = "changed" if checking else "updated"
    name = printable(display_name(change.path))
    print(f"{word}: {name}")
    if with_diff:
        old, new = ((text or "").splitlines() for text in (change.old, change.new))
        for line in difflib.unified_diff(old, new, name, name, lineterm=""):
            print(line)


def _untracked(builds: list[Build]) -> list[Path]:
    """Return the schemas and outputs that git lacks.

    The hook fails once when it creates a file. Without this check its next run would
    pass, and the commit would go in without that file.
    """
    from fbsgen.project.git import Repository

    repository = Repository.around(Path.cwd())
    if repository is None:
        return []
    files = {path for build in builds for path in (*build.schemas, *build.outputs)}
    return repository.untracked(files)
