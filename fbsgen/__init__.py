"""Typed, fast Python builders and readers from FlatBuffers schemas.

The names listed here are public. Every submodule but `testing` is internal.

PYTEST_DONT_REWRITE: without this mark, pytest warns if a program has imported this
package before it starts pytest, because the package holds a plugin.
"""

import os
import warnings
from collections.abc import Iterable, Mapping
from types import ModuleType
from typing import TypeVar

from fbsgen._version import __version__
from fbsgen.diagnostics import Diagnostic, SchemaError

__all__ = ["Diagnostic", "SchemaError", "__version__", "generate", "load"]

_Path = str | os.PathLike[str]
_Folder = TypeVar("_Folder", bound=_Path)

# Both functions import late, so that `fbsgen --help` starts at once.


def generate(
    paths: _Path | Iterable[_Path],
    output: _Path,
    *,
    include: _Path | Iterable[_Path] = (),
    exclude: _Path | Iterable[_Path] = (),
    extern: Mapping[_Folder, str] | None = None,
    support: str | None = None,
) -> None:
    """Write the package for these schemas and folders, as `fbsgen generate` does.

    `exclude` has globs for what to leave out when a folder is searched.
    `extern` maps folders of schemas to the packages that already hold their types.
    `support` names the package whose `fbs_support` is used instead of a copy.
    What the command warns of, such as edits kept in a `.orig` file, is a `UserWarning`.
    """
    from pathlib import Path

    from fbsgen.project import pipeline
    from fbsgen.project.target import Target

    if extern is not None and not isinstance(extern, Mapping):
        raise TypeError(
            "extern must map folders to packages, as in"
            f' {{"../common/schemas": "common.wire"}}; got {type(extern).__name__}'
        )
    target = Target.of(paths, output, include).sharing((extern or {}).items(), support)
    if not target.schemas:
        raise SchemaError([Diagnostic(os.fspath(output), "no schema was given")])
    builds = pipeline.generate([target.excluding(exclude, Path.cwd())])
    for warning in pipeline.warnings_of(builds):
        warnings.warn(warning, stacklevel=2)


def load(
    path: _Path | bytes | bytearray | memoryview,
    *,
    include: _Path | Iterable[_Path] = (),
) -> ModuleType:
    """Return a schema's module, without writing a file.

    `path` names a `.fbs` or `.bfbs` file, or is the bytes of a `.bfbs`.
    """
    from fbsgen.project.loading import load_binary_schema, load_schema

    if isinstance(path, bytes | bytearray | memoryview):
        return load_binary_schema(bytes(path)).module
    return load_schema(path, include).module
