"""Checks that a buffer's strings are UTF-8, in linear time even if they overlap."""

from array import array
from bisect import bisect_left
from itertools import compress, count
from operator import ne

from ..errors import VerificationError
from ..first_use import cached_property

_SHORT_TEXT = 256


class Texts:
    """The strings of the outermost buffer.

    Each is simply decoded, until long ones have added up to many times the buffer's
    size. Then the whole buffer is decoded once, and its faults are looked up.

    Only copies are decoded. Python's decoder reads its input twice, and can crash if
    another process changes the bytes in between.
    """

    def __init__(self, buf: memoryview, check_utf8: bool = True) -> None:
        self._buf, self._check_utf8 = buf, check_utf8
        self._allowance = 64 * len(buf)

    def check(self, start: int, end: int, problem: str) -> None:
        """Refuse these bytes unless they are UTF-8. The byte at `end` must be zero."""
        if not self._check_utf8:
            return
        if end - start > _SHORT_TEXT:
            self._allowance -= end - start
            starts_midway = self._buf[start] & 0xC0 == 0x80
            if self._allowance < 0 and not starts_midway:
                faults = self._faults
                if faults[bisect_left(faults, start)] >= end:
                    return
        try:
            bytes(self._buf[start:end]).decode()
        except UnicodeDecodeError as error:
            raise VerificationError(problem, (), start + error.start, "utf8") from None

    @cached_property
    def _faults(self) -> "array[int]":
        """The positions of the bytes that are part of no character, then the end."""
        # This changes each faulty byte to "?", and leaves all others as they are.
        data = bytes(self._buf)
        marked = data.decode(errors="surrogateescape").encode(errors="replace")
        faults = array("Q", compress(count(), map(ne, data, marked)))
        faults.append(len(marked))
        return faults
