"""Waiver comments, for `lint` and for `breaking`, and the rule for renames."""

import json
from pathlib import Path

import pytest

from fbsgen.formatting import format_schema

pytestmark = pytest.mark.any_engine

CASE = "// fbsgen: ignore[field-case]"


@pytest.fixture
def lint(write, run):
    """The names that a schema's findings point at."""

    def names(text):
        write({"a.fbs": text})
        found = json.loads(run("lint", "a.fbs", "--format", "json")[1])
        return "".join(item["message"].split("'")[1][-1] for item in found)

    return names


@pytest.fixture
def breaking(write, run):
    """The status of a comparison, and the rule and kind of each finding."""

    def between(old, new, *flags):
        write({"old/a.fbs": old, "new/a.fbs": new})
        arguments = "new", "--against", "old", "--format", "json", *flags
        status, out, _ = run("breaking", *arguments)
        return status, [f"{item['rule']} {item['kind']}" for item in json.loads(out)]

    return between


@pytest.mark.parametrize(
    ("text", "left"),
    [
        (f"table T {{\n A: int; {CASE}\n B: int;\n}}", "B"),
        (f"table T {{\n {CASE}\n A: int;\n B: int;\n}}", "B"),
        (f"table T {{\n {CASE}\n\n // Note.\n /// Doc.\n A: int;\n B: int;\n}}", "B"),
        (f"table T {{\n /// Doc.\n {CASE}\n A: int;\n B: int;\n}}", "B"),
        (f"table T {{\n A:\n int; {CASE}\n B: int;\n}}", "B"),
        (
            f"{CASE}\n/// Doc.\ntable T {{\n A: int;\n B: int;\n}}\ntable U {{ C: int; }}",
            "C",
        ),
        (f"table T {{ A: int; B: int; }} {CASE}\ntable U {{ C: int; }}", "C"),
        (f"table T {{ {CASE}\n A: int;\n}}", "A"),
        (f"{CASE}\nnamespace n;\ntable T {{ A: int; }}", "A"),
        (f"table T {{\n A: int;\n {CASE}\n}}\ntable U {{ B: int; }}\n{CASE}", "AB"),
        (f"table t {{ A: int; }} {CASE}", "t"),
        ("table t { A: int; } //fbsgen:ignore[ type-case,field-case, ] why", ""),
        ("// fbsgen: ignore[type-case]\n" + CASE + "\ntable t { A: int; }", ""),
        ("table T { A: int; } // fbsgen: ignore[field-moved, field-case]", ""),
        (f"table T {{\n A: int; // Cents. {CASE}\n}}", ""),
        (f"table T {{\n // Old: int; {CASE}\n A: int;\n}}", "A"),
        (f"table T {{\n {CASE}\n A: int; B: int;\n}}", "B"),
        (f"{CASE}\ntable T {{\n A: int; }} table U {{ B: int; }}", "B"),
        (f"{CASE}\ntable T {{\n A: int; {CASE}\n B: int;\n}}", ""),
        (f"table T {{\n A: int;\n B: int; {CASE}\n C: int;\n}} {CASE}", ""),
        (f"// {CASE}\n// table Old {{}}\ntable T {{ A: int; }}", "A"),
        (f"/*\n{CASE}\ntable Old {{}}\n*/\ntable T {{ A: int; }}", "A"),
        ("table T { A: int; } // fbsgen : ignore [field-case]", ""),
        (f'table T {{ A: string = "{CASE}"; }}', "A"),
        ("// fbsgen: do not edit\n// fbsgen ignores this\ntable T { A: int; }", "A"),
    ],
)
def test_what_a_waiver_covers_before_and_after_formatting(lint, text, left):
    assert lint(text) == left
    assert lint(format_schema(text, Path("a.fbs"))) == left


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_waiver_in_a_file_from_windows(lint, encoding):
    text = f"{CASE}\r\ntable T {{ A: int; }}\r\ntable U {{ B: int; }}\r\n"
    assert lint(text.encode(encoding)) == "B"


@pytest.mark.parametrize("command", ["lint", "breaking --against old.fbs"])
@pytest.mark.parametrize(
    ("comment", "column", "expected"),
    [
        ("// fbsgen: ignore", 4, "names no rule"),
        ("// fbsgen: ignore[]", 4, "names no rule"),
        ("// fbsgen: ignore[ , ]", 4, "names no rule"),
        ("// fbsgen: ignore[field-case", 4, "write it as"),
        ("// fbsgen: ignore field-case", 4, "write it as"),
        ("// fbsgen ignore[field-case]", 4, "write it as"),
        ("// fbsgen: disable[field-case]", 4, "write it as"),
        ("// fbsgen: ignore[type-case, feild-case]", 30, "did you mean 'field-case'?"),
        ("/// fbsgen: ignore[field-case]", 5, "plain // comment"),
        ("/* fbsgen: ignore[field-case] */", 4, "plain // comment"),
    ],
)
def test_faulty_waiver(write, run, command, comment, column, expected):
    write({"a.fbs": f"\n{comment}\ntable T {{}}", "old.fbs": "table T {}"})
    status, out, err = run(*command.split(), "a.fbs")
    assert (status, out) == (1, "")
    assert err.startswith(f"a.fbs:2:{column}: error:") and expected in err


