"""`fbsgen lint`: each rule, the settings, and which files get findings."""

import json
import re
from pathlib import Path

import pytest
from helpers.tools import REPOSITORY

from fbsgen.breaking.rules import RULES as BREAKING_RULES
from fbsgen.frontend.compiler import analyze
from fbsgen.lint.checking import lint_project
from fbsgen.lint.file_rules import FILE_RULES
from fbsgen.lint.files import FileSet
from fbsgen.lint.project_rules import PROJECT_RULES, Project
from fbsgen.lint.rules import RULES, LintSettings

pytestmark = pytest.mark.any_engine

EVERY_RULE = LintSettings(select=frozenset(RULES))
ROOT = 'table {0} {{}}\nroot_type {0};\nfile_identifier "SAME";'
TWO_TARGETS = """
[[tool.fbsgen.targets]]
schemas = ["one", "both"]
output = "out1"
[[tool.fbsgen.targets]]
schemas = ["two", "both"]
output = "out2"
"""


def by_every_rule(analysis):
    files = FileSet()
    files.add(analysis)
    return lint_project(Project([files], frozenset([analysis.unit.entry])), EVERY_RULE)


@pytest.fixture
def lint(write, run):
    """Writes files and gives each finding as "file:line rule", or "fault" for the rule."""

    def findings(files, *arguments):
        write(files)
        status, out, _ = run("lint", "--format", "json", *arguments)
        found = json.loads(out)
        assert status == bool(found)
        return [
            f"{Path(f['file']).as_posix()}:{f['line']} {f['rule'] or 'fault'}"
            for f in found
        ]

    return findings


# A rule, a schema, and a part of the finding's text, if there is to be one.
CASES = [
    ("enum-nearly-full", "enum E : ubyte { A = 229 }", None),
    ("enum-nearly-full", "enum E : ubyte { A = 230 }", "25 numbers of 'ubyte'"),
    ("enum-nearly-full", "enum E : byte { A = 101 }", None),
    ("enum-nearly-full", "enum E : byte { A = 126, B = -5 }", "1 number of 'byte'"),
    ("enum-nearly-full", "enum E : long { A = 0x7FFFFFFFFFFFFFFF }", "renumber"),
    ("enum-nearly-full", "enum E : ubyte (bit_flags) { A = 5 }", None),
    ("enum-nearly-full", "enum E : ubyte (bit_flags) { A = 6 }", "1 bit of"),
    ("enum-nearly-full", "enum E : byte (bit_flags) { A = 6 }", "no bits of"),
    ("enum-nearly-full", "table T {} union U { T = 250 }", "left above 'T'"),
    ("enum-nearly-full", "table T {} union U : int { T = 250 }", None),
    ("field-case", "table T { maxHP: int; }", "call it 'max_hp'"),
    ("field-case", "struct S { X: int; }", "call it 'x'"),
    ("field-case", "table T { from_: int; _pad0: int; x_2d: int; }", None),
    ("field-case", "table T { oldName: int (deprecated); }", None),
    ("type-case", "table price_list {}", "call it 'PriceList'"),
    ("type-case", "enum OP_CODE : int { a }", "call it 'OpCode'"),
    ("type-case", "table _3d {}", "start it with a capital"),
    ("type-case", "table T {} rpc_service shop { buy(T): T; }", "call it 'Shop'"),
    ("type-case", "table UUID {} table Conv2D {} table Struct_ {}", None),
    ("explicit-ids", "table T { a: int; b: int; }", "the fields of 'T'"),
    (
        "explicit-ids",
        "table T { a: int (id: 0); } table U {} struct S { a: int; }",
        None,
    ),
    ("missing-doc", "// Plain.\nenum E : int { A }", "'E' has no doc"),
    ("missing-doc", "/// T.\ntable T {\n///\na: int; }", "'T.a' has no doc"),
    ("missing-doc", "/// T.\ntable T {}\n/// S.\nrpc_service S { C(T): T; }", "'S.C'"),
    ("missing-doc", "/// T.\ntable T { a: int (deprecated); }", None),
    ("struct-padding", "struct S { a: byte; b: int; }", "3 of the 8 bytes"),
    ("struct-padding", "struct S { a: long; b: [short:3]; }", "2 of the 16 bytes"),
    ("struct-padding", "struct P { x: int; } struct S { a: bool; p: [P:2]; }", "3 of"),
    ("struct-padding", "struct S (force_align: 16) { a: int; }", None),
    ("struct-padding", "struct S { a: int; b: short; c: [byte:2]; }", None),
    ("required-field", "table T { a: string (required); }", "'T.a' is required"),
    ("required-field", "table T { a: string (key, required); }", None),
    ("missing-identifier", "table T {} root_type T;", "'T' has no file identifier"),
    ("missing-identifier", 'table T {} root_type T; file_identifier "ABCD";', None),
    ("missing-identifier", "table T {}", None),
]


