"""What a copied support has in common with one that borrows it."""

from ..descriptors import FORMAT


def missing_name(support: str, name: str) -> Exception:
    """Modules import the support by a name that says which format they need."""
    is_format = name.startswith("format") and name[6:].isdigit()
    if name in ("internal", "rpc") or (is_format and name != f"format{FORMAT}"):
        return ImportError(
            f"a module was generated for another version of {support}:"
            " regenerate all of its package with `fbsgen generate`"
        )
    return AttributeError(f"module {support!r} has no attribute {name!r}")
