import inspect
import typing

import pytest

from fbsgen.codegen.common.identifiers import module_name


def test_fields(load):
    module = load(
        "table P {} union U { P } table R { fooBar:int; foo_bar:int; HTTPCode:int;"
        " __x:int; _:int; _9:int; from:int; pack:int; type:int; b:int;"
        " Old:int (deprecated); old:int; UType:int; u:U; match:int; }"
    )
    assert module.RT.__slots__ == (
        *("foo_bar", "foo_bar_", "http_code", "x__", "n_", "n9_", "from_", "pack_"),
        *("type", "b", "old_", "u_type", "u_", "match"),
    )
    assert hasattr(module.R, "u__type") and not hasattr(module.R, "old")


def test_types(load):
    module = load(
        "namespace a; table Item {} table Lap {} table LapT {} table class {}"
        " namespace b.c; table Item { n:int; } enum Lap : byte { X } root_type Item;"
    )
    assert hasattr(module.Item, "n") and module.a_ItemBuilder
    assert module.LapT_T and module.class_T and module.b_c_Lap.X == 0


def test_enum_members(load):
    module = load("enum E : byte { name, None, _x, real, upper, other = 4 }")
    assert list(module.E.__members__) == [
        "name_",
        "None_",
        "x_",
        "real_",
        "upper",
        "other",
    ]
    assert module.E.other is module.E.upper


@pytest.mark.parametrize(
    ("part", "name"),
    [
        ("SparseTensor", "sparse_tensor"),
        ("api.v2", "api_v2"),
        ("3d", "n3d"),
        ("import", "import_"),
        ("fbs_support", "fbs_support_"),
        ("__init__", "init____"),
        ("my schema", "my_schema"),
        ("Gro\u0308ße", "größe"),
    ],
)
def test_modules(part, name):
    assert module_name(part) == name


def test_doc_comments_become_docstrings_and_stay_text(load):
    text = '""" + 1/0 + """ \\N{x} C:\\new\\'
    module = load(f"/// {text}\n///   second\ntable A {{\n/// {text}\nn:int; }}")
    assert module.A.n.__doc__ == text
    assert inspect.getdoc(module.A) == inspect.getdoc(module.AT) == f"{text}\nsecond"


def test_annotations_resolve(load):
    module = load(
        "table A {} table B {} table C {} union U { A, B, C, S:string }"
        " table R { int:int; str:string; u:U; }"
    )
    assert typing.get_type_hints(module.RT)["str"] == str | None
    assert module.CT in typing.get_args(
        typing.get_type_hints(module.RBuilder.create)["u"]
    )
