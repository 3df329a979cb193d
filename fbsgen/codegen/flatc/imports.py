"""How one generated module imports from another."""

import unicodedata
from os.path import commonprefix

from fbsgen.codegen.common import literals
from fbsgen.codegen.common.identifiers import KEYWORDS
from fbsgen.codegen.flatc import view
from fbsgen.codegen.flatc.layout import ModulePath


def is_importable(path: ModulePath) -> bool:
    """Whether an import statement can name the module."""
    return all(
        part.isidentifier() and part not in KEYWORDS
        # Python normalizes the names in an import statement, but not those on disk.
        and unicodedata.is_normalized("NFKC", part)
        for part in path
    )


def sources(own: ModulePath, other: ModulePath) -> tuple[view.Source, view.Source]:
    """The other module with the output on sys.path, and with it inside a package."""
    shared = len(commonprefix([own[:-1], other[:-1]]))
    relative = _source(len(own) - shared, other[shared:])
    absolute = _source(0, other)
    # Within one top-level namespace, the relative name works on sys.path too.
    if shared and not absolute.is_importable:
        return relative, relative
    return absolute, relative


def _source(dots: int, path: ModulePath) -> view.Source:
    name = "." * dots + ".".join(path)
    return view.Source(name, literals.string(name), is_importable(path))
