import json
import subprocess
import sys
from pathlib import Path

import pytest
from helpers.tools import REPOSITORY

from generated.monster import MonsterT, ShieldT

SCHEMA = REPOSITORY / "schemas" / "monster.fbs"
ORC = MonsterT(name="Orc", hp=80)


@pytest.mark.parametrize("flags", [[], ["--size-prefixed"]])
def test_encode_verify_decode(write, run, flags):
    write({"orc.json": "{name: 'Orc', hp: 80}"})
    assert run("encode", SCHEMA, "orc.json", "-o", "orc.bin", *flags) == (0, "", "")
    assert Path("orc.bin").read_bytes() == ORC.to_bytes(size_prefixed=bool(flags))
    assert run("verify", SCHEMA, "orc.bin", *flags) == (0, "orc.bin: ok\n", "")
    assert run("decode", SCHEMA, "orc.bin", *flags) == (0, ORC.to_json(), "")


@pytest.mark.slow
def test_pipes():
    def pipe(data, command, *arguments):
        line = [sys.executable, "-m", "fbsgen", command, SCHEMA, "-", *arguments]
        return subprocess.run(line, input=data, capture_output=True, check=True).stdout

    data = pipe(b'{"armor": 3}', "encode", "-o", "-", "--root-type", "Shield")
    assert json.loads(pipe(data, "decode", "--root-type", "tutorial.Shield")) == {
        "armor": 3
    }


@pytest.mark.parametrize(
    ("data", "flags", "message"),
    [
        (ORC.to_bytes(size_prefixed=True), [], "add --size-prefixed"),
        (ORC.to_bytes(), ["--size-prefixed"], "drop --size-prefixed"),
        (
            ShieldT().to_bytes(size_prefixed=True),
            ["--root-type", "Shield"],
            "add --size-prefixed",
        ),
        (ORC.to_bytes().replace(b"MONS", b"ELSE"), [], "--ignore-identifier"),
        (
            ORC.to_bytes().replace(b"Orc", b"\xffrc"),
            [],
            "Monster.name: the string is not UTF-8",
        ),
        (ORC.to_bytes(), ["--root-type", "Monstr"], "did you mean 'Monster'"),
        (ORC.to_bytes(), ["--max-tables", "0"], "max_tables"),
        (b"", [], "0 bytes are too few"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@pytest.mark.parametrize("command", ["decode", "verify"])
def test_refusal_says_what_to_do(write, run, command, data, flags, message):
    write({"data": data})
    status, out, err = run(command, SCHEMA, "data", *flags)
    assert (status, out) == (1, "") and message in err


def test_fault_in_json_points_at_it_and_keeps_the_old_buffer(write, run):
    write(
        {"orc.json": '\ufeff{\r\n  "name": "Orc",\r\n  "hp": 99999\r\n}', "out": "old"}
    )
    status, _, err = run("encode", SCHEMA, "orc.json", "-o", "out")
    assert status == 1 and Path("out").read_text() == "old"
    assert err.startswith("orc.json:3:3: error: Monster.hp: 99999 does not fit short")


def test_missing_things(write, run):
    write({"plain.fbs": "table A {}", "a.json": "{}"})
    assert "--root-type" in run("decode", "plain.fbs", "a.json")[2]
    assert "absent: error: cannot read" in run("verify", SCHEMA, "absent")[2]
    status, _, err = run("encode", "plain.fbs", "a.json", "-o", ".", "--root-type", "A")
    assert status == 1 and "cannot write" in err
