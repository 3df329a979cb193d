"""The names of union members under --no-union-value-namespacing."""

from dataclasses import replace

from fbsgen import ir
from fbsgen.diagnostics import Report

_HINT = "--no-union-value-namespacing leaves out their namespaces"


def with_short_members(schema: ir.Schema) -> ir.Schema:
    """The schema in which a member that is written `a.B` is called `B`, not `a_B`."""
    report = Report()

    def shortened(file: ir.File) -> ir.File:
        types = (
            _union(t, report) if isinstance(t, ir.Union) else t for t in file.types
        )
        return replace(file, types=tuple(types))

    files = {path: shortened(file) for path, file in schema.files.items()}
    report.raise_if_any()
    return ir.Schema(files)


def _union(union: ir.Union, report: Report) -> ir.Union:
    members: dict[str, ir.Member] = {}
    for member in union.members:
        span = member.span
        _, dot, last = span.source.text[span.start : span.end].rpartition(".")
        # A binary schema has no text, and its members keep the names that it gives.
        name = last.strip() if dot and not span.source.is_binary else member.name
        if name in members:
            report.error(span, f"two members have the name '{name}'", _HINT)
        members[name] = replace(member, name=name)
    return replace(union, members=tuple(members.values()))
