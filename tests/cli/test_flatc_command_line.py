"""Each kind of command line, through flatc and through `fbsgen flatc`."""

import json
import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest
from helpers.listings import ranges
from helpers.tools import FLATC_VERSION, REPOSITORY, need_module

import fbsgen
from fbsgen.cli import flatc_main

FILES = {
    "s/lib/part.fbs": """
        namespace lib; enum Color:ubyte { Red, Blue } struct Pair { a:byte; b:long; }
        table Part { n:int = 1; } union Any { Part }
        root_type Part; file_identifier "PART"; file_extension "part";""",
    "s/main.fbs": """include "lib/part.fbs"; namespace app;
        /// The top.
        table Top { name:string; hp:short = 3; color:lib.Color; any:lib.Any;
          pair:lib.Pair; parts:[lib.Part]; level:int = null; old:int (deprecated); }
        table Other { n:int; }
        rpc_service Store { Get(Top):Top; }
        root_type Top; file_identifier "TOPS"; file_extension "top";""",
    "s/plain.fbs": 'include "part.fbs"; table Plain { n:int; }',
    "s/inline.fbs": "table Inline { n:int; } root_type Inline;\n{ n: 4 }",
    "s/camel.fbs": "table T { camelCase:int; }",
    "s/signed.fbs": "enum F:byte (bit_flags) { A }",
    "s/twice.fbs": "table T { a:int (deprecated, deprecated); }",
    "s/ids.fbs": "table T { a:int (id: 0); } struct S { a:int; }",
    "s/leak.fbs": "table A (private) {} table B { a:[A]; }",
    "d/a.v1.json": """{ name: "é", hp: 3, any_type: "Part", any: { n: 1 },
        pair: { a: 1, b: 2 }, parts: [{ n: 2 }, {},], }""",
    "d/strict.json": '{ "name": "a: ,}", /* b: */ "hp": 5 }',
    "d/comma.json": '{ "hp": 5, }',
    "d/n.json": "{ n: 7 }",
    "d/bytes.json": r'{ name: "a\xFF" }',
    "d/flex.json": '{ "a": [1, 2.5, "x", null, true, { "b": 1 }] }',
}
ACCEPTED = """
    -b s/main.fbs d/a.v1.json d/strict.json
    -b s/main.fbs
    --binary --json s/main.fbs d/a.v1.json s/lib/part.fbs d/n.json
    -b -t --force-defaults s/main.fbs d/a.v1.json
    -b -t --size-prefixed s/main.fbs d/a.v1.json
    -b --strict-json s/main.fbs d/strict.json
    -b --unknown-json s/main.fbs d/n.json
    -b -t --allow-non-utf8 s/main.fbs d/bytes.json
    -b -t --root-type lib.Part s/main.fbs d/n.json
    -b -t --root-type Plain -I s/lib s/plain.fbs d/n.json
    -b -t s/inline.fbs
    -t s/main.fbs -- b/a.v1.top
    -t s/main.fbs -- b/a.v1.top --strict-json --defaults-json --natural-utf8
    -b -t --size-prefixed s/main.fbs -- sized/a.v1.top
    -t --allow-non-utf8 s/main.fbs -- b/bytes.top
    -t --raw-binary s/inline.fbs -- b/n.part
    -b -t b/main.bfbs d/a.v1.json
    -t b/main.bfbs -- b/a.v1.top
    -p b/main.bfbs
    -b --flexbuffers d/flex.json
    -t --flexbuffers --strict-json b/flex.bin
    -b --schema s/main.fbs s/lib/part.fbs
    -b --schema --bfbs-comments --bfbs-builtins --bfbs-filenames . s/main.fbs
    -b --schema --bfbs-absolute-paths s/main.fbs
    -b --schema --size-prefixed s/main.fbs
    -p -b --jsonschema s/lib/part.fbs d/n.json
    -M -b --schema s/main.fbs
    --file-names-only -p -b -t s/main.fbs d/a.v1.json
    --conform s/plain.fbs --conform-includes s/lib s/main.fbs
    -p --no-includes --keep-prefix --filename-ext x --warnings-as-errors s/main.fbs
    -p --reflect-names --scoped-enums --cpp-ptr-type T --gen-json-emit s/main.fbs
    -p --gen-onefile --gen-all --filename-suffix -x --cpp-std=c++17 s/main.fbs
    -p --grpc --grpc-filename-suffix .rpc --python-gen-numpy=false s/main.fbs
    -p --warnings-as-errors --no-warnings s/camel.fbs
    -p --require-explicit-ids --no-leak-private-annotation s/ids.fbs
"""
REFUSED = """
    -b s/main.fbs d/n.json | d/n.json:1:3: error
    -b s/main.fbs d/bytes.json | d/bytes.json:1:
    -b --strict-json s/main.fbs d/a.v1.json | a key without quotes
    -b --strict-json s/main.fbs d/comma.json | a trailing comma
    -b d/n.json | no schema comes before
    -b -I s/lib s/plain.fbs d/n.json | no root_type
    -p --root-type Nothing s/main.fbs | no table 'Nothing'
    -t s/main.fbs b/a.v1.top | name buffers after --
    -t s/main.fbs -- b/n.part | add --raw-binary
    -t s/inline.fbs -- b/n.part | no file_identifier
    -t s/main.fbs -- b/bytes.top | add --allow-non-utf8
    --jsonschema s/camel.fbs | no root_type
    -p --warnings-as-errors s/camel.fbs | snake_case
    -p --warnings-as-errors s/signed.fbs | unsigned
    -p --warnings-as-errors s/twice.fbs | repeated
    -p --require-explicit-ids s/camel.fbs | has no id
    -p --no-leak-private-annotation s/leak.fbs | leaks the private 'A'
    s/main.fbs | say what to do
"""
# flatc takes these.
REFUSED_BY_US = """
    -p --cpp s/main.fbs | split the command
    -pT s/main.fbs | split the command
    --annotate s/main.fbs -- b/a.v1.top | fbsgen inspect
    -b --schema s/main.fbs d/a.v1.json | takes no data files
    -t -o d s/main.fbs d/a.v1.json | this file is an input
    -b -o b s/main.fbs -- b/a.v1.top | this file is an input
    -b s/main.fbs d/a.v1.json -- sized/a.v1.top --raw-binary | both become
    -t --raw-binary s/main.fbs -- sized/a.v1.top | add --size-prefixed
    -p -b s/main.fbs d/a.v1.json d/missing.json | cannot read
"""


