"""What the commands make of unusual files, names and places to write."""

import gzip
import io
import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from helpers.tools import unavailable

import fbsgen
from fbsgen.reflection import reflection

SCHEMA = "/// é → 😀\ntable A { s:string; }\nroot_type A;\n"
# The second character has the bytes of two line feeds in UTF-16.
TEXT = "é\u0a0a😀"
JSON = f'{{"s": "{TEXT}"}}\r\n'
CONFIG = '[tool.fbsgen]\nschemas = ["own"]\noutput = "out"\ninclude = ["third"]\n'
ENCODINGS = ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"]


@pytest.fixture(autouse=True)
def files(write, run):
    write({"a.fbs": SCHEMA, "a.json": JSON})
    assert run("encode", "a.fbs", "a.json", "-o", "a.bin")[0] == 0


def shell(line):
    """Runs a line in which `fbsgen` is the program, with 1 GB of memory."""
    if sys.platform != "linux":
        unavailable("needs Linux's limit on memory")
    script = f'ulimit -v 1000000; fbsgen() {{ "$0" -m fbsgen "$@"; }}; {line}'
    done = subprocess.run(
        ["sh", "-c", script, sys.executable],
        capture_output=True,
        check=False,
        timeout=120,
    )
    return done.returncode, done.stderr.decode()


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_text_with_a_byte_order_mark_is_read(write, run, encoding):
    texts = {"own/b.fbs": SCHEMA, "b.json": JSON, "b.jsonl": JSON * 2}
    texts["pyproject.toml"] = CONFIG
    write({name: f"\ufeff{text}".encode(encoding) for name, text in texts.items()})
    assert run("ir", "own/b.fbs")[1] == run("ir", "a.fbs")[1].replace("a.fbs", "b.fbs")
    assert run("encode", "own/b.fbs", "b.json", "-o", "one.bin") == (0, "", "")
    assert run("flatc", "-b", "own/b.fbs", "b.json") == (0, "", "")
    assert Path("one.bin").read_bytes() == Path("a.bin").read_bytes()
    assert json.loads(run("decode", "a.fbs", "b.bin")[1]) == {"s": TEXT}
    assert run("encode", "a.fbs", "b.jsonl", "--stream", "-o", "two.bin")[0] == 0
    lines = run("decode", "a.fbs", "two.bin", "--stream")[1].splitlines()
    assert list(map(json.loads, lines)) == [{"s": TEXT}] * 2
    assert run("generate")[0] == 0 and Path("out/b.py").exists()


@pytest.mark.parametrize("flags", [(), ("--stream",)])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_cut_character_is_an_error_at_its_place(write, run, encoding, flags):
    write({"b.json": '\n{"s": "é'.encode(encoding)[:-1]})
    status, _, err = run("encode", "a.fbs", "b.json", "-o", "b.bin", *flags)
    assert status == 1 and err.startswith("b.json:2:8: error: this is not UTF-8 text")


@pytest.mark.parametrize("folder", ["own", "elsewhere"])
def test_the_configs_include_serves_every_command(write, run, folder):
    schema = f"{folder}/b.fbs"
    write({"pyproject.toml": CONFIG, "third/t.fbs": SCHEMA})
    write({schema: 'include "t.fbs"; table B {} root_type A;'})
    for command, *rest in [
        ("ir",),
        ("export", "--to", "fbs"),
        ("encode", "a.json", "-o", "b.bin"),
        ("decode", "a.bin"),
        ("verify", "a.bin"),
        ("inspect", "a.bin"),
        ("diff", "a.bin", "b.bin"),
        ("generate",),
    ]:
        assert run(command, schema, *rest)[::2] == (0, ""), command
    assert "cannot find" not in run("breaking", schema, "--against", "a.fbs")[2]


def test_a_schema_gets_the_includes_of_its_own_target(write, run):
    target = (
        '[[tool.fbsgen.targets]]\nschemas=["{0}"]\noutput="o{0}"\ninclude=["i{0}"]\n'
    )
    write({"pyproject.toml": target.format(1) + target.format(2)})
    write({"i1/t.fbs": "table One {}", "i2/t.fbs": "table Two {}"})
    write({"2/b.fbs": 'include "t.fbs"; table B { two:Two; }'})
    assert run("ir", "2/b.fbs")[::2] == (0, "")


def test_a_faulty_config_only_warns_a_data_command(write, run):
    write({"pyproject.toml": "[tool.fbsgen]\ninclde = []"})
    status, out, err = run("verify", "a.fbs", "a.bin")
    assert (status, out) == (0, "a.bin: ok\n") and "warning: unknown key" in err


def zipped(data):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("a.bin", data)
    return file.getvalue()


@pytest.mark.parametrize(
    ("data", "kind"),
    [
        (JSON, "JSON"),
        ("{}", "JSON"),
        (f"// note\n{JSON}".encode("utf-16"), "JSON"),
        (SCHEMA, "a schema"),
        ("id,name\n1,Orc\n", "text"),
        (gzip.compress(bytes(64), mtime=0), "gzip data"),
        (zipped(bytes(64)), "a zip archive"),
        (b"\x28\xb5\x2f\xfd\x20\x00\x01\x00\x00", "zstd data"),
        (b"\xf0\0\0\0BFBS" + bytes(8), "a binary schema"),
    ],
    ids=range(9),
)
def test_another_kind_of_file_is_named(write, run, data, kind):
    write({"x": data})
    for command, *rest in [
        ("decode",),
        ("verify", "--stream"),
        ("inspect",),
        ("diff", "x"),
    ]:
        status, _, err = run(command, "a.fbs", "x", *rest)
        assert status == 1 and f"x: error: this looks like {kind}, not a buffer" in err
    assert f"looks like {kind}" in run("flatc", "-t", "a.fbs", "--", "x")[2]


