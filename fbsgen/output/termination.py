"""Lets a process remove its temporary files when it is told to end."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

# Windows has no SIGHUP.
_SIGNALS = [s for s in signal.Signals if s.name in ("SIGTERM", "SIGHUP")]


@contextmanager
def unwinding_on_termination() -> Iterator[None]:
    """Make SIGTERM and SIGHUP run the block's `finally` clauses, as Ctrl-C does.

    The process then still dies of the signal, which is what its parent expects. A
    signal that the program handles or ignores, as under `nohup`, is left alone.
    """
    received: list[int] = []

    def unwind(number: int, _: object) -> None:
        # A second signal must not interrupt the cleaning up.
        if not received:
            received.append(number)
            raise SystemExit(128 + number)

    # Python lets only the main thread set a handler.
    is_main = threading.current_thread() is threading.main_thread()
    ours = [s for s in _SIGNALS if is_main and signal.getsignal(s) == signal.SIG_DFL]
    try:
        for number in ours:
            signal.signal(number, unwind)
        yield
    finally:
        for number in ours:
            signal.signal(number, signal.SIG_DFL)
        if received:
            signal.raise_signal(received[0])
