"""Tables and structs to and from plain dicts."""

from collections.abc import Mapping
from typing import Any

from ..bad_values import wrong_type
from ..errors import release_frames
from .objects import Object, P, as_subclass
from .readers import Reader


def to_dict(
    value: Object | Reader[Any], /, defaults: bool = False, *, keep_bytes: bool = False
) -> dict[str, Any]:
    """What `json.loads` makes of `value.to_json(defaults=defaults)`, without the text.

    With `keep_bytes`, a `[ubyte]` is given as bytes, and not as a list of numbers.
    """
    if isinstance(value, Object):
        return value._codec.to_dict(value._codec.reader_of(value), defaults, keep_bytes)
    if not isinstance(value, Reader):
        raise wrong_type("to_dict", "an object or a reader", value)
    try:
        return value._codec.to_dict(value, defaults, keep_bytes)
    except ValueError as error:
        del value
        release_frames(error)
        raise


def from_dict(
    cls: type[P], mapping: Mapping[str, Any], /, ignore_unknown: bool = False
) -> P:
    """The object that `to_dict` describes. It shares nothing mutable with `mapping`.

    Values may also be bytes, arrays, enum members, objects and readers. One that does
    not fit the schema raises JsonError.
    """
    if not (isinstance(cls, type) and issubclass(cls, Object)):
        raise TypeError(f"from_dict: expected the class of an object, got {cls!r}")
    if type(mapping) is not dict and not isinstance(mapping, Mapping):
        raise wrong_type(cls._descriptor.label, "a mapping", mapping)
    obj: P = cls._codec.from_dict(mapping, ignore_unknown)
    return obj if type(obj) is cls else as_subclass(cls, obj)
