"""The command `export`."""

import json
import sys
from argparse import ArgumentParser, Namespace

from fbsgen.cli.common.files import STANDARD_STREAM, write_output
from fbsgen.diagnostics import Diagnostic
from fbsgen.frontend.paths import absolute

SUMMARY = "write a schema, with its includes, as one file"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("schema", metavar="SCHEMA")
    parser.add_argument(
        "--to",
        required=True,
        choices=("bfbs", "fbs", "jsonschema", "markdown"),
        help="a binary schema, a readable one, a JSON Schema of its JSON,"
        " or a reference page",
    )
    parser.add_argument(
        "-o",
        dest="output",
        default=STANDARD_STREAM,
        metavar="FILE",
        help="a file, or - for stdout (the default)",
    )


def run(options: Namespace) -> int:
    from fbsgen.cli.common.includes import include_dirs
    from fbsgen.codegen.bfbs import binary_schema
    from fbsgen.codegen.fbs.generator import readable_schema
    from fbsgen.codegen.json_schema import json_schema
    from fbsgen.codegen.markdown.generator import reference_page
    from fbsgen.frontend.compiler import compile_files

    path = absolute(options.schema)
    schema = compile_files([path], include_dirs(options.schema, options.include))
    entry = schema.files[path]
    if options.to == "bfbs":
        data = binary_schema(schema, entry, filenames_root=path.parent, extras=True)
    elif options.to == "fbs":
        data = readable_schema(schema, entry).encode()
    elif options.to == "markdown":
        data = reference_page(schema, entry).encode()
    else:
        data = f"{json.dumps(json_schema(schema, entry), indent=2)}\n".encode()
    if options.to == "jsonschema" and entry.root_type is None:
        message = (
            "the schema has no root_type, so this accepts any JSON:"
            " refer to one of its $defs"
        )
        name = entry.span.source.name
        print(Diagnostic(name, message, severity="warning"), file=sys.stderr)
    if (
        options.to == "fbs"
        and options.output == STANDARD_STREAM
        and sys.stdout.isatty()
    ):
        # A doc comment may hold escape codes, which stdout shows as text.
        print(data.decode(), end="")
    else:
        write_output(options.output, data, schema.files)
    return 0
