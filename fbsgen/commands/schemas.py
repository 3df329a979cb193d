"""The commands `generate` and `ir`."""

import json
from argparse import Namespace

from fbsgen.frontend.compiler import compile_files
from fbsgen.ir_json import schema_facts
from fbsgen.paths import absolute
from fbsgen.pipeline import generate_target
from fbsgen.target import Target, absolute_paths


def generate(options: Namespace) -> int:
    generate_target(
        Target.of(options.paths, options.output or "generated", options.include)
    )
    return 0


def ir(options: Namespace) -> int:
    entry = absolute(options.schema)
    schema = compile_files([entry], absolute_paths(options.include))
    print(json.dumps(schema_facts(schema, schema.files[entry]), indent=2))
    return 0
