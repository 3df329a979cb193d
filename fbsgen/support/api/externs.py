"""Checks that the extern types are still those that a module was generated for.

The module holds an outline of each extern type that it uses, however indirectly:

    Money table from=common.wire.money.Money
      cents@0:long,key currency@1:Currency=1
    Currency enum,byte
      EUR@0 USD@1!

An outline starts with the type's full name and its kind. `from` says where its class
is, if the module names that class. Each indented word is a part: a field with its slot
or offset and its type, or a member with its number. `!` marks a member that the module
names. The generator spells all this with the functions here, so both sides agree.
"""

from __future__ import annotations

import sys
import zlib
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from ..descriptors import (
    ARRAY,
    NARROW,
    VECTOR,
    CompoundType,
    EnumType,
    Field,
    StructType,
    TableType,
    UnionType,
)

DEPRECATED = "deprecated"


class Part(NamedTuple):
    """A field or a member. `type` is empty for the member of a plain enum."""

    name: str
    number: int
    type: str = ""

    def __str__(self) -> str:
        return f"{self.name}@{self.number}" + (f":{self.type}" if self.type else "")


def spell(word: str, default: object = None, **options: object) -> str:
    """Spell a type or a kind as one word, with its default and the options it has."""
    if isinstance(default, str):
        # A string may hold anything, so a checksum stands for it.
        word += f"=#{zlib.crc32(ascii(default).encode()):08x}"
    elif isinstance(default, int) and default:
        word += f"={int(default)}"
    # The text is compared, because -0.0 == 0.0 but is another default.
    elif isinstance(default, float) and repr(default) != "0.0":
        word += f"={default!r}"
    given = (k if v is True else f"{k}={v}" for k, v in options.items() if v)
    return ",".join((word, *given))


class _Outline:
    """What a module expects of one type."""

    def __init__(self, heading: str) -> None:
        self.name, self.kind, *rest = heading.split()
        options = dict(word.split("=") for word in rest)
        self.module, _, self.class_name = options.get("from", "").rpartition(".")
        self.identifier = options.get("identifier")
        self.parts: dict[str, Part] = {}
        # The members without which the module cannot be imported.
        self.named: set[str] = set()

    def add(self, word: str) -> None:
        place, _, type_ = word.removesuffix("!").partition(":")
        name, _, number = place.partition("@")
        self.parts[name] = Part(name, int(number), type_)
        if word.endswith("!"):
            self.named.add(name)


def check(module: str, text: str) -> None:
    """Raise an ImportError if any type differs from its outline in the text."""
    outlines = _parse(text)
    waiting = [_named_type(module, one) for one in outlines.values() if one.module]
    seen = set(waiting)
    # The other types are found by following fields and members, as the module may not
    # even know which package holds them.
    while waiting:
        found = waiting.pop()
        outline, parts = outlines[_name_of(found)], dict(_parts_of(found))
        if problem := next(_differences(outline, found, parts), None):
            raise _out_of_step(module, _class_of(found).__module__, outline, problem)
        for part, reached in parts.items():
            if outline.parts.get(part.name) == part:
                declared = {_declaration(element) for element in reached} - {None}
                waiting += declared - seen
                seen |= declared


def _parse(text: str) -> dict[str, _Outline]:
    outlines: list[_Outline] = []
    lines = text.strip("\n").rstrip().split("\n")
    # Headings are indented as far as the first line is, and parts further.
    margin = len(lines[0]) - len(lines[0].lstrip())
    for line in lines:
        if line[margin] != " ":
            outlines.append(_Outline(line))
            continue
        for word in line.split():
            outlines[-1].add(word)
    return {outline.name: outline for outline in outlines}


def _named_type(module: str, outline: _Outline) -> Any:
    """Return the descriptor of a class that the module names, which must be there."""
    cls = getattr(sys.modules[outline.module], outline.class_name, None)
    found = _declaration(getattr(cls, "_descriptor", None))
    if found is None or _name_of(found) != outline.name:
        problem = f"is no longer, or not yet, the class {outline.class_name} there"
        raise _out_of_step(module, outline.module, outline, problem)
    return found


