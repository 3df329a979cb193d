"""The command `ir`."""

import json
from argparse import Namespace

from fbsgen.frontend.compiler import compile_files
from fbsgen.frontend.paths import absolute
from fbsgen.ir.facts import schema_facts
from fbsgen.project.target import absolute_paths


def ir(options: Namespace) -> int:
    entry = absolute(options.schema)
    schema = compile_files([entry], absolute_paths(options.include))
    print(json.dumps(schema_facts(schema, schema.files[entry]), indent=2))
    return 0
