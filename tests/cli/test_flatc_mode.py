"""`fbsgen flatc` against flatc itself."""

import contextlib
import itertools
import json
import random
import re
import shutil
import sys
from pathlib import Path

import flatbuffers
import pytest
from helpers import flatc_layout
from helpers.corpus import BUFFERS, SCHEMAS, each
from helpers.flatc_layout import imported, observe, surface
from helpers.packages import tree
from helpers.tools import REPOSITORY, check, need_module

from fbsgen.cli import main
from fbsgen.frontend.compiler import compile_files

PITFALLS = REPOSITORY / "tests" / "data" / "pitfalls"
MONSTER = REPOSITORY / "schemas" / "monster.fbs"
OBJECTS = "--gen-object-api"
# flatc's code cannot unpack a table within itself, and loses a field called `i` in Pack.
FLATC_FAILS_AFTER = {
    "flatgeobuf/data/heterogeneous.fgb@248": 1,
    "flatgeobuf/data/mp_overlapping.fgb@1192": 1,
    "flatgeobuf/data/mp_overlapping.fgb@1512": 1,
    "nd4j/data/avg_pooling3d.fb@0": 2,
    "nd4j/data/non2d_1.fb@0": 2,
}


def ours(folder, *arguments):
    assert main(["flatc", "--python", "-o", str(folder), *map(str, arguments)]) == 0
    return folder


def both(flatc, folder, *arguments, include=()):
    arguments = *(part for path in include for part in ("-I", path)), *arguments
    flatc.run("--python", "-o", folder / "theirs", *arguments)
    return ours(folder / "ours", *arguments), folder / "theirs"


def with_includes(flatc, folder, item, *flags):
    schema = compile_files([item.path], item.include)
    # Files in a cycle may not compile alone, and flatc needs to be given each.
    return schema, both(flatc, folder, *flags, *schema.files, include=item.include)


def assert_same_surface(our_folder, their_folder):
    ours, theirs = surface(our_folder), surface(their_folder)
    assert ours.keys() == theirs.keys()
    for module, found in ours.items():
        added = [
            n
            for n in found
            if re.search(r"Create\w+Vector$", n) and n not in theirs[module]
        ]
        assert {n: found[n] for n in found if n not in added} == theirs[module], module


def packed(unpacked):
    builder = flatbuffers.Builder(0)
    builder.Finish(unpacked.Pack(builder))
    return bytes(builder.Output())


@each("item", [item for item in SCHEMAS if item.has_python])
def test_same_modules_names_and_bytes_from_builder_calls(item, flatc, tmp_path):
    folders = both(
        flatc,
        tmp_path / "entry",
        OBJECTS,
        "--gen-compare",
        item.path,
        include=item.include,
    )
    assert_same_surface(*folders)
    schema, folders = with_includes(flatc, tmp_path, item)
    results = []
    for folder in folders:
        # Inside a package, a namespace such as `io` does not meet the standard module.
        with imported(tmp_path) as module:
            results.append(
                flatc_layout.build_everything(
                    schema, lambda n, f=folder: module(f"{f.name}.{n}"), 1
                )
            )
    assert results[0] == results[1]


@each("item", [item for item in SCHEMAS if item.accepted and not item.has_python])
def test_what_flatc_refuses_points_to_the_main_mode(item, run, tmp_path):
    status, _, err = run("flatc", "-p", "-o", tmp_path / "out", item.path)
    assert status == 1 and "`fbsgen generate` supports it" in err


@each("item", [item for item in BUFFERS if item.schema.has_python])
@pytest.mark.parametrize(
    "flags", [(), ("--no-python-gen-numpy", "--python-decode-obj-api-strings")], ids=len
)
def test_same_values_types_and_packed_bytes(item, flags, flatc, tmp_path):
    need_module("numpy")
    name = item.root_type.rpartition(".")[2]

    def results(folder):
        """From the accessors, from unpacking, and from packing again."""
        with imported(folder) as module:
            classes = module(item.root_type)
            reader = getattr(classes, name).GetRootAs(item.data, 4 * item.size_prefixed)
            yield observe(reader)
            unpacked = getattr(classes, f"{name}T").InitFromObj(reader)
            yield observe(unpacked)
            data = packed(unpacked)
            assert observe(type(unpacked).InitFromPackedBuf(data)) == observe(unpacked)
            yield data

    our_folder, their_folder = with_includes(
        flatc, tmp_path, item.schema, OBJECTS, *flags
    )[1]
    # Without NumPy, flatc's Pack ends each vector twice, and raises.
    stages = min(FLATC_FAILS_AFTER.get(str(item), 3), 2 if flags else 3)
    with contextlib.closing(results(their_folder)) as theirs:
        wanted = list(itertools.islice(theirs, stages))
    assert list(results(our_folder))[:stages] == wanted


