"""The outputs for data files: buffers for `-b`, and JSON for `--json`.

These need the runtime, which is slow to import, so this module is loaded on demand.
"""

from argparse import Namespace
from collections.abc import Iterator, Sequence

from fbsgen.cli.flatc.data import Converter
from fbsgen.cli.flatc.flexbuffers import FlexConverter
from fbsgen.cli.flatc.inputs import DataFile, Job
from fbsgen.cli.flatc.outputs import Output, renamed
from fbsgen.diagnostics import file_error


def data_outputs(job: Job, options: Namespace) -> Iterator[Output]:
    converter, schemas = Converter(job, options), job.file_names()
    extension = job.entry.extension or "bin"
    if options.binary and not {"/", "\\", "\0"}.isdisjoint(extension):
        raise file_error(job.name, "the file_extension is no part of a file's name")
    for file in job.data:
        yield from _converted(file, converter, extension, schemas, options)


def flexbuffer_outputs(names: Sequence[str], options: Namespace) -> Iterator[Output]:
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
        yield Output(renamed(file.name, extension), data, sources)
    if options.json:
        yield Output(renamed(file.name, "json"), converter.json(file, data), sources)
