"""The source that readies each field's value for the call that packs its table.

It adds the field's bit to `key` if the field is stored. An absent scalar or struct
becomes `b""`, and anything else its offset, or 0. Short strings and lists are packed
right here, at a negative position, which `struct` counts from the end.
"""

import math
import struct
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, partial

from ..descriptors import Field, Kind
from ..errors import inside, relabelled
from ..wire import builder as wire
from ..wire.inputs import PLAIN_NUMBERS
from ..wire.scalars import FLOAT32_OVERFLOW, checked
from .function_source import Function, variable
from .pack_offset_values import LARGE_VECTOR, Packers, writer_for
from .pack_structs import struct_encoder
from .pack_unions import UnionWriter

_SHORT_TEXT = 128
_SHORT_LIST = 16
# Spelling out every field's bit would make the source grow with the square of them.
_MAX_LITERAL_BITS = 1024
_RAISE = "except (TypeError, ValueError) as error: raise {}(error) from None"

_PackInto = Callable[..., None]


@dataclass
class FieldSource:
    """Adds to one function. `written` is the expression that bounds offsets."""

    function: Function
    bits: Mapping[Field, int]
    written: str
    packers: Packers

    def add(self, field: Field) -> None:
        match field.kind:
            case Kind.SCALAR:
                self._scalar(field)
            case Kind.STRUCT | Kind.SCALAR_ARRAY | Kind.STRUCT_ARRAY:
                self._if_given(field, "b''", self._struct)
            case Kind.STRING:
                self._if_given(field, "0", self._string)
            case Kind.TABLE:
                self._if_given(field, "0", self._table)
            case Kind.BYTES | Kind.SCALAR_VECTOR:
                self._if_given(field, "0", self._scalars)
            case Kind.STRUCT_VECTOR | Kind.STRING_VECTOR | Kind.TABLE_VECTOR:
                self._if_given(field, "0", self._any)
            case Kind.UNION | Kind.UNION_VECTOR:
                self._union(field)
            case Kind.UNION_TAG | Kind.UNION_TAG_VECTOR:
                pass  # A tag is readied with its value.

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

    def _if_given(
        self, field: Field, absent: str, add_write: Callable[[Field, str], None]
    ) -> None:
        value = variable(field)
        self.function.add(f"if {value} is None: {value} = {absent}")
        with self.function.block("else:"):
            self.function.add(self._mark(field))
            add_write(field, value)

    def _struct(self, field: Field, value: str) -> None:
        bind = partial(self.function.bind_for, field)
        encode = bind("encode", struct_encoder(field.struct))
        explain = bind("explain", partial(relabelled, field.label))
        self.function.add(
            f"try: {value} = {encode}({value})",
            _RAISE.format(explain),
        )

    def _any(self, field: Field, value: str, header: str = "") -> None:
        """Hand the value to the field's writer, which takes all that is allowed."""
        writer = writer_for(field, self.packers)
        write = self.function.bind_for(field, "write", writer)
        self._call(header, f"{value} = {write}(builder, {value}, {self.written})")

    def _call(self, header: str, statement: str) -> None:
        self.function.add(f"{header}{wire.STORE_STATE}; {statement}; {wire.LOAD_STATE}")

    def _string(self, field: Field, value: str) -> None:
        if not field.shared:
            packers = self.function.bind("text_packers", _text_packers())
            self.function.add_block(
                f"if type({value}) is str and (count := len({value})) < {_SHORT_TEXT}"
                f" and {value}.isascii() and (end := (used + count + 8) & -4) <= top:",
                f"{packers}[end - used - 4](buf, -end, count, {value}.encode())",
                f"{value} = used = end",
            )
        self._any(field, value, "" if field.shared else "else: ")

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
        is_usual, header = field.length_size == 4 and not field.scalar.is_bool, "else: "
        if is_usual and field.kind is Kind.BYTES:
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
            function.add(f"try: {pack}(buf, -end, count, *{value})")
            self._any(field, value, "except PACK_ERRORS: ")
            function.add(f"else: {value} = used = end")
            if alignment > 4:
                function.add(wire.RAISE_ALIGNMENT.format(alignment))

    def _union(self, field: Field) -> None:
        assert field.tag_field
        function = self.function
        value, tag = variable(field), variable(field.tag_field)
        is_vector = field.kind is Kind.UNION_VECTOR
        writer = UnionWriter(field, self.packers)
        write = writer.many if is_vector else writer.one
        function.add(f"if {value} is None and {tag} is None: {value} = {tag} = 0")
        call = f"{function.bind_for(field, 'write', write)}(builder, {value}, {tag}"
        self._call("else: ", f"{value}, {tag} = {call}, {self.written})")
        function.add(f"if {value}: {self._mark(field, field.tag_field)}")
        if not is_vector:
            function.add(f"else: {tag} = b''")


@cache
def _text_packers() -> tuple[_PackInto, ...]:
    """By the size of the text with its zero and padding."""
    sizes = range(_SHORT_TEXT + 8)
    return tuple(struct.Struct(f"<I{size}s").pack_into for size in sizes)


@cache
def _list_packers(code: str, alignment: int) -> list[list[_PackInto]]:
    """By count, and then by padding."""
    return [
        [wire.list_packer(code, count, padding) for padding in range(alignment)]
        for count in range(_SHORT_LIST)
    ]
