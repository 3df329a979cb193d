"""The peers whose objects are msgspec's Structs."""

import enum
import importlib
import sys
from collections.abc import Callable
from types import GenericAlias, ModuleType, SimpleNamespace
from typing import Any

import numpy as np

from benchmarks.contenders import FLATC, MSGSPEC, SERDE, TUNED_MSGSPEC, Workshop
from benchmarks.scene import SCHEMA, Row, attribute_rows

Kind = enum.IntEnum("Kind", "Rock Tree Water", start=0)


class Msgspec:
    """MessagePack, with the encoder and the decoder made once."""

    def __init__(self, types: Any, codec: Any) -> None:
        self.m = types
        self.encode: Callable[[Any], Any] = codec.Encoder().encode
        self.decode: Callable[[Any], Any] = codec.Decoder(types.Scene).decode

    def create(self, rows: list[Row]) -> Any:
        m = self.m
        items = [
            m.Item(id, name, kind, hp, score, active, m.Vec3(x, y, z), tags)
            for id, name, kind, hp, score, active, (x, y, z), tags in rows
        ]
        return self.encode(m.Scene(items))

    def read(self, data: bytes) -> list[Row]:
        return attribute_rows(self.decode(data).items)

    def objects(self, rows: list[Row]) -> Any:
        return self.decode(self.create(rows))


class Serde(Msgspec):
    """FlatBuffers, by msgspec-serde. Its vectors of numbers are NumPy arrays."""

    def create(self, rows: list[Row]) -> Any:
        m, array, int32 = self.m, np.array, np.dtype("i4")
        items = [
            m.Item(
                id=id,
                name=name,
                kind=kind,
                hp=hp,
                score=score,
                active=active,
                pos=m.Vec3(x=x, y=y, z=z),
                tags=array(tags, int32),
            )
            for id, name, kind, hp, score, active, (x, y, z), tags in rows
        ]
        return self.encode(m.Scene(items=items))

    def read(self, data: bytes) -> list[Row]:
        """Through its objects, which it makes faster than its views read."""
        rows = []
        for i in self.decode(data).items:
            pos = i.pos
            position, tags = (pos.x, pos.y, pos.z), i.tags.tolist()
            rows.append((i.id, i.name, i.kind, i.hp, i.score, i.active, position, tags))
        return rows


def struct_peers(workshop: Workshop) -> dict[str, Msgspec]:
    codec = importlib.import_module("msgspec.msgpack")
    peers = {
        MSGSPEC: Msgspec(_structs(), codec),
        # As its page of performance tips advises: no field names, and no collector.
        TUNED_MSGSPEC: Msgspec(_structs(array_like=True, gc=False), codec),
    }
    if sys.version_info >= (3, 12):
        codec = importlib.import_module("msgspec_serde.flatbuffer")
        peers[SERDE] = Serde(_serde_structs(workshop), codec)
    return peers


def _structs(**options: bool) -> Any:
    define = importlib.import_module("msgspec").defstruct
    vec3 = define("Vec3", [(axis, float) for axis in "xyz"], **options)
    fields = {
        "id": int,
        "name": str,
        "kind": Kind,
        "hp": int,
        "score": float,
        "active": bool,
        "pos": vec3,
        "tags": list[int],
    }
    item = define("Item", fields.items(), **options)
    scene = define("Scene", [("items", GenericAlias(list, item))], **options)
    # A pickle finds a class by the name of its module, so each set gets its own.
    module = ModuleType("_".join(["structs", *options]))
    for cls in (vec3, item, scene):
        cls.__module__ = module.__name__
        setattr(module, cls.__name__, cls)
    sys.modules[module.__name__] = module
    return module


def _serde_structs(workshop: Workshop) -> Any:
    generate = importlib.import_module("msgspec_serde.generator").generate
    generate(SCHEMA, workshop.folder, flatc=FLATC, package="serde")
    importlib.invalidate_caches()
    types = {
        name: getattr(importlib.import_module(f"serde.bench.{name.lower()}"), name)
        for name in ("Vec3", "Item", "Scene")
    }
    return SimpleNamespace(**types)
