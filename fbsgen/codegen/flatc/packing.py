"""The two ways in which a table's object packs itself.

flatc's `Pack` calls the module's builder functions, and programs replace those, for
example to align a vector. Ours calls them only once one of them has been replaced.
Until then it takes a shortcut, which writes the same bytes in fewer calls.
"""

from dataclasses import dataclass

from fbsgen import ir
from fbsgen.codegen.flatc.fields import Named
from fbsgen.codegen.flatc.scope import Scope
from fbsgen.codegen.flatc.tables import add_call, write_call


@dataclass(frozen=True)
class Step:
    """How one attribute is packed."""

    name: str
    may_be_absent: bool
    # The call that writes it ahead of its table, if any, and the one that then adds it.
    written: str
    added: str


@dataclass(frozen=True)
class Packing:
    start: str
    steps: list[Step]
    end: str


def shortcut(slots: int, fields: list[Named], scope: Scope) -> Packing:
    steps = []
    for named in fields:
        written = write_call(named.field, f"self.{named.variable}", scope)
        added = add_call(named.field, _added_value(named), scope)
        steps.append(Step(named.variable, not named.field.scalar, written, added))
    start = scope.call("_start", "builder", slots)
    return Packing(start, steps, scope.call("_end", "builder"))


def by_calls(prefix: str, fields: list[Named], scope: Scope) -> Packing:
    """`prefix` is what the names of the table's builder functions start with."""
    steps = []
    for named in fields:
        field, own = named.field, f"self.{named.variable}"
        if field.is_vector:
            start = f"{prefix}Start{named.method}Vector"
            written = _vector_call(field, own, start, scope)
        else:
            written = write_call(field, own, scope)
        added = f"{prefix}Add{named.method}(builder, {_added_value(named)})"
        steps.append(Step(named.variable, not field.scalar, written, added))
    return Packing(f"{prefix}Start(builder)", steps, f"{prefix}End(builder)")


def called_functions(prefix: str, fields: list[Named]) -> list[str]:
    """The names of the module's functions that `by_calls` uses."""
    vectors = (f"Start{f.method}Vector" for f in fields if f.field.is_vector)
    adders = (f"Add{named.method}" for named in fields)
    return [prefix + name for name in (*vectors, "Start", *adders, "End")]


def _added_value(named: Named) -> str:
    if named.field.scalar:
        return f"self.{named.variable}"
    if named.field.is_struct:
        return f"self.{named.variable}.Pack(builder)"
    return f"{named.variable}_offset"


def _vector_call(field: ir.Field, value: str, start: str, scope: Scope) -> str:
    if scalar := ir.scalar_of(field.element):
        number = scope.number(scalar)
        return scope.call("_numbers_after", start, "builder", value, number)
    if isinstance(field.element, ir.StructRef):
        return scope.call("_structs_after", start, "builder", value)
    of_strings = isinstance(field.element, ir.String)
    return scope.call("_offsets_after", start, "builder", value, of_strings)
