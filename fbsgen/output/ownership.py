"""Decides, from an output folder's records, which files a run may let go of."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from fbsgen.codegen.common.identifiers import SUPPORT_PACKAGE
from fbsgen.diagnostics import SchemaError, file_error
from fbsgen.frontend.paths import display_name
from fbsgen.output.locations import Locations
from fbsgen.output.record import Claim, Record, read_records


@dataclass(frozen=True)
class Run:
    record: Record
    locations: Locations
    roots: Sequence[Path]
    # The schema of each module.
    schemas: Mapping[PurePosixPath, Path]
    # A config lists all its schemas, while a command line may name just a few.
    is_complete: bool


class Ownership:
    """The records of a folder, as they are and as a run leaves them."""

    def __init__(self, folder: Path, run: Run) -> None:
        self._run = run
        self._find = run.locations.find
        self._claims = run.record.claims
        self.before = read_records(folder)
        # The digests with which each recorded file was written.
        self.digests: dict[PurePosixPath, set[str]] = defaultdict(set)
        for record in self.before.values():
            for file, claim in record.claims.items():
                self.digests[file] |= claim.digests
        # The files that other runs hold. This alone decides what may be removed.
        self.held: set[PurePosixPath] = set()
        # The records of other runs, as this one leaves them.
        self.others: dict[Path, Record] = {}
        for path, record in self.before.items():
            if path == run.record.path_in(folder) or self._is_earlier_form(record):
                continue
            claims = self._standing_claims(record)
            if self._is_superseded(record, claims):
                continue
            self.held |= claims.keys()
            claims = self._without_moved(claims)
            if not self._is_superseded(record, claims):
                self._check_settings(path, record)
                self._check_no_rival(folder, path, claims)
                self.others[path] = replace(record, claims=self._refreshed(claims))

    def claims_of_others(self) -> list[tuple[PurePosixPath, Claim]]:
        return [item for r in self.others.values() for item in r.claims.items()]

    def imports(self) -> list[str]:
        """The extern packages that any run into the folder imports."""
        records = self._run.record, *self.others.values()
        return sorted({package for record in records for package in record.imports})

    def is_recorded(self) -> bool:
        """Whether the records already know each of this run's files as it is."""
        claims = self._claims.items()
        return all(c.digests <= self.digests.get(file, set()) for file, c in claims)

    def _is_earlier_form(self, record: Record) -> bool:
        """Whether a record is this run's own, from before its config was edited."""
        ours, theirs = (
            set(map(self._find, r.arguments)) for r in (self._run.record, record)
        )
        if ours == theirs:
            return True
        return self._run.is_complete and any(
            path and not theirs.isdisjoint((path, *path.parents)) for path in ours
        )

    def _standing_claims(self, record: Record) -> dict[PurePosixPath, Claim]:
        """Another run's claims, less those on schemas that are gone from our roots.

        The support is always that of the latest run.
        """
        gone = self._dropped_services(record) | {
            file
            for file, claim in record.claims.items()
            if self._is_gone_from_roots(self._find(claim.schema))
        }
        return {
            file: claim
            for file, claim in record.claims.items()
            if file not in gone
            and (file in self._claims or not file.is_relative_to(SUPPORT_PACKAGE))
        }

    def _is_gone_from_roots(self, path: Path | None) -> bool:
        if path is None or set(self._run.roots).isdisjoint(path.parents):
            return False
        return not os.path.exists(path)

    def _without_moved(
        self, claims: Mapping[PurePosixPath, Claim]
    ) -> dict[PurePosixPath, Claim]:
        """Less the missing schemas of a run whose modules this one now makes.

        Only a look beyond our roots tells a moved schema from a rival. As a checkout
        may be partial, what it finds changes the records, and never removes a file.
        """
        continues = any(
            claims[file].requested and self._claims[file].requested
            for file in claims.keys() & self._claims.keys()
        )
        return {
            file: claim
            for file, claim in claims.items()
            if not (continues or file in self._claims)
            or (path := self._find(claim.schema)) is None
            or os.path.exists(path)
        }

    def _dropped_services(self, record: Record) -> set[PurePosixPath]:
        """Modules that this run no longer makes, of schemas that both generate alike."""
        schemas = {file: self._find(c.schema) for file, c in record.claims.items()}
        alike = {s for file, s in self._run.schemas.items() if schemas.get(file) == s}
        return {file for file, s in schemas.items() if s in alike} - self._claims.keys()

    def _is_superseded(
        self, record: Record, claims: Mapping[PurePosixPath, Claim]
    ) -> bool:
        """Whether another run has no schema left, or has become a part of this one."""
        requested = [item for item in claims.items() if item[1].requested]
        ours = set(map(self._find, self._run.record.arguments))
        is_part = self._run.is_complete or all(
            path in ours or self._is_gone_from_roots(path)
            for path in map(self._find, record.arguments)
        )
        return all(is_part and self._repeats(*item) for item in requested)

    def _repeats(self, file: PurePosixPath, claim: Claim) -> bool:
        """Whether this run was asked for the same module of the same schema."""
        ours = self._claims.get(file)
        return bool(
            ours and ours.requested and not self._is_for_another_schema(file, claim)
        )

    def _is_for_another_schema(self, file: PurePosixPath, claim: Claim) -> bool:
        ours = self._run.schemas.get(file)
        return claim.schema is not None and self._find(claim.schema) != ours

    def _refreshed(
        self, claims: Mapping[PurePosixPath, Claim]
    ) -> dict[PurePosixPath, Claim]:
        """With the new digests of the files that this run writes too."""
        return {
            file: replace(claim, digests=self._claims.get(file, claim).digests)
            for file, claim in claims.items()
        }

    def _check_settings(self, path: Path, record: Record) -> None:
        if record.settings != self._run.record.settings:
            theirs, ours = (
                ", ".join(sorted(r.settings)) or "no support or extern"
                for r in (record, self._run.record)
            )
            raise file_error(
                display_name(path),
                f"another run into this folder has {theirs}, and this one has {ours}",
                "give both the same; to change both, delete this record first",
            )

    def _check_no_rival(
        self, folder: Path, path: Path, claims: Mapping[PurePosixPath, Claim]
    ) -> None:
        for file in sorted(claims.keys() & self._run.schemas.keys()):
            ours, theirs = self._claims[file], claims[file]
            differs = ours.digests.isdisjoint(theirs.digests)
            if differs and self._is_for_another_schema(file, theirs):
                second = display_name(self._run.schemas[file])
                raise file_error(
                    display_name(folder / file),
                    f"'{self._name(theirs)}' and '{second}'" " both become this module",
                    f"rename one of them; if the first is no longer generated here,"
                    f" delete {display_name(path)}",
                )

    def _name(self, claim: Claim) -> str | None:
        path = self._find(claim.schema)
        return display_name(path) if path else claim.schema


def check_no_other_output_holds(folder: Path, files: Iterable[Path]) -> None:
    """One output folder may lie in another, as long as they share no file."""
    for path, other in held_by_other_outputs(folder, files):
        raise shared_file_error(path, folder, other)


def held_by_other_outputs(
    folder: Path, files: Iterable[Path]
) -> Iterator[tuple[Path, Path]]:
    """Those files that an output within or around this one holds, with that output."""
    wanted = set(files)
    for other in sorted({parent for path in wanted for parent in path.parents}):
        records = read_records(other).values() if other != folder else ()
        held = {other / file for record in records for file in record.claims}
        for path in sorted(filter(os.path.exists, held & wanted)):
            yield path, other


def shared_file_error(path: Path, first: Path, second: Path) -> SchemaError:
    return file_error(
        display_name(path),
        f"the outputs '{display_name(first)}' and '{display_name(second)}'"
        " both have this file",
        "choose output folders that do not lie in one another",
    )
