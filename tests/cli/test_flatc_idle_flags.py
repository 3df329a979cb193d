"""The flags that flatc mode accepts without effect have none in flatc either."""

import subprocess

import pytest

from fbsgen.cli.flatc.flags import IDLE_SETTINGS, IDLE_SWITCHES, IDLE_TOGGLES

FILES = {
    "lib/part.fbs": """
        namespace lib.deep;
        enum Color:ubyte { Red, DarkBlue } enum Bits:ubyte (bit_flags) { A, B }
        struct Pair { a:byte; b:[long:2]; }
        table Part { n:int = 1; key_name:string (key); }
        union Some { Part }""",
    "main.fbs": """
        include "lib/part.fbs"; namespace app; attribute "mine";
        table Leaf { n:int; }
        union Any { lib.deep.Part, Leaf, Other:Leaf }
        /// The top.
        table Top (mine: "1") {
          name:string; none:string; no_items:[int]; hit_points:short = 3;
          color:lib.deep.Color; bits:lib.deep.Bits; any:Any; some:lib.deep.Some;
          pair:lib.deep.Pair; parts:[lib.deep.Part];
          old:int (deprecated); inner:[ubyte] (nested_flatbuffer: "Leaf");
          flex:[ubyte] (flexbuffer); empty:string; empties:[string];
        }
        rpc_service Store { Get(Top):Leaf (streaming: "server"); }
        root_type Top; file_identifier "TOPS";""",
    "top.json": """{
        name: "é", hit_points: 3, color: DarkBlue, bits: "A B", any_type: 1,
        any: { key_name: "k" }, some_type: "Part", some: { key_name: "" },
        pair: { a: 1, b: [2, 3] }, parts: [{ key_name: "b" }, { key_name: "a" }],
        inner: { n: 2 }, flex: { a: [1] }, empty: "", empties: [] }""",
}
OBJECTS = "--python --gen-object-api --gen-compare --python-typing"
COMMANDS = [
    "--python main.fbs",
    f"{OBJECTS} main.fbs",
    f"{OBJECTS} --gen-all --python-no-type-prefix-suffix main.fbs",
    f"{OBJECTS} --gen-onefile main.fbs",
    f"{OBJECTS} --gen-onefile --gen-all main.fbs",
    f"{OBJECTS} --grpc --grpc-python-typed-handlers main.fbs",
    "--binary --json main.fbs top.json",
    "--json --strict-json --defaults-json main.fbs -- top.bin",
    "--binary --schema --bfbs-comments --bfbs-builtins main.fbs",
    "--jsonschema main.fbs",
]
# flatc takes only certain words for these.
VALUES = {"--cpp-field-case-style": "upper", "--proto-id-gap": "error"}
FLAGS = [
    *([flag] for flag in IDLE_SWITCHES.split()),
    *([flag, VALUES.get(flag, "other")] for flag in IDLE_SETTINGS.split()),
    *([f"--{no}{flag}"] for flag in IDLE_TOGGLES for no in ("", "no-")),
]


@pytest.mark.parametrize("command", COMMANDS)
def test_an_idle_flag_changes_nothing_that_flatc_writes(command, flatc, tmp_path):
    (tmp_path / "lib").mkdir()
    for name, text in FILES.items():
        (tmp_path / name).write_text(text, "utf-8")
    subprocess.run([flatc.path, "-b", "main.fbs", "top.json"], cwd=tmp_path, check=True)

    def written(flag):
        out = tmp_path / "out" / "".join(flag or ["plain"])
        words = [flatc.path, *flag, "-o", f"{out}/", *command.split()]
        subprocess.run(words, cwd=tmp_path, check=True)
        files = (path for path in out.rglob("*") if path.is_file())
        return {path.relative_to(out): path.read_bytes() for path in files}

    plain = written([])
    assert plain
    flags = FLAGS.copy()
    if "--gen-object-api" not in command:
        flags.remove(["--cs-gen-json-serializer"])  # flatc refuses it.
    if "--json " in command:
        flags.remove(["--bfbs-gen-embed"])  # flatc loses the data, and fails.
    assert [flag for flag in flags if written(flag) != plain] == []
