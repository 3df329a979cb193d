"""One output folder may lie in another, as long as they share no file."""

import os
from collections.abc import Iterable
from pathlib import Path

from fbsgen.diagnostics import SchemaError, file_error
from fbsgen.frontend.paths import display_name
from fbsgen.output.manifest import read_manifests


def held_by_other_outputs(folder: Path, files: Iterable[Path]) -> dict[Path, Path]:
    """Map each file that an output within or around `folder` holds to that output."""
    wanted = set(files)
    others = {parent for path in wanted for parent in path.parents} - {folder}
    return {
        path: other
        for other in sorted(others)
        for manifest in read_manifests(other).values()
        for path in sorted(manifest.claims.keys() & wanted)
        if os.path.exists(path)
    }


def shared_file_error(path: Path, first: Path, second: Path) -> SchemaError:
    return file_error(
        display_name(path),
        f"the outputs '{display_name(first)}' and '{display_name(second)}'"
        " both have this file",
        "choose output folders that do not lie in one another",
    )