def lines(text):
    return [line.strip() for line in text.strip().splitlines()]


def files_in(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes()
        for path in Path(folder).rglob("*")
        if path.is_file() and path.name != "_fbsgen_support.py"
    }


def run_flatc(flatc, *words):
    return subprocess.run(
        [flatc.path, *words], capture_output=True, text=True, check=False
    )


@pytest.fixture
def project(write, flatc):
    write(FILES)
    data = "d/a.v1.json", "d/bytes.json", "s/lib/part.fbs", "d/n.json"
    flatc.run("-b", "-o", "b", "--allow-non-utf8", "s/main.fbs", *data)
    flatc.run("-b", "-o", "b", "--schema", "--bfbs-builtins", "s/main.fbs")
    flatc.run("-b", "-o", "b", "--flexbuffers", "d/flex.json")
    flatc.run("-b", "-o", "sized", "--size-prefixed", "s/main.fbs", "d/a.v1.json")


def meaning(name, data, words, flatc):
    """What must be the same in the two programs' files."""
    flags = {"--size-prefixed", "--allow-non-utf8"}.intersection(words)
    if name.endswith((".py", ".schema.json")):
        return None  # Tests of their own compare these.
    if name.endswith(".json"):
        return data
    if name == "flex.bin":
        return need_module("flatbuffers.flexbuffers").Loads(data)
    if name.endswith(".bfbs"):
        reflection = REPOSITORY / "fbsgen" / "reflection" / "reflection.fbs"
        fbsgen.load(reflection).Schema.verify(data, size_prefixed=bool(flags))
        return flatc.decode(reflection, data, *flags)
    is_top = name.endswith(".top") and "--root-type" not in words
    schema = "s/main.fbs" if is_top else "s/lib/part.fbs"
    return re.findall(b"TOPS|PART", data[:12]), flatc.decode_text(schema, data, *flags)


@pytest.mark.parametrize("line", lines(ACCEPTED))
def test_same_files_json_and_buffers(line, project, flatc, run):
    words, results = shlex.split(line), []
    theirs = run_flatc(flatc, "-o", "out", *words)
    assert theirs.returncode == 0, theirs.stderr
    if os.path.exists("out"):
        os.rename("out", "theirs")
    status, out, err = run("flatc", "-o", "out", *words)
    assert (status, err) == (0, "")
    assert re.sub(".*_fbsgen_support.py\n", "", out) == theirs.stdout
    for folder in ("out", "theirs"):
        found = files_in(folder).items()
        results.append({n: meaning(n, data, words, flatc) for n, data in found})
    assert results[0] == results[1]


@pytest.mark.parametrize("case", lines(REFUSED) + lines(REFUSED_BY_US))
def test_a_refusal_says_why_and_changes_nothing(case, project, flatc, run):
    line, reason = case.split(" | ")
    before = files_in(".")
    status, _, err = run("flatc", *shlex.split(line))
    assert status and reason in err
    assert files_in(".") == before
    if case in lines(REFUSED):
        assert run_flatc(flatc, *shlex.split(line)).returncode


def test_every_flag_in_the_help_is_known(flatc, run):
    flags = re.findall(r"(?m)^  (?:-\w, )?(--?[\w-]+)", flatc.run("--help"))
    assert len(flags) > 100
    for flag in flags:
        assert "unrecognized" not in run("flatc", flag, "missing.fbs")[2], flag


