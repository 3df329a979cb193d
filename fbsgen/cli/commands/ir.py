"""The command `ir`."""

import json
from argparse import ArgumentParser, Namespace

from fbsgen.frontend.paths import absolute

SUMMARY = "print a schema's resolved form as JSON"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("schema", metavar="SCHEMA")


def run(options: Namespace) -> int:
    from fbsgen.cli.common.includes import include_dirs
    from fbsgen.frontend.compiler import compile_files
    from fbsgen.ir.facts import schema_facts

    entry = absolute(options.schema)
    schema = compile_files([entry], include_dirs(options.schema, options.include))
    print(json.dumps(schema_facts(schema, schema.files[entry]), indent=2))
    return 0
