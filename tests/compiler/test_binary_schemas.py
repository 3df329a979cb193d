"""Writing and reading `.bfbs` files, with flatc's as the oracle."""

import json
from pathlib import Path

import pytest
from helpers import corpus as real
from helpers.binary_schemas import compiled, facts_of_binary, facts_of_text, written
from helpers.git import commit_all
from helpers.packages import import_package
from helpers.tools import REPOSITORY

import fbsgen
from fbsgen import support
from fbsgen.reflection import reflection

VALID = sorted((REPOSITORY / "tests/data/conformance/valid").glob("*/main.fbs"))
MONSTER = REPOSITORY / "schemas" / "monster.fbs"


def stored(data):
    """All that a file says, but for two accidents of flatc's.

    It calls a string optional whose default is "0", and orders includes by how their
    paths were spelled.
    """
    schema = reflection.Schema.verify(data).unpack()
    for compound in filter(None, [*schema.compounds, schema.root]):
        for field in compound.fields:
            field.optional &= field.type.storage != reflection.Storage.STRING
    for file in schema.files or ():
        file.includes.sort()
    return support.to_dict(schema)


def check_against_flatc(flatc, path, include=()):
    theirs = flatc.binary_schema(path, include)
    ours = written(path, include, filenames_root=path.parent)
    facts = facts_of_text(path, include)
    assert facts_of_binary(theirs) == facts
    assert facts_of_binary(ours) == facts
    assert repr(stored(ours)) == repr(stored(theirs))


def test_the_reflection_module_is_up_to_date(tmp_path):
    folder = REPOSITORY / "fbsgen" / "reflection"
    fbsgen.generate(folder / "reflection.fbs", tmp_path)
    fresh = (tmp_path / "reflection.py").read_text()
    assert (folder / "reflection.py").read_text() == fresh, "run `make generate`"


@pytest.mark.parametrize("path", VALID, ids=lambda path: path.parent.name)
def test_a_conformance_schema_is_as_from_flatc(path, flatc):
    check_against_flatc(flatc, path)
    without_builtins = facts_of_binary(written(path, builtins=False))
    assert layout(without_builtins) == layout(facts_of_text(path))


def layout(facts):
    if not isinstance(facts, dict):
        return facts
    return {key: layout(value) for key, value in facts.items() if key != "attributes"}


@real.each("schema", (item for item in real.SCHEMAS if item.accepted))
def test_a_corpus_schema_is_as_from_flatc(schema, flatc):
    check_against_flatc(flatc, schema.path, schema.include)


@real.each("buffer", (item for item in real.BUFFERS if item.flatc_decodes))
def test_flatc_decodes_a_corpus_buffer_with_ours(buffer, flatc, tmp_path):
    """flatc itself loses attributes on reading a `.bfbs`, so its own is the measure."""
    path, include = buffer.schema.path, buffer.schema.include
    flags = ["--root-type", buffer.root_type]
    flags += ["--size-prefixed"] * buffer.size_prefixed
    texts = []
    for data in (written(path, include), flatc.binary_schema(path, include)):
        (tmp_path / "main.bfbs").write_bytes(data)
        texts.append(flatc.decode_text(tmp_path / "main.bfbs", buffer.data, *flags))
    assert texts[0] == texts[1]


def test_the_options_are_those_of_flatc(flatc, write):
    write(
        {
            "a/main.fbs": 'include "../b.fbs";\n/// Doc.\ntable T { u: U (key); }',
            "b.fbs": 'attribute "mine"; struct U (mine) { n: int; }',
        }
    )
    flatc.run("-b", "--schema", "--bfbs-filenames", "a", "a/main.fbs")
    ours = written("a/main.fbs", comments=False, builtins=False, filenames_root="a")
    assert stored(ours) == stored(Path("main.bfbs").read_bytes())


def test_a_size_prefix_is_taken(flatc, write):
    flatc.run("-b", "--schema", "--size-prefixed", MONSTER)
    assert fbsgen.load("monster.bfbs").MonsterT().hp == 100


def test_what_flatc_drops_is_kept(write):
    write({"main.fbs": "table T { n: ulong = 18446744073709551615; }"})
    assert fbsgen.load(written("main.fbs")).TT().n == 2**64 - 1


