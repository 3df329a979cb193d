"""The mark on an object that lacks something which its bytes held.

A table's object has the slot `_lost`. It is None, or empty in an object that was made
without its `__init__`, unless unpacking left something out. Then it holds a mark, and
writing the object raises DataLossError.

Stored pickles hold marks, so a mark is made of built-in types, and keeps its layout.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Literal, TypeAlias

from ..descriptors import Field, TableType
from ..errors import DataLossError
from ..paths import Path

# One thing that an object lacks: its kind, a number, and the steps to it from the object.
#   ("field", 2, ())             a field in slot 2
#   ("member", 3, ("gear", 1))   the member with tag 3, in `gear[1]`
#   ("tail", 100, ())            100 bytes after the buffer
Lack: TypeAlias = tuple[Literal["field", "member", "tail"], int, Path]
Mark: TypeAlias = tuple[Lack, ...]

_KEEP_TAIL = (
    "Get those bytes with fbs_support.trailing_bytes(reader), to write them yourself."
    " Then, or to drop them, pass ignore_unknown=True to from_bytes or unpack."
)
_ignoring = ContextVar("ignoring_marks", default=False)


@contextmanager
def ignoring_marks() -> Iterator[None]:
    """Let marked objects be written, for bytes that are only shown or compared."""
    token = _ignoring.set(True)
    try:
        yield
    finally:
        _ignoring.reset(token)


def refuse_marked(table: TableType, mark: Mark) -> None:
    """Raise the error for the first thing that an object lacks."""
    if _ignoring.get():
        return
    kind, number, steps = mark[0]
    path = (table.label, *steps)
    if kind == "tail":
        # The number includes the buffer's own padding, which cannot be told apart.
        size = "1 byte" if number == 1 else f"up to {number} bytes"
        raise DataLossError(f"data of {size} follows the buffer", path, _KEEP_TAIL)
    if kind == "field":
        raise DataLossError(f"field {number} is not in the schema", path)
    # A pickled mark may name a field that the schema has since deprecated.
    field = table.by_schema_name.get(str(steps[0]))
    union = field.element.name if field else "the union"
    raise DataLossError(f"member {number} of {union} is not in the schema", path)


def refuse_member(field: Field, tag: int, *index: int) -> None:
    """Raise the error for a union's value that is None because its tag is unknown."""
    lack: Lack = ("member", int(tag), (field.schema_name, *index))
    refuse_marked(field.owner._descriptor, (lack,))