@pytest.mark.parametrize(("rule", "schema", "expected"), CASES)
def test_rule_of_one_file(write, tmp_path, rule, schema, expected):
    write({"a.fbs": schema})
    analysis = analyze(tmp_path / "a.fbs")
    assert not analysis.diagnostics
    found = [str(f) for f in by_every_rule(analysis) if f.rule.id == rule]
    assert [expected in text for text in found] == ([True] if expected else [])


def test_every_rule_has_a_check_and_a_line_in_the_reference():
    page = (REPOSITORY / "docs/reference/lint-rules.md").read_text()
    rows = re.findall(
        r"^\| `([a-z-]+)` \| (yes|no) \| .+ \| .+ \|$", page, re.MULTILINE
    )
    defaults = LintSettings().enabled
    assert rows == [(rule, "yes" if rule in defaults else "no") for rule in RULES]
    assert sorted([*FILE_RULES, *PROJECT_RULES]) == sorted(RULES)
    assert {rule for rule, *_ in CASES} == FILE_RULES.keys()
    assert RULES.keys().isdisjoint(BREAKING_RULES)


def test_select_adds_rules_and_ignore_wins(lint):
    files = {"a.fbs": "table t {\n A: string (required); }"}
    assert lint(files, "a.fbs") == ["a.fbs:1 type-case", "a.fbs:2 field-case"]
    config = """[tool.fbsgen.lint]
    select = ["required-field", "missing-doc"]
    ignore = ["field-case", "missing-doc"]"""
    found = lint({"pyproject.toml": config}, "a.fbs")
    assert found == ["a.fbs:1 type-case", "a.fbs:2 required-field"]


@pytest.mark.parametrize(
    ("setting", "expected"),
    [
        ('select = ["missing-docs"]', "did you mean 'missing-doc'?"),
        ('ignore = ["feild-case"]', "did you mean 'field-case'?"),
        ('ignore = ["field-moved"]', "a rule of [tool.fbsgen.breaking]"),
        ('select = "missing-doc"', "must be a list of strings"),
        ("selct = []", "did you mean 'select'?"),
    ],
)
def test_faulty_settings(write, run, setting, expected):
    write({"a.fbs": "", "pyproject.toml": f"[tool.fbsgen.lint]\n{setting}"})
    status, out, err = run("lint", "a.fbs")
    assert (status, out) == (1, "")
    assert err.startswith("pyproject.toml:2:") and expected in err


def test_only_chosen_files_get_findings(lint):
    theirs = "table {} {{ Bad: int; }} // fbsgen: ignore[]"
    files = {
        "s/a.fbs": 'include "t.fbs"; include "ext/e.fbs";\ntable A { Bad: t; b: e; }',
        "third/t.fbs": theirs.format("t"),
        "s/ext/e.fbs": theirs.format("e"),
        "s/draft.fbs": theirs.format("d"),
    }
    flags = "-I", "third", "--extern", "s/ext=ext", "--exclude", "draft.fbs"
    assert lint(files, "s", *flags) == ["s/a.fbs:2 field-case"]


@pytest.mark.parametrize("paths", ["a.fbs b.fbs c.fbs", "c.fbs b.fbs a.fbs", "."])
def test_duplicates_among_files_that_never_meet(lint, paths):
    files = {
        "a.fbs": ROOT.format("A"),
        "b.fbs": ROOT.format("B"),
        "c.fbs": ROOT.format("A") + "\nnamespace other; table B {}",
    }
    found = lint(files, *paths.split())
    assert found == ["b.fbs:3 duplicate-identifier", "c.fbs:1 duplicate-type"]


