"""Schema text and numbers as Python source. Text stays text, whatever it holds."""

import math
import struct
import textwrap
import unicodedata
from collections.abc import Sequence

_INVISIBLE = ("Cc", "Cf", "Cs", "Co", "Zl", "Zp", "Zs")


def string(text: str) -> str:
    return _quoted("".join(map(_escaped, text)))


def byte_string(data: bytes) -> str:
    characters = (_escaped(chr(b)) if b < 0x7F else f"\\x{b:02x}" for b in data)
    return "b" + _quoted("".join(characters))


def _quoted(body: str) -> str:
    """Choose the quotes as black does: double, unless that takes more escapes."""
    quote = "'" if body.count('"') > body.count("'") else '"'
    return quote + body.replace(quote, f"\\{quote}") + quote


def _escaped(char: str) -> str:
    # Unlike `isprintable`, this does not depend on which characters a Python knows.
    if char == " " or (char != "\\" and unicodedata.category(char) not in _INVISIBLE):
        return char
    return char.encode("unicode_escape").decode()


def docstring(lines: Sequence[str]) -> list[str]:
    """The lines of a docstring, not indented; none if there is no text."""
    expanded = (line.expandtabs(4).rstrip() for line in lines)
    text = textwrap.dedent("\n".join(expanded)).strip()
    if not text:
        return []
    first, *rest = ("".join(map(_escaped, line)) for line in text.split("\n"))
    body = "\n".join([first, textwrap.dedent("\n".join(rest))]) if rest else first
    body = body.replace('"""', '\\"\\"\\"')
    opening = '""" ' if body.startswith('"') else '"""'
    closing = '\n"""' if rest else ' """' if body.endswith('"') else '"""'
    return f"{opening}{body}{closing}".split("\n")


def real(value: float, runtime: str) -> str:
    """`runtime` names a module that has `nan` and `inf`."""
    if math.isfinite(value):
        return repr(value).replace("e+", "e")
    if math.isnan(value):
        return f"{runtime}.nan"
    return f"{runtime}.inf" if value > 0 else f"-{runtime}.inf"


def float32(value: float) -> float:
    """The value that a 32-bit float stores; one that is too large is infinite."""
    try:
        rounded: float = struct.unpack("<f", struct.pack("<f", value))[0]
    except OverflowError:
        return math.copysign(math.inf, value)
    return rounded
