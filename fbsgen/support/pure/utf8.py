"""Checks that a buffer's strings are UTF-8, in linear time even if they overlap."""

from array import array
from bisect import bisect_left
from functools import cached_property
from itertools import compress, count
from operator import ne

_SHORT_TEXT = 256


class Texts:
    """The strings of the outermost buffer.

    Each is simply decoded, until long ones have added up to many times the buffer's
    size. Then the whole buffer is decoded once, and its faults are looked up.
    """

    def __init__(self, buf: memoryview, check_utf8: bool = True) -> None:
        self._buf, self._check_utf8 = buf, check_utf8
        self._allowance = 64 * len(buf)

    def is_utf8(self, start: int, end: int) -> bool:
        """Whether these bytes are UTF-8. The caller has found a zero byte at `end`."""
        if not self._check_utf8:
            return True
        if end - start > _SHORT_TEXT:
            self._allowance -= end - start
            if self._allowance < 0:
                starts_midway = self._buf[start] & 0xC0 == 0x80
                faults = self._faults
                return not starts_midway and faults[bisect_left(faults, start)] >= end
        try:
            str(self._buf[start:end], "utf-8")
        except UnicodeDecodeError:
            return False
        return True

    def first_fault(self, start: int, end: int) -> int:
        """The position of the first byte that is not UTF-8, or else `end`."""
        try:
            str(self._buf[start:end], "utf-8")
        except UnicodeDecodeError as error:
            return start + error.start
        return end

    @cached_property
    def _faults(self) -> "array[int]":
        """The positions of the bytes that are part of no character, then the end."""
        # This changes each faulty byte to "?", and leaves all others as they are.
        marked = str(self._buf, "utf-8", "surrogateescape").encode(errors="replace")
        faults = array("Q", compress(count(), map(ne, self._buf, marked)))
        faults.append(len(marked))
        return faults
