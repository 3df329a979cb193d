import json
import re
from collections import Counter
from pathlib import Path

import pytest
from helpers.git import commit_all, git
from helpers.tools import REPOSITORY

from fbsgen.breaking.rules import RULES

SCHEMA = """
namespace game;
enum Color : ubyte { Red, Green, Blue }
enum Shade : ubyte { Light, Dim, Dark }
enum Access : uint (bit_flags) { Read, Write }
struct Pos { x:float; cells:[short:2]; }
table Cat { name:string (key); }
table Dog { age:int; }
table Spare { only:int; }
union Pet { Cat, Dog }
table Home {
  pos:Pos; size:int = 5; ratio:float = 1.0; title:string (required); color:Color;
  pet:Pet; owner:uint (hash: "fnv1_32"); inner:[ubyte] (nested_flatbuffer: "Dog");
  old:int (deprecated); code:ubyte; access:Access; label:string = "a"; last:long;
}
rpc_service Homes { Find(Cat):Home; Watch(Dog):Home (streaming: "server"); }
root_type Home;
file_identifier "HOME";
"""

EDITS = [
    ("1.0", "1.00", ""),
    ("1.0", "1.00000001", ""),
    ("code:ubyte", "code:Color", ""),
    ("last:long;", "last:long; more:[Cat];", ""),
    ("Blue }", "Blue, Pink }", ""),
    ("Cat, Dog }", "Cat, Dog, Spare }", ""),
    ("old:int (deprecated)", "old:int", "field-revived"),
    ("old:int", "retired:int", ""),
    (" last:long;", "", "field-removed"),
    (
        "size:int = 5; ratio:float = 1.0;",
        "ratio:float = 1.0; size:int = 5;",
        "field-moved",
    ),
    ("old:int (deprecated)", "fresh:int", "field-slot-reused"),
    ("last:long", "last:ulong", "field-type-changed"),
    ("code:ubyte", "code:Access", "field-type-changed"),
    ("(required)", "(required, offset64)", "field-type-changed"),
    (
        "struct Pos { x:float; cells:[short:2]; }",
        "table Pos {}",
        "field-type-changed type-removed",
    ),
    ("color:Color", "color:Shade", "field-type-changed"),
    ("short:2", "short:1", "field-type-changed"),
    ("= 5", "= 6", "field-default-changed"),
    ('= "a"', '= "b"', "field-default-changed"),
    ("= 5", "= null", "field-optionality-changed"),
    ("pos:Pos;", "pos:Pos (required);", "required-added"),
    ("last:long;", "last:long; s:string (required);", "required-added"),
    (" (required)", "", "required-removed"),
    ("(required)", "(required, deprecated)", "required-removed field-deprecated"),
    ("age:int", "age:int (key)", "key-changed"),
    ("(key)", "(required)", "key-changed"),
    ("fnv1_32", "fnv1a_32", "hash-changed"),
    ('"Dog")', '"Cat")', "nested-changed"),
    ('nested_flatbuffer: "Dog"', "flexbuffer", "nested-changed"),
    ("short:2];", "short:2]; y:int;", "struct-layout-changed"),
    ("struct Pos", "struct Pos (force_align: 8)", "struct-layout-changed"),
    ("Color : ubyte", "Color : ushort", "enum-type-changed"),
    ("union Pet", "union Pet : int", "enum-type-changed"),
    ("Green, Blue", "Blue, Green", "enum-value-changed"),
    ("Green, Blue", "Green", "enum-value-removed"),
    ("Green, Blue", "Blue", "enum-value-removed enum-value-changed"),
    ("Cat, Dog }", "Cat }", "union-member-removed"),
    ("Cat, Dog }", "Dog, Cat }", "union-member-changed"),
    ("Cat, Dog }", "Cat, Dog:Spare }", "union-member-changed"),
    ("table Spare { only:int; }", "", "table-removed"),
    ("root_type Home", "root_type Dog", "root-type-changed"),
    ("root_type Home;", "", "root-type-changed"),
    ("HOME", "HOUS", "file-identifier-changed"),
    ('file_identifier "HOME";', "", "file-identifier-changed"),
    ("Find(Cat):Home;", "", "rpc-removed"),
    ("namespace game", "namespace play", "rpc-removed"),
    ("Find(Cat)", "Find(Spare)", "rpc-changed"),
    ('"server"', '"bidi"', "rpc-changed"),
    ("last:", "final:", "field-renamed"),
    ("last:long", "last:long (deprecated)", "field-deprecated"),
    ("Green", "Lime", "member-renamed"),
    ("color:Color", "color:ubyte", "enum-kind-changed"),
    ("Pos", "Place", "type-renamed"),
    ("Spare", "Extra", "type-renamed"),
    ("Dog", "Hound", "type-renamed member-renamed"),
]


def rules(run, *arguments):
    status, out, err = run("breaking", "--format", "json", *arguments)
    assert not err or err.startswith("note:")
    findings = json.loads(out)
    assert status == any(finding["severity"] == "error" for finding in findings)
    return [finding["rule"] for finding in findings]


@pytest.mark.parametrize(("old", "new", "expected"), EDITS)
def test_edit(write, run, old, new, expected):
    assert old in SCHEMA
    write({"v1.fbs": SCHEMA, "v2.fbs": SCHEMA.replace(old, new)})
    assert set(rules(run, "v2.fbs", "--against", "v1.fbs")) == set(expected.split())
    breaks_wire = any(RULES[rule].kind == "wire" for rule in expected.split())
    assert run("breaking", "v2.fbs", "--against", "v1.fbs")[0] == breaks_wire
    assert run("breaking", "v2.fbs", "--against", "v1.fbs", "--source")[0] == bool(
        expected
    )


