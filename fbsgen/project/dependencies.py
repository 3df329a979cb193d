"""The files and folders whose change calls for generating again."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from fbsgen.output.depfile import depfile_text
from fbsgen.project.config import black_config
from fbsgen.project.pipeline import Build
from fbsgen.project.target import folders_below


def depfile_of(builds: Sequence[Build]) -> str:
    return depfile_text(
        outputs=(path for build in builds for path in build.modules),
        inputs=(path for build in builds for path in _inputs(build)),
    )


def _inputs(build: Build) -> Iterator[Path]:
    target = build.target
    yield from build.schemas
    if target.config:
        yield target.config
    if layout := black_config(target.output):
        yield layout
    # A folder's time changes when a schema is added to it.
    for root in target.folders:
        folders = (folder for folder, _ in folders_below(root, target.exclude))
        yield from sorted(f for f in folders if not f.is_relative_to(target.output))
