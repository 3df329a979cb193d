"""Binary schemas, written and read without a file."""

import json
from pathlib import Path

from fbsgen import ir
from fbsgen.codegen.bfbs import binary_schema
from fbsgen.frontend.binary.compiler import compile_binary
from fbsgen.frontend.compiler import compile_files
from fbsgen.ir.facts import schema_facts


def written(path, include=(), **options):
    path = Path(path).absolute()
    schema = compile_files([path], include)
    return binary_schema(schema, schema.files[path], **options)


def compiled(data):
    return compile_binary(data, Path("/main.bfbs"), "main.bfbs")


def facts_of_binary(data):
    file = compiled(data)
    return _comparable(schema_facts(ir.Schema({file.path: file}), file))


def facts_of_text(path, include=()):
    """Without the defaults of strings, which flatc's binary schemas lack."""
    schema = compile_files([path], include)
    facts = _comparable(schema_facts(schema, schema.files[path]))
    for record in facts["objects"].values():
        for field in record["fields"].values():
            if field["base_type"] == "string":
                field["optional"] = not field["required"]
    return facts


def _comparable(facts):
    return json.loads(json.dumps(facts))
