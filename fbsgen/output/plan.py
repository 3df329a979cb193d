"""Works out what must change in an output folder, and changes nothing."""

import os
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

from fbsgen.codegen.common import header
from fbsgen.codegen.common.identifiers import SUPPORT_PACKAGE
from fbsgen.diagnostics import Diagnostic, SchemaError, file_error
from fbsgen.frontend.paths import display_name
from fbsgen.output.files import read_text
from fbsgen.output.ownership import (
    Ownership,
    Run,
    check_no_other_output_holds,
    held_by_other_outputs,
)
from fbsgen.output.record import RECORDS, Claim, digest, has_conflict

_INIT = "__init__.py"
_SUBPACKAGE_INIT = f"{header.SUPPORT}\n"
_CLASS = re.compile(r"^class (\w+)", re.MULTILINE)
TEMP_SUFFIX = ".fbsgen-staged"

_OVERWRITTEN = "its edits by hand were overwritten"
_KEPT = "edited by hand, so it stays, though no longer generated: delete or move it"
_UNCLAIMED = "no run on record makes this module: delete it, or repeat the run that did"
_SHARED = "another run includes a schema of this name, and its module was replaced"


@dataclass(frozen=True)
class Change:
    """`old` is None for a missing file, and `new` is None for an extra one."""

    path: Path
    old: str | None
    new: str | None


@dataclass
class Plan:
    changes: list[Change] = field(default_factory=list)
    # Changes to the folder's records, which follow all others.
    records: list[Change] = field(default_factory=list)
    # False if the records lack one of the run's files as it is, or hold a conflict.
    is_recorded: bool = True
    # Extra files that may hold someone's work, so that only a person removes them.
    kept: list[Change] = field(default_factory=list)
    warnings: dict[Path, str] = field(default_factory=dict)
    # Left behind by a run that was killed.
    stale_temp_files: list[Path] = field(default_factory=list)


def plan_package(folder: Path, files: Mapping[PurePosixPath, str], run: Run) -> Plan:
    wanted = {folder / path: text for path, text in files.items()}
    inits = {folder / parent / _INIT for path in files for parent in path.parents}
    plan = plan_files(wanted, header.is_generated)
    ownership = Ownership(folder, run)
    check_no_other_output_holds(folder, wanted)
    written = {folder / file: found for file, found in ownership.digests.items()}
    held = {folder / file for file in ownership.held}
    claims = {(folder / file, c.schema) for file, c in ownership.claims_of_others()}
    claimed = {path for path, _ in claims}
    _check_no_other_schema_owns(plan, written.keys() - claimed)
    for change in plan.changes:
        if (change.path, None) in claims and header.source_of(change.old or ""):
            _check_is_same_include(change)
            plan.warnings[change.path] = _SHARED

    def is_edited(path: Path, text: str | None) -> bool:
        return (
            text is not None and path in written and digest(text) not in written[path]
        )

    edited = (c.path for c in plan.changes if is_edited(c.path, c.old))
    plan.warnings |= dict.fromkeys(edited, _OVERWRITTEN)
    plan.changes += missing_inits(
        {
            init.parent: "" if init.parent == folder else _SUBPACKAGE_INIT
            for init in inits - wanted.keys()
        }
    )
    needed = inits | wanted.keys()
    others = [path for path in _package_files(folder, needed) if path not in needed]
    plan.stale_temp_files = [path for path in others if path.name.endswith(TEMP_SUFFIX)]
    # Releases that kept no record left a support too, and it cannot stay.
    support = folder / SUPPORT_PACKAGE
    old_support = {p for p in others if p.is_relative_to(support) and p.suffix == ".py"}
    extra = {}
    for path in sorted((written.keys() | old_support) - held - needed):
        old = read_text(path) if os.path.isfile(path) else None
        if old and header.is_generated(old):
            if is_edited(path, old):
                plan.kept.append(Change(path, old, None))
                plan.warnings[path] = _KEPT
            else:
                extra[path] = old
    extra |= _emptied_packages(others, extra)
    _check_no_package_hides_a_module(wanted, inits - {folder / _INIT}, extra)
    plan.changes += [Change(path, old, None) for path, old in extra.items()]
    plan.records = _record_changes(folder, run, ownership, {c.path for c in plan.kept})
    loose = set(others) - claimed - extra.keys() - plan.warnings.keys()
    unclaimed = list(_unclaimed_modules(folder, loose, wanted, claimed))
    plan.warnings |= {change.path: _UNCLAIMED for change in unclaimed}
    # A command line may be one of several, of which some have no record yet.
    if run.is_complete:
        plan.kept += [change for change in unclaimed if change.path not in held]
    plan.is_recorded = ownership.is_recorded() and not any(
        has_conflict(change.old or "") for change in plan.records
    )
    return plan


