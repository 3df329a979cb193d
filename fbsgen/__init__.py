"""Typed, fast Python builders and readers from FlatBuffers schemas.

The names listed here are public. Every submodule is internal.
"""

import os
from collections.abc import Iterable
from types import ModuleType

from fbsgen._version import __version__
from fbsgen.diagnostics import Diagnostic, SchemaError

__all__ = ["Diagnostic", "SchemaError", "__version__", "generate", "load"]

_Path = str | os.PathLike[str]

# Both functions import late, so that `fbsgen --help` starts at once.


def generate(
    paths: _Path | Iterable[_Path],
    output: _Path,
    *,
    include: _Path | Iterable[_Path] = (),
) -> None:
    """Write the package for these schemas and folders, as `fbsgen generate` does."""
    from fbsgen.project import pipeline
    from fbsgen.project.target import Target

    target = Target.of(paths, output, include)
    if not target.schemas:
        raise SchemaError([Diagnostic(os.fspath(output), "no schema was given")])
    pipeline.generate([target])


def load(path: _Path, *, include: _Path | Iterable[_Path] = ()) -> ModuleType:
    """Return a schema's module, without writing a file."""
    from fbsgen.project.loading import load_schema

    return load_schema(path, include).module
