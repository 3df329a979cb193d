"""Decides which files of an output folder still belong to other runs.

docs/reference/output-folder.md has the rules, under "Several runs, one folder".
"Our" run is the one that is being planned.
"""

import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from fbsgen.codegen.common.identifiers import SUPPORT_PACKAGE
from fbsgen.diagnostics import file_error
from fbsgen.frontend.paths import display_name
from fbsgen.output.manifest import (
    Claim,
    Claims,
    Locations,
    Manifest,
    digest,
    read_manifests,
)


@dataclass(frozen=True)
class Run:
    """One target being generated: its manifest, and what that does not store."""

    manifest: Manifest
    locations: Locations
    # The folders that it was given, and the folder of each file that it was given.
    roots: Sequence[Path]
    # The schema of each module, both as absolute paths.
    schemas: Mapping[Path, Path]
    # A config lists all its schemas, while a command line may name just a few.
    is_complete: bool


class Ownership:
    """The manifests of a folder, as they are now and as our run will leave them."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._find = run.locations.find
        self._claims = run.manifest.claims
        self._inputs = set(map(self._find, run.manifest.inputs))
        self.stored = read_manifests(run.manifest.folder)
        # For each file in a stored manifest, the digests with which it was written.
        self.written: dict[Path, frozenset[str]] = defaultdict(frozenset)
        # The manifests of other runs that remain, with the claims that they keep.
        self.others: dict[Path, Manifest] = {}
        # The files that we may not remove. These are more than `others` claim:
        # see `_without_moved`.
        self.held: set[Path] = set()
        # For each file, the digests with which our own run last wrote it.
        self._ours_before: dict[Path, frozenset[str]] = {}
        of_others = {}
        for path, manifest in self.stored.items():
            for file, claim in manifest.claims.items():
                self.written[file] |= claim.digests
            if path == run.manifest.path or self._is_our_earlier_run(manifest):
                self._ours_before |= {f: c.digests for f, c in manifest.claims.items()}
            else:
                of_others[path] = manifest
        for path, manifest in of_others.items():
            self._settle_with(path, manifest)

    def imports(self) -> list[str]:
        """Return the extern packages that any run into the folder imports."""
        manifests = self._run.manifest, *self.others.values()
        return sorted({package for m in manifests for package in m.imports})

    def is_edited(self, file: Path, text: str) -> bool:
        """Whether a run wrote this file, and it has changed since."""
        return file in self.written and digest(text) not in self.written[file]

    def is_new_to_us(self, file: Path) -> bool:
        """Whether our run has not written this file before."""
        return file not in self._ours_before

    def lists_our_files(self) -> bool:
        """Whether the stored manifests already have the digest of each of our files."""
        claims = self._claims.items()
        return all(c.digests <= self.written.get(file, set()) for file, c in claims)

    def _is_our_earlier_run(self, manifest: Manifest) -> bool:
        """Whether a manifest under another name is ours.

        Its inputs may be the same ones, with other locations since a project got a
        name. With a config, whose `schemas` may have been edited, it is enough that
        it names one of our inputs, or a folder above one.
        """
        theirs = set(map(self._find, manifest.inputs))
        if theirs == self._inputs:
            return True
        return self._run.is_complete and any(
            path and not theirs.isdisjoint((path, *path.parents))
            for path in self._inputs
        )

    def _settle_with(self, path: Path, manifest: Manifest) -> None:
        """Add what another run keeps to `held` and `others`, or refuse a clash."""
        standing = self._standing_claims(manifest)
        if self._is_superseded(manifest, standing):
            return
        self.held |= standing.keys()
        remaining = self._without_moved(standing)
        if self._is_superseded(manifest, remaining):
            return
        self._check_same_settings(path, manifest)
        self._check_no_rival_schema(path, remaining)
        # A file that both runs need gets our text, so its digest changes for them too.
        # An include without a location keeps its digest, by which alone it is known.
        claims = {
            file: (
                replace(claim, digests=self._claims.get(file, claim).digests)
                if claim.schema or file not in self._run.schemas
                else claim
            )
            for file, claim in remaining.items()
        }
        self.others[path] = replace(manifest, claims=claims)

    def _standing_claims(self, manifest: Manifest) -> Claims:
        """Return another run's claims, without those that we know to be outdated."""
        schemas = {file: self._find(c.schema) for file, c in manifest.claims.items()}
        shared = {s for file, s in self._run.schemas.items() if schemas.get(file) == s}
        support = manifest.folder / SUPPORT_PACKAGE

        def is_outdated(file: Path) -> bool:
            if self._is_gone_from_roots(schemas[file]):
                return True
            # We make all the modules of a schema that both runs generate, and the
            # whole support. So any other such file is left over, as `a_grpc.py` is
            # once `a.fbs` has lost its service.
            is_ours_to_make = schemas[file] in shared or file.is_relative_to(support)
            return is_ours_to_make and file not in self._claims

        return {f: claim for f, claim in manifest.claims.items() if not is_outdated(f)}

    def _is_gone_from_roots(self, path: Path | None) -> bool:
        if path is None or set(self._run.roots).isdisjoint(path.parents):
            return False
        return not os.path.exists(path)

    def _without_moved(self, claims: Claims) -> Claims:
        """Return the claims, without those of schemas that have moved into our run.

        A schema has moved if we make its module, and it is no longer in its place.
        If both runs were asked for one module, theirs is probably ours from before a
        folder was renamed, so all of its missing schemas count as moved.

        This looks outside our roots, where a partial checkout may merely lack a
        schema. So the result changes manifests, but never lets a file be removed.
        """
        has_requested_module_in_common = any(
            claims[file].requested and self._claims[file].requested
            for file in claims.keys() & self._claims.keys()
        )

        def has_moved(file: Path) -> bool:
            schema = self._find(claims[file].schema)
            if schema is None or os.path.exists(schema):
                return False
            return has_requested_module_in_common or file in self._claims

        return {file: claim for file, claim in claims.items() if not has_moved(file)}

    def _is_superseded(self, manifest: Manifest, claims: Claims) -> bool:
        """Whether another run has no schema left, or has become a part of ours."""
        is_part = self._run.is_complete or all(
            path in self._inputs or self._is_gone_from_roots(path)
            for path in map(self._find, manifest.inputs)
        )
        return all(
            is_part and self._is_requested_too(file, claim)
            for file, claim in claims.items()
            if claim.requested
        )

    def _is_requested_too(self, file: Path, theirs: Claim) -> bool:
        """Whether our run was asked for the same module of the same schema."""
        is_requested = file in self._claims and self._claims[file].requested
        return is_requested and not self._is_for_another_schema(file, theirs)

    def _is_for_another_schema(self, file: Path, theirs: Claim) -> bool:
        ours = self._run.schemas.get(file)
        return theirs.schema is not None and self._find(theirs.schema) != ours

    def _check_same_settings(self, path: Path, manifest: Manifest) -> None:
        if manifest.settings != self._run.manifest.settings:
            theirs, ours = (
                ", ".join(sorted(m.settings)) or "no support or extern"
                for m in (manifest, self._run.manifest)
            )
            raise file_error(
                display_name(path),
                f"another run into this folder has {theirs}, and this one has {ours}",
                "give both the same; to change both, delete this record first",
            )

    def _check_no_rival_schema(self, path: Path, claims: Claims) -> None:
        """Two schemas may share a module only if they give it the same text."""
        for file in sorted(claims.keys() & self._run.schemas.keys()):
            ours, theirs = self._claims[file], claims[file]
            if not ours.digests.isdisjoint(theirs.digests):
                continue
            second = display_name(self._run.schemas[file])
            retire = f"is no longer generated here, delete {display_name(path)}"
            if self._is_for_another_schema(file, theirs):
                schema = self._find(theirs.schema)
                first = display_name(schema) if schema else theirs.schema
                raise file_error(
                    display_name(file),
                    f"'{first}' and '{second}' both become this module",
                    f"rename one of them; if the first {retire}",
                )
            if theirs.schema is None and not self._has_changed_since_our_run(file):
                raise file_error(
                    display_name(file),
                    f"another run's include and '{second}' both become this module",
                    "rename one of them; if they are one schema, repeat the other run"
                    f" first; if that {retire}",
                )

    def _has_changed_since_our_run(self, file: Path) -> bool:
        """Whether our run made this module before, with another text.

        Runs only come to share a module while they agree on its text. So if ours has
        changed since, an edit of the schema explains why they no longer agree.
        """
        digests = self._claims[file].digests
        return self._ours_before.get(file, digests) != digests