@pytest.mark.parametrize(
    "new",
    [
        "table T { a:int; b:[E]; c:float = nan; d:int; }",
        "table T { z:int = 1; b:[E] (deprecated); c:float = nan; }",
        "table T { a:uint; b:[E]; c:float = nan; }",
        "table T { a:int = 1; b:[E]; c:float = nan; }",
        "table T { z:long; b:[E]; c:float = nan; }",
        "table T { a:int; b:[byte]; c:float = nan; }",
        "table T { b:[E]; a:int; c:float = nan; }",
        "table T { a:int; b:[E]; }",
        "struct S { a:int; b:int; c:int; }",
        "struct S { b:int; a:int; }",
        "enum F:byte { B = 1, C }",
        "enum F:byte { B, A }",
        "enum F:int { A, B }",
    ],
)
def test_conform_gives_the_verdict_of_flatc(new, flatc, write, run):
    old = """table T { a:int; b:[E]; c:float = nan; }
        struct S { a:int; b:int; } enum F:byte { A, B }"""
    shared = "enum E:byte { A }"
    write({"old.fbs": shared + old, "new.fbs": shared + new})
    words = "--conform", "old.fbs", "new.fbs"
    status, _, err = run("flatc", *words)
    assert status == run_flatc(flatc, *words).returncode
    assert ("do not conform" in err) == bool(status)


@pytest.mark.parametrize("flags", [[], ["--allow-non-utf8"]], ids=str)
def test_force_defaults_stops_at_a_nested_buffer(flags, flatc, write, run):
    schema = """namespace a; table T { n:int = 5; m:int; kid:T;
        inner:[ubyte] (nested_flatbuffer: "T"); } root_type T;"""
    inner = "{ n: 5, m: 1, kid: { n: 5 }, inner: { m: 0 } }"
    write({"t.fbs": schema, "t.json": f"{{ n: 5, kid: {{ m: 0, inner: {inner} }} }}"})
    words = "-b", "--force-defaults", *flags, "t.fbs", "t.json"
    flatc.run("-o", "theirs", *words)
    assert run("flatc", "-o", "ours", *words)[0] == 0
    for folder in ("theirs", "ours"):
        listing = run("inspect", "t.fbs", f"{folder}/t.bin")[1]
        stored = {field for _, _, field, value in ranges(listing) if value.isdigit()}
        assert stored == {"n", "kid.m", "kid.inner.m"}, folder


@pytest.mark.parametrize("flag", ["--cpp-ptr-type", "--go-namespace"])
def test_a_flag_without_its_value_is_named_alone(flag, run):
    status, _, err = run("flatc", "-p", "a.fbs", flag)
    assert status == 2 and f"argument {flag}: expected one argument" in err


def test_the_json_schema_is_of_the_root(write, run):
    write(FILES)
    assert run("flatc", "--jsonschema", "--root-type", "Other", "s/main.fbs")[0] == 0
    schema = json.loads(Path("main.schema.json").read_text())
    assert schema["$ref"] == "#/$defs/app.Other"


def test_make_rules_for_python_and_data(write, run):
    write(FILES)
    words = "-M", "-p", "-b", "-o", "my out", "s/lib/part.fbs", "d/n.json"
    rules = run("flatc", *words)[1].replace("\\\n", "").splitlines()
    assert r"my\ out/lib/Part.py" in rules[0].partition(":")[0]
    assert rules[1:] == [r"my\ out/n.part: d/n.json s/lib/part.fbs"]
    assert not Path("my out").exists()


def test_version_is_that_of_flatc_then_ours(capsys):
    with pytest.raises(SystemExit, match="0"):
        flatc_main(["--version"])
    wanted = f"flatc version {FLATC_VERSION}\nfbsgen {fbsgen.__version__}\n"
    assert capsys.readouterr().out == wanted


def test_unchanged_outputs_get_a_new_time(write):
    write(FILES)
    words = ["-p", "-b", "-o", "out", "s/main.fbs", "d/a.v1.json"]
    assert flatc_main(words) == 0
    paths = [path for path in Path("out").rglob("*") if path.is_file()]
    for path in paths:
        os.utime(path, (1000, 1000))
    assert flatc_main(words) == 0
    assert paths and all(path.stat().st_mtime > 1000 for path in paths)


@pytest.mark.parametrize(
    "line",
    ["-p -oout -- a.fbs", "-po out a.schema", "-p a.fbs -o=out --object-suffix=X"],
)
def test_spellings_that_only_we_take(line, write):
    write(dict.fromkeys(["a.fbs", "a.schema"], "table T {}"))
    assert flatc_main(line.split()) == 0
    assert Path("out/T.py").exists()


@pytest.mark.parametrize("flags", [[], ["--gen-all"], ["--gen-onefile"]], ids=str)
def test_schemas_together_give_what_they_give_in_turn(flags, write):
    write(FILES)
    Path("s/lib/link.fbs").symlink_to("part.fbs")
    names = ["s/plain.fbs", "s/main.fbs", "s/lib/link.fbs", "s/lib/part.fbs"]
    flags = ["-p", "--gen-object-api", "-I", "s/lib", *flags]
    assert flatc_main([*flags, "-o", "together", *names]) == 0
    for name in names:
        assert flatc_main([*flags, "-o", "apart", name]) == 0
    assert files_in("together") == files_in("apart")
