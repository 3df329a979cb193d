"""Runs a flatc command line. Every output is made before any of them is written."""

from argparse import Namespace
from collections.abc import Iterator, Sequence
from dataclasses import fields
from pathlib import PurePosixPath

from fbsgen.cli.flatc import outputs
from fbsgen.cli.flatc.checks import check_schemas
from fbsgen.cli.flatc.flags import BUFFERS_FOLLOW
from fbsgen.cli.flatc.inputs import Job, read_jobs
from fbsgen.cli.flatc.outputs import Output
from fbsgen.cli.flatc.schema_outputs import schema_outputs
from fbsgen.codegen.flatc.generator import python_files
from fbsgen.codegen.flatc.options import Options
from fbsgen.frontend.paths import absolute


def run_jobs(options: Namespace) -> None:
    names = [name for name in options.paths if name != BUFFERS_FOLLOW]
    if options.flexbuffers:
        from fbsgen.cli.flatc.data_outputs import flexbuffer_outputs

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
    yield from schema_outputs(job, options)
    if job.data:
        from fbsgen.cli.flatc.data_outputs import data_outputs

        yield from data_outputs(job, options)
