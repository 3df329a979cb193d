"""Tables and structs: their fields together, with ids and layout."""

from dataclasses import replace

from fbsgen import ir
from fbsgen.diagnostics import fault
from fbsgen.frontend import limits, syntax
from fbsgen.frontend.attributes import Attributes
from fbsgen.frontend.context import Context, already_reported, claim, declaration_parts
from fbsgen.frontend.fields import build_field, reserved_suffixes
from fbsgen.frontend.scope import Declared


def build_compound(
    node: syntax.Compound, declared: Declared, context: Context
) -> ir.Table | ir.Struct:
    attributes = Attributes(node, context.report)
    fields = []
    taken: dict[str, syntax.Name] = {}
    for item in node.fields:
        with context.report:
            claim(item.name, item.name.text, taken)
            field = build_field(item, node.is_struct, declared.namespace, context)
            if field.tag_field:
                claim(item.name, field.tag_field.name, taken)
            fields.append(field)
    _check_suffixes(fields, context)
    for field in [field for field in fields if field.key][1:]:
        context.report.error(field.span, f"'{node.name.text}' has a key already")
    is_whole = node.first_broken is None and len(fields) == len(node.fields)
    if node.is_struct:
        if not is_whole:
            raise already_reported()
        return _lay_out(declared, attributes, fields, context)
    parts = declaration_parts(declared, attributes)
    if is_whole:
        with context.report:
            return ir.Table(**parts, fields=_number(fields))
    context.faulty_tables.add(node.name.span)
    return ir.Table(**parts, fields=_number_until_fault(fields, node))


def check_table_sizes(files: list[ir.File], context: Context) -> None:
    """This runs after all structs are laid out, as a table may use one declared later."""
    for table in (item for file in files for item in file.types):
        if isinstance(table, ir.Table) and table.span not in context.faulty_tables:
            with context.report:
                _check_table_size(table, context)


def _check_table_size(table: ir.Table, context: Context) -> None:
    # A table starts with the 4 bytes that point to its vtable.
    size = 4 + sum(_size_and_alignment(f, context)[0] for f in table.stored_fields)
    if table.fields and table.fields[-1].id >= limits.MAX_TABLE_SLOTS:
        message = f"'{table.name}' is past the limit of {limits.MAX_TABLE_SLOTS} fields"
        raise fault(table.span, message)
    if size > limits.MAX_TABLE_BYTES:
        raise fault(
            table.span,
            f"the fields of '{table.name}' take {size} bytes,"
            f" past the limit of {limits.MAX_TABLE_BYTES}",
            "move large structs into vectors",
        )


def _size_and_alignment(field: ir.Field, context: Context) -> tuple[int, int]:
    """The room that a field takes within its table or struct."""
    element, count = field.element, field.length or 1
    if field.shape is not ir.Shape.VECTOR:
        if isinstance(element, ir.StructRef):
            if element.name not in context.scope.struct_sizes:
                raise already_reported()
            size, alignment = context.scope.struct_sizes[element.name]
            return size * count, alignment
        if scalar := ir.scalar_of(element):
            return scalar.size * count, scalar.size
    return field.pointer_size, field.pointer_size


def _check_suffixes(fields: list[ir.Field], context: Context) -> None:
    by_name = {field.name: field for field in fields}
    for field in fields:
        for suffix in reserved_suffixes(field):
            if clash := by_name.get(field.name + suffix):
                message = (
                    f"the name '{clash.name}' is reserved for the field '{field.name}'"
                )
                context.report.error(clash.span, message)


def _number(fields: list[ir.Field]) -> tuple[ir.Field, ...]:
    """Give each field its id; explicit ids must fill the slots from 0 exactly."""
    explicit = any(field.id >= 0 for field in fields)
    numbered: list[ir.Field] = []
    for field in sorted(fields, key=lambda field: field.id):
        free = numbered[-1].id + 1 if numbered else 0
        wanted = free + 1 if field.tag_field else free
        if not explicit:
            field = replace(field, id=wanted)
        elif field.id < 0:
            message = f"'{field.name}' has no id: all fields need one, or none"
            raise fault(field.span, message)
        elif field.id != wanted:
            hint = "a union takes two ids: its own, and the one below for its tag"
            message = f"'{field.name}' has id {field.id}, but the next id is {wanted}"
            cause = "skip" if field.id > wanted else "repeat"
            message += f": ids cannot {cause} a number"
            raise fault(field.span, message, hint if field.tag_field else None)
        # The tag field is made again, now that its id is known.
        numbered.append(ir.with_tag_field(field))
    return tuple(numbered)


def _number_until_fault(
    sound: list[ir.Field], node: syntax.Compound
) -> tuple[ir.Field, ...]:
    """The sound fields of a faulty table, which an editor still shows.

    Those after the first faulty field get no id, as it may be a union, which takes two.
    """
    if any(field.id >= 0 for field in sound):
        return tuple(sound)
    pairs = zip(sound, node.fields[: node.first_broken], strict=False)
    count = sum(field.span == item.name.span for field, item in pairs)
    return *_number(sound[:count]), *sound[count:]


def _lay_out(
    declared: Declared, attributes: Attributes, fields: list[ir.Field], context: Context
) -> ir.Struct:
    name = declared.node.name
    if not fields:
        raise fault(name.span, "a struct needs at least one field")
    laid_out: list[ir.Field] = []
    end, natural, depth = 0, 1, 1
    for field in fields:
        element = field.element
        if element == ir.StructRef(declared.file, declared.full_name):
            raise fault(field.span, f"the struct '{name.text}' contains itself")
        size, alignment = _size_and_alignment(field, context)
        if isinstance(element, ir.StructRef):
            depth = max(depth, context.scope.struct_depths[element.name] + 1)
        end += -end % alignment
        laid_out.append(replace(field, id=len(laid_out), offset=end))
        end += size
        natural = max(natural, alignment)
    alignment = attributes.alignment(natural, limits.MAX_STRUCT_ALIGNMENT)
    end += -end % alignment
    if depth > limits.MAX_NESTING:
        raise fault(name.span, f"structs nest past the limit of {limits.MAX_NESTING}")
    if end > limits.MAX_STRUCT_BYTES:
        raise fault(name.span, f"'{name.text}' is past the size limit of 2 GiB")
    parts = declaration_parts(declared, attributes)
    struct = ir.Struct(**parts, fields=tuple(laid_out), size=end, alignment=alignment)
    context.scope.add_struct(struct, depth)
    return struct