@pytest.mark.parametrize(
    "flags",
    [
        "--gen-mutable --no-warnings --python-version 3.11",
        "--gen-object-api --object-prefix Plain --object-suffix X --gen-all",
        "--gen-object-api --gen-onefile --gen-all --filename-suffix _fb",
        "--gen-object-api --python-no-type-prefix-suffix --no-python-gen-numpy",
        "--gen-object-api --python-typing --python-gen-numpy --grpc --grpc-python-typed-handlers",
        "--grpc --gen-onefile --gen-all",
    ],
)
def test_flags_shape_the_surface_as_in_flatc(flags, flatc, write, tmp_path):
    service = 'rpc_service S { Get(Envelope):Envelope; Up(Envelope):Envelope (streaming: "client"); }'
    shutil.copytree(PITFALLS / "nested-flatbuffer", "s")
    write(
        {
            "s/main.fbs": Path("s/main.fbs")
            .read_text()
            .replace("inner.Letter", "Envelope")
            + service
            + 'file_identifier "POST";'
        }
    )
    our_folder, their_folder = both(flatc, tmp_path, *flags.split(), "s/main.fbs")
    assert_same_surface(our_folder, their_folder)
    assert {n for n in tree(our_folder) if "_fbsgen" not in n} == tree(
        their_folder
    ).keys()


@pytest.mark.slow
def test_odd_names_are_spelled_as_in_flatc(flatc, write, tmp_path):
    rng = random.Random(0)
    words = {
        rng.choice("abAB_") + "".join(rng.choices("abAB_12", k=rng.randrange(6)))
        for _ in range(300)
    }
    words |= {"from", "None", "class", "print", "URLs", "i8Val"}
    tables = (
        f"struct S{n} {{ {w}:int; }} table T{n} {{ {w}:[int]; }}"
        for n, w in enumerate(sorted(words))
    )
    write(
        {
            "a.fbs": "namespace n;"
            + "".join(tables)
            + "struct while { in:int; } union my_u { T1 }"
        }
    )
    assert_same_surface(*both(flatc, tmp_path, OBJECTS, "--gen-onefile", "a.fbs"))


@pytest.mark.parametrize(
    "flags", [(), ("--gen-onefile",), ("--python-typing",)], ids=str
)
@pytest.mark.parametrize(
    "case", [p.name for p in sorted(PITFALLS.iterdir()) if p.name != "union-vector"]
)
def test_pitfalls_survive_unpack_and_pack(case, flags, tmp_path, run):
    schema = PITFALLS / case / "main.fbs"
    run("encode", schema, schema.with_name("value.json"), "-o", tmp_path / "in.bin")
    root = compile_files([schema]).files[schema].root_type.name
    ours(
        tmp_path / "pack" / "out", OBJECTS, "--gen-compare", "--gen-all", *flags, schema
    )
    with imported(tmp_path / "pack") as module:
        classes = module(
            "out.main_generated" if "--gen-onefile" in flags else f"out.{root}"
        )
        cls = getattr(classes, root.rpartition(".")[2] + "T")
        unpacked = cls.InitFromPackedBuf((tmp_path / "in.bin").read_bytes())
        (tmp_path / "out.bin").write_bytes(packed(unpacked))
        again = cls.InitFromPackedBuf(packed(unpacked))
    assert observe(again) == observe(unpacked) and (
        again == unpacked or "special" in case
    )
    lenient = "--ignore-identifier", "--ignore-alignment"
    before, after = (
        run("decode", schema, tmp_path / n, *lenient)[1] for n in ("in.bin", "out.bin")
    )
    # As in flatc's code, a default of nan never compares equal, and so is stored.
    assert after.replace('  "unknown": nan,\n', "") == before != ""


def test_onefile_with_includes_and_a_union_in_snake_case(write, tmp_path):
    write(
        {
            "main.fbs": 'include "part.fbs"; table Top { any:any_part; parts:[Part]; }',
            "part.fbs": "namespace; table Part { n:int; } union any_part { Part }",
        }
    )
    assert sorted(tree(ours(Path("out"), OBJECTS, "--gen-onefile", "main.fbs"))) == [
        "main_generated.py",
        "part_generated.py",
    ]
    with imported(tmp_path / "out") as module:
        top, part = module("main_generated").TopT, module("part_generated").PartT
        again = top.InitFromPackedBuf(packed(top(1, part(5), [part(6)])))
        assert (type(again.any), again.any.n, again.parts[0].n) == (part, 5, 6)


