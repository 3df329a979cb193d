"""Schemas that another package has generated, whose types are imported from it."""

from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from fbsgen.codegen.common.identifiers import SUPPORT_PACKAGE, is_importable
from fbsgen.frontend.provider import DISK, FileProvider


@dataclass(frozen=True)
class Extern:
    """The schemas below `folder` are generated, with it as their root, in `package`."""

    folder: Path
    package: str

    def source_of(
        self, path: Path, provider: FileProvider = DISK
    ) -> PurePosixPath | None:
        """A path below the folder, even if a link leads to either of them."""
        if path.is_relative_to(self.folder):
            return PurePosixPath(*path.relative_to(self.folder).parts)
        real_path, real_folder = map(provider.real_path, (path, self.folder))
        if real_path.is_relative_to(real_folder):
            return PurePosixPath(*real_path.relative_to(real_folder).parts)
        return None


def package_name_fault(name: object) -> str | None:
    """Why a value cannot stand in an import statement, if it cannot."""
    if not isinstance(name, str) or not is_importable(name.split(".")):
        return f"{name!r} is not the full name of a package, such as 'common.wire'"
    if SUPPORT_PACKAGE in name.split("."):
        return f"{name!r} must name the package that holds {SUPPORT_PACKAGE}"
    return None
