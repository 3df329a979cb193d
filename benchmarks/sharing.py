"""Small buffers that share or overlap a great deal, and how long `verify` takes."""

import contextlib
import struct
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from flatbuffers import Builder  # type: ignore[import-untyped]

from benchmarks.contenders import PYTHON, Workshop
from benchmarks.timing import Cost, Trial, time_ratio, trial

_WIDTH = 500
SCHEMA = f"""
union Some {{ Node }}
table Wide {{ {" ".join(f"n{n}:ubyte;" for n in range(_WIDTH))} }}
table Node {{
  kids:[Node]; inner:[ubyte] (nested_flatbuffer: "Node"); flex:[ubyte] (flexbuffer);
  text:string; texts:[string]; numbers:[ubyte]; unions:[Some]; wides:[Wide];
}}
"""
_KIDS, _INNER, _FLEX, _TEXT, _TEXTS, _NUMBERS, _TAGS, _UNIONS, _WIDES = range(9)
_FLEX_VECTOR = 10 << 2


class _Writer:
    """Writes what no builder would. A place is a distance from the buffer's end."""

    def __init__(self) -> None:
        self._builder = Builder()

    def raw(self, data: bytes) -> int:
        """A vector of bytes, or a string."""
        return int(self._builder.CreateString(data))

    def vector(self, places: Sequence[int]) -> int:
        self._builder.StartVector(4, len(places), 4)
        for place in reversed(places):
            self._builder.PrependUOffsetTRelative(place)
        return int(self._builder.EndVector())

    def node(self, fields: dict[int, int]) -> int:
        self._builder.StartObject(_WIDES + 1)
        for slot, place in fields.items():
            self._builder.PrependUOffsetTRelativeSlot(slot, place, 0)
        return int(self._builder.EndObject())

    def parent(self, kids: Sequence[int]) -> int:
        return self.node({_KIDS: self.vector(kids)})

    def finish(self, root: int) -> bytes:
        self._builder.Finish(root)
        return bytes(self._builder.Output())


def _words(*numbers: int) -> bytes:
    return struct.pack(f"<{len(numbers)}I", *numbers)


def doubling_tables(levels: int, padding: int = 0) -> bytes:
    w = _Writer()
    w.raw(bytes(padding))
    node = w.node({})
    for _ in range(levels - 1):
        node = w.parent([node, node])
    return w.finish(node)


def doubling_unions(levels: int) -> bytes:
    w = _Writer()
    node, tags = w.node({}), w.raw(b"\1\1")
    for _ in range(levels - 1):
        node = w.node({_TAGS: tags, _UNIONS: w.vector([node, node])})
    return w.finish(node)


def doubling_flexbuffer(levels: int, padding: int) -> bytes:
    """Vectors that hold the one before twice. The padding allows more of them."""
    data = bytes([*bytes(padding), 2, 0, 0, 0, 0])
    data += bytes([2, 5, 6, _FLEX_VECTOR, _FLEX_VECTOR]) * (levels - 1)
    return data + bytes([4, _FLEX_VECTOR, 1])


def shared(slot: int, data: bytes, *fans: int) -> bytes:
    """One table that holds `data`, which each level of parents refers to many times."""
    w = _Writer()
    node = w.node({slot: w.raw(data)})
    for fan in fans:
        node = w.parent([node] * fan)
    return w.finish(node)


def nested_copies(size: int, *fans: int) -> bytes:
    """Within a nested buffer, many references to another."""
    return shared(_INNER, shared(_INNER, doubling_tables(1, size), *fans))


