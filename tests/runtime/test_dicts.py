"""`to_dict` and `from_dict`."""

import array
import copy
import dataclasses
import json
import math
import random
from collections import OrderedDict, UserDict
from types import MappingProxyType

import pytest
from flatbuffers import flexbuffers
from helpers import random_values, tools
from helpers.corpus import BUFFERS, each
from helpers.packages import Generated
from helpers.random_schemas import RandomSchema

SCHEMA = """
enum Color : byte { Red, Green }
enum Access : ubyte (bit_flags) { Read, Write }
struct Point { x:float; ns:[short:2]; }
table Leaf { id:short = 7; tags:[int]; }
union Any { Leaf, Point, Text:string, Other:Leaf }
table Root {
  n:int; on:bool; f:float; maybe:short = null; color:Color; access:Access;
  text:string; texts:[string]; data:[ubyte]; fs:[float]; colors:[Color];
  point:Point; points:[Point]; leaves:[Leaf]; one:Any; many:[Any]; next:Root;
  letter:[ubyte] (nested_flatbuffer: "Leaf"); flex:[ubyte] (flexbuffer);
  old:int (deprecated); camelCase:int;
}
root_type Root;
"""
PLAIN = {
    "on": True,
    "f": 0.1,
    "color": "Green",
    "access": "Read Write",
    "text": "é",
    "texts": ["a"],
    "data": [1, 255],
    "fs": [0.5, math.inf],
    "colors": ["Red", 9],
    "point": {"x": 1.0, "ns": [1, 2]},
    "points": [{"x": -0.0, "ns": [3, 4]}],
    "leaves": [{"id": 1, "tags": [5]}, {}],
    "one_type": "Leaf",
    "one": {"id": 2},
    "many_type": ["Other", "NONE", "Text"],
    "many": [{}, None, "x"],
    "letter": {"id": 3},
    "flex": {"a": [1, -math.inf, None, "b"]},
    "camelCase": 4,
}


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dicts")
    (folder / "main.fbs").write_text(SCHEMA)
    return Generated(folder / "main.fbs", folder)


def from_dict(package, fields, **options):
    return package.support.from_dict(package.main.RootT, fields, **options)


def check_round_trip(support, reader, defaults=False):
    fields = support.to_dict(reader, defaults=defaults)
    parsed = tools.parse_json(reader.to_json(defaults=defaults, indent=None))
    # Unlike ==, this tells 1 from True and 0.0 from -0.0, and takes NaN.
    assert repr(fields) == repr(parsed)
    obj = reader.unpack()
    assert support.from_dict(type(obj), fields) == obj


def test_every_kind_of_field(package):
    obj = from_dict(package, PLAIN)
    assert repr(package.support.to_dict(obj)) == repr(PLAIN)
    reader = package.main.Root.verify(obj.to_bytes())
    for defaults in False, True:
        check_round_trip(package.support, reader, defaults)


def test_struct(package):
    point = package.support.from_dict(package.main.PointT, PLAIN["point"])
    assert package.support.to_dict(point) == PLAIN["point"]


def test_defaults(package):
    fields = package.support.to_dict(package.main.RootT(), defaults=True)
    assert (fields["maybe"], fields["color"], fields["n"]) == (None, "Red", 0)
    assert fields["one_type"] == "NONE" and "text" not in fields


@pytest.mark.slow
@each("buffer", BUFFERS)
def test_corpus(buffer):
    reader = buffer.cls().from_bytes(buffer.data, size_prefixed=buffer.size_prefixed)
    package = buffer.schema.generated()
    engine = package.module("fbs_support.engine").engine
    before = getattr(engine, "fallbacks", None)
    for defaults in False, True:
        check_round_trip(package.support, reader, defaults)
    assert getattr(engine, "fallbacks", None) == before


@pytest.mark.parametrize("seed", range(4))
def test_random_schemas(seed, tmp_path):
    rng = random.Random(seed)
    schema = RandomSchema(rng, f"dicts{seed}", offset64=seed == 3)
    (tmp_path / "main.fbs").write_text(schema.text)
    package = Generated(tmp_path / "main.fbs", tmp_path)
    for _ in range(5):
        value = random_values.random_record(rng, package, package.root)
        obj = random_values.to_object(package, package.root, value)
        reader = package.cls(package.root).verify(obj.to_bytes())
        for defaults in False, True:
            check_round_trip(package.support, reader, defaults)
        assert package.support.from_dict(type(obj), value) == obj


def test_richer_values(package):
    main, wanted = package.main, from_dict(package, PLAIN)
    richer = PLAIN | {
        "color": main.Color(1),
        "access": main.Access(3),
        "texts": ("a",),
        "data": bytearray([1, 255]),
        "fs": array.array("f", PLAIN["fs"]),
        "point": UserDict(x=1, ns=range(1, 3)),
        "points": [(-0.0, (3, 4))],
        "leaves": (OrderedDict(id=1, tags=(5,)), main.LeafT()),
        "one_type": None,
        "one": main.LeafT(id=2),
        "letter": wanted.letter,
        "flex": MappingProxyType({"a": (1, -math.inf, None, "b")}),
    }
    assert from_dict(package, MappingProxyType(richer)) == wanted
    assert from_dict(package, richer | {"flex": memoryview(wanted.flex)}) == wanted


