"""`exclude`, `--config`, and where includes are looked for."""

from pathlib import Path

import pytest
from helpers.git import commit_all
from helpers.packages import tree

import fbsgen

CONFIG = '[tool.fbsgen]\nschemas = ["schemas"]\noutput = "gen"\n'
SCHEMAS = {"schemas/a.fbs": "table A { x:int; }", "schemas/drafts/new.fbs": "table {"}
GLOBS = [
    "schemas/drafts/*",
    "schemas/drafts",
    "./schemas/drafts/",
    "schemas/../schemas/drafts/new.fbs",
    "schemas/**/drafts/**/*.fbs",
    "*/drafts/*",
    "**/new.fbs",
    "drafts",
    "n*.fbs",
]


@pytest.mark.parametrize("glob", GLOBS)
def test_exclude_leaves_a_broken_draft_out(write, run, glob):
    write(SCHEMAS)
    assert run("generate", "schemas")[0] == 1
    assert run("generate", "schemas", "--exclude", glob) == (0, "", "")
    fbsgen.generate("schemas", "called", exclude=glob)
    assert "a.py" in tree("generated") and tree("called") == tree("generated")


@pytest.mark.parametrize("glob", GLOBS)
def test_breaking_excludes_in_the_old_folder_too(write, run, glob):
    write(SCHEMAS | {"old/a.fbs": "table A { x:long; }", "old/drafts/new.fbs": "{"})
    status, out, err = run("breaking", "schemas", "--against", "old", "--exclude", glob)
    assert (status, err) == (1, "") and "A.x" in out


def test_an_excluded_schema_can_be_included_or_named(write, run):
    write({"s/a.fbs": 'include "x/b.fbs";', "s/x/b.fbs": "table B {}"})
    write({"s/x/c.fbs": "table C {}", "s/x/d.fbs": "table D {}"})
    assert run("generate", "s", "s/x/c.fbs", "--exclude", "s/x/*")[0] == 0
    assert tree("generated/x").keys() & {"b.py", "c.py", "d.py"} == {"b.py", "c.py"}


def test_excluding_everything_is_an_error(write, run):
    write(SCHEMAS)
    status, _, err = run("generate", "schemas", "--exclude", "*.fbs")
    assert status == 1 and "no .fbs file that is not excluded" in err


def test_config_names_another_file_and_paths_count_from_it(write, run):
    config = CONFIG + 'exclude = ["schemas/drafts/*"]\n'
    write({f"a[1]/{name}": text for name, text in SCHEMAS.items()})
    write({"a[1]/pyproject.toml": config, "pyproject.toml": CONFIG})
    assert run("generate", "--config", "a[1]/pyproject.toml") == (0, "", "")
    assert Path("a[1]/gen/a.py").exists()


def test_breaking_takes_targets_and_ignored_rules_from_config(write, run):
    write({"p/schemas/a.fbs": "table A {}", "old/a.fbs": "table A { x:int; }"})
    write({"p/pyproject.toml": CONFIG})
    command = ("breaking", "--config", "p/pyproject.toml", "--against", "old")
    assert "field-removed" in run(*command)[1]
    ignore = '[tool.fbsgen.breaking]\nignore = ["field-removed"]'
    write({"p/pyproject.toml": CONFIG + ignore})
    assert run(*command) == (0, "", "")


@pytest.mark.parametrize("paths", [[], ["schemas/a.fbs"]])
def test_a_missing_config_is_an_error(write, run, paths):
    write(SCHEMAS | {"pyproject.toml": CONFIG})
    status, _, err = run("generate", *paths, "--config", "none.toml")
    assert status == 1 and err.startswith("none.toml: error: cannot read")


def test_folder_arguments_are_searched_for_includes(write, run):
    user = 'include "geo/a.fbs"; table B { a:A; }'
    write({"p/geo/a.fbs": "table A {}", "p/map/b.fbs": user})
    write({"old/geo/a.fbs": "table A { x:int; }", "old/map/b.fbs": user})
    assert run("generate", "p") == (0, "", "")
    assert "field-removed" in run("breaking", "p", "--against", "old")[1]


def test_folder_arguments_are_searched_last(write, run):
    write({"p/c.fbs": "table Far {}", "p/m/c.fbs": "table Near {}"})
    write({"p/m/a.fbs": 'include "sub/b.fbs";'})
    write({"p/m/sub/b.fbs": 'include "c.fbs"; table B { n:Near; }'})
    assert run("generate", "p") == (0, "", "")


@pytest.mark.parametrize("command", [["generate"], ["ir"], ["flatc", "--python"]])
def test_hint_at_the_parent_folder_that_has_an_include(write, run, command):
    write({"p/geo/a.fbs": "table A {}", "p/map/geo_a.fbs": "table Other {}"})
    write({"p/map/b.fbs": 'include "geo/a.fbs"; table B { a:A; }'})
    assert "hint: -I p would find 'p/geo/a.fbs'" in run(*command, "p/map/b.fbs")[2]
    assert run(*command, "p/map/b.fbs", "-I", "p")[0] == 0


def test_a_misspelt_include_is_compared_with_the_files_in_its_folder(write, run):
    write({"geo/point.fbs": "table A {}", "paint.fbs": "table B {}"})
    write({"b.fbs": 'include "geo/piont.fbs";'})
    assert "did you mean 'geo/point.fbs'?" in run("generate", "b.fbs")[2]


@pytest.mark.parametrize(
    ("path", "includer", "include"),
    [
        ("p/ui/bar.fbs", "bar.fbs", "../props/bar.fbs"),
        ("p/ui", "bar/x.fbs", "../../props/bar.fbs"),
    ],
)
def test_hint_at_the_common_folder_of_a_clash(write, run, path, includer, include):
    write(
        {f"p/ui/{includer}": f'include "{include}";', "p/props/bar.fbs": "table A {}"}
    )
    assert "name their common folder, 'p'," in run("generate", path)[2]
    assert run("generate", "p")[0] == 0


@pytest.mark.parametrize("names", [("a-b", "a_b"), ("a-b/c", "a_b/c"), ("a", "a/b")])
def test_no_such_hint_where_the_common_folder_would_not_help(write, run, names):
    write({f"p/{name}.fbs": f"table T{n} {{}}" for n, name in enumerate(names)})
    assert "hint: rename one of them" in run("generate", "p")[2]


def test_a_revision_is_searched_as_the_working_tree_is(write, run):
    write(
        SCHEMAS | {"pyproject.toml": CONFIG, "schemas/geo/g.fbs": "table G { x:int; }"}
    )
    write({"schemas/map/m.fbs": 'include "geo/g.fbs"; table M { g:G; }'})
    commit_all()
    write({"pyproject.toml": CONFIG + 'exclude = ["schemas/drafts/*"]'})
    assert run("breaking", "--against", "HEAD") == (0, "", "")
    write({"schemas/geo/g.fbs": "table G {}"})
    for paths in ([], ["schemas", "--exclude", "schemas/drafts"]):
        assert "field-removed" in run("breaking", *paths, "--against", "HEAD")[1]
