"""Gives pydantic the JSON Schema of a type, from which FastAPI makes its OpenAPI."""

import inspect
import math
from functools import partial
from typing import Any

import pydantic_core  # type: ignore[import-not-found, unused-ignore]

from ..descriptors import FLOAT32, CompoundType, EnumType, Field, UnionType
from ..json_schema import Defined, Definitions, Json, definition_name
from ..pure.json.floats import shortest_float32
from ..pure.json.to_dict import name_or_number


def json_schema_metadata(compound: CompoundType) -> dict[str, Any]:
    """The metadata that gives a core schema the JSON Schema of `compound`."""
    return _written_by(partial(_with_definitions, compound))


def _written_by(function: Any) -> dict[str, Any]:
    # pydantic takes what these functions return as it is. The hook
    # `__get_pydantic_json_schema__` would have its `$ref` replaced with a copy.
    return {"pydantic_js_annotation_functions": [function]}


def _with_definitions(compound: CompoundType, _: object, handler: Any) -> Any:
    """Refer to a compound, and have pydantic define it and every type that it reaches.

    pydantic then picks their names, and adds the namespace where two would clash.
    """
    schemas, writer = pydantic_core.core_schema, _PydanticDefinitions(compound)
    # This list grows as each definition refers to further types.
    for type_ in writer.reached:
        metadata = _written_by(partial(writer.documented, type_))
        definition = schemas.any_schema(ref=_core_ref(type_), metadata=metadata)
        handler(schemas.definitions_schema(schemas.any_schema(), [definition]))
    return handler(schemas.definition_reference_schema(_core_ref(compound)))


def _core_ref(type_: Defined) -> str:
    """pydantic's key for a type. The id tells apart two versions of one schema."""
    return f"{definition_name(type_)}:{id(type_)}"


class _PydanticDefinitions(Definitions):
    """Takes the doc comments from the docstrings of the generated classes."""

    def __init__(self, root: CompoundType) -> None:
        self.reached: list[Defined] = [root]
        self._seen: set[Defined] = {root}
        self._handler: Any = None

    def documented(self, type_: Defined, _: object, handler: Any) -> Json:
        """A type's whole definition. pydantic calls this if it does not have it yet."""
        self._handler = handler
        title = {"title": definition_name(type_)}
        return title | _description(_doc_comment(type_)) | self.definition(type_)

    def reference(self, type_: Defined) -> Json:
        if type_ not in self._seen:
            self._seen.add(type_)
            self.reached.append(type_)
        schema = pydantic_core.core_schema.definition_reference_schema(_core_ref(type_))
        return dict(self._handler(schema))

    def annotations(self, field: Field) -> Json:
        described = _description(getattr(field.owner, field.name).__doc__)
        # A response leaves out a field that has its default, so clients must know it.
        is_in_table = field.slot >= 0
        if is_in_table and isinstance(field.default, int | float):
            described["default"] = _json_default(field)
        return described


def _json_default(field: Field) -> Any:
    value = field.default
    if isinstance(field.element, EnumType):
        return int(value) if field.hash else name_or_number(field.element, value)
    if not math.isfinite(value):
        return str(value)
    return shortest_float32(value) if field.element is FLOAT32 else value


def _doc_comment(type_: Defined) -> str | None:
    """A class's docstring, unless it is the one that stands in for a missing comment."""
    if isinstance(type_, CompoundType):
        doc, stand_in = type_.reader_class.__doc__, f"Reads {type_.label} in place."
    elif isinstance(type_, EnumType | UnionType):
        enum = type_.tags if isinstance(type_, UnionType) else type_
        # Python 3.10 gives this text to an enum that has no docstring.
        doc, stand_in = type(enum.zero).__doc__, "An enumeration."
    else:
        return None
    return None if doc == stand_in else doc


def _description(docstring: str | None) -> Json:
    return {"description": inspect.cleandoc(docstring).strip()} if docstring else {}
