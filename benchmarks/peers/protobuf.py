"""protobuf's C extension."""

import importlib
from typing import Any

from benchmarks.scene import Row, attribute_rows


class Protobuf:
    def __init__(self) -> None:
        self.m = _messages()

    def objects(self, rows: list[Row]) -> Any:
        scene = self.m.Scene()
        add = scene.items.add
        for id, name, kind, hp, score, active, (x, y, z), tags in rows:
            pos = add(
                id=id,
                name=name,
                kind=kind,
                hp=hp,
                score=score,
                active=active,
                tags=tags,
            ).pos
            pos.x, pos.y, pos.z = x, y, z
        return scene

    def create(self, rows: list[Row]) -> Any:
        return self.objects(rows).SerializeToString()

    def read(self, data: bytes) -> list[Row]:
        return attribute_rows(self.m.Scene.FromString(data).items)


def _messages() -> Any:
    """The scene in proto2, which has defaults, built without protoc."""
    protos, pools, factory, implementation = (
        importlib.import_module(f"google.protobuf.{name}")
        for name in (
            "descriptor_pb2",
            "descriptor_pool",
            "message_factory",
            "internal.api_implementation",
        )
    )
    if implementation.Type() == "python":
        raise SystemExit("protobuf is installed without its C extension")
    layout = {
        "Vec3": "x:float y:float z:float",
        "Item": "id:int64 name:string kind:uint32 hp:int32 score:double active:bool"
        " pos:Vec3 tags:int32*",
        "Scene": "items:Item*",
        "Numbers": "floats:float* blob:bytes",
    }
    file = protos.FileDescriptorProto(name="scene.proto", syntax="proto2")
    for message_name, fields in layout.items():
        message = file.message_type.add(name=message_name)
        for number, text in enumerate(fields.split(), 1):
            name, kind = text.rstrip("*").split(":")
            field = message.field.add(name=name, number=number)
            field.label = field.LABEL_REPEATED if "*" in text else field.LABEL_OPTIONAL
            if kind in layout:
                field.type, field.type_name = field.TYPE_MESSAGE, kind
                continue
            field.type = getattr(field, f"TYPE_{kind.upper()}")
            if "*" in text:
                field.options.packed = True
            if name == "hp":
                field.default_value = "100"
    described = pools.DescriptorPool().AddSerializedFile(file.SerializeToString())
    by_name = described.message_types_by_name
    return type(
        "Messages", (), {n: factory.GetMessageClass(by_name[n]) for n in layout}
    )
