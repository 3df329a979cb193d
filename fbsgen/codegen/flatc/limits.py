"""The parts of the language for which flatc's Python has no names to copy."""

from collections.abc import Iterable

from fbsgen import ir
from fbsgen.diagnostics import Report

_HINT = "flatc's Python refuses this too; `fbsgen generate` supports it"


def check_supported(types: Iterable[ir.Declaration]) -> None:
    report = Report()

    def refuse(node: ir.Node, feature: str) -> None:
        report.error(node.span, f"flatc's layout has no place for {feature}", _HINT)

    for item in types:
        if isinstance(item, ir.Union) and item.has_explicit_underlying:
            refuse(item, "a union with an underlying type")
        for member in item.members if isinstance(item, ir.Enum) else ():
            if isinstance(member.type, ir.StructRef | ir.String):
                refuse(member, "a struct or a string in a union")
        for field in item.fields if isinstance(item, ir.Compound) else ():
            if field.width is not ir.Width.NARROW:
                refuse(field, "64-bit offsets")
            elif field.union and field.is_vector:
                refuse(field, "a vector of unions")
            elif isinstance(field.default, str | tuple):
                refuse(field, "the default of a string or vector")
    report.raise_if_any()
