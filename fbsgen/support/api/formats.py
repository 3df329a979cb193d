"""Tells a module that it was generated for another support."""


def missing_name(support: str, name: str) -> Exception:
    """Modules import the support by a name that says which format they need."""
    is_other_format = name.startswith("format") and name != "format2"
    if is_other_format or name in ("internal", "rpc"):
        problem = f"a module was generated for another version of {support}"
        return ImportError(f"{problem}: regenerate its package with `fbsgen generate`")
    return AttributeError(f"module {support!r} has no attribute {name!r}")
