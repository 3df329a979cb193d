"""The command `ir`."""

import json
from argparse import Namespace

from fbsgen.frontend.compiler import compile_files
from fbsgen.ir_json import schema_facts
from fbsgen.paths import absolute
from fbsgen.target import absolute_paths


def ir(options: Namespace) -> int:
    entry = absolute(options.schema)
    schema = compile_files([entry], absolute_paths(options.include))
    print(json.dumps(schema_facts(schema, schema.files[entry]), indent=2))
    return 0
