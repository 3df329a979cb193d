"""The flags of `decode` and `encode` that shape JSON."""

from pathlib import Path

import pytest

SCHEMA = """
table Leaf { x:int = 3; }
table T { n:int = 5; f:float; s:string; leaf:[ubyte] (nested_flatbuffer: "Leaf"); }
root_type T;
"""


@pytest.mark.parametrize(
    ("flags", "printed"),
    [
        ([], r'{"f":nan,"s":"\u00E9"}'),
        (["--defaults"], r'{"n":5,"f":nan,"s":"\u00E9"}'),
        (["--utf8"], '{"f":nan,"s":"é"}'),
        (["--quote-nan"], r'{"f":"nan","s":"\u00E9"}'),
    ],
)
def test_decode(write, run, flags, printed):
    write({"t.fbs": SCHEMA, "t.json": r'{f: nan, s: "\u00E9"}'})
    run("encode", "t.fbs", "t.json", "-o", "t.bin")
    assert run("decode", "t.fbs", "t.bin", "--compact", *flags) == (
        0,
        printed + "\n",
        "",
    )


def test_ignore_unknown(write, run):
    write({"t.fbs": SCHEMA, "t.json": "{new: [1], n: 1}"})
    command = "encode", "t.fbs", "t.json", "-o", "t.bin"
    assert "unknown field" in run(*command)[2]
    assert run(*command, "--ignore-unknown") == (0, "", "")
    assert run("decode", "t.fbs", "t.bin", "--compact")[1] == '{"n":1}\n'


def test_force_defaults_as_in_flatc(write, run, flatc):
    text = "{n: 5, f: 0, leaf: {x: 3}}"
    write({"t.fbs": SCHEMA, "t.json": text})
    run("encode", "t.fbs", "t.json", "-o", "ours.bin", "--force-defaults")
    Path("theirs.bin").write_bytes(flatc.encode("t.fbs", text, "--force-defaults"))
    for name in "ours.bin", "theirs.bin":
        printed = run("decode", "t.fbs", name, "--compact")[1]
        assert printed == '{"n":5,"f":0.0,"leaf":{}}\n'