def shared_text(size: int, *fans: int) -> bytes:
    return shared(_TEXT, "é".encode() * (size // 2), *fans)


def shared_numbers(size: int, *fans: int) -> bytes:
    return shared(_NUMBERS, bytes(size), *fans)


def shared_flexbuffer(levels: int, padding: int, *fans: int) -> bytes:
    return shared(_FLEX, doubling_flexbuffer(levels, padding), *fans)


def shared_strings(count: int, tables: int) -> bytes:
    w = _Writer()
    texts = w.vector([w.raw(b"x")] * count)
    return w.finish(w.parent([w.node({_TEXTS: texts}) for _ in range(tables)]))


def overlapping_strings(count: int) -> bytes:
    """Each starts at a word that is both its length and text of those before it."""
    w = _Writer()
    text = _words(0x2000) * count + "é".encode() * (0x1000 - 2 * count)
    first = w.raw(text + bytes(4 * count))
    starts = [first - 4 * n for n in range(1, count + 1)]
    return w.finish(w.node({_TEXTS: w.vector(starts)}))


def overlapping_vectors(count: int, length: int) -> bytes:
    """Each word is a length, and an offset to a zero word, which is an empty table."""
    w = _Writer()
    first = w.raw(_words(length) * count + bytes(4 * length + 4))
    starts = (first - 4 * n for n in range(1, count + 1))
    return w.finish(w.parent([w.node({_KIDS: start}) for start in starts]))


def overlapping_buffers(count: int, levels: int) -> bytes:
    """Nested buffers that start at different places, and have the same root."""
    inner = doubling_tables(levels)
    for _ in range(count):
        inner = _words(struct.unpack_from("<I", inner)[0] + 8, len(inner)) + inner
    w = _Writer()
    first = w.raw(inner)
    return w.finish(w.parent([w.node({_INNER: first - 8 * n}) for n in range(count)]))


def distinct_vtables(count: int) -> bytes:
    """Wide tables, each of which is its own, empty vtable."""
    w = _Writer()
    first = w.raw(bytes(4 * count))
    tables = [first - 4 * n for n in range(1, count + 1)]
    return w.finish(w.node({_WIDES: w.vector(tables)}))


def small_buffers() -> dict[str, bytes]:
    return {
        "tables": doubling_tables(19),
        "tables, past the limit": doubling_tables(60, padding=14_000),
        "vectors of unions": doubling_unions(19),
        "a vector of strings": shared_strings(1900, 650),
        "a string": shared_text(12_000, 70, 70),
        "a vector of bytes": shared_numbers(12_000, 200, 200),
        "nested buffers": nested_copies(12_000, 200, 200),
        "a flexbuffer": shared_flexbuffer(13, 12_000, 200),
        "overlapping strings": overlapping_strings(900),
        "overlapping vectors": overlapping_vectors(256, 1024),
        "overlapping nested buffers": overlapping_buffers(400, 10),
        "distinct vtables of a wide table": distinct_vtables(1900),
    }


def honest_buffer(module: Any) -> bytes:
    """200 kB of small tables that share nothing."""
    rows = [module.NodeT(text=f"row {n}", texts=["red", "big"]) for n in range(3600)]
    return bytes(module.NodeT(kids=rows).to_bytes())


def costs(workshop: Workshop, rounds: int) -> Iterator[Cost]:
    """By sort of sharing: the time of `verify`, over that for the honest buffer."""
    modules = workshop.ours(workshop.schema("sharing", SCHEMA))
    honest = honest_buffer(modules[PYTHON])
    for name, data in small_buffers().items():
        ratios = {
            engine: time_ratio(
                partial(_verify, m, data), partial(m.Node.verify, honest), rounds
            )
            for engine, m in modules.items()
        }
        yield f"verify {name} / an honest 200 kB", ratios


def trials(workshop: Workshop) -> Iterator[Trial]:
    modules = workshop.ours(workshop.schema("sharing", SCHEMA))
    buffers = {"an honest 200 kB": honest_buffer(modules[PYTHON])} | small_buffers()
    for name, data in buffers.items():
        jobs = {engine: partial(_verify, m, data) for engine, m in modules.items()}
        yield trial(f"verify {name}", jobs)


def _verify(module: Any, data: bytes) -> None:
    """Some of the buffers are refused, and then the time until that counts."""
    with contextlib.suppress(ValueError):
        module.Node.verify(data)
