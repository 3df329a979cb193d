"""Checks bytes from strangers, so that later reads stay within the buffer.

A small buffer can point at one string or vector a great many times. So every visit
is charged to a budget, which bounds the work in `unpack` and `to_json`.
"""

import struct
from collections.abc import Callable
from typing import Any

from ..descriptors import TableType
from ..errors import VerificationError
from ..wire import reading
from .verify_walk import Limits, MemoWalk, SharesMuch, Walk

_TOO_DEEP = "tables nest too deeply for Python"


def verify(table: TableType, data: Any, offset: int, checks: Any) -> tuple[Any, int]:
    """The buffer and the position of its root, if all is well."""
    size_prefixed, check_identifier, *settings = checks
    try:
        buf, root, start = reading.find_root(data, offset, size_prefixed)
        found = bytes(buf[start + 4 : start + 8])
        if check_identifier and table.identifier and table.identifier != found:
            raise reading.wrong_identifier(found, table.identifier, start)
        _check(table, buf, settings, lambda walk: walk.root(start))
    except VerificationError as error:
        remark = ""
        if error.code == "alignment" and not size_prefixed and len(buf) % 8 == 4:
            remark = "; if it had a size prefix, keep it: alignment counts from there"
        failure = error.relocated(offset, remark).within(table.label)
    except RecursionError:
        failure = VerificationError(_TOO_DEEP, (table.label,), offset + root)
    else:
        return buf, root
    # A traceback that held the buffer would keep an mmap from closing. So this is
    # a new error, raised outside the handler, from a frame that has let the buffer go.
    buf = memoryview(b"")
    raise failure


def check_reachable(
    table: TableType, buf: memoryview, pos: int, max_depth: int, max_tables: int | None
) -> None:
    """Verify a table anywhere in a buffer, allowing faults that do not stop a reader.

    Those are bad alignment, text that is not UTF-8, and a union's tag with no value.
    """
    settings = False, max_depth, max_tables, False, False
    try:
        _check(table, buf, settings, lambda walk: walk.table(pos))
    except VerificationError as error:
        raise error.at(pos).within(table.label) from None
    except RecursionError:
        raise VerificationError(_TOO_DEEP, (table.label,), pos) from None


def faulty_byte(table: TableType, buf: memoryview, pos: int) -> int | None:
    """The byte to blame when a table could not be read, if it is damaged."""
    try:
        check_reachable(table, buf, pos, 64, None)
    except VerificationError as error:
        return error.offset
    except (struct.error, ValueError, IndexError, OverflowError):
        # Only bytes that change during the check get here, and then none is to blame.
        return None
    return None


def _check(
    table: TableType, buf: memoryview, settings: Any, visit: Callable[[Walk], None]
) -> None:
    """Take the quick walk, and start again with a memo if much data is shared."""
    try:
        return visit(Walk(Limits(buf, *settings), table, buf))
    except SharesMuch:
        pass
    visit(MemoWalk(Limits(buf, *settings), table, buf))
