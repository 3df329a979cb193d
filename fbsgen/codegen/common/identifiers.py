"""The rules that turn a schema's names into Python identifiers."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

# These lists are part of every generated name, so they never change. That is why
# they are written out and not taken from the running Python.
KEYWORDS = frozenset(
    {
        *("False", "None", "True", "and", "as", "assert", "async", "await", "break"),
        *("class", "continue", "def", "del", "elif", "else", "except", "finally"),
        *("for", "from", "global", "if", "import", "in", "is", "lambda", "nonlocal"),
        *("not", "or", "pass", "raise", "return", "try", "while", "with", "yield"),
    }
)
RESERVED_FOR_FIELDS = frozenset(
    {
        *("from_bytes", "to_bytes", "from_json", "to_json", "verify", "pack"),
        *("unpack", "has_field", "has_identifier", "builder", "self"),
    }
)
RESERVED_FOR_MEMBERS = frozenset(
    {
        *("name", "value", "mro", "as_integer_ratio", "bit_count", "bit_length"),
        *("conjugate", "denominator", "from_bytes", "imag", "is_integer"),
        *("numerator", "real", "to_bytes"),
    }
)
SUPPORT_PACKAGE = "fbs_support"

_WORD_BOUNDARY = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")


def snake_case(name: str) -> str:
    return _WORD_BOUNDARY.sub("_", name).lower()


def public(name: str) -> str:
    """Move leading underscores to the end, and start with a letter."""
    stem = name.lstrip("_")
    prefix = "" if stem[:1].isidentifier() else "n"
    return prefix + stem + "_" * (len(name) - len(stem))


def module_name(part: str) -> str:
    """One part of a file's path as the name of a module or package."""
    # Python normalizes the names in an import statement, but not those on disk.
    text = snake_case(unicodedata.normalize("NFKC", part))
    name = public("".join(char if f"a{char}".isidentifier() else "_" for char in text))
    return Names({SUPPORT_PACKAGE}).claim(name)


def is_importable(parts: Iterable[str]) -> bool:
    """Whether an import statement can spell the dotted name with these parts."""
    return all(
        part.isidentifier()
        and part not in KEYWORDS
        and unicodedata.is_normalized("NFKC", part)
        for part in parts
    )


class Names:
    """The names that are taken in one scope."""

    def __init__(self, reserved: Iterable[str] = ()) -> None:
        self._taken = {*KEYWORDS, *reserved}
        # Remembering where each search ended keeps many clashes from being slow.
        self._last: dict[tuple[str, ...], str] = {}

    def claim(self, wanted: str, suffixes: Sequence[str] = ()) -> str:
        """Take a name together with those derived from it, adding underscores."""
        request = (wanted, *suffixes)
        name = self._last.get(request, wanted)
        while any(name + suffix in self._taken for suffix in ("", *suffixes)):
            name += "_"
        self._taken.update(name + suffix for suffix in ("", *suffixes))
        self._last[request] = name
        return name
