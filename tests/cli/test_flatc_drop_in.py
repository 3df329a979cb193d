"""What builds and programs do with flatc's output works with that of `fbsgen flatc`."""

import gzip
import os
import re
import sysconfig
from pathlib import Path

import flatbuffers
import pytest
from helpers.environments import other_python
from helpers.flatc_layout import imported, surface
from helpers.tools import check

from fbsgen.cli import main

SCHEMA = """
    namespace one;
    struct P { x:short; on:bool; } struct Q { p:P; y:long; } table K { n:int; }
    namespace two;
    union U { one.K }
    table T { u:U; q:one.Q; qs:[one.Q]; ks:[one.K]; ns:[ubyte]; ss:[string]; s:string;
      z:int; }
    root_type T;"""
OBJECTS = "--python", "--gen-object-api"


def ours(*words):
    assert main(["flatc", *words]) == 0


def example(find):
    q = find("one", "QT")(find("one", "PT")(1, True), 2)
    k = find("one", "KT")
    return find("two", "TT")(1, k(3), q, [q, q], [k(4)], [5, 6], ["a", "b"], "c", 7)


def packed(value, builder_class=flatbuffers.Builder):
    builder = builder_class(0)
    builder.Finish(value.Pack(builder))
    return bytes(builder.Output())


def without(pattern, text):
    return re.sub(rf"(?m)^.*{pattern}.*\n", "", text)


EDITS = {
    "none": lambda text: text,
    "one-import": lambda text: "import flatbuffers\n"
    + without("import flatbuffers", text),
    "own-numpy": lambda text: without(r"np = import_numpy\(\)", text).replace(
        "from flatbuffers.compat import import_numpy", "import numpy as np"
    ),
    "no-comments": lambda text: '"""Licence."""\nx = 1\n'
    + re.sub("(?m)^#.*\n", "", text),
}


@pytest.mark.parametrize("edit", EDITS)
@pytest.mark.parametrize("backwards", [False, True])
@pytest.mark.parametrize("flag", ["--gen-onefile", "--no-includes"])
def test_output_that_a_build_joins_and_edits(flag, backwards, edit, write):
    if edit == "own-numpy":
        pytest.importorskip("numpy")
    write({"a.fbs": SCHEMA, "b.fbs": "struct Other { n:int; }"})
    ours(*OBJECTS, "-o", "plain", "a.fbs")
    with imported(Path("plain").absolute()) as module:
        wanted = packed(example(lambda n, c: getattr(module(f"{n}.{c[:-1]}"), c)))
    ours(*OBJECTS, flag, "-o", "out", "a.fbs", "b.fbs")
    paths = sorted(Path("out").rglob("*.py"), reverse=backwards)
    joined = {"__name__": "schema_py_generated"}
    exec(EDITS[edit]("".join(path.read_text() for path in paths)), joined)  # noqa: S102

    value = example(lambda _, name: joined[name])
    assert packed(value) == wanted
    assert packed(value, type("Sub", (flatbuffers.Builder,), {})) == wanted
    assert packed(joined["TT"].InitFromPackedBuf(wanted)) == wanted


def test_modules_for_joining_also_work_apart(write):
    write({"a.fbs": SCHEMA})
    ours(*OBJECTS, "--no-includes", "-o", "out", "a.fbs")
    with imported(Path("out").absolute()) as module:
        value = example(lambda n, c: getattr(module(f"{n}.{c[:-1]}"), c))
        assert type(value).InitFromPackedBuf(packed(value)).qs[1].p.x == 1


def calls_with_each_replaced(folder):
    """For each function in turn: its calls by `Pack` and by its alias, and the bytes."""
    seen = {}
    with imported(Path(folder).absolute()) as module:
        value = example(lambda n, c: getattr(module(f"{n}.{c[:-1]}"), c))
        table = module("two.T")
        pattern = "T(Start|Add|End).*"
        names = [(table, name) for name in vars(table) if re.fullmatch(pattern, name)]
        for owner, name in [*names, (module("one.Q"), "CreateQ")]:
            original, calls = getattr(owner, name), []

            def spy(builder, *arguments, original=original, calls=calls):
                calls.append((builder.Offset(), arguments))
                return original(builder, *arguments)

            setattr(owner, name, spy)
            data = packed(value)
            if owner is table:
                setattr(owner, name, lambda *given, calls=calls: calls.append(given))
                getattr(owner, name[1:])(*range(original.__code__.co_argcount))
            setattr(owner, name, original)
            assert calls
            seen[name] = calls, data
    return seen


def test_replaced_functions_are_called(flatc, write):
    write({"a.fbs": SCHEMA})
    ours(*OBJECTS, "-o", "ours", "a.fbs")
    flatc.run(*OBJECTS, "-o", "theirs", "a.fbs")
    assert calls_with_each_replaced("ours") == calls_with_each_replaced("theirs")


def test_union_members_without_their_namespaces(flatc, write):
    flag = "--no-union-value-namespacing"
    write({"a.fbs": SCHEMA, "d.json": '{ u_type: "K", u: { n: 1 } }'})
    words = flag, "-p", "-b", "-t", "--conform", "a.fbs", "a.fbs", "d.json"
    ours("-o", "ours", *words)
    flatc.run("-o", "theirs", *words)
    assert surface(Path("ours"))["two/U.py"] == surface(Path("theirs"))["two/U.py"]
    assert Path("ours/d.json").read_text() == Path("theirs/d.json").read_text()
    write({"b.fbs": 'include "a.fbs"; table K {} union V { one.K, K }'})
    assert main(["flatc", flag, "-p", "b.fbs"]) == 1


