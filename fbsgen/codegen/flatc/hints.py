"""How a stub spells types."""

from collections.abc import Collection

from fbsgen import ir
from fbsgen.codegen.flatc.layout import ModulePath
from fbsgen.codegen.flatc.scope import Scope

ARRAY = "_NDArray"


class Hints:
    """The types as seen from one class, or from the module if there are no `members`.

    A member hides the type of the same name, which then goes by an alias.
    """

    def __init__(self, scope: Scope, members: Collection[str] = ()) -> None:
        self._scope = scope
        self._members = members

    def builtin(self, type_: type) -> str:
        name = type_.__name__
        return f"_builtins.{name}" if name in self._members else name

    def number(self, scalar: ir.Scalar) -> str:
        return self.builtin(
            float if scalar.is_float else int if scalar.is_integer else bool
        )

    def reader(self, ref: ir.Ref) -> str:
        return self._class(*self._scope.layout.home(ref))

    def object_class(self, ref: ir.Ref) -> str:
        layout = self._scope.layout
        return self._class(layout.home(ref)[0], layout.object_name(ref))

    def union(self, union: ir.Enum) -> str:
        """Any of the members' objects, or None."""
        refs = (m.type for m in union.members if isinstance(m.type, ir.Ref))
        return " | ".join([*dict.fromkeys(map(self.object_class, refs)), "None"])

    def attribute(self, field: ir.Field) -> str:
        """All that an object's attribute is unpacked as, or can be packed from."""
        options = self._scope.options
        element = field.element
        match element:
            case ir.UnionRef():
                return self.union(self._scope.schema.enum(element))
            case ir.Scalar():
                hint = self.number(element)
            case ir.EnumRef():
                hint = self.number(element.underlying)
            case ir.TableRef() | ir.StructRef():
                hint = self.object_class(element)
            case ir.String():
                hint = self.builtin(str)
                if field.is_sequence or not options.decode_strings:
                    hint = f"{self.builtin(bytes)} | {hint}"
        if field.is_sequence:
            hint = f"{self.builtin(list)}[{hint}]"
            if options.numpy and ir.scalar_of(element):
                hint += f" | {ARRAY}"
        return hint if field.default is not None else f"{hint} | None"

    def _class(self, path: ModulePath, name: str) -> str:
        if path != self._scope.path:
            return f"{self._scope.stub_alias(path)}.{name}"
        return f"_{name}_class" if name in self._members else name
