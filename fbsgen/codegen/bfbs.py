"""The IR as a binary schema: what `flatc --binary --schema` writes."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from flatbuffers import Builder  # type: ignore[import-untyped, unused-ignore]

from fbsgen import ir
from fbsgen.codegen.common.includes import files_of
from fbsgen.diagnostics import fault
from fbsgen.frontend.attributes import BUILT_IN_ATTRIBUTES
from fbsgen.frontend.binary.storage import BASE_TYPES, STRING_DEFAULT
from fbsgen.ir import facts
from fbsgen.reflection import reflection
from fbsgen.reflection.reflection import Features, Storage

_Declaration = TypeVar("_Declaration", bound=ir.Declaration)

_MAX_OFFSET = 0xFFFF
_SIZES = {Storage[scalar.name]: scalar.size for scalar in ir.Scalar} | {
    Storage.NOTHING: 1,
    Storage.UNION_TAG: 1,
    Storage.VECTOR64: 8,
}


def binary_schema(
    schema: ir.Schema,
    entry: ir.File,
    *,
    comments: bool = True,
    builtins: bool = True,
    filenames_root: str | os.PathLike[str] | None = None,
    absolute_paths: bool = False,
    extras: bool = False,
) -> bytes:
    """The `.bfbs` of a file and all that it includes.

    `builtins` keeps the attributes that need no declaration. With `filenames_root`,
    each declaration names its file, by its path from that folder, or under
    `absolute_paths` by its whole path. `extras` keeps, as attributes, what flatc drops:
    the defaults of strings, and the file identifiers of included root tables.
    """
    return _Writer(
        schema,
        entry,
        comments,
        builtins,
        filenames_root,
        absolute_paths,
        extras,
    ).write()


class _Writer:
    """Each method writes one part, and returns its offset."""

    def __init__(
        self,
        schema: ir.Schema,
        entry: ir.File,
        comments: bool,
        builtins: bool,
        filenames_root: str | os.PathLike[str] | None,
        absolute_paths: bool,
        extras: bool,
    ) -> None:
        self._schema = schema
        self._entry = entry
        self._comments = comments
        self._left_out = frozenset() if builtins else BUILT_IN_ATTRIBUTES
        self._root = filenames_root
        self._absolute_paths = absolute_paths
        self._extras = extras
        self._builder = Builder()
        self._files = files_of(schema, entry)
        self._included_roots = _included_roots(self._files, entry)
        types = [item for file in self._files for item in file.types]
        self._compounds = _by_name(t for t in types if isinstance(t, ir.Compound))
        self._enums = _by_name(t for t in types if isinstance(t, ir.Enum))
        self._indexes = {
            item.full_name: index
            for items in (self._compounds, self._enums)
            for index, item in enumerate(items)
        }

    def write(self) -> bytes:
        entry = self._entry
        compounds = {item.full_name: self._compound(item) for item in self._compounds}
        services = _by_name(s for file in self._files for s in file.services)
        root = reflection.SchemaBuilder.create(
            self._builder,
            compounds=list(compounds.values()),
            enums=[self._enum(enum) for enum in self._enums],
            identifier=(entry.identifier or b"").decode(),
            extension=entry.extension or "",
            root=compounds[entry.root_type.name] if entry.root_type else None,
            services=[self._service(service, compounds) for service in services],
            features=_features(self._compounds),
            files=None if self._root is None else self._file_list(),
        )
        return reflection.SchemaBuilder.finish(self._builder, root)

    def _compound(self, compound: ir.Compound) -> int:
        if self._extras and (
            identifier := self._included_roots.get(compound.full_name)
        ):
            kept = {ir.IDENTIFIER_ATTRIBUTE: identifier.decode()}
            compound = replace(compound, attributes={**compound.attributes, **kept})
        struct = compound if isinstance(compound, ir.Struct) else None
        fields = sorted(_stored_fields(compound), key=lambda field: field.name)
        return reflection.CompoundBuilder.create(
            self._builder,
            **self._declaration_parts(compound),
            fields=[self._field(field, struct) for field in fields],
            is_struct=struct is not None,
            alignment=struct.alignment if struct else 1,
            size=struct.size if struct else 0,
        )

    def _field(self, field: ir.Field, struct: ir.Struct | None) -> int:
        if field.offset > _MAX_OFFSET:
            message = f"a binary schema cannot hold a field past byte {_MAX_OFFSET}"
            raise fault(field.span, f"{message} of its struct")
        default = field.default
        if self._extras and isinstance(default, str):
            field = replace(
                field, attributes={**field.attributes, STRING_DEFAULT: default}
            )
        return reflection.FieldBuilder.create(
            self._builder,
            **self._node_parts(field),
            type=self._field_type(field),
            id=field.id,
            offset=field.offset if struct else 4 + 2 * field.id,
            integer_default=_signed(default) if isinstance(default, int) else 0,
            float_default=default if isinstance(default, float) else 0.0,
            **facts.flags(field, in_struct=struct is not None),
            padding=self._padding(field, struct) if struct else 0,
        )

    def _padding(self, field: ir.Field, struct: ir.Struct) -> int:
        is_last = field is struct.fields[-1]
        end = struct.size if is_last else struct.fields[field.id + 1].offset
        size, _ = self._schema.size_and_alignment(field.element)
        return end - field.offset - size * (field.length or 1)

    def _field_type(self, field: ir.Field) -> int:
        element, container = field.element, facts.container(field)
        if container is None:
            return self._type(element, field.is_tag)
        storage, held = BASE_TYPES[container], _storage(element, field.is_tag)
        element_size = _SIZES.get(held, 4)
        # flatc gives a struct's size only in a plain vector, and 4 everywhere else.
        if storage is Storage.VECTOR and isinstance(element, ir.StructRef):
            element_size = self._schema.struct(element).size
        return reflection.TypeBuilder.create(
            self._builder,
            storage=storage,
            element=held,
            index=self._index(element),
            array_length=field.length,
            size=_SIZES.get(storage, 4),
            element_size=element_size,
        )

    def _type(self, element: ir.Element | None, is_tag: bool = False) -> int:
        """The type of a single value. None is that of an enum's member."""
        storage = _storage(element, is_tag)
        return reflection.TypeBuilder.create(
            self._builder,
            storage=storage,
            index=self._index(element),
            size=_SIZES.get(storage, 4),
            element_size=_SIZES[Storage.NOTHING],
        )

    def _index(self, element: ir.Element | None) -> int:
        return self._indexes[element.name] if isinstance(element, ir.Ref) else -1

    def _enum(self, enum: ir.Enum) -> int:
        members = sorted(enum.members, key=lambda member: member.value)
        itself = ir.EnumRef(enum.file, enum.full_name, enum.underlying)
        is_tag = isinstance(enum, ir.Union) and not enum.has_explicit_underlying
        return reflection.EnumBuilder.create(
            self._builder,
            **self._declaration_parts(enum),
            members=[self._member(member) for member in members],
            is_union=isinstance(enum, ir.Union),
            underlying=self._type(itself, is_tag),
        )

    def _member(self, member: ir.Member) -> int:
        return reflection.MemberBuilder.create(
            self._builder,
            **self._node_parts(member),
            value=_signed(member.value),
            type=self._type(member.type),
        )

    def _service(self, service: ir.Service, compounds: dict[str, int]) -> int:
        calls = [
            reflection.CallBuilder.create(
                self._builder,
                **self._node_parts(call),
                request=compounds[call.request.name],
                response=compounds[call.response.name],
            )
            for call in service.calls
        ]
        return reflection.ServiceBuilder.create(
            self._builder, **self._declaration_parts(service), calls=calls
        )

    def _file_list(self) -> list[int]:
        includes = {self._file_name(file.path): file.includes for file in self._files}
        return [
            reflection.FileBuilder.create(
                self._builder, name=name, includes=sorted(map(self._file_name, paths))
            )
            for name, paths in sorted(includes.items())
        ]

    def _file_name(self, path: Path) -> str:
        if self._root is None:
            return ""
        relative = Path(os.path.relpath(path, self._root)).as_posix()
        name = path.as_posix() if self._absolute_paths else f"//{relative}"
        return os.fsencode(name).decode(errors="replace")

    def _declaration_parts(self, item: ir.Declaration) -> dict[str, Any]:
        place = {"name": item.full_name, "file": self._file_name(item.file)}
        return self._node_parts(item) | place

    def _node_parts(self, node: ir.Node) -> dict[str, Any]:
        attributes = [
            reflection.AttributeBuilder.create(self._builder, name=name, value=value)
            for name, value in sorted(node.attributes.items())
            if name not in self._left_out
        ]
        doc = node.doc if self._comments else ()
        return {"name": node.name, "attributes": attributes or None, "doc": doc or None}