def _out_of_step(module: str, other: str, outline: _Outline, problem: str) -> Exception:
    return ImportError(
        f"{module} is out of step with {other}: the type {outline.name} {problem}."
        " Run `fbsgen generate` for both packages, from the same schemas",
        name=module,
    )


def _differences(
    outline: _Outline, found: Any, parts: Mapping[Part, object]
) -> Iterator[str]:
    """Yield what is out of step. Either side may have parts that the other lacks."""

    def mismatch(actual: object, expected: object) -> str:
        return f"has `{actual}` there, but `{expected}` was expected"

    if _kind_of(found) != outline.kind:
        yield mismatch(_kind_of(found), outline.kind)
    if outline.identifier:
        expected = bytes.fromhex(outline.identifier)
        if found.identifier != expected:
            yield mismatch(f"file_identifier {found.identifier!r}", expected)
    by_name = {part.name: part for part in parts}
    unexpected = {p.number: p for p in parts if p.name not in outline.parts}
    is_struct = isinstance(found, StructType)
    for part in outline.parts.values():
        actual = by_name.get(part.name) or unexpected.get(part.number)
        if actual and not _agree(actual, part):
            yield mismatch(actual, part)
        elif not actual and (is_struct or part.name in outline.named):
            yield f"lacks `{part}` there"
    if is_struct:
        yield from (f"has gained `{part}` there" for part in unexpected.values())
    if isinstance(found, UnionType) and outline.module:
        # An object stores a union's tag only if two members share a class. A module
        # that was generated without that attribute would write the wrong member.
        expected_types = {part.number: part.type for part in outline.parts.values()}
        actual_types = {part.number: part.type for part in parts}
        if _has_repeats(actual_types) and not _has_repeats(expected_types):
            yield "has two members of one type there, which was not expected"


def _agree(one: Part, other: Part) -> bool:
    """Of a field that either side has deprecated, only the name and the slot matter."""
    is_same_type = one.type == other.type or DEPRECATED in (one.type, other.type)
    return is_same_type and (one.name, one.number) == (other.name, other.number)


def _has_repeats(types: Mapping[int, str]) -> bool:
    return len(set(types.values())) < len(types)


def _declaration(element: object) -> Any:
    """Return the declared type that an element is, if any. Tags stand for their union."""
    if isinstance(element, EnumType):
        return getattr(type(element.zero), "_union", element)
    return element if isinstance(element, CompoundType | UnionType) else None


def _name_of(element: Any) -> str:
    return str(element.full_name if isinstance(element, EnumType) else element.name)


def _class_of(found: Any) -> Any:
    if isinstance(found, CompoundType):
        return found.reader_class
    return type((found.tags if isinstance(found, UnionType) else found).zero)


def _kind_of(found: Any) -> str:
    if isinstance(found, StructType):
        return spell("struct", size=found.size, alignment=found.alignment)
    if isinstance(found, UnionType):
        return f"union,{found.tags.name}"
    if isinstance(found, EnumType):
        return spell(f"enum,{found.name}", bit_flags=found.is_flags)
    return "table"


def _parts_of(found: Any) -> Iterator[tuple[Part, tuple[object, ...]]]:
    """Yield each part of a type, with the elements that it leads to."""
    if isinstance(found, EnumType):
        for name, number in found.numbers.items():
            yield Part(name, number), ()
    elif isinstance(found, UnionType):
        for name, number in found.tags.numbers.items():
            member = found.members.get(number)
            yield Part(name, number, member.name if member else ""), (member,)
    else:
        is_table = isinstance(found, TableType)
        for field in found.fields:
            number = field.slot if is_table else field.offset
            part = Part(field.schema_name, number, _type_of(field))
            yield part, (field.element, field.nested)
        for slot, name in found.deprecated.items() if is_table else ():
            yield Part(name, slot, DEPRECATED), ()


def _type_of(field: Field) -> str:
    word = _name_of(field.element)
    shaped = {VECTOR: f"[{word}]", ARRAY: f"[{word}:{field.length}]"}
    return spell(
        shaped.get(field.shape, word),
        field.default,
        optional=field.optional,
        required=field.required,
        key=field.key,
        hash=field.hash,
        nested=field.nested and field.nested.name,
        flexbuffer=field.flexbuffer,
        offset64=field.width != NARROW,
        vector64=field.width.length == 8,
    )
