"""Which old field or member a new one is, and what matters about a deprecated one."""

import json

import pytest

TYPES = "table Cat { a:int; } table Dog { a:int; } union Pet { Cat, Dog } "
D = "(deprecated)"


@pytest.fixture
def rules(write, run):
    def between(old, new):
        write({"old.fbs": old, "new.fbs": new})
        arguments = "new.fbs", "--against", "old.fbs", "--format", "json"
        return {
            finding["rule"] for finding in json.loads(run("breaking", *arguments)[1])
        }

    return between


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (
            "table T { minX:int; maxX:int; }",
            "table T { origin:int; min_x:int; max_x:int; }",
            "field-moved field-renamed field-slot-reused",
        ),
        (
            "table T { minX:int; maxX:int; }",
            "table T { min_x:int; max_x:int; }",
            "field-renamed",
        ),
        (
            "table T { minX:int; maxX:int; }",
            "table T { max_x:int; }",
            "field-moved field-removed field-renamed",
        ),
        (
            "struct S { minX:int; maxX:int; }",
            "struct S { max_x:int; min_x:int; }",
            "field-moved field-renamed",
        ),
        (
            "table T { ab:int; a_b:int; }",
            "table T { Ab:int; A_b:int; }",
            "field-renamed",
        ),
        ("table T { ab:int; }", "table T { ab:int; a_b:int; }", ""),
        (
            "enum E : byte { DarkRed, Blue }",
            "enum E : byte { UNKNOWN, DARK_RED, BLUE }",
            "enum-value-changed",
        ),
        (
            "enum E : byte { DarkRed, Blue }",
            "enum E : byte { DARK_RED, BLUE }",
            "member-renamed",
        ),
        (
            "table A {} union U { myCat:A, myDog:A }",
            "table A {} union U { my_dog:A, my_cat:A }",
            "union-member-changed",
        ),
        (
            "table cat {} table dog {} root_type cat;",
            "table Cat {} table Dog {} root_type Dog;",
            "root-type-changed type-renamed",
        ),
        ("table cat {} root_type cat;", "table Cat {} root_type Cat;", "type-renamed"),
    ],
)
def test_case_and_underscores_make_no_other_name(rules, old, new, expected):
    assert rules(old, new) == set(expected.split())


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (f"x:int {D}; z:int;", f"x:string {D}; z:int;", ""),
        (f"x:int = 1 {D};", f"x:int = 2 {D};", ""),
        (f"x:int = null {D};", f"x:int {D};", ""),
        (f"x:Cat {D};", f"x:Dog {D};", ""),
        ("x:[ubyte] (deprecated, flexbuffer);", f"x:[ubyte] {D};", ""),
        (f"x:int {D}; y:bool {D};", f"y:bool {D}; x:int {D};", ""),
        (f"x:Pet {D}; z:int;", f"x:byte {D}; y:byte {D}; z:int;", ""),
        (f"x:byte {D}; y:byte {D}; z:int;", f"x:Pet {D}; z:int;", ""),
        (f"x:Pet {D}; z:int;", f"x:byte {D}; z:int;", "field-moved"),
        (f"x:Pet {D};", f"x:byte {D};", "field-removed"),
        (f"x:int {D};", f"x:Pet {D};", ""),
        (f"x:int {D};", "", "field-removed"),
        (f"x:int {D};", f"y:int; x:int {D};", "field-slot-reused"),
        (f"x:int {D};", "x:long;", "field-revived field-type-changed"),
        (f"x:int {D};", "x:int = 1;", "field-revived field-default-changed"),
        (f"oldX:int {D};", "old_x:int;", "field-revived field-renamed"),
        ("z:int;", f"x:int {D}; z:int;", "field-moved"),
    ],
)
def test_only_the_slot_of_a_deprecated_field_matters(rules, old, new, expected):
    old, new = (f"{TYPES} table T {{ {fields} }}" for fields in (old, new))
    assert rules(old, new) == set(expected.split())


@pytest.mark.parametrize(
    ("new", "other", "status"),
    [
        ("table N { a:int; } root_type N;", "table M { s:string; }", 0),
        ("table N { a:int; } root_type N;", "table N { s:string; }", 0),
        ("table N { a:long; } root_type N;", "table M { s:string; }", 1),
        ("table M { a:int; } table N { a:int; } root_type N;", "table M {}", 1),
    ],
)
def test_a_namesake_in_another_file_hides_no_rename(write, run, new, other, status):
    write({"old/a.fbs": "table M { a:int; } root_type M;", "new/a.fbs": new})
    write({"old/b.fbs": other, "new/b.fbs": other})
    assert run("breaking", "new", "--against", "old")[0] == status
