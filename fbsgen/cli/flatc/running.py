"""Runs a flatc command line. Every output is made before any of them is written."""

import json
from argparse import Namespace
from collections.abc import Iterator, Sequence
from dataclasses import fields
from pathlib import PurePosixPath

from fbsgen.cli.flatc import outputs
from fbsgen.cli.flatc.checks import check_schemas
from fbsgen.cli.flatc.flags import BUFFERS_FOLLOW
from fbsgen.cli.flatc.inputs import Job, read_jobs
from fbsgen.cli.flatc.outputs import Output, renamed
from fbsgen.codegen.flatc.generator import python_files
from fbsgen.codegen.flatc.layout import Options
from fbsgen.frontend.paths import absolute


def run_jobs(options: Namespace) -> None:
    names = [name for name in options.paths if name != BUFFERS_FOLLOW]
    if options.flexbuffers:
        from fbsgen.cli.flatc.data import flexbuffer_outputs

        jobs, others = [], list(flexbuffer_outputs(names, options))
    else:
        jobs = read_jobs(options)
        check_schemas(jobs, options)
        others = [output for job in jobs for output in _outputs(job, options)]
    if options.make_rules:
        for job in jobs:
            modules = sorted(map(str, _modules([job], options)))
            outputs.print_rule(options.output, modules, [job.name, *job.file_names()])
        for other in others:
            outputs.print_rule(options.output, [other.name], other.sources)
    elif options.names_only:
        outputs.print_names(options.output, _modules(jobs, options), others)
    else:
        inputs = {path for job in jobs for path in job.schema.files}
        inputs.update(absolute(name) for name in (*names, options.conform) if name)
        outputs.write(options.output, _modules(jobs, options), others, inputs)


def _modules(jobs: Sequence[Job], options: Namespace) -> dict[PurePosixPath, str]:
    if not options.python:
        return {}
    style = Options(**{f.name: getattr(options, f.name) for f in fields(Options)})
    return python_files([(job.schema, job.entry) for job in jobs], style)


def _outputs(job: Job, options: Namespace) -> Iterator[Output]:
    """A job's outputs other than Python: a `.bfbs`, a JSON Schema and converted data."""

    def output(extension: str, data: bytes) -> Output:
        return Output(renamed(job.name, extension), data, [job.name, *job.file_names()])

    if options.schema and options.binary:
        data = _binary_schema(job, options)
        yield output("bfbs", _with_size_prefix(data) if options.size_prefixed else data)
    if options.jsonschema:
        yield output("schema.json", _json_schema(job))
    if job.data:
        from fbsgen.cli.flatc.data import data_outputs

        yield from data_outputs(job, options)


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