def test_include_prefix(flatc, write):
    write({"lib/b.fbs": "table B {}", "a.fbs": 'include "lib/b.fbs"; table A { b:B; }'})
    flags = *OBJECTS, "--gen-onefile", "--python-typing", "--include-prefix", "my/pre"
    flatc.run(*flags, "-o", "theirs", "a.fbs")
    assert "from my.pre.lib.b_generated" in Path("theirs/a_generated.py").read_text()
    ours(*flags, "-o", "out", "a.fbs")
    ours(*flags, "-o", "out/my/pre/lib", "lib/b.fbs")
    assert "import my.pre.lib.b_generated" in Path("out/a_generated.pyi").read_text()
    with imported(Path("out").absolute()) as module:
        a, b = module("a_generated").AT, module("my.pre.lib.b_generated").BT
        assert type(a.InitFromPackedBuf(packed(a(b()))).b) is b


DATA_SCHEMA = """
    table K { n:int; } union U { K }
    table T { u:U; old:int (deprecated); text:string (deprecated); was:U (deprecated);
      more:[T]; inner:[ubyte] (nested_flatbuffer: "T"); }
    root_type T; file_identifier "DATA";"""


@pytest.mark.parametrize(
    "style", ["", "--strict-json", "--strict-json --defaults-json"]
)
@pytest.mark.parametrize(
    "text",
    [
        '{ u_type: "K" }',
        '{ u_type: "K", u: null }',
        "{ u_type: 9 }",
        '{ more: [{ u_type: "K" }, { u_type: "K", u: {} }], inner: { u_type: "K" } }',
        '{ old: 3, text: "x", was_type: "K", was: { n: 1 }, more: [{}] }',
    ],
)
def test_lone_tags_and_deprecated_fields(text, style, flatc, write):
    write({"a.fbs": DATA_SCHEMA, "d.json": text})
    ours("-b", "-o", "ours", "a.fbs", "d.json")
    flatc.run("-b", "-o", "theirs", "a.fbs", "d.json")
    texts = set()
    for run in ours, flatc.run:
        for folder in "ours", "theirs":
            run("-t", *style.split(), "-o", "text", "a.fbs", "--", f"{folder}/d.bin")
            texts.add(Path("text/d.json").read_text())
    assert len(texts) == 1


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_json_in_utf16(encoding, write, capsys):
    write({"a.fbs": "table T { s:string; } root_type T;"})
    data = '\ufeff{ s: "é😀" }\r\n'.encode(encoding)
    Path("d.json").write_bytes(data)
    ours("-t", "--natural-utf8", "-o", "out", "a.fbs", "d.json")
    assert Path("out/d.json").read_text("utf-8") == '{\n  s: "é😀"\n}\n'
    Path("d.json").write_bytes(data[:-1])
    assert main(["flatc", "-b", "a.fbs", "d.json"]) == 1
    assert "UTF-16" in capsys.readouterr().err


def test_compressed_json_is_named(write, capsys):
    write({"a.fbs": "table T {} root_type T;", "d.json": gzip.compress(b"{}")})
    assert main(["flatc", "-b", "a.fbs", "d.json"]) == 1
    assert "looks like gzip" in capsys.readouterr().err


USE_FLATC_MODE = """
import site, sys
from pathlib import Path

site.addsitedir("packages")
from fbsgen.cli import main

assert not main("flatc --python --gen-object-api --python-typing -o out a.fbs".split())
assert not main("flatc -b a.fbs d.json".split())
assert not main("flatc -t --raw-binary -o out a.fbs -- d.bin".split())
sys.path.insert(0, "out")
from two.T import TT

assert TT.InitFromPackedBuf(Path("d.bin").read_bytes()).z == 7
"""


@pytest.mark.slow
@pytest.mark.any_engine
def test_no_warning_on_the_newest_python(write):
    write({"a.fbs": SCHEMA, "d.json": "{ z: 7 }"})
    # Our dependencies also run on another Python, except for the optional NumPy.
    Path("packages").mkdir()
    for path in Path(sysconfig.get_path("purelib")).iterdir():
        if path.name != "numpy":
            Path("packages", path.name).symlink_to(path)
    command = "-B", "-W", "error", "-c", USE_FLATC_MODE
    check(
        other_python("newest"), *command, env=os.environ | {"FBSGEN_ENGINE": "python"}
    )


def doubling(count, name="a"):
    structs = (f"struct S{i + 1} {{ {name}:S{i}; b:S{i}; }}" for i in range(count))
    return "struct S0 { n:byte; }" + "".join(structs)


@pytest.mark.parametrize(
    "schema",
    [
        doubling(29),
        doubling(13) + "".join(f"struct W{i} {{ s:S13; }}" for i in range(1000)),
        doubling(13, "a" * 1000),
    ],
    ids=["deep", "many", "long-names"],
)
def test_structs_that_expand_too_far(schema, write, capsys):
    write({"a.fbs": schema})
    assert main(["flatc", *OBJECTS, "a.fbs"]) == 1
    assert "past the limit" in capsys.readouterr().err


def test_short_json_for_a_huge_struct(write, capsys):
    schema = doubling(28) + "table T { s:[S28]; } root_type T;"
    write({"a.fbs": schema, "d.json": "{ s: [{ a: {}, b: {} }] }"})
    assert main(["flatc", "-b", "a.fbs", "d.json"]) == 1
    assert "the required field 'a' is missing" in capsys.readouterr().err
