"""Makes all that a command line asks for, before any of it is written."""

import os
from argparse import Namespace
from collections.abc import Iterator, Sequence
from dataclasses import fields
from pathlib import PurePath, PurePosixPath

from fbsgen.cli.flatc import outputs
from fbsgen.cli.flatc.checks import check_schemas
from fbsgen.cli.flatc.data import Converter
from fbsgen.cli.flatc.exports import exports
from fbsgen.cli.flatc.flags import BUFFERS_FOLLOW
from fbsgen.cli.flatc.flexbuffers import FlexConverter
from fbsgen.cli.flatc.inputs import DataFile, Job, read_jobs
from fbsgen.cli.flatc.outputs import Output
from fbsgen.codegen.flatc.generator import python_files
from fbsgen.codegen.flatc.options import Options
from fbsgen.diagnostics import file_error
from fbsgen.frontend.paths import absolute


def run_jobs(options: Namespace) -> None:
    names = [name for name in options.paths if name != BUFFERS_FOLLOW]
    if options.flexbuffers:
        jobs, others = [], list(_flexbuffer_outputs(names, options))
    else:
        jobs = read_jobs(options)
        check_schemas(jobs, options)
        others = [output for job in jobs for output in _outputs(job, options)]
    if options.make_rules:
        for job in jobs:
            modules = sorted(map(str, _modules([job], options)))
            outputs.print_rule(options.output, modules, [job.name, *_files(job)])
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
    for extension, data in exports(job, options):
        yield Output(_renamed(job.name, extension), data, [job.name, *_files(job)])
    if job.data:
        converter, schemas = Converter(job, options), _files(job)
        extension = job.entry.extension or "bin"
        if options.binary and not {"/", "\\", "\0"}.isdisjoint(extension):
            raise file_error(job.name, "the file_extension is no part of a file's name")
        for file in job.data:
            yield from _converted(file, converter, extension, schemas, options)


def _flexbuffer_outputs(names: Sequence[str], options: Namespace) -> Iterator[Output]:
    """As in flatc, the inputs are JSON under -b, and otherwise flexbuffers."""
    for name in names:
        file = DataFile(name, is_buffer=not options.binary)
        yield from _converted(file, FlexConverter(options), "bin", [], options)


def _converted(
    file: DataFile,
    converter: Converter | FlexConverter,
    extension: str,
    schemas: Sequence[str],
    options: Namespace,
) -> Iterator[Output]:
    data, sources = converter.buffer(file), [file.name, *schemas]
    if options.binary:
        yield Output(_renamed(file.name, extension), data, sources)
    if options.json:
        yield Output(_renamed(file.name, "json"), converter.json(file, data), sources)


def _renamed(name: str, extension: str) -> str:
    return f"{PurePath(name).stem}.{extension}"


def _files(job: Job) -> list[str]:
    """The schema and its includes, as relative paths if that is how it was named."""
    spell = os.path.abspath if os.path.isabs(job.name) else os.path.relpath
    return sorted(PurePath(spell(path)).as_posix() for path in job.schema.files)