@pytest.mark.parametrize("flags", [(), ("--stream",)])
def test_compressed_json_is_named(write, run, flags):
    write({"x": gzip.compress(JSON.encode())})
    assert "looks like gzip data" in run("encode", "a.fbs", "x", "-o", "y", *flags)[2]


def test_json_of_many_lines_is_no_stream(write, run):
    write({"b.json": "[\n{}\n]"})
    err = run("encode", "a.fbs", "b.json", "--stream", "-o", "b.bin")[2]
    assert "each line must hold one whole JSON object" in err


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ("a =\xa01", "invisible U+00A0"),
        ("a = 1".encode("utf-16-le"), "not UTF-8"),
        ("a = " + "[" * 5000, "nests too deeply"),
        ("a = " + "1" * 5000, "too many digits"),
    ],
    ids=range(4),
)
def test_an_unreadable_config_names_the_cause(write, run, config, cause):
    write({"pyproject.toml": config})
    status, _, err = run("generate")
    assert status == 1 and cause in err


def test_escape_codes_are_shown_as_text(write, run):
    name, codes = "e\x1b[2J\x9b", "\x1b\x9b"
    write({f"{name}.bin": Path("a.bin").read_bytes(), f"{name}.fbs": "table E {}"})
    write({"b.json": json.dumps({"s": name})})
    run("encode", "a.fbs", "b.json", "-o", "b.bin")
    for line in [
        ("verify", "a.fbs", f"{name}.bin"),
        ("verify", "a.fbs", "a.bin", name),
        ("export", f"{name}.fbs", "--to", "jsonschema"),
        ("generate", "a.fbs", "-o", name, "--diff"),
        ("flatc", "--python", "-M", f"{name}.fbs"),
        ("inspect", "a.fbs", "b.bin"),
        ("diff", "a.fbs", "a.bin", "b.bin"),
        ("decode", "a.fbs", "b.bin", "--utf8"),
    ]:
        _, out, err = run(*line)
        assert "[2J" in out + err and not set(codes) & set(out + err), line
    assert json.loads(out) == {"s": name}


def test_a_binary_schema_keeps_defaults_and_names_its_files(write, run):
    fields = (
        r'a:string = "é\n"; b:string = ""; c:string; d:double = -0.0; e:[int] = [];'
    )
    write({"own/b.fbs": f'include "../a.fbs"; table B {{ {fields} }} root_type B;'})
    assert run("export", "own/b.fbs", "--to", "bfbs", "-o", "b.bfbs")[0] == 0
    module = fbsgen.load("b.bfbs")
    obj = module.B.verify(module.BT().to_bytes())
    assert (obj.a, obj.b, obj.c, repr(obj.d), list(obj.e)) == (
        "é\n",
        "",
        None,
        "-0.0",
        [],
    )
    assert run("export", "b.bfbs", "--to", "fbs") == run(
        "export", "own/b.fbs", "--to", "fbs"
    )
    stored = reflection.Schema.verify(Path("b.bfbs").read_bytes())
    assert [item.file for item in stored.compounds] == ["//../a.fbs", "//b.fbs"]
    assert [file.name for file in stored.files] == ["//../a.fbs", "//b.fbs"]


def test_a_binary_schema_keeps_the_identifiers_of_included_roots(write, run):
    write({"i.fbs": f'{SCHEMA} file_identifier "INNR";'})
    write({"b.fbs": 'include "i.fbs"; table B {} root_type B; file_identifier "OUTR";'})
    run("export", "b.fbs", "--to", "bfbs", "-o", "b.bfbs")
    assert run("export", "b.bfbs", "--to", "fbs", "-o", "back.fbs")[0] == 0
    for schema in ("b.fbs", "b.bfbs", "back.fbs"):
        module = fbsgen.load(schema)
        assert module.AT().to_bytes()[4:8] + module.BT().to_bytes()[4:8] == b"INNROUTR"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("line", "start"),
    [
        ("encode a.fbs a.json -o /dev/stdout >>log", b"\x0c\0\0\0"),
        ("encode a.fbs a.json -o link 2>>log", b"\x0c\0\0\0"),
        ("export a.fbs --to jsonschema -o /dev/fd/7 7>>log", b"{"),
        ("generate a.fbs --depfile /dev/fd/1 | cat >>log", b"generated/"),
    ],
)
def test_an_open_file_is_appended_to(write, line, start):
    write({"log": "before\n"})
    os.symlink("/dev/stderr", "link")
    assert shell(f"fbsgen {line}") == (0, "")
    assert Path("log").read_bytes().startswith(b"before\n" + start)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("yes | fbsgen decode a.fbs -", "limit of 256 MiB"),
        ("fbsgen diff a.fbs a.bin /dev/zero", "limit of 256 MiB"),
        ("fbsgen encode a.fbs - -o x </dev/zero", "limit of 256 MiB"),
        (
            "tr '\\0' a </dev/zero | fbsgen encode a.fbs - --stream -o x",
            "limit of 256 MiB",
        ),
        ("fbsgen ir /dev/zero", "limit of 8 MiB"),
        ("truncate -s 4G x.bfbs; fbsgen ir x.bfbs", "limit of 32 MiB"),
        ("truncate -s 4G pyproject.toml; fbsgen generate", "limit of 8 MiB"),
        (
            "fbsgen generate a.fbs; truncate -s 4G generated/*/records/*; fbsgen generate a.fbs",
            "limit of 256 MiB",
        ),
        ("truncate -s 600M big; fbsgen encode a.fbs big -o x", "not enough memory"),
    ],
)
def test_endless_and_huge_input_is_refused(line, message):
    status, err = shell(line)
    assert status == 1 and message in err and "Traceback" not in err, err
    assert not Path("x").exists()
