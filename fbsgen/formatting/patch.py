"""The difference that formatting makes to a file, as a unified diff."""

import difflib
import io
import os
import re
from collections.abc import Iterator, Sequence
from itertools import accumulate

# The zero bytes are the other halves of white space in UTF-16.
_WHITE_SPACE = b" \t\r\n\0"
_NEEDS_ESCAPE = re.compile(rb'[\x00-\x1f\x7f"\\]')


def unified_diff(old: bytes, new: bytes, name: str) -> bytes:
    """A patch for `git apply` or `patch -p1`."""
    # To those programs only LF ends a line, whereas `splitlines` also splits at a CR.
    old_lines, new_lines = (io.BytesIO(data).readlines() for data in (old, new))
    lines = [b"--- " + _label(f"a/{name}"), b"+++ " + _label(f"b/{name}")]
    for hunk in _Matcher(old_lines, new_lines).get_grouped_opcodes():
        (_, old_start, _, new_start, _), (_, _, old_end, _, new_end) = hunk[0], hunk[-1]
        ranges = _range(old_start, old_end), _range(new_start, new_end)
        lines.append(b"@@ -%b +%b @@\n" % ranges)
        for tag, old_start, old_end, new_start, new_end in hunk:
            if tag == "equal":
                lines += _marked(b" ", old_lines[old_start:old_end])
            else:
                lines += _marked(b"-", old_lines[old_start:old_end])
                lines += _marked(b"+", new_lines[new_start:new_end])
    return b"".join(lines)


def _label(name: str) -> bytes:
    """A file's name as git writes it in a header, with the end of that line."""
    plain = os.fsencode(name)
    escaped = _NEEDS_ESCAPE.sub(lambda found: b"\\%03o" % ord(found[0]), plain)
    if escaped != plain:
        return b'"%b"\n' % escaped
    return plain + (b"\t\n" if b" " in plain else b"\n")


def _range(start: int, end: int) -> bytes:
    """Lines count from 1, and an empty range names the line before it."""
    return b"%d,%d" % (start + (end > start), end - start)


def _marked(mark: bytes, lines: Sequence[bytes]) -> Iterator[bytes]:
    for line in lines:
        yield mark + line
        if not line.endswith(b"\n"):
            yield b"\n\\ No newline at end of file\n"


class _Matcher(difflib.SequenceMatcher[bytes]):
    """Matches lines in linear time, where difflib's own search is quadratic.

    Only white space differs. So a line can only match one that has as many other
    characters before it.
    """

    def __init__(self, old: Sequence[bytes], new: Sequence[bytes]) -> None:
        super().__init__(None, old, new)
        self._old, self._new = old, new

    def get_matching_blocks(self) -> list[difflib.Match]:
        old, new = self._old, self._new
        old_offsets, new_offsets = _offsets(old), _offsets(new)
        blocks = []
        i = j = 0
        while i < len(old) and j < len(new):
            size = 0
            while old_offsets[i] == new_offsets[j] and _are_same(old, i, new, j):
                i, j, size = i + 1, j + 1, size + 1
            if size:
                blocks.append(difflib.Match(i - size, j - size, size))
            elif old_offsets[i : i + 2] <= new_offsets[j : j + 2]:
                # The line that starts first, or else ends first, has no match.
                i += 1
            else:
                j += 1
        return [*blocks, difflib.Match(len(old), len(new), 0)]


def _are_same(old: Sequence[bytes], i: int, new: Sequence[bytes], j: int) -> bool:
    return i < len(old) and j < len(new) and old[i] == new[j]


def _offsets(lines: Sequence[bytes]) -> list[int]:
    """How many bytes that are not white space come before each line, and in all."""
    sizes = (len(line.translate(None, _WHITE_SPACE)) for line in lines)
    return [0, *accumulate(sizes)]