def test_an_offset_that_does_not_fit_is_refused(write):
    write({"main.fbs": "struct S { a: [int:20000]; b: int; }"})
    with pytest.raises(fbsgen.SchemaError, match="main.fbs:1:28.* past byte 65535"):
        written("main.fbs")


def test_what_follows_without_built_in_attributes(write):
    write({"main.fbs": """
            enum Proven : ubyte (bit_flags) { A, B }
            enum Unproven : ubyte (bit_flags) { A, B }
            struct S (force_align: 16) { n: int; }
            table T {
              p: Proven; u: Unproven = B; k: string (key); s: string = "lost";
              v: [int] = []; nested: [ubyte] (nested_flatbuffer: "T");
            }"""})
    types = {t.name: t for t in compiled(written("main.fbs", builtins=False)).types}
    assert (types["Proven"].bit_flags, types["Unproven"].bit_flags) == (True, False)
    assert (types["S"].size, types["S"].alignment) == (16, 16)
    _, _, key, string, vector, nested = types["T"].fields
    assert key.key and key.required
    assert (string.default, vector.default) == (None, ())
    assert nested.is_bytes and nested.nested_root is None


def test_a_comment_in_another_encoding_is_read(flatc, write):
    write({"main.fbs": b"/// caf\xe9\ntable T {}"})
    [table] = compiled(flatc.binary_schema("main.fbs")).types
    assert table.doc == (" caf\ufffd",)


@pytest.mark.parametrize("kind", [bytes, bytearray, memoryview])
def test_load_takes_the_bytes(kind):
    data = fbsgen.load(MONSTER).MonsterT(name="Orc", hp=80).to_bytes()
    orc = fbsgen.load(kind(written(MONSTER))).Monster.verify(data)
    assert (orc.name, orc.hp) == ("Orc", 80)


def test_the_data_commands_take_one(run, write):
    write({"m.bfbs": written(MONSTER), "orc.json": '{name: "Orc", hp: 80}'})
    assert run("encode", "m.bfbs", "orc.json", "-o", "orc.bin")[0] == 0
    assert run("verify", "m.bfbs", "orc.bin")[0] == 0
    assert run("decode", "m.bfbs", "orc.bin") == run("decode", MONSTER, "orc.bin")
    assert json.loads(run("ir", "m.bfbs")[1]) == json.loads(run("ir", MONSTER)[1])


def test_it_is_generated_only_when_named(run, write, tmp_path):
    write({"in/m.bfbs": written(MONSTER), "in/other.fbs": "table T {}"})
    assert run("generate", "in", "-o", "out")[0] == 0
    assert not Path("out/m.py").exists()
    assert run("generate", "in", "in/m.bfbs", "-o", "out")[0] == 0
    assert import_package(tmp_path / "out")("m").MonsterT().hp == 100
    assert run("generate", "in", "in/m.bfbs", "-o", "out", "--check")[0] == 0


def test_flatc_mode_writes_the_same_as_from_text(run, write):
    write({"monster.bfbs": written(MONSTER)})
    for schema, folder in (("monster.bfbs", "binary"), (MONSTER, "text")):
        assert (
            run("flatc", "--python", "--gen-object-api", "-o", folder, schema)[0] == 0
        )
    module = "tutorial/Monster.py"
    assert Path("binary", module).read_text() == Path("text", module).read_text()


def test_breaking_compares_two(run, write):
    write({"old.fbs": "table T { n: int; }", "new.fbs": "table T { n: long; }"})
    write({"old/m.bfbs": written("old.fbs"), "m.bfbs": written("old.fbs")})
    commit_all()
    assert run("breaking", "m.bfbs", "--against", "old/m.bfbs") == (0, "", "")
    write({"m.bfbs": written("new.fbs")})
    for old in ("old/m.bfbs", "HEAD"):
        status, out, _ = run("breaking", "m.bfbs", "--against", old, "--format", "json")
        [finding] = json.loads(out)
        assert (status, finding["file"], finding["line"]) == (1, "m.bfbs", None)


def test_it_cannot_be_included(run, write):
    write({"m.bfbs": written(MONSTER), "main.fbs": 'include "m.bfbs"; table T {}'})
    status, _, err = run("ir", "main.fbs")
    assert status == 1
    assert err.startswith("main.fbs:1:9: error: a binary schema cannot be included")
