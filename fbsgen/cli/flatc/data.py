"""The outputs for data files: buffers for `-b`, and JSON for `--json`.

These need the runtime, which is slow to import, so this module is loaded on demand.
"""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

from fbsgen import ir
from fbsgen.cli.common.files import read_input
from fbsgen.cli.common.formats import HEAD_SIZE, not_a_buffer_error
from fbsgen.cli.common.verifying import HINTS
from fbsgen.cli.flatc.inputs import DataFile, Job
from fbsgen.cli.flatc.json_input import json_text
from fbsgen.cli.flatc.outputs import Output, renamed
from fbsgen.codegen.python.compound_view import OMITS_DEFAULT
from fbsgen.diagnostics import SchemaError, file_error
from fbsgen.project.loading import Loaded, load_compiled
from fbsgen.support import JsonError, VerificationError
from fbsgen.support.descriptors import SINGLE, CompoundType, Field, TableType
from fbsgen.support.pure import flex
from fbsgen.support.pure.json import flexible, syntax
from fbsgen.support.pure.json.options import JsonOptions
from fbsgen.support.pure.json.reading import Rules, read_text
from fbsgen.support.pure.json.syntax import Blob
from fbsgen.support.pure.json.writing import Writer, flexible_text
from fbsgen.support.pure.pack_offset_values import RawString
from fbsgen.support.pure.pack_unions import LoneTag
from fbsgen.support.wire.reading import prefixed_length

# flatc has no limits on the buffers that it converts, and no flags for any.
# These are generous, because a user could not raise them.
_MAX_DEPTH = 200
_MIN_MAX_TABLES = 1_000_000


def data_outputs(job: Job, options: Namespace) -> Iterator[Output]:
    converter, schemas = _Converter(job, options), job.file_names()
    extension = job.entry.extension or "bin"
    if options.binary and not {"/", "\\", "\0"}.isdisjoint(extension):
        raise file_error(job.name, "the file_extension is no part of a file's name")
    for file in job.data:
        yield from _converted(file, converter, extension, schemas, options)


def flexbuffer_outputs(names: Sequence[str], options: Namespace) -> Iterator[Output]:
    """As in flatc, the inputs are JSON under -b, and otherwise flexbuffers."""
    for name in names:
        file = DataFile(name, is_buffer=not options.binary)
        yield from _converted(file, _FlexConverter(options), "bin", [], options)


def _converted(
    file: DataFile,
    converter: _Converter | _FlexConverter,
    extension: str,
    schemas: Sequence[str],
    options: Namespace,
) -> Iterator[Output]:
    data, sources = converter.buffer(file), [file.name, *schemas]
    if options.binary:
        yield Output(renamed(file.name, extension), data, sources)
    if options.json:
        yield Output(renamed(file.name, "json"), converter.json(file, data), sources)


def _json_style(options: Namespace) -> JsonOptions:
    return JsonOptions(
        defaults=options.defaults_json,
        ascii=not options.natural_utf8,
        skip_unknown_members=False,
        allow_non_utf8=options.allow_non_utf8,
        bare_keys=not options.strict_json,
        lone_tags=True,
    )


class _FlatcRules(Rules):
    """Reads a union's tag that has no value, and what the flags allow or change."""

    def __init__(self, options: Namespace, nested: Mapping[str, TableType]) -> None:
        super().__init__(options.unknown_json)
        self._allow_non_utf8 = options.allow_non_utf8
        self._nested = nested

    def nested_root(self, root: TableType) -> TableType:
        return self._nested.get(root.name, root)

    def string(self, given: Any) -> str:
        if self._allow_non_utf8 and isinstance(given, Blob):
            return RawString(given, "utf-8", "surrogateescape")
        return super().string(given)

    def check_tags(
        self, table: Any, tag_field: Field, obj: Any, tags: Any, fields: dict[str, Any]
    ) -> None:
        union = table.by_slot[tag_field.slot + 1]
        if tags and union.shape is SINGLE and fields.get(union.schema_name) is None:
            setattr(obj, union.name, LoneTag(tags))
        else:
            super().check_tags(table, tag_field, obj, tags, fields)


