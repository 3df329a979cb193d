"""The command `flatc`."""

import re
from argparse import Namespace
from dataclasses import fields

from fbsgen.codegen.common import header
from fbsgen.codegen.flatc.generator import schema_files
from fbsgen.codegen.flatc.options import Options
from fbsgen.diagnostics import Report, SchemaError
from fbsgen.frontend.compiler import compile_files
from fbsgen.frontend.paths import absolute
from fbsgen.output import plan as output
from fbsgen.project.target import absolute_paths


def flatc(arguments: Namespace) -> int:
    _check_usage(arguments)
    options = Options(**{f.name: getattr(arguments, f.name) for f in fields(Options)})
    files, report = {}, Report()
    for path in absolute_paths(arguments.paths):
        try:
            schema = compile_files([path], absolute_paths(arguments.include))
            files.update(schema_files(schema, schema.files[path], options))
        except SchemaError as error:
            report.diagnostics += error.diagnostics
    report.raise_if_any()
    folder = absolute(arguments.output)
    packages = {parent for path in files for parent in path.parents[:-1]}
    plan = output.plan_files(
        {folder / path: text for path, text in files.items()}, header.is_flatc_layout
    )
    plan.changes += output.missing_inits({folder / package: "" for package in packages})
    output.apply(plan)
    return 0


def _check_usage(arguments: Namespace) -> None:
    refuse = arguments.usage_error
    if not arguments.python:
        refuse("--python is required: it is the only language here")
    if not arguments.paths:
        refuse("name at least one schema file")
    if arguments.python_version.partition(".")[0] == "2":
        refuse("--python-version 2 is not supported: the output needs Python 3.10")
    affixes = arguments.object_prefix, arguments.object_suffix
    if not any(affixes) or not "X".join(affixes).isidentifier():
        refuse("--object-prefix and --object-suffix must make a new Python name")
    if not re.fullmatch(r"[\w.-]*", arguments.filename_suffix):
        refuse("--filename-suffix must be part of a file's name")
