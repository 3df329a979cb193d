"""What the passes that build the IR share: the symbols, and the types so far."""

from dataclasses import dataclass
from typing import Any

from fbsgen import ir
from fbsgen.diagnostics import Fault, Report, Span
from fbsgen.frontend import numbers, syntax
from fbsgen.frontend.attributes import Attributes
from fbsgen.frontend.limits import MAX_ARRAY_LENGTH
from fbsgen.frontend.symbol_table import SymbolTable, UndoLog
from fbsgen.frontend.symbols import BUILT_IN_TYPES, Declared, Symbols, outward


class AlreadyReported(Exception):
    """A construct depends on one whose fault has been reported."""


@dataclass(slots=True)
class FieldType:
    """A type as it is written after a colon, with its name looked up."""

    element: ir.Element
    shape: ir.Shape = ir.Shape.SINGLE
    length: int = 0

    @classmethod
    def of(cls, field: ir.Field) -> "FieldType":
        return cls(field.element, field.shape, field.length)

    def __str__(self) -> str:
        return ir.describe(self.element, self.shape, self.length)

    @property
    def single(self) -> ir.Element | None:
        """The element, unless this is a vector or an array of it."""
        return self.element if self.shape is ir.Shape.SINGLE else None

    @property
    def scalar(self) -> ir.Scalar | None:
        """The number that stores it, if it is a single scalar or enum."""
        return ir.scalar_of(self.element) if self.shape is ir.Shape.SINGLE else None


class BuiltTypes:
    """The enums and structs built so far, by full name."""

    def __init__(self, log: UndoLog) -> None:
        self.enums = SymbolTable[ir.Enum](log)
        self.enum_values = SymbolTable[dict[str, int]](log)
        self.enum_numbers = SymbolTable[set[int]](log)
        # Enums with a faulty member. A default that names a value which such an enum
        # lacks is not reported, as it may mean that member.
        self.faulty_enums = SymbolTable[None](log)
        self.structs = SymbolTable[ir.Struct](log)
        self.struct_depths = SymbolTable[int](log)


class Context:
    def __init__(self, symbols: Symbols, built: BuiltTypes, report: Report) -> None:
        self.symbols = symbols
        self.built = built
        self.report = report
        # The tables that are only partly built, by the spans of their names.
        self.faulty_tables: set[Span] = set()

    def __enter__(self) -> None:
        """Guard one construct: its fault is reported, and the run carries on."""

    def __exit__(self, kind: object, error: object, traceback: object) -> bool:
        absorbed = self.report.__exit__(kind, error, traceback)
        return absorbed or isinstance(error, AlreadyReported)

    def add_enum(self, enum: ir.Enum, complete: bool) -> None:
        if not complete:
            self.built.faulty_enums.add(enum.full_name, None)
        values = {member.name: member.value for member in enum.members}
        self.built.enums.add(enum.full_name, enum)
        self.built.enum_values.add(enum.full_name, values)
        self.built.enum_numbers.add(enum.full_name, set(values.values()))

    def find_enum(self, namespace: str, name: str) -> str | None:
        return next(
            (n for n in outward(namespace, name) if n in self.built.enums), None
        )

    def struct(self, ref: ir.StructRef) -> ir.Struct:
        if ref.name not in self.built.structs:
            raise AlreadyReported
        return self.built.structs[ref.name]

    def type(self, written: syntax.Name | syntax.Bracketed) -> FieldType:
        if isinstance(written, syntax.Name):
            return FieldType(self.element(written))
        if isinstance(written.element, syntax.Bracketed):
            hint = "wrap the inner one in a table or struct"
            raise Fault(written.element.span, "vectors and arrays cannot nest", hint)
        element = self.element(written.element)
        if written.length is None:
            return FieldType(element, ir.Shape.VECTOR)
        span = written.length.span
        length = numbers.integer(written.length.text, ir.Scalar.INT64, span)
        if not 1 <= length <= MAX_ARRAY_LENGTH:
            raise Fault(span, f"an array's length must be 1 to {MAX_ARRAY_LENGTH}")
        if not isinstance(element, ir.Scalar | ir.EnumRef | ir.StructRef):
            message = "an array can only hold scalars, enums and structs"
            raise Fault(written.element.span, message)
        return FieldType(element, ir.Shape.ARRAY, length)

    def element(self, name: syntax.Name) -> ir.Element:
        target = self.symbols.targets.get(name)
        if target is None:
            if name.text in BUILT_IN_TYPES and name not in self.symbols.used_early:
                return BUILT_IN_TYPES[name.text]
            raise AlreadyReported
        if isinstance(target.node, syntax.Compound):
            compound = ir.StructRef if target.node.is_struct else ir.TableRef
            return compound(target.file, target.full_name)
        if target.full_name not in self.built.enums:
            raise AlreadyReported
        enum = self.built.enums[target.full_name]
        ref = ir.UnionRef if isinstance(enum, ir.Union) else ir.EnumRef
        return ref(target.file, target.full_name, enum.underlying)

    def table(self, name: syntax.Name, role: str) -> ir.TableRef:
        found = self.element(name)
        if not isinstance(found, ir.TableRef):
            raise Fault(name.span, f"{role} must be a table, and '{name.text}' is not")
        return found

    def claim(
        self, name: syntax.Name, text: str, taken: dict[str, syntax.Name]
    ) -> None:
        """Add a field, member or call to the names `taken`, or refuse a duplicate."""
        first = taken.setdefault(text, name)
        if first is not name:
            origin = "the first is at"
            if first.text != name.text:
                origin = f"it clashes with '{first.text}' at"
            hint = f"{origin} {first.span}"
            raise Fault(name.span, f"the name '{text}' is used twice", hint)


def node_parts(item: syntax.Item, attributes: Attributes) -> dict[str, Any]:
    """The constructor arguments that every IR node takes."""
    return {
        "name": item.name.text.replace(".", "_"),
        "span": item.name.span,
        "doc": item.doc,
        "attributes": attributes.values,
    }


def declaration_parts(declared: Declared, attributes: Attributes) -> dict[str, Any]:
    location = {"file": declared.file, "namespace": declared.namespace}
    return node_parts(declared.node, attributes) | location