class _DefaultsWriter(Writer):
    """Under --defaults-json, flatc shows a deprecated field only if it is stored."""

    def __init__(self, style: JsonOptions, deprecated: Mapping[str, set[str]]) -> None:
        super().__init__(style)
        self._deprecated = deprecated

    def compound(self, reader: Any) -> dict[str, Any]:
        values = super().compound(reader)
        table: CompoundType = reader._descriptor
        for name in self._deprecated.get(table.name, ()):
            if not reader._at[table.by_schema_name[name].slot]:
                values.pop(name, None)
        return values


def _deprecated(schema: ir.Schema) -> dict[str, set[str]]:
    """The names of the deprecated fields, for each table that has any."""
    return {
        table.full_name: names
        for table in schema.types()
        if isinstance(table, ir.Table)
        and (names := {f.name for f in table.stored_fields if f.deprecated})
    }


class _Converter:
    """Converts the data files of one schema between JSON and buffers."""

    def __init__(self, job: Job, options: Namespace) -> None:
        self._job = job
        self._options = options

    def buffer(self, file: DataFile) -> bytes:
        options = self._options
        if file.is_buffer:
            data = bytes(read_input(file.name))
            self._check_identifier(file, data)
            return data
        with json_text(file, options) as text:
            value = self._object(text)
            return bytes(value.to_bytes(size_prefixed=options.size_prefixed))

    def _object(self, text: str) -> Any:
        """`from_json` is quicker, so flatc's rules get only what it cannot read."""
        cls, options = self._object_class, self._options
        if not (options.allow_non_utf8 or self._unforced_roots):
            with suppress(JsonError):
                return cls.from_json(text, ignore_unknown=options.unknown_json)
        return read_text(self._rules, cls._descriptor, text)

    def json(self, file: DataFile, data: bytes) -> bytes:
        style = _json_style(self._options)
        try:
            reader = self._verified(data)
            if style.defaults and (deprecated := _deprecated(self._job.schema)):
                text = _DefaultsWriter(style, deprecated).text(reader)
            else:
                text = reader._codec.to_json(reader, style)
        except ValueError as error:
            is_text = isinstance(error, VerificationError) and error.code == "utf8"
            hint = HINTS["utf8"] if is_text else None
            raise self._refusal(file, data, str(error), hint) from None
        return text.encode()

    def _check_identifier(self, file: DataFile, data: bytes) -> None:
        identifier = self._job.entry.identifier
        start = 8 if self._options.size_prefixed else 4
        if self._options.raw_binary or data[start : start + 4] == identifier:
            return
        if identifier:
            message = f"the file identifier is not '{identifier.decode()}'"
        else:
            message = "the schema has no file_identifier to know this buffer by"
        raise self._refusal(file, data, message, "add --raw-binary to read it anyway")

    def _refusal(
        self, file: DataFile, data: bytes, message: str, hint: str | None
    ) -> SchemaError:
        """The error for a buffer, unless the file turns out to be of another kind."""
        head, identifier = data[:HEAD_SIZE], self._job.entry.identifier
        other = not_a_buffer_error(file.name, head, identifier)
        return other or file_error(file.name, message, hint)

    def _verified(self, data: bytes) -> Any:
        if not self._options.size_prefixed and prefixed_length(data):
            raise ValueError("the buffer starts with its own size: add --size-prefixed")
        return self._reader_class.verify(
            data,
            size_prefixed=self._options.size_prefixed,
            check_identifier=False,
            check_alignment=False,
            check_utf8=not self._options.allow_non_utf8,
            max_depth=_MAX_DEPTH,
            max_tables=max(_MIN_MAX_TABLES, len(data)),
        )

    @cached_property
    def _rules(self) -> Rules:
        return _FlatcRules(self._options, self._unforced_roots)

    @cached_property
    def _unforced_roots(self) -> Mapping[str, TableType]:
        """The roots of nested buffers: in flatc, --force-defaults stops at them."""
        if not self._options.force_defaults:
            return {}
        tables = (t for t in self._job.schema.types() if isinstance(t, ir.Table))
        roots = (f.nested_root for t in tables for f in t.fields if f.nested_root)
        return {root.name: self._loaded.reader(root)._descriptor for root in roots}

    @cached_property
    def _loaded(self) -> Loaded:
        return self._load(self._job.schema)

    @cached_property
    def _reader_class(self) -> Any:
        return self._loaded.reader(self._job.root_type())

    @cached_property
    def _object_class(self) -> Any:
        root = self._job.root_type()
        if not self._options.force_defaults:
            return self._loaded.object_class(root)
        return self._load(_with_optional_scalars(self._job.schema)).object_class(root)

    def _load(self, schema: ir.Schema) -> Loaded:
        """As in flatc, only the entry file's identifier counts."""
        entry, schema = self._job.entry, _with_fields(schema, _as_flatc_stores_keys)
        schema = _with_fields(schema, _revived)
        files = {
            path: file if path == entry.path else replace(file, root_type=None)
            for path, file in schema.files.items()
        }
        return load_compiled(ir.Schema(files), entry.path, self._options.include)


