"""Carries, in a frame's metadata, the fact that its vector held more than it shows.

A frame has columns only for what the schema lists. If the vector stored anything else,
writing the frame back would lose that, so the frame is marked, and is then refused.

No one place survives everything that users do to a frame, so a mark is put in three: on
the Arrow schema, on its fields, and among the attributes that pyarrow gives to pandas.
polars and DuckDB keep none of them.
"""

import json
from collections.abc import Collection, Iterable, Iterator
from typing import Any, NamedTuple

from ..descriptors import CompoundType, Field
from ..errors import DataLossError
from ..paths import Path
from .arrow import pa

# Parquet files keep this key and the JSON below it, so neither can change.
_KEY = "fbsgen.unknown"
_REMEDY = (
    "To keep it, generate from the newer schema, or forward the buffer with"
    " fbs_support.raw_bytes(reader). To drop it, read with ignore_unknown=True and make"
    " the frame from that object's bytes, or clear the frame's mark: frame.attrs.clear()"
    " in pandas, or pyarrow.table(table.columns, table.column_names)."
)


class FrameMark(NamedTuple):
    """The first place at which a frame's rows, or one of its columns, lack data."""

    path: Path
    problem: str
    # The full name of the rows' type, or of the column's element.
    type_name: str
    # The column that lacks the data, or "" if the rows themselves do.
    column: str = ""
    # For a union's unknown member: the column of tags, which tells the rows apart.
    tag_column: str = ""


def marked_schema(schema: Any, marks: list[FrameMark]) -> Any:
    """The same Arrow schema, with these marks in its metadata."""
    of_rows = [mark for mark in marks if not mark.column]
    fields = []
    for field in schema:
        own = of_rows + [mark for mark in marks if mark.column == field.name]
        fields.append(field.with_metadata({_KEY: _encoded(own)}) if own else field)
    for_pandas = {
        "index_columns": [],
        "column_indexes": [],
        "columns": [],
        "attributes": {_KEY: _encoded(marks)},
    }
    metadata = {_KEY: _encoded(of_rows), "pandas": json.dumps(for_pandas)}
    return pa.schema(fields, metadata)


def _encoded(marks: list[FrameMark]) -> str:
    return json.dumps([mark._asdict() for mark in marks])


def _decoded(text: str | bytes | None) -> list[FrameMark]:
    return [FrameMark(**entry) for entry in json.loads(text or "[]")]


def marks_of_pandas(frame_or_series: Any) -> list[FrameMark]:
    return _decoded(frame_or_series.attrs.get(_KEY))


def marks_of_schema(schema: Any) -> Iterator[FrameMark]:
    yield from marks_of_fields(schema)
    if text := (schema.metadata or {}).get(_KEY.encode()):
        yield from _decoded(text)
    else:
        # The table was made from a pandas frame, which had only the attributes.
        attributes = (schema.pandas_metadata or {}).get("attributes") or {}
        yield from _decoded(attributes.get(_KEY))


def marks_of_fields(arrow_fields: Iterable[Any]) -> Iterator[FrameMark]:
    for field in arrow_fields:
        for mark in _decoded((field.metadata or {}).get(_KEY.encode())):
            # The column may have been renamed since it was marked.
            yield mark._replace(column=field.name) if mark.column else mark


def refuse_marked_frame(
    compound: CompoundType, given: Collection[Field], marks: Iterable[FrameMark]
) -> None:
    """Raise if writing these fields of a type would write back what lacks data.

    Copying some columns into a table of another type is not writing the rows back.
    """
    types = {field.name: field.element.name for field in given} | {"": compound.name}
    for mark in marks:
        # Given its tags, the writer of a union refuses just the rows that lack data.
        has_tags = mark.tag_column and mark.tag_column in types
        if types.get(mark.column) == mark.type_name and not has_tags:
            raise DataLossError(mark.problem, tuple(mark.path), _REMEDY)
