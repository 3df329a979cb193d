"""The command `export`."""

from __future__ import annotations

import json
import sys
from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from fbsgen.cli.common import arguments
from fbsgen.cli.common.input_files import STANDARD_STREAM
from fbsgen.frontend.paths import absolute

if TYPE_CHECKING:
    from fbsgen import ir

SUMMARY = "write a schema, with its includes, as one file"


def add_arguments(parser: ArgumentParser) -> None:
    arguments.add_include(parser)
    parser.add_argument("schema", metavar="SCHEMA")
    parser.add_argument(
        "--to",
        required=True,
        choices=("bfbs", "fbs", "jsonschema"),
        help="a binary schema, a readable one, or a JSON Schema of its JSON",
    )
    parser.add_argument(
        "-o",
        dest="output",
        default=STANDARD_STREAM,
        metavar="FILE",
        help="a file, or - for stdout (the default)",
    )


def run(options: Namespace) -> int:
    from fbsgen.frontend.compiler import compile_files
    from fbsgen.output.apply import write_data
    from fbsgen.output.plan import check_not_inputs
    from fbsgen.project.target import absolute_paths

    path = absolute(options.schema)
    schema = compile_files([path], absolute_paths(options.include))
    data = _exported(schema, schema.files[path], options.to)
    if options.output == STANDARD_STREAM:
        sys.stdout.buffer.write(data)
    else:
        output = absolute(options.output)
        check_not_inputs([output], schema.files)
        write_data(output, data)
    return 0


def _exported(schema: ir.Schema, entry: ir.File, form: str) -> bytes:
    from fbsgen.codegen.bfbs import binary_schema
    from fbsgen.codegen.fbs.generator import readable_schema
    from fbsgen.codegen.json_schema import json_schema

    if form == "bfbs":
        return binary_schema(schema, entry)
    if form == "fbs":
        return readable_schema(schema, entry).encode()
    document = json_schema(schema, entry)
    if entry.root_type is None:
        print(
            f"{entry.span.source.name}: warning: the schema has no root_type, so this"
            " accepts any JSON: refer to one of its $defs",
            file=sys.stderr,
        )
    return f"{json.dumps(document, indent=2)}\n".encode()
