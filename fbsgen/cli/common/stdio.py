"""Makes stdout and stderr safe to write to, whatever they are connected to.

`sys.stdout.reconfigure` would set the encoding, but is not enough. Under `python -u`
stdout has no buffer, and what a partial write leaves over is lost without an error.
"""

import errno
import io
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, Literal, TextIO

# The characters that a terminal acts on, apart from the tab and the line feed.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


class OutputError(Exception):
    """Writing to stdout failed. This is not an `OSError`, as argparse swallows those."""

    def __init__(self, cause: OSError) -> None:
        self.cause = cause


@contextmanager
def guarded(name: Literal["stdout", "stderr"]) -> Iterator[None]:
    """Replace the stream of that name until the block ends.

    Results are UTF-8 on every system, as the files that they quote are. A failure to
    write to stderr is ignored, since there is nowhere left to report it.
    """
    original = getattr(sys, name)
    encoding = "utf-8" if name == "stdout" else getattr(original, "encoding", None)
    buffer = io.BufferedWriter(_Relay(original, quiet=name == "stderr"))
    stream = _PlainText(buffer, encoding, "backslashreplace", line_buffering=True)
    setattr(sys, name, stream)
    try:
        yield
    finally:
        setattr(sys, name, original)
        stream.flush()


class _PlainText(io.TextIOWrapper):
    """Spells out control characters, so that no user's text can steer a terminal.

    The spelling is JSON's, so printed JSON keeps its meaning. Buffers and colours are
    written to the stream's `buffer` instead.
    """

    def write(self, text: str) -> int:
        super().write(_CONTROL.sub(lambda found: f"\\u{ord(found[0]):04X}", text))
        return len(text)


class _Relay(io.RawIOBase):
    """Hands bytes on to a stream, which is `None` if it was closed at the start."""

    def __init__(self, stream: TextIO | None, quiet: bool) -> None:
        self._stream = stream
        self._quiet = quiet
        self._has_failed = False

    def writable(self) -> bool:
        return True

    def isatty(self) -> bool:
        return self._stream is not None and self._stream.isatty()

    def write(self, data: Any) -> int:
        if not self._has_failed:
            try:
                return self._hand_on(data)
            except OSError as error:
                self._give_up()
                if not self._quiet:
                    raise OutputError(error) from None
        return len(data)

    def _hand_on(self, data: Any) -> int:
        if self._stream is None:
            raise OSError(errno.EBADF, "it is closed")
        self._stream.flush()
        written = self._stream.buffer.write(data)
        self._stream.buffer.flush()
        return written

    def _give_up(self) -> None:
        """Point the stream at the null device, or Python's flush at exit fails too."""
        self._has_failed = True
        if self._stream is not None:
            with suppress(OSError), open(os.devnull, "wb") as nowhere:
                os.dup2(nowhere.fileno(), self._stream.fileno())
