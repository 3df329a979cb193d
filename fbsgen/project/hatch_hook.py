"""A hatchling build hook that generates the configured packages."""

from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from hatchling.plugin import hookimpl

from fbsgen.diagnostics import SchemaError, file_error
from fbsgen.frontend.paths import absolute
from fbsgen.project import pipeline
from fbsgen.project.config import FILE_NAME, read_config


class GenerateHook(BuildHookInterface[Any]):
    PLUGIN_NAME = "fbsgen"

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = absolute(self.root)
        try:
            targets = read_config(root / FILE_NAME).targets
            if not targets:
                raise file_error(
                    FILE_NAME, "the build hook needs a [tool.fbsgen] table"
                )
            pipeline.generate(targets)
        except SchemaError as error:
            raise SystemExit(str(error)) from None
        # As artifacts, the files are packed even if git ignores them.
        outputs: list[Path] = [
            t.output for t in targets if t.output.is_relative_to(root)
        ]
        build_data["artifacts"] += [
            f"/{folder.relative_to(root).as_posix()}/**/*.py" for folder in outputs
        ]


@hookimpl
def hatch_register_build_hook() -> type[GenerateHook]:
    return GenerateHook
