"""A hatchling build hook that generates the configured packages, and packs them."""

import glob
import os
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from hatchling.builders.plugin.interface import IncludedFile
from hatchling.plugin import hookimpl
from pathspec import GitIgnoreSpec

from fbsgen.codegen.common import header
from fbsgen.diagnostics import SchemaError, file_error
from fbsgen.frontend.paths import absolute, display_name
from fbsgen.output.backups import is_backup
from fbsgen.project import pipeline
from fbsgen.project.config import FILE_NAME, read_config
from fbsgen.project.target import Target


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
            self._leave_out_backups([target.output for target in targets])
            # An editable wheel only points at the project's folders.
            outputs = [] if version == "editable" else self._to_pack(targets, root)
            if (root / "PKG-INFO").is_file():
                targets = tuple(t for t in targets if _sdist_can_generate(t, root))
            for warning in pipeline.warnings_of(pipeline.generate(targets)):
                warnings.warn(warning, stacklevel=1)
            for output in outputs:
                self._pack(output, root, build_data)
        except SchemaError as error:
            raise SystemExit(str(error)) from None

    def _leave_out_backups(self, outputs: Sequence[Path]) -> None:
        """Keep the `.orig` files in these folders out of the wheel or the sdist.

        Hatchling lets a hook add files but not exclude any, and it applies no `exclude`
        to a folder in `force-include`. So we filter the builder's own list of files.
        """
        builder = self.build_config.builder
        all_files = builder.recurse_included_files

        def without_backups() -> Iterator[IncludedFile]:
            for file in all_files():
                path = absolute(file.path)
                if not (is_backup(path) and any(map(path.is_relative_to, outputs))):
                    yield file

        builder.recurse_included_files = without_backups

    def _to_pack(self, targets: Sequence[Target], root: Path) -> list[Path]:
        """Return the outputs that we must add to the build.

        Those that the project's own `force-include` places are left to it, and those
        outside the project cannot be packed.
        """
        forced = [absolute(source) for source in self.build_config.force_include]
        outputs = [
            target.output
            for target in targets
            # An sdist needs the output in its own place, even if it is also forced.
            if (self.target_name == "sdist" and target.output.is_relative_to(root))
            or not any(map(target.output.is_relative_to, forced))
        ]
        outside = [output for output in outputs if not output.is_relative_to(root)]
        for output in outside:
            name = display_name(output)
            problem = "this output is outside the project, so it cannot be packed"
            if len(outside) == len(targets) and self.target_name == "wheel":
                hint = "move it into the project, or list it in hatch's force-include"
                raise file_error(name, problem, hint)
            self.app.display_warning(f"{name}: warning: {problem}")
        return [output for output in outputs if output not in outside]

    def _pack(self, output: Path, root: Path, build_data: dict[str, Any]) -> None:
        # Naming the files as artifacts gets them packed even if git ignores them.
        folder = glob.escape(output.relative_to(root).as_posix())
        build_data["artifacts"].append(f"/{folder}/**/*.py")
        # That works only in folders that hatchling searches, so each file is also
        # forced in, unless the project excludes it.
        config = self.build_config
        settings = {**config.build_config, **config.target_config}
        unwanted = GitIgnoreSpec.from_lines(settings.get("exclude", []))
        for path in _package_files(output):
            name = path.relative_to(root)
            if not unwanted.match_file(name):
                build_data["force_include"][str(path)] = str(name)


def _sdist_can_generate(target: Target, root: Path) -> bool:
    """Whether an sdist holds every schema that the target's modules came from.

    What lies around an unpacked sdist is not the project's, so it is never used.
    """
    if not target.output.is_relative_to(root):
        return False
    texts = _generated_files(target.output).values()
    sources = [source for text in texts if (source := header.source_of(text))]
    inputs = (*target.schemas, *target.search_path)
    roots = (*target.root_folders(), *target.include)
    return not sources or (
        all(path.is_relative_to(root) and path.exists() for path in inputs)
        and all(any((r / source).is_file() for r in roots) for source in sources)
    )


def _package_files(output: Path) -> list[Path]:
    files = _generated_files(output).keys()
    folders = {f for path in files for f in path.parents if f.is_relative_to(output)}
    inits = (folder / "__init__.py" for folder in folders)
    return sorted({*files, *filter(os.path.isfile, inits)})


def _generated_files(output: Path) -> dict[Path, str]:
    """The generated Python files in a folder, with their texts."""
    if not output.is_dir():
        return {}
    # The folder is searched as for schemas, but with nothing excluded.
    found = Target.of(output, output, ()).search(output, ".py")
    paths = (path for _, files in found for path in files)
    texts = {path: path.read_text("utf-8-sig", errors="replace") for path in paths}
    return {path: text for path, text in texts.items() if header.is_generated(text)}


@hookimpl
def hatch_register_build_hook() -> type[GenerateHook]:
    return GenerateHook
