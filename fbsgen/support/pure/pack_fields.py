"""The source that gets each field's value ready for the call that packs its table.

If a field is to be stored, the source adds its bit to `key`. It replaces a struct by
its bytes, and anything that is held by offset by that offset. An absent scalar or
struct becomes `b""`, and an absent offset 0. Short strings and lists are packed in
place, at a negative position, which `struct` counts from the end of the storage.
"""

import math
import struct
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, partial

from ..bad_values import inside, missing, relabelled
from ..descriptors import SINGLE, Field, Scalar, StringType, StructType, TableType
from ..wire import builder as wire
from ..wire.field_vectors import LARGE_VECTOR, is_ordinary
from ..wire.inputs import PLAIN_NUMBERS
from ..wire.scalars import FLOAT32_OVERFLOW, checked
from .function_source import Function, variable
from .pack_offset_values import Packers, writer_for
from .pack_structs import is_one_scalar, struct_encoder
from .pack_unions import UnionWriter

_SHORT_TEXT = 128
_SHORT_LIST = 16
# Spelling out every field's bit would make the source grow with the square of them.
_MAX_LITERAL_BITS = 1024
_RAISE = "except (TypeError, ValueError) as error: raise {}(error) from None"

_PackInto = Callable[..., None]


@dataclass
class FieldSource:
    """Adds fields to one function.

    `bits` has each field's place in the key, and `written` is the expression for the
    largest offset that a value may be.
    """

    function: Function
    bits: Mapping[Field, int]
    written: str
    packers: Packers

    def add(self, field: Field) -> None:
        if field.is_tag:
            return  # The source for its union sets it.
        if field.tag_field:
            return self._union(field, field.tag_field)
        if is_one_scalar(field):
            return self._scalar(field)
        if field.holds_buffer:
            return self._buffer(field)
        value, absent = variable(field), "b''" if field.is_inline else "0"
        self.function.add(f"if {value} is None: {value} = {absent}")
        with self.function.block("else:"):
            self.function.add(self._mark(field))
            match field.element:
                case Scalar():
                    self._scalars(field, value)
                case StructType() if field.shape is SINGLE:
                    self._struct(field, value)
                case StringType() if field.shape is SINGLE and not field.shared:
                    self._string(field, value)
                case TableType() if field.shape is SINGLE:
                    self._table(field, value)
                case _:
                    self._any(field, value)

    def _mark(self, *fields: Field) -> str:
        """The statement that adds these fields to `key`."""
        bits = [self.bits[field] for field in fields]
        if max(bits) < _MAX_LITERAL_BITS:
            return f"key += {sum(1 << bit for bit in bits):#x}"
        return f"key += {' + '.join(f'(1 << {bit})' for bit in bits)}"

    def _scalar(self, field: Field) -> None:
        function, value, scalar = self.function, variable(field), field.scalar
        # The range of a value of the usual type is checked by packing it.
        usual = "float" if scalar.is_float else "bool" if scalar.is_bool else "int"
        unusual = f"type({value}) is not {usual}"
        if scalar.members is not None:
            enum = function.bind_for(field, "enum", type(scalar.zero))
            unusual += f" and type({value}) is not {enum}"
        check = partial(checked, scalar, label=field.label)
        check_name = function.bind_for(field, "check", check)
        convert = f"if {unusual}: {value} = {check_name}({value})"
        store = self._mark(field)
        if field.optional:
            function.add(f"if {value} is None: {value} = b''")
            function.add_block("else:", convert, store)
        elif field.stores_default:
            function.add(convert, store)
        else:
            omit = f"if {self._is_default(field)} and not force: {value} = b''"
            function.add(convert, omit, f"else: {store}")

    def _is_default(self, field: Field) -> str:
        """An expression: whether a converted value would store the default."""
        value, scalar, default = variable(field), field.scalar, field.default
        bind = partial(self.function.bind_for, field)
        if scalar.is_bool:
            return value if default else f"not {value}"
        if not scalar.is_float:
            return f"{value} == {int(default)}" if default else f"not {value}"
        if math.isnan(default):
            return f"{value} != {value}"
        if default and (scalar.size == 8 or math.isinf(default)):
            return f"{value} == {bind('default', default)}"
        # Only the bytes show the sign of zero, and which doubles round to a float.
        margin = max(abs(default) * 2.0**-23, 2.0**-149)
        low = bind("low", max(default - margin, -FLOAT32_OVERFLOW))
        high = bind("high", min(default + margin, FLOAT32_OVERFLOW))
        pack, stored = bind("pack", scalar.pack), bind("default", scalar.pack(default))
        return f"{value} < {high} and {value} > {low} and {pack}({value}) == {stored}"

    def _buffer(self, field: Field) -> None:
        """A nested buffer or a flexbuffer. Its writer gives 0 for an empty one."""
        function, value = self.function, variable(field)
        function.add(f"if {value} is None: {value} = 0")
        self._any(field, value, "else: ")
        function.add(f"if {value}: {self._mark(field)}")
        if field.required:
            error = function.bind_for(field, "missing", partial(missing, field.label))
            function.add(f"else: raise {error}()")

    def _struct(self, field: Field, value: str) -> None:
        bind = partial(self.function.bind_for, field)
        encode = bind("encode", struct_encoder(field.struct))
        explain = bind("explain", partial(relabelled, field.label))
        self.function.add(f"try: {value} = {encode}({value})", _RAISE.format(explain))

    def _any(self, field: Field, value: str, header: str = "") -> None:
        """Call the field's writer. It takes any value, so fast paths end in this."""
        writer = writer_for(field, self.packers)
        write = self.function.bind_for(field, "write", writer)
        self._call(header, f"{value} = {write}(builder, {value}, {self.written})")

    def _call(self, header: str, statement: str) -> None:
        """Add a call that uses the builder, which must see and may change our state."""
        self.function.add(f"{header}{wire.STORE_STATE}; {statement}; {wire.LOAD_STATE}")

    def _string(self, field: Field, value: str) -> None:
        packers = self.function.bind("text_packers", _text_packers())
        self.function.add_block(
            f"if type({value}) is str and (count := len({value})) < {_SHORT_TEXT}"
            f" and {value}.isascii() and (end := (used + count + 8) & -4) <= top:",
            f"{packers}[end - used - 4](buf, -end, count, {value}.encode())",
            f"{value} = used = end",
        )
        self._any(field, value, "else: ")

    def _table(self, field: Field, value: str) -> None:
        table = self.function.bind_for(field, "descriptor", field.table)
        cls = self.function.bind_for(field, "class", field.table.object_class)
        pack = f"{value} = packers({table})(builder, {value})"
        explain = self.function.bind_for(field, "explain", partial(inside, field.label))
        with self.function.block(f"if type({value}) is {cls}:"):
            self._call("try: ", pack)
            self.function.add(_RAISE.format(explain))
        self._any(field, value, "else: ")

    def _scalars(self, field: Field, value: str) -> None:
        function, alignment = self.function, field.vector_alignment
        is_usual, header = is_ordinary(field) and not field.scalar.is_bool, "else: "
        if is_usual and field.is_bytes:
            write = function.bind("write_vector", wire.write_vector)
            call = f"{value} = {write}(builder, {value}, len({value}), {alignment})"
            self._call(
                f"if type({value}) is bytes and len({value}) < {LARGE_VECTOR}: ", call
            )
        elif is_usual and alignment <= 8:
            self._short_list(field, value)
        else:
            header = ""
        self._any(field, value, header)

    def _short_list(self, field: Field, value: str) -> None:
        function, alignment = self.function, field.vector_alignment
        packers = _list_packers(field.scalar.code, alignment)
        pack = f"{function.bind_for(field, 'lists', packers)}[count][padding]"
        plain = function.bind("are_plain", PLAIN_NUMBERS.issuperset)
        check = f" and {plain}(map(type, {value}))" if field.scalar.is_float else ""
        with function.block(
            f"if type({value}) is list and (count := len({value})) < {_SHORT_LIST}"
            f" and (end := used + count * {field.element_size}) + 12 <= top{check}:"
        ):
            function.add(f"padding = -end % {alignment}", "end += padding + 4")
            with function.block("try:"):
                if not field.scalar.is_float:
                    # This raises for a masked value, as `can_pack` explains.
                    modules = function.bind("modules", sys.modules)
                    function.add(f"if 'numpy.ma' in {modules}: hash((*{value},))")
                function.add(f"{pack}(buf, -end, count, *{value})")
            self._any(field, value, "except PACK_ERRORS: ")
            function.add(f"else: {value} = used = end")
            if alignment > 4:
                function.add(wire.RAISE_ALIGNMENT.format(alignment))

    def _union(self, field: Field, tag_field: Field) -> None:
        function, value, tag = self.function, variable(field), variable(tag_field)
        writer = UnionWriter(field, self.packers)
        write = function.bind_for(field, "write", writer.write)
        function.add(f"if {value} is None and {tag} is None: {value} = {tag} = 0")
        call = f"{write}(builder, {value}, {tag}, {self.written})"
        self._call("else: ", f"{value}, {tag} = {call}")
        function.add(f"if {value}: {self._mark(field, tag_field)}")
        if field.shape is SINGLE:
            # Only a `LoneTag` gives a tag and no value.
            function.add(f"elif {tag}: {self._mark(tag_field)}", f"else: {tag} = b''")


@cache
def _text_packers() -> tuple[_PackInto, ...]:
    """What packs a string, indexed by the size of its text, zero and padding."""
    sizes = range(_SHORT_TEXT + 8)
    return tuple(struct.Struct(f"<I{size}s").pack_into for size in sizes)


@cache
def _list_packers(code: str, alignment: int) -> list[list[_PackInto]]:
    """What packs a vector of numbers, indexed by their count and then the padding."""
    return [
        [wire.list_packer(code, count, padding) for padding in range(alignment)]
        for count in range(_SHORT_LIST)
    ]
