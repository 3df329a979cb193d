"""What flatc's layout cannot hold: some parts of the language, and huge structs."""

from collections.abc import Iterable

from fbsgen import ir
from fbsgen.diagnostics import Report, SchemaError, diagnose

_HINT = "flatc's Python refuses this too; `fbsgen generate` supports it"
# A struct's Create function takes every number of its inner structs, so a short schema
# can ask for any amount of code. The totals count only what inner structs add.
_MAX_PARAMETERS = 10_000
_MAX_TOTAL_PARAMETERS = 100_000
_MAX_TOTAL_CHARACTERS = 4_000_000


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


def check_expansion(structs: Iterable[tuple[ir.Struct, ir.Schema]]) -> None:
    """Refuse structs whose Create functions would be huge, without spelling them out."""
    sizes: dict[int, tuple[int, int]] = {}

    def size(struct: ir.Struct, schema: ir.Schema) -> tuple[int, int]:
        """The number of parameters, and the length of all their names."""
        if id(struct) not in sizes:
            count = length = 0
            for field in struct.fields:
                inner_count, inner_length = 1, 0
                if isinstance(field.element, ir.StructRef):
                    inner = schema.struct(field.element)
                    inner_count, inner_length = size(inner, schema)
                count += inner_count
                length += inner_length + inner_count * len(field.name)
            sizes[id(struct)] = count, length
        return sizes[id(struct)]

    parameters = characters = 0
    for struct, schema in structs:
        count, length = size(struct, schema)
        parameters += count - len(struct.fields)
        characters += length - sum(len(field.name) for field in struct.fields)
        subject = "with this struct, the Create functions are"
        if count > _MAX_PARAMETERS:
            subject = "this struct's Create function is"
            limit = f"{_MAX_PARAMETERS} parameters"
        elif parameters > _MAX_TOTAL_PARAMETERS:
            limit = f"{_MAX_TOTAL_PARAMETERS} parameters for inner structs"
        elif characters > _MAX_TOTAL_CHARACTERS:
            limit = f"{_MAX_TOTAL_CHARACTERS} characters in their parameters' names"
        else:
            continue
        message = f"{subject} past the limit of {limit}"
        raise SchemaError([diagnose(struct.span, message, "use `fbsgen generate`")])