def test_create_vector_and_arrays_of_another_type(tmp_path):
    np = need_module("numpy")
    with imported(ours(tmp_path, OBJECTS, MONSTER)) as module:
        m, weapon, vec3 = (
            module(f"tutorial.{name}") for name in ("Monster", "Weapon", "Vec3")
        )
        b = flatbuffers.Builder()
        offsets = {
            m.AddInventory: m.MonsterCreateInventoryVector(b, np.array([1, 200], "i8")),
            m.AddTags: m.CreateTagsVector(b, iter(["é", b.CreateString("x")])),
            m.AddWeapons: m.CreateWeaponsVector(b, [weapon.WeaponT("axe").Pack(b)]),
            m.AddPath: m.CreatePathVector(b, [vec3.Vec3T(1), vec3.Vec3T(2)]),
        }
        m.Start(b)
        for add, offset in offsets.items():
            add(b, offset)
        b.Finish(m.End(b))
        r = m.Monster.GetRootAs(b.Output())
        assert r.InventoryAsNumpy().tolist() == [1, 200] and r.Path(1).X() == 2
        assert (r.Tags(0), r.Tags(1), r.Weapons(0).Name()) == (
            "é".encode(),
            b"x",
            b"axe",
        )
        for wrong in (np.array([300]), np.array([0.5]), np.zeros((2, 2), "u1")):
            with pytest.raises(TypeError):
                packed(m.MonsterT(inventory=wrong))


@pytest.mark.slow
def test_the_hints_are_true(tmp_path):
    need_module("mypy")
    for index, case in enumerate(
        ("builtin-field-names", "struct-array-of-structs", "recursive-tables")
    ):
        flags = (
            OBJECTS,
            "--gen-compare",
            "--python-typing",
            PITFALLS / case / "main.fbs",
        )
        ours(tmp_path, *flags)
        ours(tmp_path, *flags, "--gen-onefile", "--filename-suffix", f"_{index}")
    ours(tmp_path, OBJECTS, "--python-typing", MONSTER)
    (tmp_path / "use.py").write_text("""
from typing import assert_type
from tutorial.Monster import Monster, MonsterT
from tutorial.Vec3 import Vec3

m = Monster.GetRootAs(b"")
assert_type(m.Name(), bytes | None)
assert_type(m.Level(), int | None)
assert_type(m.Path(0), Vec3 | None)
assert_type(MonsterT().Pack(None), int)
""")
    check(sys.executable, "-m", "mypy", "--strict", "--config-file=", ".", cwd=tmp_path)


def test_existing_files(flatc, write, run):
    flatc.run("--python", "--python-typing", "-o", "out", MONSTER)
    write({"out/tutorial/__init__.py": "mine = 1\n"})
    ours("out", "--python-typing", MONSTER)
    assert Path("out/tutorial/__init__.py").read_text() == "mine = 1\n"
    assert "fbsgen" in Path("out/tutorial/Monster.py").read_text()
    write({"out/tutorial/Vec3.py": "mine = 1\n"})
    status, _, err = run("flatc", "-p", "-o", "out", MONSTER)
    assert status == 1 and "will not overwrite" in err


@pytest.mark.parametrize("flag", ["--gen-object", "--js"])
def test_other_flags_are_refused_by_name(flag, write, run):
    status, _, err = run("flatc", "--python", flag, MONSTER)
    assert (
        status == 2
        and err.endswith(f"unrecognized arguments: {flag}\n")
        and not tree(".")
    )


READ_MODELS = """
import json, sys, tflite

def describe(path):
    model = tflite.Model.GetRootAsModel(open(path, "rb").read(), 0)
    graph = model.Subgraphs(0)
    for index in range(graph.OperatorsLength()):
        operator = graph.Operators(index)
        codes = model.OperatorCodes(operator.OpcodeIndex())
        # The package adds this rule to one generated file by hand.
        code = max(codes.BuiltinCode(), codes.DeprecatedBuiltinCode())
        yield tflite.opcode2name(code), operator.InputsAsNumpy().tolist()
        if code == tflite.BuiltinOperator.FULLY_CONNECTED:
            options, table = tflite.FullyConnectedOptions(), operator.BuiltinOptions()
            options.Init(table.Bytes, table.Pos)
            yield options.FusedActivationFunction()
    for index in range(graph.TensorsLength()):
        tensor = graph.Tensors(index)
        shape = [tensor.Shape(j) for j in range(tensor.ShapeLength())]
        data = model.Buffers(tensor.Buffer())
        yield repr(tensor.Name()), tensor.Type(), shape, data.DataLength() and data.DataAsNumpy().tolist()

print(json.dumps([list(describe(path)) for path in sys.argv[1:]]))
"""


def test_published_library_runs_on_our_output(corpus, tmp_path):
    need_module("numpy")
    check(
        sys.executable,
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--target",
        tmp_path,
        "tflite==2.18.0",
    )
    models = sorted(corpus.glob("tflite/data/*.tflite"))
    before = json.loads(check(sys.executable, "-c", READ_MODELS, *models, cwd=tmp_path))
    shutil.rmtree(tmp_path / "tflite" / "__pycache__", ignore_errors=True)
    ours(tmp_path, corpus / "tflite" / "schema.fbs")
    assert "fbsgen" in (tmp_path / "tflite" / "Model.py").read_text()
    after = json.loads(check(sys.executable, "-c", READ_MODELS, *models, cwd=tmp_path))
    assert after == before and all(before)
