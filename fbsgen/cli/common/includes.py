"""Gives a schema that is named on the command line the config's include folders."""

import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from fbsgen.diagnostics import SchemaError
from fbsgen.frontend.paths import absolute
from fbsgen.project.config import nearest_config
from fbsgen.project.target import Target


def include_dirs(schema: str, given: Sequence[Path]) -> list[Path]:
    """The folders that `generate` would search for this schema, in the same order."""
    path, targets = absolute(schema), _configured_targets()
    owners = (t for t in targets if any(map(path.is_relative_to, t.schemas)))
    if owner := next(owners, None):
        owner = replace(owner, include=(*owner.include, *given))
        return [*owner.search_path, path.parent, *owner.folders]
    # The config says nothing of this schema, so its folders are only a last resort.
    last = [folder for target in targets for folder in target.search_path]
    return [*given, path.parent, *last] if last else list(given)


def _configured_targets() -> Sequence[Target]:
    """The nearest config's targets. Its faults only warn, as it may not be needed."""
    try:
        return nearest_config(Path.cwd()).targets
    except SchemaError as error:
        hint = "the config's include folders are not searched until this is mended"
        warning = replace(error.diagnostics[0], severity="warning", hint=hint)
        print(warning, file=sys.stderr)
        return ()
