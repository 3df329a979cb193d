"""Plans the changes that bring a generated package up to date."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path, PurePosixPath

from fbsgen.codegen.common import header
from fbsgen.codegen.common.identifiers import SUPPORT_PACKAGE
from fbsgen.diagnostics import SchemaError, file_error
from fbsgen.frontend.paths import display_name
from fbsgen.output import first_release
from fbsgen.output.backups import is_backup, plan_backup
from fbsgen.output.manifest import MANIFESTS, Claim, has_merge_conflict, read_manifests
from fbsgen.output.ownership import Ownership, Run
from fbsgen.output.plan import (
    TEMP_SUFFIX,
    Change,
    Plan,
    missing_files,
    plan_files,
    read_text,
)

_INIT = "__init__.py"
_SUBPACKAGE_INIT = f"{header.SUPPORT}\n"
_CLASS = re.compile(r"^class (\w+)", re.MULTILINE)
_FILE_IDENTIFIER = re.compile(r"""\bidentifier=(b(["']).*?\2)""")

_EDITED = "its edits by hand are kept in {}"
_UNRECORDED = "no record shows whether it was edited, so its old text is kept in {}"
_KEPT = "edited by hand, so it stays, though no longer generated: delete or move it"
_UNCLAIMED = "no run on record makes this module: delete it, or repeat the run that did"
_SHARED = "another run includes a schema of this name, and its module was replaced"


def plan_package(run: Run, files: Mapping[PurePosixPath, str]) -> Plan:
    """Plan to give each file its text, and to remove what no run needs."""
    return _Planner(run, files).plan()


class _Planner:
    def __init__(self, run: Run, files: Mapping[PurePosixPath, str]) -> None:
        self._run = run
        self._folder = folder = run.manifest.folder
        self._wanted = wanted = {folder / path: text for path, text in files.items()}
        self._ownership = Ownership(run)
        self._plan = plan_files(wanted, self._may_replace)
        self._inits = {folder / up / _INIT for path in files for up in path.parents}
        self._needed = self._inits | wanted.keys()
        self._claimed_by_others = {
            path for other in self._ownership.others.values() for path in other.claims
        }

    def plan(self) -> Plan:
        plan = self._plan
        for path, other in _held_by_other_outputs(self._folder, self._wanted).items():
            raise shared_file_error(path, self._folder, other)
        for change in plan.changes:
            self._check_overwriting(change)
        plan.changes += missing_files(
            {
                init: "" if init.parent == self._folder else _SUBPACKAGE_INIT
                for init in self._inits - self._wanted.keys()
            }
        )
        leftovers = [
            path
            for path in self._package_files()
            if path not in self._needed and not is_backup(path)
        ]
        plan.stale_temp_files = [p for p in leftovers if p.name.endswith(TEMP_SUFFIX)]
        removed = self._plan_removals(leftovers)
        self._check_no_package_hides_a_module(removed)
        edited = {change.path for change in plan.kept}
        self._plan_manifests(edited)
        self._warn_of_unclaimed_modules(set(leftovers) - removed - edited)
        return plan

    def _may_replace(self, path: Path, text: str) -> bool:
        was_written = path in self._ownership.written and header.is_on_any_line(text)
        return was_written or header.is_generated(text)

    def _check_overwriting(self, change: Change) -> None:
        """Refuse to replace another schema's module, and keep what a person wrote."""
        path, old, new = change.path, change.old or "", change.new or ""
        first, second = header.source_of(old), header.source_of(new)
        # If the file is not ours alone, its header may show that it has another schema.
        is_ours = (
            path in self._ownership.written and path not in self._claimed_by_others
        )
        if first and first != second and not is_ours:
            message = f"'{first}' and '{second}' both become this module"
            hint = "rename one of them; if the first is gone, delete the module"
            raise file_error(display_name(path), message, hint)
        if first and self._is_claimed_without_location(path):
            # With no location to compare, a type in common marks it as the same schema.
            old_types = set(_CLASS.findall(old))
            if old_types and old_types.isdisjoint(_CLASS.findall(new)):
                raise file_error(
                    display_name(path),
                    f"another run includes a '{first}' with"
                    " other types, and both become this module",
                    "rename one of them; if they are one schema, delete the module",
                )
            self._plan.warnings[path] = _SHARED
        if first and path in self._claimed_by_others:
            self._check_same_identifiers(path, old, new)
        if change.old is not None:
            self._back_up_unless_unedited(path, old)

    def _check_same_identifiers(self, path: Path, old: str, new: str) -> None:
        """Refuse to start sharing a module whose tables we give other identifiers.

        A table may get its identifier from a file that only one of the runs reads.
        """
        differ = _FILE_IDENTIFIER.findall(old) != _FILE_IDENTIFIER.findall(new)
        if differ and self._ownership.is_new_to_us(path):
            raise file_error(
                display_name(path),
                "another run gives a table of this module another file identifier",
                "generate both in one run, or into different folders;"
                " if a schema was edited, repeat the other run first",
            )

    def _back_up_unless_unedited(self, path: Path, text: str) -> None:
        """Plan a backup of a file, unless its text is known to be one that we wrote."""
        if self._ownership.is_edited(path, text):
            warning = _EDITED
        elif path in self._ownership.written or first_release.is_unedited_support(text):
            return
        else:
            warning = _UNRECORDED
        backup = plan_backup(path)
        self._plan.backups.append(backup)
        self._plan.warnings[path] = warning.format(display_name(backup.path))

    def _is_claimed_without_location(self, path: Path) -> bool:
        claims = (other.claims.get(path) for other in self._ownership.others.values())
        return any(claim and claim.schema is None for claim in claims)

    def _package_files(self) -> Iterator[Path]:
        """Yield the package's files, but not those of another output inside it."""
        ours = {path.parent for path in self._needed} | {self._folder / MANIFESTS}

        def is_subpackage(folder: Path) -> bool:
            has_own_support = os.path.exists(folder / SUPPORT_PACKAGE)
            return os.path.exists(folder / _INIT) and not has_own_support

        for parent, folders, names in os.walk(self._folder):
            here = Path(parent)
            below = (here / name for name in sorted(folders))
            folders[:] = [f.name for f in below if f in ours or is_subpackage(f)]
            yield from (here / name for name in sorted(names))

    def _plan_removals(self, leftovers: list[Path]) -> set[Path]:
        """Remove each file that no run needs, unless it was edited. Return those."""
        # Releases from before manifests list their support nowhere, yet it must go.
        support = self._folder / SUPPORT_PACKAGE
        known = {
            p for p in leftovers if p.is_relative_to(support) and p.suffix == ".py"
        }
        known |= self._ownership.written.keys()
        removed = {}
        for path in sorted(known - self._ownership.held - self._needed):
            old = read_text(path) if os.path.isfile(path) else None
            if not (old and self._may_replace(path, old)):
                continue
            if self._ownership.is_edited(path, old):
                self._plan.kept.append(Change(path, old, None))
                self._plan.warnings[path] = _KEPT
            else:
                self._back_up_unless_unedited(path, old)
                removed[path] = old
        staying = {path for path in leftovers if path not in removed}
        removed |= dict.fromkeys(_inits_of_empty_packages(staying), _SUBPACKAGE_INIT)
        self._plan.changes += [Change(path, old, None) for path, old in removed.items()]
        return set(removed)

    def _check_no_package_hides_a_module(self, removed: set[Path]) -> None:
        """Python imports `a/__init__.py` rather than `a.py`, so only one may exist."""
        subpackages = sorted(self._inits - {self._folder / _INIT})
        pairs = [(path, path.with_suffix("") / _INIT) for path in self._wanted]
        pairs += [(init.parent.with_suffix(".py"), init) for init in subpackages]
        for module, init in pairs:
            other = init if module in self._wanted else module
            if os.path.exists(other) and other not in removed:
                package = init.parent.name
                message = f"the package {package} would hide the module {module.name}"
                raise file_error(display_name(other), message, "move it away")

    def _plan_manifests(self, edited: set[Path]) -> None:
        ownership, ours = self._ownership, self._run.manifest
        # We go on listing an edited file, so it is reported until someone sees to it.
        claims = {path: Claim(ownership.written[path]) for path in edited}
        ours = replace(ours, claims={**claims, **ours.claims})
        after = ownership.others | {ours.path: ours}
        changes = (
            Change(path, read_text(path), after[path].text() if path in after else None)
            for path in sorted(ownership.stored.keys() | after.keys())
        )
        self._plan.manifests = [c for c in changes if c.old != c.new]
        self._plan.manifests_are_sound = ownership.lists_our_files() and not any(
            has_merge_conflict(change.old or "") for change in self._plan.manifests
        )

    def _warn_of_unclaimed_modules(self, files: set[Path]) -> None:
        """Warn of each generated module among these files that no run claims."""
        files = files - self._claimed_by_others
        files -= _held_by_other_outputs(self._folder, files).keys()
        texts = {
            p: read_text(p) or "" for p in files if p.suffix == ".py" and p.is_file()
        }
        modules = sorted(path for path in texts if header.source_of(texts[path]))
        if not modules:
            return
        in_use = [*self._wanted.values(), *map(read_text, self._claimed_by_others)]
        sources_in_use = {header.source_of(text or "") for text in in_use}
        for path in modules:
            # A module of a schema that is still generated is the user's own copy,
            # unless it is the gRPC module of a service that the schema has lost.
            is_copy = header.source_of(texts[path]) in sources_in_use
            if is_copy and not path.stem.endswith("_grpc"):
                continue
            self._plan.warnings[path] = _UNCLAIMED
            # Only a config fails `--check` for it. A command line may be one of
            # several, of which the others have yet to write their manifests.
            if self._run.is_complete and path not in self._ownership.held:
                self._plan.kept.append(Change(path, texts[path], None))


def _inits_of_empty_packages(files: set[Path]) -> list[Path]:
    """Return each `__init__.py` of ours that has none of the other files below it."""
    inits = {p for p in files if p.name == _INIT and read_text(p) == _SUBPACKAGE_INIT}
    in_use = {parent for path in files - inits for parent in path.parents}
    return sorted(init for init in inits if init.parent not in in_use)


def _held_by_other_outputs(folder: Path, files: Iterable[Path]) -> dict[Path, Path]:
    """Map each file that an output within or around `folder` holds to that output.

    One output folder may lie in another, as long as they share no file.
    """
    wanted = set(files)
    others = {parent for path in wanted for parent in path.parents} - {folder}
    return {
        path: other
        for other in sorted(others)
        for manifest in read_manifests(other).values()
        for path in sorted(manifest.claims.keys() & wanted)
        if os.path.exists(path)
    }


def shared_file_error(path: Path, first: Path, second: Path) -> SchemaError:
    return file_error(
        display_name(path),
        f"the outputs '{display_name(first)}' and '{display_name(second)}'"
        " both have this file",
        "choose output folders that do not lie in one another",
    )
