"""`fbsgen generate`: which files it reads, and where their modules go."""

import os
import sys
from pathlib import Path

import pytest
from helpers.packages import import_package, tree
from helpers.tools import REPOSITORY, check

import fbsgen
from fbsgen.frontend import resolve


def modules(folder="out"):
    names = (name for name in tree(folder) if "fbs_support/" not in name)
    return [name for name in names if not name.endswith("__init__.py")]


def test_checked_in_output_is_current(tmp_path):
    fbsgen.generate([REPOSITORY / "schemas"], tmp_path)
    assert tree(tmp_path) == tree(REPOSITORY / "generated"), "run `make generate`"


@pytest.mark.slow
def test_output_does_not_depend_on_the_hash_seed(tmp_path):
    for seed in "12":
        command = (
            "-m",
            "fbsgen",
            "generate",
            "--no-cache",
            REPOSITORY / "tests/data/pitfalls/keyword-names",
        )
        environment = os.environ | {"PYTHONHASHSEED": seed}
        check(sys.executable, *command, "-o", tmp_path / seed, env=environment)
    assert tree(tmp_path / "1") == tree(tmp_path / "2")


@pytest.mark.parametrize(
    "save",
    [
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace("\n  ", "\n\t"),
        lambda text: text.replace("\n", "  \n\n"),
        lambda text: text.rstrip(),
        lambda text: f"// схема 模式\n{text}",
    ],
)
def test_file_as_people_save_it(write, save):
    text = (REPOSITORY / "schemas/monster.fbs").read_text()
    text = text[text.index("/// A point") :].replace("color: Color = Blue;", "")
    write({"clean/m.fbs": text, "saved/m.fbs": save(text)})
    fbsgen.generate("clean", "clean/out")
    fbsgen.generate("saved", "saved/out")
    assert tree("saved/out") == tree("clean/out")


def test_module_paths(write, run):
    write(
        {
            "s/Top.fbs": 'include "lib/x.fbs"; include "../far/away/y.fbs"; table A {}',
            "s/Sub-Dir/inner.fbs": 'include "../Top.fbs"; table B { a:A; x:X; y:Y; }',
            "s/.hidden/junk.fbs": "junk",
            "third/lib/x.fbs": "table X {}",
            "far/away/y.fbs": "table Y {}",
        }
    )
    assert run("generate", "s/Sub-Dir/inner.fbs", "s", "-I", "third", "-o", "out") == (
        0,
        "",
        "",
    )
    assert modules() == ["lib/x.py", "sub_dir/inner.py", "top.py", "y.py"]
    assert import_package("out")("sub_dir.inner").BT().to_bytes()


@pytest.mark.parametrize("other", ["A-B.fbs", "aB.fbs", "a_b/c.fbs"])
def test_two_schemas_with_one_module_path(write, run, other):
    write({"s/a_b.fbs": "table A {}", f"s/{other}": "table B {}"})
    status, _, err = run("generate", "s", "-o", "out")
    assert status == 1 and "a_b.fbs" in err and Path(other).name in err
    assert not Path("out").exists()


def test_untidy_folder(write):
    write(
        {
            "s/a_part.fbs": "table Part { tone:Tone; s:String; }",
            "s/base.fbs": "enum Tone : byte { Warm, Cool } table String { Int:int; }",
            "s/umbrella.fbs": 'include "base.fbs"; include "a_part.fbs";',
            "s/unrelated.fbs": "table Part { table:int; attribute:string; }",
        }
    )
    fbsgen.generate(["s"], "out")
    module = import_package("out")
    assert module("a_part").PartT().tone is module("base").Tone.Warm
    assert module("unrelated").PartT(table=1).to_json() == '{\n  "table": 1\n}\n'


def test_error_in_a_part_is_reported_in_its_umbrella_s_terms(write, run):
    write(
        {
            "s/a.fbs": "table A { b:B; c:Missing; }",
            "s/b.fbs": "table B {}",
            "s/z.fbs": 'include "b.fbs"; include "a.fbs";',
        }
    )
    err = run("generate", "s")[2]
    assert err.count("error") == 1 and "'Missing'" in err


def test_shared_include_is_resolved_once(write, monkeypatch):
    write({"s/common.fbs": "attribute a; enum E : byte { X } table C {}"})
    for n in range(20):
        text = (
            f'include "common.fbs"; struct S {{ f{n}:E; }} table T (a) {{ c:C; s:S; }}'
        )
        write({f"s/f{n}.fbs": text})
    built, build = [], resolve.build_compound
    monkeypatch.setattr(
        resolve, "build_compound", lambda *a: built.append(a) or build(*a)
    )
    fbsgen.generate(["s"], "out")
    assert len(built) == 41 and import_package("out")("f7").ST(f7=0)
    write({"s/g.fbs": 'include "common.fbs"; table U { t:T; }'})
    with pytest.raises(fbsgen.SchemaError, match="unknown type 'T'"):
        fbsgen.generate(["s"], "out")


