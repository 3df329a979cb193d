"""`lookup` and `schema_name`, and `keep_bytes`, which generic tools use with them."""

import re
import sys
from pathlib import Path

import pytest
from helpers.packages import Generated
from helpers.tools import REPOSITORY, need_module

import fbsgen

FILES = {
    "all.fbs": 'include "main.fbs";',
    "main.fbs": """
        include "used.fbs"; include "sub/unused.fbs";
        namespace a; table Pose { x:int; color:paint.Color; }
        namespace b; table Pose { name:string; } union Any { Pose } table object {}
        root_type Pose;
    """,
    "used.fbs": "namespace paint; enum Color : byte { Red }",
    "sub/unused.fbs": 'include "deep.fbs";',
    "sub/deep.fbs": 'include "unused.fbs"; namespace c; struct Pose { z:int; }',
}
NAMES = ["a.Pose", "b.Pose", "b.Any", "b.object", "paint.Color", "c.Pose"]


@pytest.fixture(params=["generated", "loaded", "binary"])
def opened(request, write, run, tmp_path):
    """The module of a file that has only an include, and its support."""
    write(FILES)
    if request.param == "generated":
        package = Generated(tmp_path / "all.fbs", tmp_path)
        return package.main, package.support
    if request.param == "loaded":
        module = fbsgen.load("all.fbs")
    else:
        assert run("export", "all.fbs", "--to", "bfbs", "-o", "all.bfbs")[0] == 0
        module = fbsgen.load(Path("all.bfbs").read_bytes())
    return module, module.fbs_support


def test_each_name_leads_to_its_class_and_back(opened):
    module, support = opened
    assert [support.schema_name(support.lookup(module, n)) for n in NAMES] == NAMES
    pose = support.lookup(module, "b.Pose")
    obj = pose._descriptor.object_class(name="here")
    assert pose.verify(obj.to_bytes()).name == "here"
    assert support.schema_name(type(obj)) == "b.Pose"
    assert support.lookup(module, "paint.Color").Red == 0
    for name in "Pose", "a.PoseT", "a", "":
        with pytest.raises(KeyError):
            support.lookup(module, name)


def test_an_unused_include_is_imported_only_to_search_it(write, tmp_path):
    write(FILES)
    package = Generated(tmp_path / "main.fbs", tmp_path)
    top = package.main.__package__
    for name in [name for name in sys.modules if name.startswith(f"{top}.sub")]:
        del sys.modules[name]
    package.support.lookup(package.main, "paint.Color")
    assert f"{top}.sub.deep" not in sys.modules
    assert package.support.lookup(package.main, "c.Pose").__module__.endswith("deep")
    with pytest.raises(KeyError):
        package.support.lookup(package.module("used"), "a.Pose")


def test_other_arguments_are_refused():
    from generated import fbs_support, monster

    for value in int, monster.MonsterBuilder, monster.Vec3T(), "tutorial.Monster":
        with pytest.raises(TypeError, match="expected a generated class"):
            fbs_support.schema_name(value)
    with pytest.raises(TypeError, match="expected a generated module"):
        fbs_support.lookup("monster", "tutorial.Monster")


def test_the_mcap_guide_tells_namespaces_apart(write, run):
    mcap_writer = need_module("mcap.writer")
    write(
        {
            "log.fbs": "namespace a; table M { x:int; } namespace b; table M { name:string; hp:int; }"
        }
    )
    assert run("export", "log.fbs", "--to", "bfbs", "-o", "log.bfbs")[0] == 0
    module = fbsgen.load("log.fbs")
    cls = module.fbs_support.lookup(module, "b.M")._descriptor.object_class
    with open("log.mcap", "wb") as file:
        writer = mcap_writer.Writer(file)
        writer.start()
        bfbs = Path("log.bfbs").read_bytes()
        schema_id = writer.register_schema("b.M", "flatbuffer", bfbs)
        channel_id = writer.register_channel("/monsters", "flatbuffer", schema_id)
        writer.add_message(channel_id, 0, cls(name="Orc", hp=80).to_bytes(), 0)
        writer.finish()
    guide = (REPOSITORY / "docs/guides/binary-schemas.md").read_text("utf-8")
    [example] = re.findall(r"```python\n(import mcap.reader.*?)```", guide, re.DOTALL)
    names = {}
    exec(example, names)  # noqa: S102
    assert names["seen"] == [("/monsters", "Orc", 80)]


def test_keep_bytes_changes_only_vectors_of_plain_bytes(write):
    write({"b.fbs": """
        enum E : ubyte { A }
        struct S { cells:[ubyte:2]; }
        table Leaf { raw:[ubyte]; }
        union U { Leaf }
        table Root {
          raw:[ubyte]; empty:[ubyte]; far:[ubyte] (vector64); signed:[byte]; e:[E]; s:S;
          leaves:[Leaf]; u:U; nested:[ubyte] (nested_flatbuffer: "Leaf");
          flex:[ubyte] (flexbuffer);
        }
    """})
    module = fbsgen.load("b.fbs")
    support, leaf = module.fbs_support, {"raw": b"\0\xff"}
    fields = leaf | {"empty": b"", "far": b"far", "signed": [-1], "e": ["A"]}
    fields |= {"s": {"cells": [1, 2]}, "leaves": [leaf], "u_type": "Leaf", "u": leaf}
    fields |= {"nested": leaf, "flex": [1]}
    obj = support.from_dict(module.RootT, fields)
    for value in obj, module.Root.verify(obj.to_bytes()):
        kept = support.to_dict(value, keep_bytes=True)
        assert kept == fields and type(kept["raw"]) is bytes
        assert support.to_dict(value)["raw"] == [0, 255]