def _unclaimed_modules(
    folder: Path, paths: set[Path], wanted: Mapping[Path, str], claimed: set[Path]
) -> Iterator[Change]:
    """The generated modules among these files, less the copies of living ones."""
    paths = paths - {path for path, _ in held_by_other_outputs(folder, paths)}
    texts = {p: read_text(p) or "" for p in paths if p.suffix == ".py" and p.is_file()}
    sources = {p: source for p in texts if (source := header.source_of(texts[p]))}
    if sources:
        living = [*wanted.values(), *(read_text(path) or "" for path in claimed)]
        copied = set(map(header.source_of, living))
        for path in sorted(sources):
            if sources[path] not in copied or path.stem.endswith("_grpc"):
                yield Change(path, texts[path], None)


def _record_changes(
    folder: Path, run: Run, ownership: Ownership, kept: set[Path]
) -> list[Change]:
    # An edited file stays on record, so that it is reported until someone sees to it.
    claims = {
        file: Claim(frozenset(digests))
        for file, digests in ownership.digests.items()
        if folder / file in kept
    }
    own = replace(run.record, claims={**claims, **run.record.claims})
    after = ownership.others | {own.path_in(folder): own}
    changes = [
        Change(path, read_text(path), after[path].text() if path in after else None)
        for path in sorted(ownership.before.keys() | after.keys())
    ]
    return [change for change in changes if change.old != change.new]


def plan_files(wanted: Mapping[Path, str], may_replace: Callable[[str], bool]) -> Plan:
    plan, in_the_way = Plan(), []
    for path, new in wanted.items():
        old = read_text(path)
        if old is not None and not may_replace(old):
            message = "fbsgen did not write this file, and will not overwrite it"
            hint = "move it away, or choose another output folder"
            in_the_way.append(Diagnostic(display_name(path), message, hint=hint))
        elif old != new:
            plan.changes.append(Change(path, old, new))
    if in_the_way:
        raise SchemaError(in_the_way)
    return plan


def missing_inits(texts: Mapping[Path, str]) -> list[Change]:
    """An `__init__.py` for each of these folders that has none."""
    inits = sorted((folder / _INIT, text) for folder, text in texts.items())
    return [
        Change(path, None, text) for path, text in inits if not os.path.lexists(path)
    ]


def _package_files(folder: Path, kept: set[Path]) -> Iterator[Path]:
    """The files of the package, without those of another one inside its folder."""
    ours = {path.parent for path in kept} | {folder / RECORDS}
    for parent, folders, names in os.walk(folder):
        here = Path(parent)
        folders[:] = sorted(
            name
            for name in folders
            if here / name in ours
            or os.path.exists(here / name / _INIT)
            and not os.path.exists(here / name / SUPPORT_PACKAGE)
        )
        yield from (here / name for name in sorted(names))


def _emptied_packages(others: list[Path], extra: Mapping[Path, str]) -> dict[Path, str]:
    """Our own `__init__.py` goes with the last module of its folder."""
    inits = {p for p in others if p.name == _INIT and read_text(p) == _SUBPACKAGE_INIT}
    staying = (p for p in others if p not in extra and p not in inits)
    in_use = {parent for path in staying for parent in path.parents}
    emptied = [init for init in inits if init.parent not in in_use]
    return dict.fromkeys(sorted(emptied, key=lambda p: -len(p.parts)), _SUBPACKAGE_INIT)


def _check_no_other_schema_owns(plan: Plan, ours: set[Path]) -> None:
    """Where no record says whose a module is, its header may still tell."""
    for change in plan.changes:
        old, new = (header.source_of(text or "") for text in (change.old, change.new))
        if old and old != new and change.path not in ours:
            message = f"'{old}' and '{new}' both become this module"
            hint = "rename one of them; if the first is gone, delete the module"
            raise file_error(display_name(change.path), message, hint)


def _check_is_same_include(change: Change) -> None:
    """A far include has no location on record, so it is known by its types."""
    old, new = (set(_CLASS.findall(text or "")) for text in (change.old, change.new))
    if old and old.isdisjoint(new):
        raise file_error(
            display_name(change.path),
            f"another run includes a '{header.source_of(change.old or '')}' with"
            " other types, and both become this module",
            "rename one of them; if they are one schema, delete the module",
        )


def _check_no_package_hides_a_module(
    wanted: Mapping[Path, str], inits: set[Path], extra: Mapping[Path, str]
) -> None:
    pairs = [(path, path.with_suffix("") / _INIT) for path in wanted]
    pairs += [(init.parent.with_suffix(".py"), init) for init in sorted(inits)]
    for module, init in pairs:
        other = init if module in wanted else module
        if os.path.exists(other) and other not in extra:
            message = (
                f"the package {init.parent.name} would hide the module {module.name}"
            )
            raise file_error(display_name(other), message, "move it away")
