"""The flags of flatc mode that refuse schemas which the language itself allows."""

import re
from argparse import Namespace
from collections.abc import Sequence

from fbsgen import ir
from fbsgen.cli.flatc.conform import check_conforms
from fbsgen.cli.flatc.inputs import Job
from fbsgen.cli.flatc.members import with_short_members
from fbsgen.diagnostics import Report
from fbsgen.frontend import syntax
from fbsgen.frontend.compiler import compile_files
from fbsgen.frontend.paths import absolute

_WARNING = "flatc warns of this, and --warnings-as-errors is given"


def check_schemas(jobs: Sequence[Job], options: Namespace) -> None:
    report = Report()
    # As in flatc, these are about how a schema is written, which a .bfbs does not say.
    texts = [job.schema for job in jobs if job.trees]
    is_strict = options.warnings_as_errors and not options.no_warnings
    if is_strict:
        for tree in dict.fromkeys(tree for job in jobs for tree in job.trees):
            _check_attributes(tree, report)
    files = {id(f): (f, schema) for schema in texts for f in schema.files.values()}
    for file, schema in files.values():
        for item in file.types:
            if is_strict:
                _check_warnings(item, report)
            if options.explicit_ids and isinstance(item, ir.Table):
                _check_ids(item, report)
            if options.no_leaks and "private" not in item.attributes:
                _check_leaks(item, schema, report)
    if options.conform:
        base = compile_files([absolute(options.conform)], options.conform_includes)
        if options.short_members:
            base = with_short_members(base)
        for job in jobs:
            check_conforms(job.schema, base, report)
    report.raise_if_any()


def _check_attributes(tree: syntax.File, report: Report) -> None:
    for item in syntax.walk(tree.statements):
        if not isinstance(item, syntax.Item):
            continue
        seen = set()
        for name in (attribute.name for attribute in item.attributes):
            if name.text in seen:
                report.error(name.span, f"'{name.text}' is repeated", _WARNING)
            seen.add(name.text)


def _check_warnings(item: ir.Declaration, report: Report) -> None:
    if isinstance(item, ir.Enum) and item.bit_flags and item.underlying.minimum:
        report.error(item.span, "bit flags should have an unsigned type", _WARNING)
    for field in item.fields if isinstance(item, ir.Compound) else ():
        if not re.fullmatch("[a-z0-9_]+", field.name):
            message = f"the field '{field.name}' should be in snake_case"
            report.error(field.span, message, _WARNING)


def _check_ids(table: ir.Table, report: Report) -> None:
    for field in table.fields:
        if "id" not in field.attributes:
            message = f"'{field.name}' has no id, and --require-explicit-ids is given"
            report.error(field.span, message)


def _check_leaks(
    item: ir.Enum | ir.Compound, schema: ir.Schema, report: Report
) -> None:
    for part in item.members if isinstance(item, ir.Enum) else item.fields:
        used: ir.Declaration
        match ref := part.element if isinstance(part, ir.Field) else part.type:
            case ir.EnumRef() | ir.UnionRef():
                used = schema.enum(ref)
            case ir.TableRef() | ir.StructRef():
                used = schema.compound(ref)
            case _:
                continue
        if "private" in used.attributes:
            message = f"the public '{item.name}' leaks the private '{used.name}'"
            report.error(part.span, message)
