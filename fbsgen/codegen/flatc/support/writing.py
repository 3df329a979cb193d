"""Writing tables and strings."""

from typing import Any

from fbsgen.support.wire.builder import (
    SHARES_VTABLES,
    Builder,
    add_last_struct,
    end_table,
    idle_size,
    offset_adder,
    start_table,
    write_vector,
)

_start = start_table


def _prepend_offset(builder: Any, slot: int, offset: Any, _: str) -> None:
    builder.PrependUOffsetTRelativeSlot(slot, int(offset), 0)


_add_offset = offset_adder("I", _prepend_offset, subclasses=False)


def _add_struct(builder: Any, slot: int, offset: Any) -> None:
    if type(builder) is not Builder or not add_last_struct(builder, slot, offset, 1):
        builder.PrependStructSlot(slot, int(offset), 0)


def _end(builder: Any) -> Any:
    """The runtime words a fault, and an older one shares vtables by its own rule."""
    if SHARES_VTABLES and type(builder) is Builder:
        try:
            return end_table(builder, "")
        except ValueError:
            pass
    return builder.EndObject()


def _put_string(builder: Any, text: Any) -> Any:
    if type(builder) is Builder:
        data = text.encode() if type(text) is str else text
        if type(data) is bytes:
            idle_size(builder)
            return write_vector(builder, data + b"\0", len(data), 4)
    return builder.CreateString(text)
