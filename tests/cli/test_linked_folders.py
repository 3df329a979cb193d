"""A folder that is searched for schemas may hold symbolic links to others."""

from pathlib import Path

import pytest


@pytest.mark.parametrize(
    ("links", "paths", "expected"),
    [
        ({"s/x": "../lib"}, "s", "x/c"),
        ({"s/y": "../lib", "s/x": "y"}, "s", "x/c"),
        ({"s/x": "../lib", "lib/back": "../s", "lib/self": "."}, "s", "x/c"),
        ({"s/x": "../lib"}, "s --exclude x", ""),
        ({"s/x": "../lib"}, "s lib", "c"),
        ({"s/up": "..", "s/first": "sub", "s/loop": "loop", "s/x": "gone"}, "s", ""),
    ],
)
def test_each_schema_is_generated_once(write, run, links, paths, expected):
    write({"s/a.fbs": "table A {}", "s/sub/b.fbs": "table B {}"})
    write({"lib/c.fbs": "table C {}"})
    for link, target in links.items():
        Path(link).symlink_to(target)
    command = "generate", *paths.split(), "-o", "gen", "--support", "generated"
    assert run(*command) == (0, "", "")
    modules = {path.as_posix() for path in Path("gen").rglob("[!_]*.py")}
    assert modules == {f"gen/{name}.py" for name in ("a", "sub/b", *expected.split())}