def _included_roots(files: Iterable[ir.File], entry: ir.File) -> dict[str, bytes]:
    """The identifier of each root table, unless the entry gives it one.

    If several files give one, the file that declares the table decides.
    """
    found: dict[str, bytes] = {}
    for file in files:
        root = file.root_type
        if (
            root
            and file.identifier
            and (root.name not in found or root.file == file.path)
        ):
            found[root.name] = file.identifier
    if entry.root_type and entry.identifier:
        del found[entry.root_type.name]
    return found


def _by_name(items: Iterable[_Declaration]) -> list[_Declaration]:
    return sorted(items, key=lambda item: item.full_name)


def _signed(number: int) -> int:
    return number - (1 << 64) if number > ir.Scalar.INT64.maximum else number


def _storage(element: ir.Element | None, is_tag: bool) -> Storage:
    return BASE_TYPES[facts.base_type(element, is_tag)] if element else Storage.NOTHING


def _features(compounds: Iterable[ir.Compound]) -> Features:
    features = Features(0)
    for field in (field for compound in compounds for field in compound.fields):
        if field.is_array:
            features |= Features.ARRAYS
        if field.union and field.is_vector:
            features |= Features.UNION_VECTORS
        if field.is_optional:
            features |= Features.OPTIONAL_SCALARS
        if isinstance(field.default, str | tuple):
            features |= Features.NON_SCALAR_DEFAULTS
    return features


def _stored_fields(compound: ir.Compound) -> Iterator[ir.Field]:
    """The fields with their tags. A union with an `id` attribute gives its tag one."""
    for field in compound.fields:
        if tag := field.tag_field:
            is_explicit = "id" in field.attributes
            yield replace(tag, attributes={"id": str(tag.id)}) if is_explicit else tag
        yield field
