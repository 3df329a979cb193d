"""A schema in the other forms that flatc writes."""

import json
from argparse import Namespace
from collections.abc import Iterator

from fbsgen.cli.flatc.inputs import Job
from fbsgen.frontend.paths import absolute


def exports(job: Job, options: Namespace) -> Iterator[tuple[str, bytes]]:
    """Each file's extension and bytes."""
    if options.schema and options.binary:
        data = _binary_schema(job, options)
        yield "bfbs", _with_size_prefix(data) if options.size_prefixed else data
    if options.jsonschema:
        yield "schema.json", _json_schema(job)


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
    """Four bytes of padding after the identifier keep all that follows aligned."""
    root = int.from_bytes(data[:4], "little") + 4
    padded = root.to_bytes(4, "little") + data[4:8] + bytes(4) + data[8:]
    return len(padded).to_bytes(4, "little") + padded


def _json_schema(job: Job) -> bytes:
    from fbsgen.codegen.json_schema import json_schema

    job.root_type()  # Without one, the result would accept any JSON.
    return f"{json.dumps(json_schema(job.schema, job.entry), indent=2)}\n".encode()