def test_part_that_means_two_things(write, run):
    files = {f"s/{n}.fbs": 'include "part.fbs"; table Item {}' for n in ("one", "two")}
    write(files | {"s/part.fbs": "table Part { item:Item; }"})
    status, _, err = run("generate", "s")
    assert status == 1 and "one.fbs" in err and "two.fbs" in err


@pytest.mark.parametrize("first", ["a", "b", "sub.c"])
def test_include_cycle_imports_from_any_module(write, first):
    write(
        {
            "s/a.fbs": 'include "b.fbs"; table A { b:B; }',
            "s/b.fbs": 'include "sub/c.fbs"; table B { c:C; side:Side = Right; }',
            "s/sub/c.fbs": 'include "../a.fbs"; enum Side : byte { Left, Right }'
            " table C { a:A; }",
        }
    )
    fbsgen.generate(["s"], "out")
    module = import_package("out")
    module(first)
    value = module("a").AT(b=module("b").BT(c=module("sub.c").CT(a=module("a").AT())))
    assert module("a").A.verify(value.to_bytes()).b.side.name == "Right"


def test_cycle_that_only_compiles_from_one_end(write):
    write(
        {
            "s/a.fbs": 'include "b.fbs"; enum E : byte { X }',
            "s/b.fbs": 'include "a.fbs"; table B { e:E; }',
        }
    )
    fbsgen.generate(["s"], "out")
    assert modules() == ["a.py", "b.py"]


def test_file_identifier_comes_from_the_file_that_names_the_root(write, run):
    naming = 'include "t.fbs"; root_type T; file_identifier "{}";'.format
    write({"s/t.fbs": "table T {}", "s/one.fbs": naming("ONE!")})
    fbsgen.generate(["s"], "out")
    assert import_package("out")("t").TT().to_bytes()[4:8] == b"ONE!"
    write({"s/two.fbs": naming("TWO!")})
    status, _, err = run("generate", "s")
    assert status == 1 and "one.fbs" in err and "two.fbs" in err
    write({"s/t.fbs": 'table T {} root_type T; file_identifier "OWN\\"";'})
    assert "another file identifier" in run("generate", "s")[2]
    fbsgen.generate(["s/t.fbs"], "own")
    assert import_package("own")("t").TT().to_bytes()[4:8] == b'OWN"'


def test_file_name_stays_text(write):
    write({'s/coding: rot13 """\nraise SystemExit #\\.fbs': "table A {}"})
    fbsgen.generate(["s"], "out")
    (name,) = modules()
    assert import_package("out")(name.removesuffix(".py")).AT()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent.fbs", "-o", "out"], "absent.fbs: error: cannot read the file"),
        (["empty", "-o", "out"], "empty: error: this folder holds no .fbs file"),
        (["good.fbs", "bad.fbs", "-o", "out"], "bad.fbs:1:"),
        (["good.fbs", "-o", "good.fbs/out"], "error: cannot write"),
        (["good.fbs", "-o", "good.fbs"], "error: cannot write"),
    ],
)
def test_bad_input_changes_nothing(write, run, arguments, message):
    write({"good.fbs": "table A {}", "bad.fbs": "table {", "empty/note.txt": ""})
    before = tree(".")
    status, out, err = run("generate", *arguments)
    assert (status, out) == (1, "") and message in err
    assert tree(".") == before and not Path("out").exists()


def test_failure_half_way_changes_nothing(write, run, monkeypatch):
    write({"s/a.fbs": "table A {}"})
    fbsgen.generate(["s"], "out")
    before, write_bytes = tree("out"), Path.write_bytes
    write({"s/a.fbs": "table A { n:int; }", "s/sub/b.fbs": "table B {}"})

    def fill_the_disk(path, data):
        if "sub" in path.parts:
            raise OSError(28, "No space left on device")
        return write_bytes(path, data)

    monkeypatch.setattr(Path, "write_bytes", fill_the_disk)
    status, _, err = run("generate", "s", "-o", "out")
    assert status == 1 and "no space left" in err
    assert tree("out") == before and not Path("out/sub").exists()


def test_wrong_usage_exits_with_2(run):
    assert run()[0] == run("generate", "--frobnicate")[0] == run("ir")[0] == 2


def test_help_imports_nothing_heavy():
    program = """
import sys
from fbsgen.cli import main
try:
    main(["--help"])
except SystemExit:
    print({"lark", "jinja2", "black", "flatbuffers"} & set(sys.modules))
"""
    assert check(sys.executable, "-c", program).endswith("set()\n")


def test_load_writes_nothing_and_reaches_included_types(write):
    write(
        {
            "a.fbs": 'include "p.fbs"; table A { p:P; }',
            "lib/p.fbs": "struct P { x:int; }",
        }
    )
    before = tree(".")
    module = fbsgen.load("a.fbs", include=["lib"])
    assert module.A.verify(module.AT(p=module.PT(3)).to_bytes()).p.x == 3
    with pytest.raises(module.fbs_support.VerificationError):
        module.A.verify(b"")
    assert tree(".") == before and not hasattr(module, "Missing")
