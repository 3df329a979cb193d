"""Attribute lists: the names that need no declaration, and their values."""

from fbsgen import ir
from fbsgen.diagnostics import Report, SchemaError, fault
from fbsgen.frontend import numbers, syntax

BUILT_IN_ATTRIBUTES = frozenset(
    {
        "bit_flags",
        "cpp_ptr_type",
        "cpp_ptr_type_get",
        "cpp_str_flex_ctor",
        "cpp_str_type",
        "cpp_type",
        "csharp_partial",
        "deprecated",
        "flexbuffer",
        "force_align",
        "hash",
        "id",
        "idempotent",
        "key",
        "native_custom_alloc",
        "native_default",
        "native_inline",
        "native_type",
        "native_type_pack_name",
        "nested_flatbuffer",
        "original_order",
        "private",
        "required",
        "shared",
        "streaming",
        *ir.WIDTH_ATTRIBUTES,
    }
)


class Attributes:
    """The attributes of one item. Of two with one name, the first counts."""

    def __init__(self, item: syntax.Item, report: Report) -> None:
        self.values: dict[str, str] = {}
        self._first: dict[str, syntax.Attribute] = {}
        for attribute in item.attributes:
            self._first.setdefault(attribute.name.text, attribute)
            with report:
                self.values.setdefault(attribute.name.text, _text(attribute.value))
        self.written_as_zero = tuple(
            name
            for name, text in self.values.items()
            if text == "0" and self._first[name].value is not None
        )

    def __contains__(self, name: str) -> bool:
        return name in self.values

    def fault(self, name: str, message: str, hint: str | None = None) -> SchemaError:
        return fault(self._first[name].name.span, message, hint)

    def integer(self, name: str) -> int:
        span = self._first[name].name.span
        return numbers.integer(self.values[name], ir.Scalar.INT32, span)

    def alignment(self, least: int, most: int) -> int:
        """The value of `force_align`, or `least` without one."""
        if "force_align" not in self:
            return least
        alignment = self.integer("force_align")
        if not least <= alignment <= most or alignment.bit_count() != 1:
            message = f"'force_align' must be a power of two from {least} to {most}"
            raise self.fault("force_align", message)
        return alignment


def _text(value: syntax.Literal | None) -> str:
    if value is None:
        return "0"
    if value.kind is syntax.Kind.STRING:
        return value.text
    return str(numbers.integer(value.text, ir.Scalar.INT32, value.span))
