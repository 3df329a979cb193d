"""A binary schema as the syntax tree of a schema that would compile to it.

Types are named by index there, so no name is looked up by flatc's rules, and the
order of the declarations is made anew: enums, structs, tables, services.
"""

from collections import defaultdict
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Any

from fbsgen.diagnostics import Span, fault
from fbsgen.frontend import syntax
from fbsgen.frontend.binary import storage
from fbsgen.frontend.binary.texts import Texts
from fbsgen.frontend.scope import Declared, outward
from fbsgen.frontend.symbols import Symbols
from fbsgen.reflection import reflection
from fbsgen.reflection.reflection import Features, Storage


class Translation:
    """Raises a `SchemaError` at the first thing that no schema could have said."""

    def __init__(self, stored: reflection.Schema, path: Path, texts: Texts) -> None:
        self._stored = stored
        self._path = path
        self._texts = texts
        self._compounds = list(stored.compounds)
        self._enums = list(stored.enums)
        self._compound_names = [texts.full_name(item) for item in self._compounds]
        self._enum_names = [texts.full_name(item) for item in self._enums]
        _check_distinct(self._compound_names + self._enum_names)
        self._known_compounds = {name.text for name in self._compound_names}
        # The full names of the tables, by their names without a namespace.
        self._tables: dict[str, set[str]] = defaultdict(set)
        for compound, name in zip(self._compounds, self._compound_names, strict=True):
            if not compound.is_struct:
                self._tables[name.text.rpartition(".")[2]].add(name.text)
        self._uses: list[syntax.Name] = []
        self._enum_defaults: dict[int, set[int]] = defaultdict(set)
        self._symbols = Symbols()

    def run(self) -> tuple[Symbols, list[syntax.Directive]]:
        """The declarations, and the file's settings."""
        compounds = list(map(self._compound, self._compounds, self._compound_names))
        enums = [self._enum(index) for index in range(len(self._enums))]
        names = [self._texts.full_name(item) for item in self._stored.services]
        services = list(map(self._service, self._stored.services, names))
        _check_distinct(names)
        settings = self._settings()
        types = {item.full_name: item for item in enums + compounds}
        self._symbols.targets = {name: types[name.text] for name in self._uses}
        ordered = [compounds[index] for index in self._compound_order()]
        self._symbols.declarations = enums + ordered + services
        return self._symbols, settings

    def _compound_order(self) -> list[int]:
        """Each struct after those that it holds, then the tables."""
        structs = {i: item for i, item in enumerate(self._compounds) if item.is_struct}
        held = {
            index: [
                field.type.index
                for field in struct.fields
                if storage.element_storage(field.type) == Storage.COMPOUND
                and field.type.index in structs
            ]
            for index, struct in structs.items()
        }
        tables = [i for i in range(len(self._compounds)) if i not in structs]
        try:
            return [*TopologicalSorter(held).static_order(), *tables]
        except CycleError as error:
            name = self._compound_names[error.args[1][0]]
            raise fault(name.span, "the struct contains itself") from None

    def _settings(self) -> list[syntax.Directive]:
        span = self._texts.whole_file
        settings = [
            syntax.Directive(f"file_{field}", syntax.Name(text, span), span)
            for field in ("identifier", "extension")
            if (text := self._texts.text(self._stored, field, span))
        ]
        if (root := self._stored.root) is not None:
            name = self._use_copy(root, span)
            settings.append(syntax.Directive("root_type", name, span))
        return settings

    def _item(
        self, reader: Any, name: syntax.Name, values: dict[str, str] | None = None
    ) -> syntax.ItemParts:
        """The parts of any item. `values` replace the attributes that it has stored."""
        span = name.span
        if values is None:
            values = self._texts.attributes(reader, span)
        attributes = tuple(
            _attribute(key, value, span) for key, value in values.items()
        )
        own_name = syntax.Name(name.text.rpartition(".")[2], span)
        return own_name, self._texts.doc(reader), attributes, span

    def _compound(self, compound: reflection.Compound, name: syntax.Name) -> Declared:
        is_struct, namespace = compound.is_struct, _namespace(name)
        fields = tuple(
            self._field(field, is_struct, namespace, name.span)
            for field in sorted(compound.fields, key=lambda field: field.id)
        )
        attributes = self._texts.attributes(compound, name.span)
        if is_struct and compound.alignment != self._natural_alignment(compound):
            attributes.setdefault("force_align", str(compound.alignment))
        item = self._item(compound, name, attributes)
        node = syntax.Compound(*item, is_struct, tuple(filter(None, fields)))
        return Declared(node, self._path, namespace)

    def _natural_alignment(self, struct: reflection.Compound) -> int:
        alignment = 1
        for field in struct.fields:
            element = storage.element_storage(field.type)
            if element == Storage.COMPOUND:
                alignment = max(alignment, self._compounds[field.type.index].alignment)
            elif element in storage.SCALARS:
                alignment = max(alignment, storage.SCALARS[element].size)
        return alignment

    def _field(
        self, field: reflection.Field, in_struct: bool, namespace: str, owner: Span
    ) -> syntax.Field | None:
        """None for a union's tag, which is never declared."""
        name = self._texts.inner_name(field, owner)
        if storage.is_tag(field):
            return None
        span = name.span
        attributes = storage.implied_attributes(field)
        attributes |= self._texts.attributes(field, span)
        default = None
        if (
            field.type.storage == Storage.STRING
            and storage.STRING_DEFAULT in attributes
        ):
            default = _string(attributes.pop(storage.STRING_DEFAULT), span)
        item, type_ = self._item(field, name, attributes), self._type(field.type, span)
        node = syntax.Field(
            *item, type_, default or self._default(field, in_struct, span)
        )
        if (root := attributes.get("nested_flatbuffer")) is not None:
            self._symbols.nested_roots[node] = self._nested_root(root, namespace, span)
        return node

    def _default(
        self, field: reflection.Field, in_struct: bool, span: Span
    ) -> syntax.Literal | None:
        type_ = field.type
        if type_.storage in storage.VECTORS:
            # A vector with the default [] is marked only by not being `optional`.
            # Older files never set that flag, so they must announce the feature.
            may_have_one = Features.NON_SCALAR_DEFAULTS in self._stored.features
            if may_have_one and not (field.optional or field.required):
                return syntax.Literal(syntax.Kind.EMPTY_VECTOR, "[]", span)
            return None
        scalar = storage.SCALARS.get(storage.element_storage(type_))
        if scalar is None:
            return None
        if field.optional and not in_struct:
            return syntax.Literal(syntax.Kind.WORD, "null", span)
        if scalar.is_float:
            text = field.float_default.hex()
            return None if text == (0.0).hex() else _literal(text, span)
        value = storage.number(field.integer_default, scalar)
        self._enum_defaults[type_.index].add(value)
        return _literal(value, span) if value else None

    def _nested_root(self, text: str, namespace: str, span: Span) -> syntax.Name:
        """A nested root is stored by name, not by index, so it has to be looked up."""
        visible = (n for n in outward(namespace, text) if n in self._known_compounds)
        if full_name := next(visible, None):
            return self._use(full_name, span)
        if len(self._tables[text]) != 1:
            raise fault(span, f"the nested root {text[:40]!r} is not one known table")
        return self._use(min(self._tables[text]), span)

    def _type(self, type_: reflection.Type, span: Span) -> syntax.Type:
        element = self._element(storage.element_storage(type_), type_.index, span)
        if type_.storage not in storage.CONTAINERS:
            return element
        is_array = type_.storage == Storage.ARRAY
        length = _literal(type_.array_length, span) if is_array else None
        return syntax.Bracketed(element, length, span)

    def _element(self, kind: Storage, index: int, span: Span) -> syntax.Name:
        if kind == Storage.STRING:
            return syntax.Name("string", span)
        scalar = storage.SCALARS.get(kind)
        if scalar and index == -1:
            return syntax.Name(scalar.word, span)
        if not (scalar or kind in (Storage.COMPOUND, Storage.UNION)):
            raise fault(span, f"the type number {int(kind)} means nothing here")
        names = self._compound_names if kind == Storage.COMPOUND else self._enum_names
        if not 0 <= index < len(names):
            raise fault(span, f"there is no type with the index {index}")
        name = names[index].text
        if kind != Storage.COMPOUND:
            enum = self._enums[index]
            if scalar != (None if enum.is_union else storage.underlying(enum)):
                own_name = name.rpartition(".")[2]
                raise fault(span, f"it is not stored as its type '{own_name}' is")
        return self._use(name, span)

    def _use(self, full_name: str, span: Span) -> syntax.Name:
        self._uses.append(syntax.Name(full_name, span))
        return self._uses[-1]

    def _use_copy(self, compound: reflection.Compound, span: Span) -> syntax.Name:
        """A root or a call holds a whole copy of its table, which is found by name."""
        full_name = self._texts.known_name(compound, self._known_compounds)
        if full_name is None:
            raise fault(span, "a root or message type is not among the tables")
        return self._use(full_name, span)

    def _enum(self, index: int) -> Declared:
        enum, name = self._enums[index], self._enum_names[index]
        scalar = storage.underlying(enum)
        if scalar is None:
            raise fault(name.span, "the underlying type must be an integer")
        attributes = self._texts.attributes(enum, name.span)
        values = [storage.number(member.value, scalar) for member in enum.members]
        # A file may leave out `bit_flags`. A default that is not one of the members
        # then gives it away, as only flags may have such a default.
        if self._enum_defaults[index] - set(values) and all(map(_is_bit, values)):
            attributes.setdefault("bit_flags", "0")
        is_flags = "bit_flags" in attributes and not enum.is_union
        members = (
            self._member(member, value, enum.is_union, is_flags, name.span)
            for member, value in zip(enum.members, values, strict=True)
        )
        is_implicit = enum.underlying.storage == Storage.UNION_TAG
        node = syntax.Enum(
            *self._item(enum, name, attributes),
            is_union=enum.is_union,
            underlying=None if is_implicit else syntax.Name(scalar.word, name.span),
            members=tuple(filter(None, members)),
        )
        return Declared(node, self._path, _namespace(name))

    def _member(
        self,
        member: reflection.Member,
        value: int,
        in_union: bool,
        is_flag: bool,
        owner: Span,
    ) -> syntax.Member | None:
        """None for a union's NONE, which is never declared."""
        name = self._texts.inner_name(member, owner)
        type_ = None
        if in_union:
            if (name.text, value) == ("NONE", 0):
                return None
            if member.type is None:
                hint = "a very old flatc wrote none: compile the schema again"
                raise fault(name.span, "the union's member has no type", hint)
            type_ = self._type(member.type, name.span)
        if is_flag:
            if not _is_bit(value):
                raise fault(name.span, f"a flag must be one bit, not {value}")
            value = value.bit_length() - 1
        number = _literal(value, name.span)
        return syntax.Member(*self._item(member, name), type_, number)

    def _service(self, service: reflection.Service, name: syntax.Name) -> Declared:
        calls = tuple(self._call(call, name.span) for call in service.calls)
        if not calls:
            raise fault(name.span, "a service needs at least one call")
        node = syntax.Service(*self._item(service, name), calls)
        return Declared(node, self._path, _namespace(name))

    def _call(self, call: reflection.Call, owner: Span) -> syntax.Call:
        name = self._texts.inner_name(call, owner)
        request = self._use_copy(call.request, name.span)
        response = self._use_copy(call.response, name.span)
        return syntax.Call(*self._item(call, name), request, response)


def _check_distinct(names: list[syntax.Name]) -> None:
    first_uses: dict[str, syntax.Name] = {}
    for name in names:
        if first_uses.setdefault(name.text, name) is not name:
            raise fault(name.span, "it is declared twice")


def _namespace(full_name: syntax.Name) -> str:
    return full_name.text.rpartition(".")[0]


def _attribute(name: str, value: str, span: Span) -> syntax.Attribute:
    """A stored "0" is taken for no value, which is stored alike and is more common."""
    literal = None if value == "0" else _string(value, span)
    return syntax.Attribute(syntax.Name(name, span), literal, span)


def _string(text: str, span: Span) -> syntax.Literal:
    return syntax.Literal(syntax.Kind.STRING, text, span)


def _literal(number: int | str, span: Span) -> syntax.Literal:
    return syntax.Literal(syntax.Kind.NUMBER, str(number), span)


def _is_bit(value: int) -> bool:
    return value > 0 and value.bit_count() == 1
