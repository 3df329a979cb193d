"""Says on stderr what `decode` and `verify` passed over."""

import sys
from argparse import Namespace
from collections import Counter
from typing import Any

from fbsgen.cli.common.input_files import input_name
from fbsgen.diagnostics import Diagnostic
from fbsgen.support import VerificationError
from fbsgen.support.pure.losses import Loss, describe_tail, is_padding, survey
from fbsgen.support.wire.reading import prefix_size_of

_MAX_KINDS = 5
_MIN_RECORD_SIZE = 8


class Notes:
    """Gathers what the schema lacks in one buffer or many, a note for each kind."""

    def __init__(self, options: Namespace) -> None:
        self._name = input_name(options.buffer)
        self._limits = options.max_depth, options.max_tables
        # By the table or field that it is in, and its problem: a kind of loss.
        self._counts: Counter[tuple[str, str]] = Counter()
        self._first_paths: dict[tuple[str, str], str] = {}
        # By topic: the first note on it.
        self._others: dict[str, str] = {}

    def add(self, reader: Any, record: int | None = None) -> None:
        """Look through a verified buffer, which may be a record of a stream."""
        where = "" if record is None else f"record {record}: "
        try:
            losses, tail = survey(
                reader, *self._limits, is_verified=True, opens_nested=True
            )
        except VerificationError:
            note = "whatever the schema lacks: it is too much, or too deep, to list"
            self._others.setdefault("limit", where + note)
            return
        for loss in losses:
            self._count(loss, where)
        if tail:
            self._others.setdefault("tail", where + describe_tail(tail, bool(losses)))

    def add_rest(self, reader: Any, data: Any) -> None:
        """Look at what follows a size-prefixed buffer at the start of `data`."""
        whole, end = memoryview(data), len(reader._buf)
        if is_padding(whole, end, reader._descriptor.buffer_alignment):
            return
        rest = whole[end:]
        width = prefix_size_of(rest)
        size = int.from_bytes(rest[:width], "little")
        note = (
            f"{len(rest)} byte{'s' * (len(rest) > 1)} after the buffer, from byte {end}"
        )
        if _MIN_RECORD_SIZE <= size <= len(rest) - width:
            self._others["rest"] = f"more records, in the {note}: add --stream"
        else:
            self._others["rest"] = f"{note}; if this is a stream, add --stream"

    def show(self) -> None:
        # The results come first, where both streams go to one terminal.
        sys.stdout.flush()
        for note in (*self._loss_notes(), *self._others.values()):
            message = f"passed over {note}"
            print(Diagnostic(self._name, message, severity="note"), file=sys.stderr)

    def _count(self, loss: Loss, where: str) -> None:
        # One more kind is kept than is shown, to know that there are others.
        for problem in loss.problems:
            if len(self._first_paths) > _MAX_KINDS:
                break
            if (loss.owner, problem) not in self._first_paths:
                self._first_paths[loss.owner, problem] = where + loss.path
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
