"""One generated package, imported once on each engine, to compare the two."""

import contextlib
import copy
import os
import re
from pathlib import Path
from unittest import mock

from helpers import tools
from helpers.packages import Generated


def need_native():
    tools.need_module("fbsgen_speedups._native")


def on_engine(package, name):
    """The same files as a `Generated`, imported afresh on the named engine."""
    twin = copy.copy(package)
    with mock.patch.dict(os.environ, FBSGEN_ENGINE=name):
        twin.import_afresh()
    assert name == twin.support.ENGINE
    return twin


class Engines:
    """`python` and `native` are each a `Generated`, with classes of its own."""

    def __init__(self, package):
        need_native()
        self.python = on_engine(package, "python")
        self.native = on_engine(package, "native")
        self._engine = self.native.module("fbs_support.engine").engine

    @classmethod
    def of_text(cls, text, folder):
        need_native()
        path = Path(folder, "main.fbs")
        path.write_text(text, encoding="utf-8")
        return cls(Generated(path, Path(folder)))

    @property
    def fallbacks(self):
        """How many calls the native engine has handed to the Python engine."""
        return self._engine.fallbacks

    @contextlib.contextmanager
    def staying_native(self):
        before = self.fallbacks
        yield
        assert self.fallbacks == before, "a call fell back to the Python engine"

    def agree(self, job, *arguments):
        """The outcome of `job(package, *arguments)`, which must be one on both.

        The packages share no classes, so `job` should return plain values.
        """
        expected = outcome(job, self.python, *arguments)
        found = outcome(job, self.native, *arguments)
        assert found == expected, _first_difference(repr(found), repr(expected))
        return expected

    def agree_natively(self, job, *arguments):
        """As `agree`, for a job that must succeed and never fall back: its result."""
        with self.staying_native():
            kind, result = self.agree(job, *arguments)
            assert kind == "returned", f"{kind}: {result}"
        return result


def _first_difference(native, python):
    differences = (i for i, (a, b) in enumerate(zip(native, python)) if a != b)
    start = max(next(differences, min(len(native), len(python))) - 150, 0)
    return f"\nnative: {native[start:][:450]}\npython: {python[start:][:450]}"


def outcome(job, *arguments):
    """("returned", the result), or the name of the error's class and its message."""
    try:
        return "returned", job(*arguments)
    except Exception as error:  # noqa: BLE001
        # Newer Pythons name a class's package, and each import of one has its own name.
        return type(error).__name__, re.sub(r"\bpackage\d+\.", "package.", str(error))
