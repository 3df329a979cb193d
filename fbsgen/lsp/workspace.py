"""What the server keeps between requests.

Schemas and configs are read again for each request, so an editor that does not watch
the disk still gets right answers. Only the work on unchanged text is kept.
"""

from dataclasses import dataclass, field
from pathlib import Path

from fbsgen.frontend.loader import Parsed
from fbsgen.lsp.documents import Document


@dataclass
class Workspace:
    # The folders given with -I.
    include_dirs: tuple[Path, ...] = ()
    folders: list[Path] = field(default_factory=list)
    encoding: str = "utf-16"
    # By URI. The one that was changed last comes last.
    documents: dict[str, Document] = field(default_factory=dict)
    # Each file's last syntax tree, with the bytes that it was parsed from.
    parsed: dict[Path, tuple[bytes, Parsed]] = field(default_factory=dict)
    # Searching the project is too slow for each key that is pressed, so diagnostics
    # use the results of earlier searches. These are the schemas below each folder.
    listings: dict[Path, list[Path]] = field(default_factory=dict)
    # For a file's name, the schemas whose saved text holds it, and so may include it.
    naming: dict[str, list[Path]] = field(default_factory=dict)

    def forget_searches(self) -> None:
        self.listings.clear()
        self.naming.clear()
