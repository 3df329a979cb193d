"""The edit that formats an open file."""

from lsprotocol import types

from fbsgen.diagnostics import SchemaError
from fbsgen.formatting import format_schema
from fbsgen.lsp.places import lines_of
from fbsgen.lsp.snapshot import Snapshot


def formatting_edits(snapshot: Snapshot) -> list[types.TextEdit]:
    """One edit, from the first line that changes to the last, to keep the cursor still.

    A file with a syntax error stays as it is. Its diagnostics say why.
    """
    document = snapshot.document
    try:
        formatted = format_schema(document.text, document.path)
    except SchemaError:
        return []
    if formatted == document.text:
        return []
    old, new = lines_of(document.text), lines_of(formatted)
    first = _common_start(old, new)
    kept = _common_start(old[first:][::-1], new[first:][::-1])
    end = types.Position(len(old) - kept, 0)
    # If the last line has no line ending, there is no next line for the edit to end at.
    if not kept and old and not old[-1].endswith(("\r", "\n")):
        end = types.Position(len(old) - 1, snapshot.places.units(old[-1]))
    text = "".join(new[first : len(new) - kept])
    return [types.TextEdit(types.Range(types.Position(first, 0), end), text)]


def _common_start(one: list[str], other: list[str]) -> int:
    """How many lines are the same, from the first on."""
    differing = (n for n, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differing, min(len(one), len(other)))
