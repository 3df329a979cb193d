import random
import sys
from pathlib import Path

import pytest
from helpers.formatting import assert_black_layout
from helpers.packages import tree
from helpers.random_schemas import RandomSchema
from helpers.tools import check

CONFIG = '[tool.fbsgen]\nschemas = ["schemas"]\noutput = "app/wire"\n'


def test_nearest_config_with_paths_relative_to_it(write, run, monkeypatch):
    write(
        {
            "pyproject.toml": "\ufeff"
            + (CONFIG + 'include = ["lib"]').replace("\n", "\r\n"),
            "schemas/a.fbs": 'include "b.fbs"; table A { b:B; }',
            "lib/b.fbs": "table B {}",
        }
    )
    monkeypatch.chdir("lib")
    assert run("generate") == (0, "", "")
    assert {"a.py", "b.py"} < tree("../app/wire").keys()


def test_several_targets_stand_or_fall_together(write, run):
    target = '[[tool.fbsgen.targets]]\nschemas = ["{0}.fbs"]\noutput = "{0}"\n'.format
    write(
        {
            "pyproject.toml": target("a") + target("b"),
            "a.fbs": "table A {}",
            "b.fbs": "{",
        }
    )
    assert run("generate")[0] == 1 and not Path("a").exists()
    write({"b.fbs": "table A {}"})
    assert (
        run("generate")[0] == 0 and Path("a/a.py").exists() and Path("b/b.py").exists()
    )
    assert run("generate", "-o", "one")[0] == 2


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        (CONFIG + 'includes = ["x"]', 4, "did you mean 'include'?"),
        (CONFIG + "[[tool.fbsgen.targets]]\noutptu = 'x'", 5, "did you mean 'output'?"),
        (CONFIG.replace('["schemas"]', '"schemas"'), 2, 'schemas = ["schemas"]'),
        (CONFIG.replace('"app/wire"', "3"), 3, "needs 'output'"),
        ("[tool.fbsgen]\noutput = 'x'", 1, "needs 'schemas'"),
        (CONFIG + "targets = 3", 4, "[[tool.fbsgen.targets]]"),
        (
            CONFIG + CONFIG.replace("[tool.fbsgen]", "[[tool.fbsgen.targets]]"),
            3,
            "same output",
        ),
        (
            CONFIG + "[tool.fbsgen.breaking]\nignore = ['feld-moved']",
            5,
            "'field-moved'?",
        ),
        (CONFIG + "[tool.black]\nline-length = 'wide'", 5, "positive integer"),
        (CONFIG + "include = [,]", 4, "invalid TOML"),
    ],
)
def test_fault_in_the_config(write, run, text, line, message):
    write({"pyproject.toml": text, "schemas/a.fbs": "table A {}"})
    status, _, err = run("generate")
    assert status == 1 and err.startswith(f"pyproject.toml:{line}:") and message in err


def test_no_path_and_no_config(write, run):
    write({"pyproject.toml": "[project]\nname = 'x'"})
    status, _, err = run("generate")
    assert status == 2 and "[tool.fbsgen]" in err


@pytest.mark.parametrize("length", [40, 79, 120])
@pytest.mark.slow
def test_output_is_stable_under_the_project_s_black(write, run, length):
    write(
        {
            "pyproject.toml": f"{CONFIG}[tool.black]\nline-length = {length}",
            "schemas/a.fbs": RandomSchema(random.Random(length), "n").text,
            "schemas/b.fbs": f"/// {'x' * (length - 8)}\ntable {'B' * 30} {{}}",
        }
    )
    assert run("generate")[0] == run("generate", "--check")[0] == 0
    check(sys.executable, "-m", "black", "--check", "--diff", "--fast", "app")
    assert_black_layout(Path("app/wire").glob("*.py"), length)
