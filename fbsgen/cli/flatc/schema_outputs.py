"""The outputs for a schema, other than Python: a `.bfbs` and a JSON Schema."""

import json
from argparse import Namespace
from collections.abc import Iterator

from fbsgen.cli.flatc.inputs import Job
from fbsgen.cli.flatc.outputs import Output, renamed
from fbsgen.frontend.paths import absolute


def schema_outputs(job: Job, options: Namespace) -> Iterator[Output]:
    def output(extension: str, data: bytes) -> Output:
        return Output(renamed(job.name, extension), data, [job.name, *job.file_names()])

    if options.schema and options.binary:
        data = _binary_schema(job, options)
        yield output("bfbs", _with_size_prefix(data) if options.size_prefixed else data)
    if options.jsonschema:
        yield output("schema.json", _json_schema(job))


def _binary_schema(job: Job, options: Namespace) -> bytes:
    from fbsgen.codegen.bfbs import binary_schema

    return binary_schema(
        job.schema,
        job.entry,
        comments=options.bfbs_comments,
        builtins=options.bfbs_builtins,
        filenames_root=absolute(options.bfbs_filenames or job.entry.path.parent),
        absolute_paths=options.bfbs_absolute,
    )


def _with_size_prefix(data: bytes) -> bytes:
    """The prefix takes 4 bytes, so 4 more after the identifier restore the alignment."""
    root = int.from_bytes(data[:4], "little") + 4
    padded = root.to_bytes(4, "little") + data[4:8] + bytes(4) + data[8:]
    return len(padded).to_bytes(4, "little") + padded


def _json_schema(job: Job) -> bytes:
    from fbsgen.codegen.json_schema import json_schema

    # This refuses a schema with no root, for which the result would accept any JSON.
    job.root_type()
    return f"{json.dumps(json_schema(job.schema, job.entry), indent=2)}\n".encode()
