"""Checks what a target says about the packages that it shares types with."""

import itertools
import os
from collections.abc import Iterator
from pathlib import Path

from fbsgen.codegen.python.externs import package_name_fault
from fbsgen.codegen.python.package import Package
from fbsgen.diagnostics import Diagnostic, Report, SchemaError, file_error
from fbsgen.frontend.paths import display_name
from fbsgen.project.target import Target


def check_sharing(target: Target) -> None:
    check_extern_folders(target)
    if faults := list(_package_faults(target)):
        raise SchemaError(faults)


def check_extern_folders(target: Target) -> None:
    for extern in target.externs:
        if not os.path.isdir(extern.folder):
            message = "an extern must be a folder of schemas, and this is no folder"
            raise file_error(display_name(extern.folder), message)
    for first, second in itertools.combinations(target.externs, 2):
        if first.source_of(second.folder) or second.source_of(first.folder):
            raise file_error(
                display_name(second.folder),
                f"this folder of {second.package!r} overlaps"
                f" '{display_name(first.folder)}' of {first.package!r}",
                hint="a schema can be below only one extern folder",
            )
    if target.externs and not target.own_schemas():
        message = "every schema is below an extern folder, so none is left"
        raise file_error(display_name(target.schemas[0]), message)


def _package_faults(target: Target) -> Iterator[Diagnostic]:
    names = [extern.package for extern in target.externs]
    if target.support is not None:
        names.append(target.support)
    project = target.config.parent if target.config else Path.cwd()
    for name in names:
        if fault := package_name_fault(name):
            yield Diagnostic(display_name(target.output), fault)
        elif any(
            top.joinpath(*name.split(".")) == target.output
            for top in (project, project / "src")
        ):
            yield Diagnostic(
                display_name(target.output),
                f"{name!r} is the package that is being generated",
                hint="extern and support name other packages",
            )


def check_not_generated_twice(schemas: list[Path], package: Package) -> None:
    """A schema that was asked for cannot also be one that an extern includes."""
    report = Report()
    for path in schemas:
        if path in package.foreign:
            report.error(
                package.schema.files[path].span,
                f"the schemas of {package.foreign[path]} include this file,"
                " so its types would be generated twice",
                "move it below an extern folder, or add its folder to extern",
            )
    report.raise_if_any()