def test_objects_and_readers(package):
    wanted = from_dict(package, PLAIN)
    reader = package.main.Root.verify(wanted.to_bytes())
    names = [name for name in PLAIN if not name.endswith(("_type", "Case"))]
    fields = {name: getattr(reader, name) for name in names} | {"camelCase": 4}
    assert from_dict(package, fields) == wanted
    listed = dataclasses.replace(wanted, flex=list(wanted.flex))
    for value in wanted, reader, listed:
        assert from_dict(package, {"next": value}).next == wanted


def test_numpy(package):
    np = tools.need_module("numpy")
    fields = {"n": np.int8(1), "on": np.True_, "f": np.float32("nan")}
    fields |= {"fs": np.arange(4.0)[::2], "texts": np.array(["a"])}
    fields |= {"data": np.array([1, 2]), "text": np.str_("b")}
    obj = from_dict(package, fields)
    plain = {"n": 1, "on": True, "f": math.nan, "fs": [0.0, 2.0], "texts": ["a"]}
    assert repr(obj) == repr(from_dict(package, plain | {"data": [1, 2], "text": "b"}))


def test_input_is_neither_changed_nor_shared(package):
    leaf = package.main.LeafT(tags=[1])
    fields = {"fs": [0.5], "texts": ["a"], "one": leaf, "data": bytearray(1)}
    before = copy.deepcopy(fields)
    obj = from_dict(package, fields)
    for values in obj.fs, obj.texts, obj.one.tags:
        values.clear()
    assert fields == before and type(obj.data) is bytes


@pytest.mark.parametrize("value", [b"\xff", [b"\xff", {"a": math.nan}]])
def test_blob_that_is_not_text(value, package):
    obj = package.main.RootT(flex=bytes(flexbuffers.Dumps(value)))
    assert from_dict(package, package.support.to_dict(obj)) == obj


def test_unknown_fields(package):
    fields = {"new": object(), "old": 1, "leaves": [{"new": 1}], "letter": {"new": 1}}
    known = from_dict(package, {"leaves": [{}], "letter": {}})
    assert from_dict(package, fields, ignore_unknown=True) == known
    text = json.dumps(fields | {"new": {"a": [1]}})
    assert package.main.RootT.from_json(text, ignore_unknown=True) == known


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"leaves": [{}, {"idd": 1}]}, "leaves[1].idd: unknown field; did you mean"),
        ({"next": {1: 2}}, "next: a key must be a string, not int"),
        ({"n": 2**31}, "n: "),
        ({"n": 1.5}, "n: expected an integer, found 1.5"),
        ({"f": 1e39}, "f: the value does not fit float"),
        ({"text": b"a"}, "text: expected a string, found bytes"),
        ({"text": "\ud800"}, "text: this string is not valid Unicode"),
        ({"texts": "ab"}, "texts: expected an array"),
        ({"fs": b"1234"}, "fs: expected an array, found bytes"),
        ({"fs": {1.0}}, "fs: expected an array, found set"),
        ({"data": array.array("h", [1, 256])}, "data[1]: "),
        ({"point": {"x": 1, "ns": [1]}}, "point.ns: expected 2 elements"),
        ({"one": {}}, "one: a union needs its tag"),
        ({"one_type": "Leaf"}, "one_type: a tag needs its value"),
        ({"letter": b"abc"}, "letter: these bytes are not a valid buffer"),
        ({"flex": b"abc"}, "flex: the flexbuffer has no root"),
        ({"flex": [{1}]}, "flex: a flexbuffer cannot hold set"),
    ],
)
def test_errors_name_the_path(fields, message, package):
    with pytest.raises(package.support.JsonError) as caught:
        from_dict(package, fields)
    assert str(caught.value).startswith(f"Root.{message}")


def test_wrong_arguments(package):
    main, support, cycle = package.main, package.support, {}
    cycle["next"] = cycle
    with pytest.raises(ValueError, match="contains itself"):
        from_dict(package, cycle)
    with pytest.raises(ValueError, match="Root.next: expected an object, found LeafT"):
        from_dict(package, {"next": main.LeafT()})
    with pytest.raises(TypeError, match="expected a mapping"):
        from_dict(package, "{}")
    with pytest.raises(TypeError, match="the class of an object"):
        support.from_dict(main.Root, {})
    with pytest.raises(TypeError, match="an object or a reader"):
        support.to_dict({})


def test_subclass(package):
    class Mine(package.main.RootT):
        pass

    obj = package.support.from_dict(Mine, {"n": 1})
    assert (type(obj), obj.n) == (Mine, 1)
