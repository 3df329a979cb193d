"""Says on stderr what `decode` and `verify` passed over."""

import sys
from argparse import Namespace
from collections import Counter
from functools import partial
from typing import Any

from fbsgen.cli.common.files import input_name
from fbsgen.diagnostics import Diagnostic
from fbsgen.support import VerificationError
from fbsgen.support.paths import path_text
from fbsgen.support.pure.losses import Loss, find_losses
from fbsgen.support.pure.traversal import is_padding
from fbsgen.support.wire.reading import prefix_size_of

_MAX_KINDS = 5
_MIN_RECORD_SIZE = 8


class Notes:
    """Gathers what the schema lacks in one buffer or many, a note for each kind."""

    def __init__(self, options: Namespace) -> None:
        self._name = input_name(options.buffer)
        self._max_depth, self._max_tables = options.max_depth, options.max_tables
        # A kind of loss is a problem, and the table or field that has it.
        self._counts: Counter[tuple[str, str]] = Counter()
        self._first_paths: dict[tuple[str, str], str] = {}
        # The notes that are not about a loss. Only the first on each topic is kept.
        self._others: dict[str, str] = {}

    def add(self, reader: Any, record: int | None = None) -> None:
        """Look through a verified buffer, which may be a record of a stream."""
        where = "" if record is None else f"record {record}: "
        report = partial(self._count, where)
        try:
            if tail := find_losses(reader, self._max_depth, self._max_tables, report):
                self._others.setdefault("tail", where + tail)
        except VerificationError:
            note = "whatever the schema lacks: it is too much to list"
            self._others.setdefault("limit", where + note)

    def add_rest(self, reader: Any, data: Any) -> None:
        """Look at what follows a size-prefixed buffer at the start of `data`."""
        whole, end = memoryview(data), len(reader._buf)
        if is_padding(whole, end, len(whole), reader._descriptor.buffer_alignment):
            return
        rest = whole[end:]
        prefix = prefix_size_of(rest)
        size = int.from_bytes(rest[:prefix], "little")
        noun = "byte" if len(rest) == 1 else "bytes"
        note = f"{len(rest)} {noun} after the buffer, from byte {end}"
        if _MIN_RECORD_SIZE <= size <= len(rest) - prefix:
            self._others["rest"] = f"more records, in the {note}: add --stream"
        else:
            self._others["rest"] = f"{note}; if this is a stream, add --stream"

    def show(self) -> None:
        # If both streams go to one terminal, the results should come before the notes.
        sys.stdout.flush()
        for note in (*self._loss_notes(), *self._others.values()):
            message = f"passed over {note}"
            print(Diagnostic(self._name, message, severity="note"), file=sys.stderr)

    def _count(self, where: str, loss: Loss) -> None:
        # One more kind is kept than is shown, to know that there are others.
        for problem in loss.problems:
            if len(self._first_paths) > _MAX_KINDS:
                break
            if (loss.owner, problem) not in self._first_paths:
                self._first_paths[loss.owner, problem] = where + path_text(loss.path)
        for owner, problem in self._first_paths:
            if owner == loss.owner and problem in loss.problems:
                self._counts[owner, problem] += 1

    def _loss_notes(self) -> list[str]:
        notes = []
        for kind, path in self._first_paths.items():
            others = self._counts[kind] - 1
            more = f" (and in {others} more place{'s' * (others > 1)})"
            notes.append(f"{path}: {kind[1]}{more if others else ''}")
        if len(notes) > _MAX_KINDS:
            notes[_MAX_KINDS:] = ["other fields or members, which lost_on_unpack lists"]
        return notes