class _FlexConverter:
    """Converts between JSON and flexbuffers, which have no schema."""

    def __init__(self, options: Namespace) -> None:
        self._options = options

    def buffer(self, file: DataFile) -> bytes:
        if file.is_buffer:
            return bytes(read_input(file.name))
        with json_text(file, self._options) as text:
            value = syntax.parse(text)
            try:
                return flexible.encode(value)
            except JsonError as error:
                raise ValueError(error.problem) from None
            except RecursionError:
                raise ValueError("the text nests too deeply") from None

    def json(self, file: DataFile, data: bytes) -> bytes:
        style = _json_style(self._options)
        try:
            value = flex.decode(memoryview(data), not style.allow_non_utf8)
        except ValueError as error:
            raise file_error(file.name, str(error)) from None
        return flexible_text(style, value).encode()


def _is_scalar(field: ir.Field) -> bool:
    is_number = isinstance(field.element, ir.Scalar | ir.EnumRef)
    return is_number and field.shape is ir.Shape.SINGLE and not field.is_tag


def _with_optional_scalars(schema: ir.Schema) -> ir.Schema:
    """Make every scalar optional, to get the effect of flatc's --force-defaults.

    That flag stores each scalar that the JSON gives, and no other, which is how an
    optional scalar behaves. A key keeps its default, which vectors are sorted by.
    """
    return _with_fields(
        schema, lambda f: replace(f, default=None) if _is_scalar(f) and not f.key else f
    )


def _as_flatc_stores_keys(field: ir.Field) -> ir.Field:
    """flatc leaves out a key that is at its default, like any other scalar."""
    if not field.key:
        return field
    return replace(field, attributes={**field.attributes, OMITS_DEFAULT: ""})


def _revived(field: ir.Field) -> ir.Field:
    """flatc stores and prints a deprecated field like any other."""
    if not field.deprecated:
        return field
    tag = field.tag_field and _revived(field.tag_field)
    return replace(field, deprecated=False, required=False, key=False, tag_field=tag)


def _with_fields(
    schema: ir.Schema, change: Callable[[ir.Field], ir.Field]
) -> ir.Schema:
    """The schema with a change made to each field of each table."""

    def table(old: ir.Table) -> ir.Table:
        return replace(old, fields=tuple(map(change, old.fields)))

    def changed(file: ir.File) -> ir.File:
        types = (table(t) if isinstance(t, ir.Table) else t for t in file.types)
        return replace(file, types=tuple(types))

    return ir.Schema({path: changed(file) for path, file in schema.files.items()})
