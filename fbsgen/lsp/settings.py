"""Finds the config that a schema belongs to, and from that where its includes are."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from fbsgen.diagnostics import Diagnostic, SchemaError
from fbsgen.frontend.provider import FileProvider
from fbsgen.project.config import Config, nearest_config_file, read_config
from fbsgen.project.target import Target


class SearchPath(NamedTuple):
    """Where a `Loader` looks for includes."""

    include_dirs: tuple[Path, ...]
    last_dirs: tuple[Path, ...]


@dataclass(frozen=True)
class Settings:
    search_path: SearchPath
    config: Config
    # The target that lists the schema, if one does.
    target: Target | None = None
    # The faults of a config that may have applied, had it been readable.
    faults: tuple[Diagnostic, ...] = ()


class Configs:
    """Reads each config once. `include_dirs` are those of the command line."""

    def __init__(
        self, files: FileProvider, folders: Sequence[Path], include_dirs: Sequence[Path]
    ) -> None:
        self._files = files
        self._folders = folders
        self._include_dirs = tuple(include_dirs)
        self._read: dict[Path, tuple[Config, tuple[Diagnostic, ...]]] = {}

    def settings_of(self, schema: Path) -> Settings:
        """The config nearest to the schema goes first, then those of the workspace."""
        around = [folder for folder in self._folders if self._holds(folder, schema)]
        applicable = list(self._nearest_to([schema.parent, *around]))
        for config, _ in (*applicable, *self._nearest_to(self._folders)):
            for target in config.targets:
                if any(self._holds(path, schema) for path in target.schemas):
                    include_dirs = *target.search_path, *self._include_dirs
                    search_path = SearchPath(include_dirs, tuple(target.folders))
                    return Settings(search_path, config, target)
        # No target lists the schema, so the config's folders are only a last resort.
        config = next((c for c, _ in applicable if c != Config()), Config())
        last = [f for t in config.targets for f in (*t.search_path, *t.folders)]
        faults = tuple(fault for _, faults in applicable for fault in faults)
        search_path = SearchPath(self._include_dirs, (*last, *around))
        return Settings(search_path, config, faults=faults)

    def targets_near(self, folders: Sequence[Path]) -> list[Target]:
        return [t for config, _ in self._nearest_to(folders) for t in config.targets]

    def _holds(self, folder: Path, path: Path) -> bool:
        real_path = self._files.real_path
        is_below = real_path(path).is_relative_to(real_path(folder))
        return is_below or path.is_relative_to(folder)

    def _nearest_to(
        self, folders: Sequence[Path]
    ) -> Iterator[tuple[Config, tuple[Diagnostic, ...]]]:
        for path in dict.fromkeys(filter(None, map(nearest_config_file, folders))):
            if path not in self._read:
                try:
                    self._read[path] = read_config(path, self._files), ()
                except SchemaError as error:
                    self._read[path] = Config(), error.diagnostics
            yield self._read[path]
