"""What the generated modules depend on, in the syntax that Make and Ninja share."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from fbsgen.frontend.paths import display_name
from fbsgen.project.pipeline import Build
from fbsgen.project.target import folders_below


def depfile_text(builds: list[Build]) -> str:
    modules = [_escaped(path) for build in builds for path in build.modules]
    inputs = dict.fromkeys(
        _escaped(path) for build in builds for path in _inputs(build)
    )
    rule = " \\\n  ".join([f"{' '.join(modules)}:", *inputs])
    # An empty rule for each input lets Make carry on when one has been deleted.
    return f"{rule}\n\n" + "".join(f"{name}:\n" for name in inputs)


def _inputs(build: Build) -> Iterator[Path]:
    target = build.target
    yield from build.schemas
    if target.config:
        yield target.config
    # A folder's time changes when a schema is added to it.
    for root in filter(os.path.isdir, target.schemas):
        folders = (folder for folder, _ in folders_below(root))
        yield from sorted(f for f in folders if not f.is_relative_to(target.output))


def _escaped(path: Path) -> str:
    name = Path(display_name(path)).as_posix().replace("$", "$$")
    return re.sub(r"[ #]|:(?!/)", r"\\\g<0>", name)
