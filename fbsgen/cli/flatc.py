"""The command `flatc`."""

import re
from argparse import ArgumentParser, Namespace
from dataclasses import fields
from pathlib import Path

from fbsgen.cli import arguments
from fbsgen.diagnostics import Report, SchemaError
from fbsgen.frontend.paths import absolute

SUMMARY = "take flatc's Python flags, and write its layout and names"


def add_arguments(parser: ArgumentParser) -> None:
    arguments.add_include(parser)
    parser.add_argument("paths", nargs="*", metavar="FILE", help="a schema")
    parser.add_argument("-p", "--python", action="store_true", help="required")
    parser.add_argument(
        "-o", dest="output", default=".", metavar="DIR", help="where to write"
    )
    for flag, name, effect in (
        ("--gen-object-api", "object_api", "add plain objects"),
        ("--gen-onefile", "onefile", "write one module per schema file"),
        ("--gen-all", "gen_all", "also write the types of included files"),
        ("--gen-compare", "compare", "give plain objects equality"),
        ("--gen-mutable", "mutable", "no effect, as in flatc"),
        ("--python-typing", "typing", "add .pyi stubs"),
        ("--python-decode-obj-api-strings", "decode_strings", "unpack strings as str"),
        ("--python-no-type-prefix-suffix", "no_type_prefix", "AddHp, not MonsterAddHp"),
        ("--python-gen-numpy", "numpy", "use NumPy where it is installed (default)"),
        ("--no-warnings", "no_warnings", "no effect: there are none"),
        ("--grpc", "grpc", "add gRPC stubs and servicers"),
        ("--grpc-python-typed-handlers", "typed_handlers", "pass readers, not bytes"),
    ):
        parser.add_argument(flag, dest=name, action="store_true", help=effect)
    parser.add_argument(
        "--no-python-gen-numpy",
        dest="numpy",
        action="store_false",
        help="use only lists",
    )
    parser.set_defaults(numpy=True)
    for flag, default, effect in (
        ("--python-version", "3", "no effect"),
        ("--object-prefix", "", "before the names of plain objects"),
        ("--object-suffix", "T", "after the names of plain objects"),
        (
            "--filename-suffix",
            "_generated",
            "after the file's name, with --gen-onefile",
        ),
    ):
        parser.add_argument(flag, default=default, metavar="TEXT", help=effect)


def run(options: Namespace) -> int:
    from fbsgen.codegen.common import header
    from fbsgen.codegen.flatc.generator import schema_files
    from fbsgen.codegen.flatc.options import Options
    from fbsgen.frontend.compiler import compile_files
    from fbsgen.output.apply import apply
    from fbsgen.output.files import check_not_inputs
    from fbsgen.output.plan import missing_inits, plan_files
    from fbsgen.project.target import absolute_paths

    _check_usage(options)
    style = Options(**{f.name: getattr(options, f.name) for f in fields(Options)})
    files, report = {}, Report()
    inputs: list[Path] = []
    for path in absolute_paths(options.paths):
        try:
            schema = compile_files([path], absolute_paths(options.include))
            files.update(schema_files(schema, schema.files[path], style))
            inputs += schema.files
        except SchemaError as error:
            report.diagnostics += error.diagnostics
    report.raise_if_any()
    folder = absolute(options.output)
    check_not_inputs((folder / path for path in files), inputs)
    packages = {parent for path in files for parent in path.parents[:-1]}
    plan = plan_files(
        {folder / path: text for path, text in files.items()}, header.is_flatc_layout
    )
    plan.changes += missing_inits({folder / package: "" for package in packages})
    apply(plan)
    return 0


def _check_usage(options: Namespace) -> None:
    refuse = options.usage_error
    if not options.python:
        refuse("--python is required: it is the only language here")
    if not options.paths:
        refuse("name at least one schema file")
    if options.python_version.partition(".")[0] == "2":
        refuse("--python-version 2 is not supported: the output needs Python 3.10")
    affixes = options.object_prefix, options.object_suffix
    if not any(affixes) or not "X".join(affixes).isidentifier():
        refuse("--object-prefix and --object-suffix must make a new Python name")
    if not re.fullmatch(r"[\w.-]*", options.filename_suffix):
        refuse("--filename-suffix must be part of a file's name")
