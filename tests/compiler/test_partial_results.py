"""What the frontend still knows of a faulty schema, read from files in memory."""

import os
from pathlib import Path

import pytest

from fbsgen import SchemaError, ir
from fbsgen.frontend.compiler import analyze, compile_files
from fbsgen.frontend.provider import Unsaved

FOLDER = Path(os.path.abspath("/nowhere"))
MAIN = FOLDER / "main.fbs"


class InMemory:
    def __init__(self, **texts):
        self.texts = {FOLDER / f"{name}.fbs": text for name, text in texts.items()}

    def read(self, path, limit):
        return self.texts[path].encode()[:limit]

    def is_file(self, path):
        return path in self.texts

    def real_path(self, path):
        return path

    def names_in(self, folder):
        return [path.name for path in self.texts if path.parent == folder]

    def name_of(self, path):
        return path.name


def analysis_of(main, **others):
    return analyze(MAIN, provider=InMemory(main=main, **others))


def outline(analysis):
    return {
        item.name: [
            part.name
            for part in (item.members if isinstance(item, ir.Enum) else item.fields)
        ]
        for item in analysis.schema.types()
    }


def test_sound_schema_gives_what_the_compiler_gives():
    files = InMemory(main='include "b.fbs"; table A { b:B; }', b="table B {}")
    analysis = analyze(MAIN, provider=files)
    assert analysis.schema == compile_files([MAIN], provider=files)
    assert not analysis.diagnostics
    assert list(analysis.trees) == [FOLDER / "b.fbs", MAIN]


def test_hint_comes_from_the_provider():
    (fault,) = analysis_of('include "comon.fbs";', common="table B {}").diagnostics
    assert (fault.file, fault.hint) == ("main.fbs", "did you mean 'common.fbs'?")


def test_declarations_around_a_syntax_error():
    text = "table A { a:int; b:= ; c:B; }\ntabel X {}\ntable B { d:"
    analysis = analysis_of(text)
    assert [fault.line for fault in analysis.diagnostics] == [1, 2, 3]
    assert outline(analysis) == {"A": ["a", "c"], "B": []}
    broken = analysis.trees[MAIN].statements[1].span
    assert text[broken.start : broken.end] == "\ntabel X {}\n"


@pytest.mark.parametrize("rest", ["b:" + "[" * 70, "?;" * 60])
def test_declarations_before_the_parser_gives_up(rest):
    files = InMemory(main="enum E : byte { X = 999, Y = 0 } table A { a:E; " + rest)
    analysis = analyze(MAIN, provider=files)
    assert outline(analysis) == {"E": ["Y"], "A": ["a"]}
    assert "999" in analysis.diagnostics[0].message
    with pytest.raises(SchemaError) as caught:
        compile_files([MAIN], provider=files)
    assert list(caught.value.diagnostics) == analysis.diagnostics[1:]


def test_what_resolves_despite_other_faults():
    main = """\
include "b.fbs";
struct Bad { s:string; }
table A { x:Unknown; b:[B]; n:byte = 999; bad:Bad; }
table Gap { p:int (id: 1); }
table Sound { a:A; n:int = 3; }
root_type A;
"""
    analysis = analysis_of(main, b="table B {}")
    assert [fault.line for fault in analysis.diagnostics] == [2, 3, 3, 4]
    assert outline(analysis) == {
        "B": [],
        "A": ["b", "bad"],
        "Gap": ["p"],
        "Sound": ["a", "n"],
    }
    file = analysis.schema.files[MAIN]
    assert [[f.id for f in table.fields] for table in file.types] == [
        [-1, -1],
        [1],
        [0, 1],
    ]
    assert file.root_type.name == "A"
    uses = {(n.text, n.span.line, to.file.name) for n, to in analysis.targets.items()}
    assert uses == {
        ("B", 3, "b.fbs"),
        ("Bad", 3, "main.fbs"),
        ("A", 5, "main.fbs"),
        ("A", 6, "main.fbs"),
    }


def test_diagnostic_has_its_span():
    text = "table A { x:Unknown; }"
    (fault,) = analysis_of(text).diagnostics
    assert text[fault.span.start : fault.span.end] == "Unknown"


def test_a_default_that_names_a_faulty_union_member_is_no_second_error():
    text = 'table A {} union U { A, B: int } table T { n: int = "U.B"; }'
    [error] = analysis_of(text).diagnostics
    assert error.message == "a union can only hold tables, structs and strings"


def test_unsaved_files_hide_and_join_those_on_disk(tmp_path):
    main, saved, new = (tmp_path / f"{name}.fbs" for name in ("main", "saved", "new"))
    main.write_text("table Old {}")
    saved.write_text("table Saved {}")
    text = b'include "saved.fbs"; include "new.fbs"; table Main {}'
    schema = compile_files([main], provider=Unsaved({main: text, new: b"table New {}"}))
    assert [item.name for item in schema.types()] == ["Saved", "New", "Main"]