def test_a_clash_with_an_included_file_is_reported_in_the_chosen_one(lint):
    files = {
        "s/a.fbs": ROOT.format("A") + "\ntable Z {}",
        "s/b.fbs": 'include "../z.fbs"; table B { z: Z; }',
        "z.fbs": ROOT.format("Z"),
    }
    found = lint(files, "s")
    assert found == ["s/a.fbs:3 duplicate-identifier", "s/a.fbs:4 duplicate-type"]


def test_targets_share_identifiers_but_not_names(lint):
    files = {
        "pyproject.toml": TWO_TARGETS,
        "one/a.fbs": ROOT.format("A") + "\ntable Item {}",
        "two/b.fbs": ROOT.format("B") + "\ntable Item {}",
        "both/c.fbs": "table lower {}",
    }
    assert lint(files) == ["both/c.fbs:1 type-case", "two/b.fbs:3 duplicate-identifier"]


def test_faults_and_findings_come_together(lint):
    files = {"a.fbs": "table A {\n x: Nope;\n Y: int; }", "b.fbs": "table b {}"}
    found = lint(files, ".")
    assert found == ["a.fbs:2 fault", "a.fbs:3 field-case", "b.fbs:1 type-case"]


@pytest.mark.parametrize("order", ["ab", "ba"])
@pytest.mark.parametrize(
    ("declaration", "use"),
    [("table A {}", "table B { a: A; b: A; }"), ('attribute "u";', "table B (u) {}")],
)
def test_missing_include(lint, order, declaration, use):
    includes = "".join(f'include "{name}.fbs";' for name in order)
    files = {"a.fbs": declaration, "b.fbs": f"\n{use}", "all.fbs": includes}
    # An attribute, unlike a table, must be declared before its use.
    faults = ["b.fbs:2 fault"] * (order == "ba" and "attribute" in declaration)
    assert lint(files, ".") == [*faults, "b.fbs:2 missing-include"]
    assert lint({"b.fbs": f'include "a.fbs"; {use}'}, ".") == []


def test_missing_include_of_a_file_that_nothing_includes(write, run):
    write(
        {"a.fbs": "namespace n; table A {}", "b.fbs": "namespace n; table B { a: A; }"}
    )
    status, out, err = run("lint", ".")
    assert status == 1 and "unknown type 'A'" in err
    assert "the type 'n.A' is in a.fbs, which this file does not include" in out


def test_a_copy_of_a_file_counts_as_that_file_for_includes(lint):
    files = {f"{folder}/c.fbs": "table C {}" for folder in "xy"}
    files["x/a.fbs"] = 'include "c.fbs"; table A { c: C; }'
    files["y/b.fbs"] = 'include "c.fbs"; include "../x/a.fbs"; table B { c: C; a: A; }'
    assert lint(files, ".") == ["y/c.fbs:1 duplicate-type"]


def test_every_rule_copes_with_what_is_left_of_a_faulty_schema(write, tmp_path):
    schema = """include "b.fbs"; attribute "u"; enum E : byte (bit_flags) { A, B = 6 }
    struct S { e: E; p: [P:2]; } union U { t, X: P } // fbsgen: ignore[type-case]
    table t (u) { Aa: int = "E.A"; u: U; s: [ubyte] (nested_flatbuffer: "t"); }
    rpc_service R { C(t): t; } root_type t; file_identifier "ABCD";"""
    write({"b.fbs": "struct P { x: int; }"})
    for word in re.finditer(r"\w+|[{};]", schema):
        write({"a.fbs": schema[: word.start()] + schema[word.end() :]})
        found = by_every_rule(analyze(tmp_path / "a.fbs"))
        assert all(item.file == "a.fbs" and item.line for item in found)


def test_own_schemas_pass(run, monkeypatch):
    monkeypatch.chdir(REPOSITORY)
    assert run("lint", "schemas", "benchmarks", "fbsgen/reflection") == (0, "", "")