def test_break_inside_a_renamed_type_in_a_renamed_file(write, run):
    write(
        {
            "old/a.fbs": "table In { n:int; } table A { x:In; } root_type A;",
            "new/b.fbs": "table Within { m:long; } table B { x:Within; } root_type B;",
        }
    )
    assert "field-type-changed" in rules(run, "new", "--against", "old")


def test_type_and_root_that_move_to_another_file(write, run):
    root = 'table A {} root_type A; file_identifier "AAAA";'
    write({"old/a.fbs": root, "new/a.fbs": 'include "b.fbs";', "new/b.fbs": root})
    assert rules(run, "new", "--against", "old") == ["type-moved"]
    write({"new/b.fbs": root.replace("AAAA", "BBBB")})
    assert "file-identifier-changed" in rules(run, "new", "--against", "old")


def test_unrelated_files_with_the_same_names(write, run):
    for version in ("old", "new"):
        write(
            {
                f"{version}/a.fbs": "table T { a:int; }",
                f"{version}/b.fbs": "table T { b:bool; }",
            }
        )
    assert rules(run, "new", "--against", "old") == []


def test_report_and_ignoring(write, run):
    write({"v1.fbs": "table A { n:int; }", "v2.fbs": "table A { n:int = 1; }"})
    status, out, _ = run("breaking", "v2.fbs", "--against", "v1.fbs")
    first = "v2.fbs:1:11: error: 'A.n' changes its default from 0 to 1 [field-default-changed]"
    assert status == 1 and out.startswith(first) and "a default is not stored" in out
    write(
        {"pyproject.toml": "[tool.fbsgen.breaking]\nignore = ['field-default-changed']"}
    )
    assert run("breaking", "v2.fbs", "--against", "v1.fbs") == (0, "", "")


def test_against_a_revision(write, run, monkeypatch):
    config = (
        '[tool.fbsgen]\nschemas = ["{}"]\noutput = "out"\ninclude = ["../lib"]'.format
    )
    write(
        {
            "app/pyproject.toml": config("s"),
            "app/s/a.fbs": 'include "b.inc"; table A { b:B; }',
            "app/s/gone.fbs": "table Gone {}",
            "lib/b.inc": "table B { n:int; }",
        }
    )
    git("init", "--quiet")
    monkeypatch.chdir("app")
    assert rules(run, "--against", "HEAD") == []
    commit_all("..")
    assert (
        rules(run, "--against", "HEAD")
        == rules(run, "s/gone.fbs", "--against", "HEAD")
        == []
    )
    Path("s/gone.fbs").unlink()
    Path("s").rename("moved")
    write({"app/pyproject.toml": config("moved"), "lib/b.inc": "table B { n:long; }"})
    assert sorted(rules(run, "--against", "HEAD")) == [
        "field-type-changed",
        "table-removed",
    ]
    assert "HEAD:app/s/gone.fbs:1:7: error" in run("breaking", "--against", "HEAD")[1]
    status, _, err = run("breaking", "--against=--nonsense")
    assert status == 1 and "not a file, a folder or a git revision" in err


@pytest.mark.parametrize("path", ["moved/a.fbs", "s/renamed.fbs"])
def test_schema_that_has_moved_since_the_revision(write, run, path):
    write({"s/a.fbs": "table A { n:short; }", "other/a.fbs": "table Unrelated {}"})
    commit_all()
    Path("s/a.fbs").unlink()
    write({path: "table A { n:int; }", "fresh.fbs": "table Fresh {}"})
    assert "field-type-changed" in rules(run, path, "--against", "HEAD")
    note = "note: HEAD has none of these schemas\n"
    assert run("breaking", "fresh.fbs", "--against", "HEAD") == (0, "", note)


def test_deleted_file_is_not_taken_for_an_unrelated_new_one(write, run):
    write({f"{version}/kept.fbs": "table Kept {}" for version in ("old", "new")})
    write({"old/user.fbs": "table User { id:int; } root_type User;"})
    write({"new/order.fbs": "table Order { count:int; } root_type Order;"})
    assert rules(run, "new", "--against", "old") == ["table-removed"]


def test_identifier_that_comes_with_a_root_type(write, run):
    write(
        {
            "a.fbs": "table T {}",
            "b.fbs": 'table T {} root_type T; file_identifier "ABCD";',
        }
    )
    assert rules(run, "b.fbs", "--against", "a.fbs") == ["file-identifier-changed"]


def test_every_rule_is_documented_and_tested():
    page = (REPOSITORY / "docs/guides/breaking-changes.md").read_text()
    assert re.findall(r"^\| `([a-z-]+)` \|", page, re.MULTILINE) == list(RULES)
    assert {rule for *_, found in EDITS for rule in found.split()} == RULES.keys() - {
        "type-moved",
        "not-compared",
    }


def test_real_histories(corpus, run):
    def between(project):
        return Counter(
            rules(run, corpus / project, "--against", corpus / f"{project}-2018")
        )

    # Two reserved property types were given names; all else was appended.
    assert between("objectbox") == {"member-renamed": 2}
    # FlatNode lost two slots and FlatVariable gained one, and OpType was renumbered.
    assert between("nd4j") == {
        "field-removed": 1,
        "field-moved": 9,
        "field-slot-reused": 3,
        "field-type-changed": 1,
        "enum-value-changed": 11,
        "member-renamed": 4,
        "type-renamed": 1,
    }
