"""The choices in writing JSON."""

from typing import Any, NamedTuple

from ...bad_values import wrong_type


class JsonOptions(NamedTuple):
    """The keywords of `to_json`, then the choices that only the command line has."""

    defaults: bool = False
    indent: int | None = 2
    ascii: bool = True
    quote_nan: bool = False
    # A union member that the schema does not list counts as NONE. flatc refuses it.
    skip_unknown_members: bool = True
    # Bytes of a string that are not UTF-8 are written as `\xFF`.
    allow_non_utf8: bool = False
    # Keys have no quotes, as in flatc without --strict-json.
    bare_keys: bool = False
    # A union's tag is shown even if there is no value, as in flatc.
    lone_tags: bool = False


def checked_options(label: str, given: tuple[Any, ...]) -> JsonOptions:
    """Check what a caller gave. Flags become bools, so the result can be hashed."""
    defaults, indent, *flags = given
    if indent is not None:
        if not isinstance(indent, int):
            raise wrong_type(label, "an int or None as indent", indent)
        if indent < 0:
            raise ValueError(f"{label}: indent cannot be negative")
    return JsonOptions(bool(defaults), indent, *map(bool, flags))
