"""Turns the IR and plain values into JSON, and back.

Decoding makes only the types that are listed here, so unlike a pickle, the data cannot
run code. Dataclasses are written field by field, so a new field needs no change here.
"""

import dataclasses
import enum
import hashlib
import json
import math
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path, PurePath, PurePosixPath
from typing import Any

from fbsgen import ir
from fbsgen.diagnostics import Source, Span

# Spans are left out, as only messages need them. Decoded nodes have this one.
NOWHERE = Span(Source("", ""), 0, 0)

_AS_IT_IS = frozenset([str, int, bool, type(None)])
# In the JSON, each object names its type under this key. The others are arguments.
_TYPE = ""


def encode(value: object) -> bytes:
    text = json.dumps(_plain(value), ensure_ascii=False, check_circular=False)
    return encode_text(text)


def decode(data: bytes) -> Any:
    makers = _makers()
    return json.loads(
        decode_text(data), object_hook=lambda o: makers[o.pop(_TYPE)](**o)
    )


def encode_text(text: str) -> bytes:
    """A file's name, or a comment in it, may hold surrogates for invalid bytes."""
    return text.encode(errors="surrogatepass")


def decode_text(data: bytes) -> str:
    return data.decode(errors="surrogatepass")


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


class Digests:
    """The digests of large objects, each of which is encoded only once."""

    def __init__(self) -> None:
        # Each object is held, so that no other can get its id.
        self._by_id: dict[int, tuple[object, str]] = {}

    def of(self, value: object) -> str:
        if id(value) not in self._by_id:
            self.note(value, digest(encode(value)))
        return self._by_id[id(value)][1]

    def note(self, value: object, its_digest: str) -> None:
        self._by_id[id(value)] = value, its_digest


def _plain(value: Any) -> Any:
    return value if type(value) in _AS_IT_IS else _writer(value.__class__)(value)


@cache
def _writer(kind: type) -> Callable[[Any], Any]:
    """Return the function that makes values of this type fit for JSON."""
    if dataclasses.is_dataclass(kind):
        fields = dataclasses.fields(kind)
        defaults = [(f.name, f.default) for f in fields if f.type is not Span]
        return partial(_plain_dataclass, kind.__name__, defaults)
    if issubclass(kind, enum.Enum):
        return lambda member: {_TYPE: kind.__name__, "name": member.name}
    if issubclass(kind, PurePath):
        name = "Path" if issubclass(kind, Path) else "PurePosixPath"
        return lambda path: {_TYPE: name, "text": str(path)}
    writers: dict[type, Callable[[Any], Any]] = {
        list: _plain_items,
        tuple: lambda items: {_TYPE: "tuple", "items": _plain_items(items)},
        frozenset: lambda items: {_TYPE: "set", "items": _plain_items(sorted(items))},
        dict: lambda table: {
            _TYPE: "dict",
            "items": [[_plain(key), _plain(value)] for key, value in table.items()],
        },
        bytes: lambda data: {_TYPE: "bytes", "text": data.hex()},
        float: lambda number: {_TYPE: "float", "text": repr(number)},
    }
    return writers[kind]


def _plain_items(items: Any) -> list[Any]:
    return [_plain(item) for item in items]


def _plain_dataclass(
    name: str, defaults: list[tuple[str, object]], instance: object
) -> dict[str, Any]:
    """Most fields have their defaults, and leaving those out saves much time."""
    plain = {_TYPE: name}
    for field, default in defaults:
        if (value := getattr(instance, field)) is not default:
            plain[field] = _plain(value)
    return plain


@cache
def _makers() -> dict[str, Callable[..., Any]]:
    makers: dict[str, Callable[..., Any]] = {
        "Path": cache(lambda text: Path(text)),
        "PurePosixPath": lambda text: PurePosixPath(text),
        "tuple": lambda items: tuple(items),
        "set": lambda items: frozenset(items),
        "dict": lambda items: dict(items),
        "bytes": lambda text: bytes.fromhex(text),
        # Two fields that default to NaN are equal only if they hold the same object.
        "float": lambda text: math.nan if text == "nan" else float(text),
    }
    for name, kind in vars(ir).items():
        if not (isinstance(kind, type) and kind.__module__ == ir.File.__module__):
            continue
        if issubclass(kind, enum.Enum):
            makers[name] = partial(_member_of, kind)
        elif dataclasses.is_dataclass(kind):
            spans = (f.name for f in dataclasses.fields(kind) if f.type is Span)
            makers[name] = partial(kind, **dict.fromkeys(spans, NOWHERE))
    return makers


def _member_of(kind: type[enum.Enum], name: str) -> enum.Enum:
    return kind[name]
