"""Says what a file looks like, once it has been refused as a buffer or as JSON."""

import json
import re

from fbsgen.diagnostics import SchemaError, file_error

# This many bytes from the start of a file are enough to recognise it.
HEAD_SIZE = 1024

_PACKED = {
    b"\x1f\x8b\x08": "gzip data",
    b"PK\x03\x04": "a zip archive",
    b"PK\x05\x06": "a zip archive",
    b"\x28\xb5\x2f\xfd": "zstd data",
    b"\xfd7zXZ\x00": "xz data",
    b"\x04\x22\x4d\x18": "lz4 data",
    b"BZh": "bzip2 data",
}
_COMMENT = re.compile(r"//.*|/\*[\s\S]*?\*/")
_SCHEMA = re.compile(
    r"(include|namespace|attribute|table|struct|enum|union|rpc_service"
    r"|root_type|file_identifier|file_extension)\s"
)
_ORDER_HINT = "the schema comes first, and then the buffer"


def packed_file_error(name: str, head: bytes, expected: str) -> SchemaError | None:
    """The error for a file that starts as compressed data does, or else None."""
    for magic, kind in _PACKED.items():
        if head.startswith(magic):
            message = f"this looks like {kind}, not {expected}"
            return file_error(name, message, "decompress it first")
    return None


def not_a_buffer_error(
    name: str, head: bytes, identifier: bytes | None
) -> SchemaError | None:
    """The error for a file of another kind, or None if it may be a damaged buffer.

    `identifier` is that of the table which the file was expected to hold.
    """
    if head[4:8] == b"BFBS" != identifier:
        kind, hint = "a binary schema", _ORDER_HINT
    elif not (text := _as_text(head)):
        return packed_file_error(name, head, "a buffer")
    elif (code := _COMMENT.sub("", text).lstrip()).startswith(("{", "[")):
        kind, hint = "JSON", "`fbsgen encode` turns JSON into a buffer"
    elif _SCHEMA.match(code):
        kind, hint = "a schema", _ORDER_HINT
    else:
        kind, hint = "text", ""
    return file_error(name, f"this looks like {kind}, not a buffer", hint or None)


def _as_text(head: bytes) -> str:
    """The bytes as text, or "" if they are binary. The last character may be cut."""
    encoding = json.detect_encoding(head)
    text = head.decode(encoding, "replace").removesuffix("\ufffd")
    # Without a byte order mark, the small numbers of a buffer can pass for UTF-16.
    is_guess = encoding.endswith(("-le", "-be"))
    is_binary = is_guess or "\ufffd" in text or not "".join(text.split()).isprintable()
    return "" if is_binary or len(text) < 2 else text
