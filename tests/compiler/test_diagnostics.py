import random
from pathlib import Path

import pytest
from helpers.tools import REPOSITORY

import fbsgen
from fbsgen.frontend import limits
from fbsgen.frontend.compiler import compile_files


def faults(write, text):
    write({"a.fbs": text})
    with pytest.raises(fbsgen.SchemaError) as caught:
        fbsgen.load("a.fbs")
    return caught.value.diagnostics


def test_layout_of_a_diagnostic(write, run):
    write({"a.fbs": "table Weapon {}\ntable Orc {\n\tarms:[Wepon];\n}\n"})
    assert run("generate", "a.fbs") == (
        1,
        "",
        (
            "a.fbs:3:8: error: unknown type 'Wepon'\n"
            "    3 |     arms:[Wepon];\n"
            "      |           ^^^^^\n"
            "      = hint: did you mean 'Weapon'?\n"
        ),
    )


def test_every_independent_error_and_no_follow_on(write):
    text = """\
enum Tone : byte { Warm, Loud = 999 }
table A {
  a:int
  b:Flot;
  c:int = = 3;
  d:byte = 300;
  e:Tone = Loud;
  f:int (requierd);
}
struct S { text:string; }
struct Outer { s:S; }
table B { s:S; n:int (id: 1); }
"""
    assert [fault.line for fault in faults(write, text)] == [1, 3, 4, 5, 6, 8, 10, 12]


def test_broken_declaration_hides_only_what_depends_on_it(write):
    text = "enum Tone : byte { A B }\ntable T { t:Tone; n:byte = 999; }\ntabel X {}\ntable U {"
    assert [fault.line for fault in faults(write, text)] == [1, 2, 3, 4]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("table A { a:" + "[" * 100_000, "limit of 64"),
        ("table A { a:float = " + "sin(" * 100_000, "limit of 64"),
        ("table A {} root_type A; " + "{a:" * 100_000, "limit of 64"),
        ("namespace " + "a." * 64 + "a;", "limit of 64"),
        ("table " + "a" * 2000 + " {}", "limit of 1024"),
        ("table A { a:int = " + "9" * 10_000 + "; }", "does not fit"),
        (" " * (limits.MAX_FILE_BYTES + 1), "limit of 8 MiB"),
        ("struct S { a:[long:9000]; } table A { s:S; }", "limit of 65535"),
        ("struct S { a:[long:65535]; } struct B { a:[S:65535]; }", "2 GiB"),
        ("table A { a:[int] (force_align: 3); }", "power of two"),
        ("table A {} table B {} union U { A = 1, B = 1 }", "same number"),
        ("table A {}".encode("utf-16")[:-1], "not UTF-8"),
        ("table A {}".encode("utf-16-le"), "not UTF-8"),
        ("// A.\ntable A {}".encode("utf-16-le"), "not UTF-8"),
        ("table A {} union U { A, Again:U }", "cannot hold itself"),
        ("", "declares nothing"),
        (
            "struct S0 { a:int; }"
            + "".join(f"struct S{n + 1} {{ a:S{n}; }}" for n in range(70)),
            "limit of 64",
        ),
        pytest.param(
            "table A {" + "".join(f"f{n}:byte;" for n in range(32_766)) + "}",
            "32765",
            marks=pytest.mark.slow,
        ),
    ],
    ids=lambda value: value if len(value) < 20 else "",
)
def test_refused_with_the_cause(write, text, message):
    (fault,) = faults(write, text)
    assert message in fault.message and len(str(fault)) < 500


def test_include_depth(write):
    depth = limits.MAX_INCLUDE_DEPTH
    write({f"{n}.fbs": f'include "{n + 1}.fbs"; table T{n} {{}}' for n in range(depth)})
    write({f"{depth}.fbs": "table Last {}"})
    assert len(compile_files([Path("0.fbs").absolute()]).files) == depth + 1
    (fault,) = faults(write, 'include "0.fbs";')
    assert f"limit of {depth}" in fault.message


@pytest.mark.slow
def test_damaged_schemas_never_give_a_traceback(write):
    rng, refused = random.Random(1), 0
    sources = sorted(REPOSITORY.glob("tests/data/conformance/valid/*/main.fbs"))
    pieces = [
        *"{}[]():;,=.\"'/*\\\n-0",
        "///",
        "table ",
        "enum ",
        "null",
        "int",
        "\xff",
    ]
    for _ in range(1500):
        text = rng.choice(sources).read_text("latin-1")
        for _ in range(rng.randint(1, 4)):
            at = rng.randrange(len(text) + 1)
            text = text[:at] + rng.choice(pieces) + text[at + rng.randrange(3) :]
        write({"a.fbs": text.encode("latin-1")})
        try:
            compile_files([Path("a.fbs").absolute()])
        except fbsgen.SchemaError as error:
            assert all(fault.line for fault in error.diagnostics), text
            refused += 1
    assert 1000 < refused < 1500
