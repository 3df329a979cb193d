"""What `decode` and `verify` say that they passed over."""

import json

import pytest

OLD = """
table A { n:int; }
union U { A }
table T {
  kids:[A]; u:U; s:string; inner:[ubyte] (nested_flatbuffer: "A");
  any:[ubyte] (flexbuffer);
}
root_type T;
"""
ADDED = " ".join(f"x{number}:int;" for number in range(20))
NEW = OLD.replace("n:int;", f"n:int; {ADDED}").replace("{ A }", "{ A, T }")

both_commands = pytest.mark.parametrize("command", ["decode", "verify"])


@pytest.fixture
def on(write, run):
    def run_on(command, data, *flags):
        write({"t.fbs": OLD, "t.bin": data})
        return run(command, "t.fbs", "t.bin", *flags)

    return run_on


@both_commands
def test_a_newer_field_has_one_note_however_often_it_is_stored(command, load, on):
    new = load(NEW)
    status, _, err = on(command, new.TT(kids=[new.AT(x0=1)] * 500).to_bytes())
    assert status == 0
    assert err == (
        "t.bin: note: passed over T.kids[0]: field 1 is not in the schema"
        " (and in 499 more places)\n"
    )


def test_many_newer_fields_have_few_notes(load, on):
    new = load(NEW)
    wide = new.AT(**{f"x{number}": 1 for number in range(20)})
    notes = on("verify", new.TT(kids=[wide]).to_bytes())[2].splitlines()
    assert len(notes) == 6 and "other fields" in notes[-1]


def test_decode_prints_what_lies_beside_a_newer_member(load, on):
    new = load(NEW)
    value = new.TT(u=new.TT(), s="kept", inner=new.AT(n=1, x0=2).to_bytes())
    status, out, err = on("decode", value.to_bytes())
    assert (status, json.loads(out)) == (0, {"s": "kept", "inner": {"n": 1}})
    assert "T.u: member 2 of U is not in the schema" in err
    assert "T.inner: field 1 is not in the schema" in err


@both_commands
@pytest.mark.parametrize(
    ("prefixed", "rest", "note"),
    [
        (True, None, "more records"),
        (True, b"weights", "7 bytes after the buffer"),
        (False, b"weights", "7 bytes after the last that the root reaches"),
    ],
)
def test_what_follows_the_buffer_is_noted(command, prefixed, rest, note, load, on):
    data = load(OLD).TT(s="abc").to_bytes(size_prefixed=prefixed)
    flags = ["--size-prefixed"] * prefixed
    status, _, err = on(command, data + (rest or data), *flags)
    assert status == 0 and note in err and ("--stream" in err) == prefixed
    assert on(command, data + bytes(4), *flags)[2] == ""


@both_commands
def test_latin_1_needs_the_flag(command, load, on):
    value = load(OLD).TT.from_json('{"s": "caf?", "any": ["caf?"]}')
    data = value.to_bytes().replace(b"caf?", b"caf\xe9")
    status, _, err = on(command, data)
    assert status == 1 and "add --allow-non-utf8" in err and "(at byte " in err
    status, out, err = on(command, data, "--allow-non-utf8")
    assert (status, err) == (0, "")
    assert out.count(r'"caf\xE9"') == (2 if command == "decode" else 0)


def test_latin_1_is_escaped_as_flatc_does(load, on, flatc):
    data = load(OLD).TT(s="é caf?").to_bytes().replace(b"caf?", b"caf\xe9")
    out = on("decode", data, "--allow-non-utf8")[1]
    assert out == flatc.decode_text("t.fbs", data, "--allow-non-utf8")
