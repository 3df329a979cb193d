"""The choices in writing JSON."""

from typing import NamedTuple

from ...bad_values import wrong_type


class JsonOptions(NamedTuple):
    """The keywords of `to_json`, then the choices that only the command line has."""

    defaults: bool = False
    indent: int | None = 2
    ascii: bool = True
    quote_nan: bool = False
    # A union member that the schema does not list counts as NONE.
    skip_unknown_members: bool = False
    # Bytes of a string that are not UTF-8 are written as `\xFF`.
    allow_non_utf8: bool = False
    # Keys have no quotes, as in flatc without --strict-json.
    bare_keys: bool = False


_INDENTED, _ONE_LINE = JsonOptions(), JsonOptions(indent=None)


def to_json_options(
    defaults: bool, indent: int | None, ascii: bool, quote_nan: bool
) -> JsonOptions:
    """The commonest are kept, as making one would slow a small message by a third."""
    if defaults is quote_nan is False and ascii is True:
        if indent is None:
            return _ONE_LINE
        if indent is _INDENTED.indent:
            return _INDENTED
    return JsonOptions(defaults, indent, ascii, quote_nan)


def checked_options(label: str, given: JsonOptions) -> JsonOptions:
    """Check what a caller gave. Flags become bools, so the result can be hashed."""
    defaults, indent, *flags = given
    if indent is not None:
        if not isinstance(indent, int):
            raise wrong_type(label, "an int or None as indent", indent)
        if indent < 0:
            raise ValueError(f"{label}: indent cannot be negative")
    return JsonOptions(bool(defaults), indent, *map(bool, flags))
