"""Makes stdout and stderr safe to write to, whatever they are connected to."""

import errno
import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from typing import Any, TextIO


class OutputError(Exception):
    """Stdout took no more. It is no `OSError`, which argparse would swallow."""

    def __init__(self, cause: OSError) -> None:
        self.cause = cause


@contextmanager
def guarded_stdout() -> Iterator[None]:
    """Results are UTF-8 on every system, as the files that they quote are."""
    stream = _guarded(sys.stdout, "utf-8", quiet=False)
    with redirect_stdout(stream):
        try:
            yield
        finally:
            stream.flush()


@contextmanager
def guarded_stderr() -> Iterator[None]:
    """A failure to write is ignored, since there is nowhere left to report it."""
    stream = _guarded(sys.stderr, getattr(sys.stderr, "encoding", None), quiet=True)
    with redirect_stderr(stream):
        try:
            yield
        finally:
            stream.flush()


def _guarded(stream: TextIO | None, encoding: str | None, quiet: bool) -> TextIO:
    if stream is not None and not hasattr(stream, "buffer"):
        return stream  # A caller in this process collects the text.
    buffer = io.BufferedWriter(_Relay(stream, quiet))
    return io.TextIOWrapper(buffer, encoding, "backslashreplace", line_buffering=True)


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
        """Python flushes the stream again at exit, which must not fail."""
        self._has_failed = True
        if self._stream is not None:
            with suppress(OSError), open(os.devnull, "wb") as nowhere:
                os.dup2(nowhere.fileno(), self._stream.fileno())
