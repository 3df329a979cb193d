"""The text that a quoted string in a schema stands for."""

import re

from fbsgen.diagnostics import Span, fault

_SIMPLE_ESCAPES = dict(zip("ntrbf\"'\\/", "\n\t\r\b\f\"'\\/", strict=True))
_PIECE = re.compile(
    r"(?P<units>(?:\\u[0-9a-fA-F]{4})+)|\\x(?P<byte>[0-9a-fA-F]{2})"
    r"|\\(?P<escape>.)|(?P<control>[\x00-\x1f])|[^\\\x00-\x1f]+"
)


def unquote(span: Span) -> str:
    data = bytearray()
    try:
        for piece in _PIECE.finditer(span.source.text, span.start + 1, span.end - 1):
            data += _bytes_of(piece, Span(span.source, *piece.span()))
        return data.decode()
    except UnicodeError:
        raise fault(span, "this string is not valid UTF-8") from None


def _bytes_of(piece: re.Match[str], span: Span) -> bytes:
    if piece["units"]:
        units = bytes.fromhex(piece["units"].replace("\\u", ""))
        try:
            return units.decode("utf-16-be").encode()
        except UnicodeError:
            raise fault(span, "half of a surrogate pair in a string") from None
    if piece["byte"]:
        return bytes.fromhex(piece["byte"])
    if piece["control"]:
        hint = f"write it as \\x{ord(piece[0]):02x}"
        raise fault(span, "control character in a string", hint)
    if piece["escape"]:
        if piece["escape"] not in _SIMPLE_ESCAPES:
            hint = "write a backslash as \\\\"
            raise fault(span, f"unknown escape '{piece[0]}' in a string", hint)
        return _SIMPLE_ESCAPES[piece["escape"]].encode()
    return piece[0].encode()
