"""Checks a union's values that are given as offsets against their tags."""

from collections.abc import Sequence
from typing import Any

from ..bad_values import at_index, bad_value
from ..descriptors import Field
from .builder import Builder, bytes_of, notes, size_of
from .offsets import followed, member_test, vector_length

# The topic of the builder's notes that has the classes of a vector's values. The bytes
# of a table do not tell its type, so this is all that can contradict its tag later.
_CLASSES = "union classes"


def note_classes(builder: Builder, vector: int, values: Sequence[Any]) -> None:
    notes(builder, _CLASSES)[vector] = list(map(type, values))


def stored_tags(field: Field, buf: bytearray, vector: int) -> list[int]:
    """The tags in the vector at this offset."""
    tags, first = field.union.tags, 4 - vector
    indexes = range(vector_length(buf, vector))
    return [tags.read(buf, first + index * tags.size)[0] for index in indexes]


def check_member(
    builder: Builder, field: Field, tag: int, offset: int, written: int
) -> None:
    """Refuse an offset that cannot be of the tag's member. That of NONE must be 0."""
    member = field.union.members.get(tag)
    fits = offset > 0 if tag else offset == 0
    if fits and member:
        fits = member_test(member)(builder, bytes_of(builder), offset, written)
    if not fits:
        shown = f"what lies at the offset {offset}" if offset else "NoneType"
        raise contradiction(field, tag, shown)


def check_members(
    builder: Builder, field: Field, tags: Sequence[int], vector: int
) -> None:
    """Check each value in the vector at this offset, which has one for each tag."""
    buf, written = bytes_of(builder), size_of(builder)
    classes = notes(builder, _CLASSES).get(vector) or [int] * len(tags)
    for index, (tag, cls) in enumerate(zip(tags, classes)):
        offset = followed(buf, vector - 4 - 4 * index)
        try:
            if offset and cls is not int and not _can_hold(field, tag, cls):
                raise contradiction(field, tag, cls.__name__)
            check_member(builder, field, tag, offset, written)
        except ValueError as error:
            raise at_index(field.label, index, error) from None


def contradiction(field: Field, tag: int, shown: str) -> Exception:
    problem = f"the tag {field.union.tags.members[tag]!r} contradicts the value"
    return bad_value("bad_tag", field.label, f"{problem}, {shown}")


def _can_hold(field: Field, tag: int, cls: type) -> bool:
    member = field.union.members.get(tag)
    names = "object_class", "reader_class"
    return bool(member) and any(issubclass(cls, getattr(member, n, str)) for n in names)
