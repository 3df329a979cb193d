"""Generates and imports each contender's code."""

import importlib
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import fbsgen
from fbsgen.cli import main
from fbsgen.frontend.compiler import compile_files

REPOSITORY = Path(__file__).resolve().parents[1]
CORPUS = Path(os.environ.get("FBSGEN_CORPUS", REPOSITORY.parent / "shared" / "corpus"))
FLATC = os.environ.get("FLATC", str(REPOSITORY / ".tools" / "flatc" / "bin" / "flatc"))

OURS = "fbsgen"
THEIRS = "flatc"
PROTOBUF = "protobuf"


class Workshop:
    """A scratch folder on the import path."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        sys.path.insert(0, str(folder))

    def ours(self, schema: Path) -> Any:
        package = f"ours_{schema.parent.name.replace('-', '_')}_{schema.stem}"
        fbsgen.generate([schema], self.folder / package)
        importlib.invalidate_caches()
        return importlib.import_module(f"{package}.{schema.stem}")

    def theirs(self, schema: Path) -> Any:
        """All of flatc's modules for a schema, as attributes named after the types."""
        output = self.folder / f"flatc_{schema.parent.name}_{schema.stem}"
        # With --gen-all, flatc leaves out imports that its code needs.
        files = compile_files([schema]).files
        flags = "--python", "--gen-object-api", "--no-warnings", "-o", output
        subprocess.run([FLATC, *flags, *files], check=True)
        return _import_all(output, "")

    def flatc_mode(self, schema: Path) -> Any:
        """The same from `fbsgen flatc`, within a package so that both can be loaded."""
        output = Path(tempfile.mkdtemp(prefix="mode_", dir=self.folder))
        flags = "--python", "--gen-object-api", "--gen-all", "-o", str(output)
        main(["flatc", *flags, str(schema)])
        return _import_all(output, f"{output.name}.")


def _import_all(output: Path, package: str) -> Any:
    if not package:
        sys.path.insert(0, str(output))
    importlib.invalidate_caches()
    paths = (path.relative_to(output) for path in output.rglob("[A-Z]*.py"))
    names = {
        path.stem: package + ".".join(path.with_suffix("").parts) for path in paths
    }
    return type(
        "Modules", (), {k: importlib.import_module(v) for k, v in names.items()}
    )


def protobuf_messages() -> Any:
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
