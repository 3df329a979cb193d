"""The workloads."""

import random
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from flatbuffers import Builder  # type: ignore[import-untyped]

from benchmarks import scene
from benchmarks.contenders import (
    CORPUS,
    OURS,
    PROTOBUF,
    THEIRS,
    Workshop,
    protobuf_messages,
)
from benchmarks.scene import attribute_rows, flatc_pack
from benchmarks.timing import Race

MODELS = (
    ("tflite/schema.fbs", "Model", "*.tflite"),
    ("mindspore-lite/model.fbs", "MetaGraph", "*.ms"),
    ("nd4j-2018/graph.fbs", "FlatGraph", "*.fb"),
)


class Races:
    def __init__(self, workshop: Workshop) -> None:
        schema = Path(__file__).with_name("scene.fbs")
        self.workshop = workshop
        self.ours = scene.Ours(workshop.ours(schema))
        self.flatc = scene.Flatc(workshop.theirs(schema))
        self.protobuf = scene.Protobuf(protobuf_messages())

    def all(self) -> Iterator[Race]:
        yield from self._scene()
        yield from self._small_message()
        yield from self._wide_table()
        yield from self._vectors()
        yield from self._columns()
        for model in MODELS if CORPUS.exists() else ():
            yield from self._models(*model)
        yield from self._flatc_mode()

    def _rows_in(self, contender: str, data: bytes) -> Any:
        return (self.protobuf if contender == PROTOBUF else self.flatc).read(data)

    def _schema(self, name: str, text: str) -> tuple[Any, Any]:
        path = self.workshop.folder / f"{name}.fbs"
        path.write_text(f"namespace {name}; {text}")
        return self.workshop.ours(path), self.workshop.theirs(path)

    def _scene(self) -> Iterator[Race]:
        ours, flatc, protobuf = self.ours, self.flatc, self.protobuf
        rows = scene.make_rows(2000)
        data, message = ours.create(rows), protobuf.create(rows)
        build = {
            THEIRS: partial(flatc.create, rows),
            PROTOBUF: partial(protobuf.create, rows),
        }
        yield Race(
            "scene: build with create",
            {OURS: partial(ours.create, rows), **build},
            self._rows_in,
        )
        yield Race(
            "scene: build step by step",
            {OURS: partial(ours.steps, rows), **build},
            self._rows_in,
        )
        yield Race(
            "scene: read every field",
            {
                OURS: partial(ours.read, data),
                THEIRS: partial(flatc.read, data),
                PROTOBUF: partial(protobuf.read, message),
            },
        )
        yield Race(
            "scene: pack objects",
            {
                OURS: ours.objects(rows).to_bytes,
                THEIRS: partial(flatc_pack, flatc.objects(rows)),
                PROTOBUF: protobuf.objects(rows).SerializeToString,
            },
            self._rows_in,
        )
        unpack = partial(ours.m.SceneT.from_bytes, data)
        yield Race(
            "scene: unpack to objects",
            {
                OURS: unpack,
                THEIRS: partial(flatc.unpack, data),
                PROTOBUF: partial(protobuf.m.Scene.FromString, message),
            },
            lambda who, plain: (
                flatc.read(flatc_pack(plain))
                if who == THEIRS
                else attribute_rows(plain.items)
            ),
        )
        yield Race(
            "scene: verify",
            {OURS: partial(ours.m.Scene.verify, data), "unpacking": unpack},
            lambda who, result: attribute_rows(result.items),
        )

    def _small_message(self) -> Iterator[Race]:
        rows = scene.make_rows(1)
        sides: dict[str, Any] = {
            OURS: self.ours,
            THEIRS: self.flatc,
            PROTOBUF: self.protobuf,
        }

        def repeat(side: Any) -> Any:
            return [side.read(side.create(rows)) for _ in range(500)]

        jobs: Any = {name: partial(repeat, side) for name, side in sides.items()}
        yield Race("small message: build and read", jobs)

    def _wide_table(self) -> Iterator[Race]:
        """Sixty fields, each absent half of the time: no two rows share a vtable."""
        kinds = ["int", "short", "double", "long", "ubyte", "float"] * 10
        fields = " ".join(f"f{n}:{kind};" for n, kind in enumerate(kinds))
        m, theirs = self._schema(
            "wide", f"table Row {{ {fields} }} table Rows {{ rows:[Row]; }}"
        )
        rng = random.Random(0)
        cells = [{f"f{n}": rng.randrange(2) for n in range(60)} for _ in range(5000)]
        data = m.RowsT(rows=[m.RowT(**row) for row in cells]).to_bytes()
        yield from _object_races("wide tables", m.RowsT, theirs.Rows.RowsT, [data])

    def _vectors(self) -> Iterator[Race]:
        m, theirs = self._schema(
            "large", "table Numbers { floats:[float]; blob:[ubyte]; }"
        )

        def content(who: str, data: bytes) -> Any:
            parse = (
                self.protobuf.m.Numbers.FromString
                if who == PROTOBUF
                else m.Numbers.from_bytes
            )
            return list(parse(data).floats), bytes(parse(data).blob)

        def race(name: str, **values: Any) -> Race:
            jobs: Any = {
                OURS: lambda: m.NumbersT(**values).to_bytes(),
                THEIRS: lambda: flatc_pack(theirs.Numbers.NumbersT(**values)),
                PROTOBUF: lambda: self.protobuf.m.Numbers(**values).SerializeToString(),
            }
            return Race(name, jobs, content)

        yield race("pack 1 MiB of bytes", blob=random.Random(0).randbytes(2**20))
        yield race(
            "pack a list of a million floats", floats=[n / 4 for n in range(10**6)]
        )

    def _columns(self) -> Iterator[Race]:
        m, messages, rows = self.ours.m, self.protobuf.m, scene.make_rows(20_000)
        data, message = self.ours.create(rows), self.protobuf.create(rows)

        def flatc_column() -> Any:
            root = self.flatc.m.Scene.Scene.GetRootAs(data)
            return [root.Items(index).Hp() for index in range(root.ItemsLength())]

        yield Race(
            "columns: read one of 20,000 tables",
            {
                OURS: lambda: m.Scene.from_bytes(data).items.column("hp"),
                THEIRS: flatc_column,
                PROTOBUF: lambda: [
                    item.hp for item in messages.Scene.FromString(message).items
                ],
            },
            lambda who, column: np.asarray(column).tolist(),
        )
        names = "id", "kind", "hp", "score", "active", "pos.x", "pos.y", "pos.z"
        columns = {name: m.Scene.from_bytes(data).items.column(name) for name in names}
        lists = [column.tolist() for column in columns.values()]

        def write_ours() -> Any:
            b = Builder()
            items = m.ItemBuilder.create_vector_from_columns(b, columns)
            return m.SceneBuilder.finish(b, m.SceneBuilder.create(b, items=items))

        def write_protobuf() -> Any:
            root = messages.Scene()
            add = root.items.add
            for id, kind, hp, score, active, x, y, z in zip(*lists, strict=True):
                pos = add(id=id, kind=kind, hp=hp, score=score, active=active).pos
                pos.x, pos.y, pos.z = x, y, z
            return root.SerializeToString()

        yield Race(
            "columns: write scalars and a struct",
            {OURS: write_ours, PROTOBUF: write_protobuf},
            lambda who, data: [
                (row[0], *row[2:7])
                for row in (self.ours if who == OURS else self.protobuf).read(data)
            ],
        )

    def _flatc_mode(self) -> Iterator[Race]:
        """The very same programs, on the modules of `fbsgen flatc` and of flatc."""
        mode = scene.Flatc(
            self.workshop.flatc_mode(Path(__file__).with_name("scene.fbs"))
        )
        sides: dict[str, Any] = {OURS: mode, THEIRS: self.flatc}
        rows, one = scene.make_rows(2000), scene.make_rows(1)
        data = self.ours.create(rows)

        def race(
            name: str, job_for: Any, meaning: Any = lambda who, result: result
        ) -> Race:
            jobs = {who: job_for(side) for who, side in sides.items()}
            return Race(f"flatc mode: {name}", jobs, meaning)

        def repacked(who: str, plain: Any) -> Any:
            return [flatc_pack(item) for item in plain]

        yield race("build the scene", lambda side: partial(side.create, rows))
        yield race("read the scene", lambda side: partial(side.read, data))
        yield race(
            "pack the scene", lambda side: partial(flatc_pack, side.objects(rows))
        )
        yield race(
            "unpack the scene", lambda side: lambda: [side.unpack(data)], repacked
        )
        yield race(
            "small message",
            lambda side: lambda: [side.read(side.create(one)) for _ in range(500)],
        )
        large = self.workshop.folder / "large.fbs"
        sides = {
            OURS: self.workshop.flatc_mode(large),
            THEIRS: self.workshop.theirs(large),
        }
        array = np.arange(10**6, dtype="f4")
        yield race(
            "pack a large array",
            lambda side: partial(flatc_pack, side.Numbers.NumbersT(array)),
        )
        if CORPUS.exists():
            schema = CORPUS / "tflite" / "schema.fbs"
            files = [path.read_bytes() for path in sorted(schema.parent.glob("data/*"))]
            sides = {
                OURS: self.workshop.flatc_mode(schema),
                THEIRS: self.workshop.theirs(schema),
            }

            def unpack(side: Any) -> Any:
                return [side.Model.ModelT.InitFromPackedBuf(data) for data in files]

            yield race(
                "unpack tflite models", lambda side: partial(unpack, side), repacked
            )
            yield race(
                "pack tflite models", lambda side: partial(repacked, "", unpack(side))
            )

    def _models(self, schema: str, root: str, pattern: str) -> Iterator[Race]:
        path = CORPUS / schema
        ours = getattr(self.workshop.ours(path), f"{root}T")
        theirs = getattr(getattr(self.workshop.theirs(path), root), f"{root}T")
        files = [
            file.read_bytes() for file in sorted(path.parent.glob(f"data/{pattern}"))
        ]
        yield from _object_races(f"{path.parent.name} models", ours, theirs, files)


def _object_races(
    name: str, ours: Any, theirs: Any, files: list[bytes]
) -> Iterator[Race]:
    def unpack_ours() -> Any:
        return [ours.from_bytes(data) for data in files]

    def unpack_theirs() -> Any:
        return [theirs.InitFromPackedBuf(data) for data in files]

    def values(buffers: list[bytes]) -> Any:
        return [ours.from_bytes(data) for data in buffers]

    yield Race(
        f"{name}: unpack",
        {OURS: unpack_ours, THEIRS: unpack_theirs},
        lambda who, plain: (
            plain if who == OURS else values(list(map(flatc_pack, plain)))
        ),
    )
    our_objects, their_objects = unpack_ours(), unpack_theirs()
    yield Race(
        f"{name}: pack",
        {
            OURS: lambda: [plain.to_bytes() for plain in our_objects],
            THEIRS: lambda: [flatc_pack(plain) for plain in their_objects],
        },
        lambda who, buffers: values(buffers),
    )
