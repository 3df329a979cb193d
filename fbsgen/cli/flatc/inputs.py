"""Sorts the files of a command line into schemas, each with the data that follows."""

import os
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePath

from fbsgen import ir
from fbsgen.cli.common.root_table import declared_root, named_table
from fbsgen.cli.flatc.flags import BUFFERS_FOLLOW
from fbsgen.cli.flatc.members import with_short_members
from fbsgen.diagnostics import Span, file_error
from fbsgen.frontend import syntax
from fbsgen.frontend.compiler import Compiled, compile_apart
from fbsgen.frontend.paths import absolute, is_binary_schema


@dataclass(frozen=True)
class DataFile:
    name: str
    is_buffer: bool
    # A schema may end with a JSON object. This is then the schema's text with blanks
    # before that object, so that an error in it has the right line and column.
    text: str | None = None


@dataclass(frozen=True)
class Job:
    """A schema as the command line names it, and the data files that follow it."""

    name: str
    schema: ir.Schema
    entry: ir.File
    trees: Sequence[syntax.File]
    data: Sequence[DataFile]

    def root_type(self) -> ir.TableRef:
        return declared_root(self.entry, self.name)

    def file_names(self) -> list[str]:
        """Return the schema and its includes, as relative paths if its name is one."""
        spell = os.path.abspath if os.path.isabs(self.name) else os.path.relpath
        return sorted(PurePath(spell(path)).as_posix() for path in self.schema.files)


def read_jobs(options: Namespace) -> list[Job]:
    groups = _grouped(options)
    paths = [absolute(name) for name, _ in groups]
    compiled = compile_apart(paths, options.include)
    return [
        _job(name, path, compiled[path], data, options)
        for path, (name, data) in zip(paths, groups, strict=True)
    ]


def _grouped(options: Namespace) -> list[tuple[str, list[DataFile]]]:
    groups: list[tuple[str, list[DataFile]]] = []
    converts, are_buffers = options.binary or options.json, False
    for name in options.paths:
        suffix = PurePath(name).suffix
        if name == BUFFERS_FOLLOW:
            are_buffers = True
        elif suffix == ".fbs" or (is_binary_schema(Path(name)) and not are_buffers):
            groups.append((name, []))
        elif not converts and not (groups and (are_buffers or suffix == ".json")):
            # Where no data is expected, a schema may have any name.
            groups.append((name, []))
        elif not groups:
            hint = "name a .fbs or .bfbs file first"
            raise file_error(name, "no schema comes before this data file", hint)
        elif options.schema and options.binary:
            raise file_error(name, "--schema takes no data files", "split the command")
        else:
            groups[-1][1].append(DataFile(name, are_buffers))
    return groups


def _job(
    name: str, path: Path, compiled: Compiled, data: list[DataFile], options: Namespace
) -> Job:
    schema = compiled.schema
    if options.short_members:
        schema = with_short_members(schema)
    entry = schema.files[path]
    if options.root_type:
        entry = replace(entry, root_type=_root(options.root_type, schema, entry))
        schema = ir.Schema({**schema.files, path: entry})
    if compiled.trees and (options.binary or options.json) and not options.schema:
        braces = compiled.trees[-1].arguments_of("data")
        data = [*(_data_object(name, brace.span) for brace in braces), *data]
    return Job(name, schema, entry, compiled.trees, data)


def _data_object(name: str, brace: Span) -> DataFile:
    blanks = "\n" * (brace.line - 1) + " " * (brace.column - 1)
    return DataFile(name, False, blanks + brace.source.text[brace.start :])


def _root(name: str, schema: ir.Schema, entry: ir.File) -> ir.TableRef:
    """Find the table for `--root-type`.

    The name is tried as a full name, then in the file's last namespace, then in any.
    """
    namespace = entry.types[-1].namespace if entry.types else ""
    return named_table(schema, entry.span.source.name, name, namespace)
