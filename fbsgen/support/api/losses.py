"""What a buffer holds that an object cannot."""

from __future__ import annotations

from ..bad_values import wrong_type
from ..descriptors import STRING, CompoundType, Field, Kind, StructType
from ..engine import ReaderBase
from ..errors import VerificationError, release_frames
from ..pure.readers import element_position
from ..wire.reading import bytes_at, elements, follow

_VECTORS = Kind.STRING_VECTOR, Kind.UNION_VECTOR


def lost_on_unpack(
    reader: ReaderBase, /, *, max_depth: int = 64, max_tables: int = 1_000_000
) -> list[str]:
    """A line for each thing that the buffer stores and `unpack()` would not keep.

    The limits are those of `verify`, and a damaged buffer raises VerificationError.
    """
    from ..pure.losses import lost_lines

    _check_reader("lost_on_unpack", reader)
    if isinstance(reader._descriptor, StructType):
        return []
    try:
        return lost_lines(reader, max_depth, max_tables)
    except VerificationError as error:
        del reader
        release_frames(error)
        raise


def raw_string(
    reader: ReaderBase, name: str, /, *, index: int | None = None
) -> bytes | None:
    """The bytes of a string, whatever their encoding, or None if none is stored.

    The field may also be a union, or with `index` a vector of strings or unions.
    """
    _check_reader("raw_string", reader)
    field = reader._descriptor.field(name)
    held = field.union.members.values() if field.tag_field else (field.element,)
    if STRING not in held:
        raise TypeError(f"{field.label} does not hold a string")
    if (field.kind in _VECTORS) != (index is not None):
        needs = "needs an index" if index is None else "takes no index"
        raise TypeError(f"{field.label} {needs}")
    buf, at = reader._buf, reader._at[field.slot]
    pos = at and reader._pos + at
    if index is not None:
        pos = element_position(
            field, elements(buf, pos, field) if at else range(0), index
        )
    if not pos or (field.tag_field and _member(reader, field, index) is not STRING):
        return None
    try:
        return bytes_at(buf, follow(buf, pos, field.offset_size))
    except VerificationError as error:
        raise error.at(pos).within(field.label) from None


def _check_reader(label: str, value: object) -> None:
    # Another package has descriptors of its own, which these would misread.
    if not (
        isinstance(value, ReaderBase) and isinstance(value._descriptor, CompoundType)
    ):
        raise wrong_type(label, "a reader of this package", value)


def _member(reader: ReaderBase, field: Field, index: int | None) -> object:
    assert field.tag_field
    tags = getattr(reader, field.tag_field.name)
    return field.union.members.get(tags if index is None else tags[index])