def test_breaking_passes_over_lint_rules_and_the_old_version_s_faults(breaking):
    assert breaking("table T {} // fbsgen: ignore[]", f"table T {{}} {CASE}") == (0, [])


@pytest.mark.parametrize(
    ("schema", "rule"),
    [
        ("table T {{\n {}: int; {}\n}}", "field-renamed"),
        ("struct S {{\n {}: int; {}\n}}", "field-renamed"),
        ("enum E : int {{\n {}, {}\n}}", "member-renamed"),
        ("table T {{}} union U {{\n {}: T, {}\n}}", "member-renamed"),
    ],
)
def test_rename_fails_unless_it_is_waived_or_only_respelt(breaking, schema, rule):
    old = schema.format("minX", "")
    assert breaking(old, schema.format("left", "")) == (1, [f"{rule} wire"])
    assert breaking(old, schema.format("left", f"// fbsgen: ignore[{rule}]")) == (0, [])
    assert breaking(old, schema.format("MIN_X", "")) == (0, [f"{rule} source"])
    assert breaking(old, schema.format("MIN_X", ""), "--source")[0] == 1


def test_rename_of_a_field_as_it_is_deprecated(breaking):
    old, new = "table T { hp: int; }", "table T { old_hp: int (deprecated); }"
    assert breaking(old, new) == (1, ["field-deprecated source", "field-renamed wire"])


def test_waived_rename_still_shows_another_change(breaking):
    new = "table T { b: long; } // fbsgen: ignore[field-renamed]"
    assert breaking("table T { a: int; }", new) == (1, ["field-type-changed wire"])


@pytest.mark.parametrize(
    ("schema", "removed", "rule"),
    [
        ("table T { a: int; @ }", "b: int;", "field-removed"),
        ("table T { a: int @; }", "(key)", "key-changed"),
        ("struct S { a: int; @ }", "b: int;", "struct-layout-changed"),
        ("enum E : int { A, @ C = 2 }", "B,", "enum-value-removed"),
        ("table T {} union U { T, @ }", "B: T", "union-member-removed"),
        ("table T {} rpc_service R { @ A(T): T; }", "B(T): T;", "rpc-removed"),
        ("table T {} @", "rpc_service R { A(T): T; }", "rpc-removed"),
        ("@ table T {}", "table Gone { n: int; }", "table-removed"),
        ("table T {} @", "enum Gone : int { A }", "type-removed"),
        ("table T {} @", "root_type T;", "root-type-changed"),
        (
            "table T {} root_type T; @",
            'file_identifier "ABCD";',
            "file-identifier-changed",
        ),
    ],
)
def test_waiver_stands_where_something_was_removed(breaking, schema, removed, rule):
    waiver = f"\n// fbsgen: ignore[{rule}]\n"
    other = "table Other {{ z: int; {} }}\n".format
    old = other("") + schema.replace("@", removed)
    assert breaking(old, other("") + schema.replace("@", waiver)) == (0, [])
    _, (finding,) = breaking(old, other(waiver) + schema.replace("@", ""))
    assert finding.startswith(rule)


def test_waiver_above_a_table_covers_its_removed_field(breaking):
    new = "// fbsgen: ignore[field-removed]\ntable T {}"
    assert breaking("table T { a: int; }", new) == (0, [])


def test_old_waiver_does_not_hide_a_removal_from_a_file_that_stays(breaking):
    old = "table T {}\n// fbsgen: ignore[table-removed] Draft\ntable U { a: int; }"
    assert breaking(old, "table T {}") == (1, ["table-removed wire"])


def test_rename_of_a_union_field_is_one_finding(breaking):
    schema = "table A {{}} union U {{ A }} table T {{\n {}: U; {}\n}}".format
    assert breaking(schema("u", ""), schema("v", "")) == (1, ["field-renamed wire"])
    waived = schema("v", "// fbsgen: ignore[field-renamed]")
    assert breaking(schema("u", ""), waived) == (0, [])


def test_waiver_for_renames_does_not_hide_a_swap(breaking):
    new = "table T { b: int; a: int; } // fbsgen: ignore[field-renamed]"
    assert breaking("table T { a: int; b: int; }", new) == (1, ["field-moved wire"] * 2)


def test_old_version_waives_the_removal_of_a_whole_file(write, breaking):
    write({"old/b.fbs": "// fbsgen: ignore[table-removed]\ntable B {}\ntable C {}"})
    assert breaking("table T {}", "table T {}") == (1, ["table-removed wire"])
