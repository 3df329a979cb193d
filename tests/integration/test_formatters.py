"""However a project sets up black or ruff, they leave generated files alone."""

import random
import sys
from pathlib import Path

import pytest
from helpers.random_schemas import RandomSchema
from helpers.tools import check, need_module

STYLE = 'indent-width = 2\n[format]\nquote-style = "single"\npreview = true'
RUFF = {
    "length": {"pyproject.toml": "[tool.ruff]\nline-length = 100"},
    "style": {"ruff.toml": f'target-version = "py314"\n{STYLE}'},
    "tabs": {".ruff.toml": 'line-length = 50\n[format]\nindent-style = "tab"'},
    "unlike black": {
        "pyproject.toml": "[tool.black]\nline-length = 120\n[tool.ruff]\nline-length = 79"
    },
}


@pytest.fixture
def generate(write, run):
    service = "/// 'Quoted'\ntable Q {} rpc_service Calls { Get(Q):Q; }"
    schema = RandomSchema(random.Random(1), "n", long_names=True).text
    write({"a.fbs": schema, "b.fbs": service})
    flatc = "flatc b.fbs --python --gen-object-api --python-typing --grpc"

    def generate_every_kind_of_file():
        for line in (
            "generate a.fbs b.fbs -o out/own",
            "generate b.fbs -o out/borrowing --support out.own",
            f"{flatc} -o out/flatc",
            f"{flatc} -o out/onefile --gen-onefile",
        ):
            assert run(*line.split()) == (0, "", "")

    return generate_every_kind_of_file


@pytest.mark.parametrize("settings", RUFF)
def test_ruff_format_changes_nothing(write, generate, settings):
    need_module("ruff")
    write(RUFF[settings])
    generate()
    check(sys.executable, "-m", "ruff", "format", "--no-cache", "--diff", "out")


def test_black_changes_nothing_under_flags_that_no_config_shows(generate):
    generate()
    flags = "--line-length=60", "--skip-magic-trailing-comma", "--preview", "--fast"
    # Black is slow, and all files of the support begin alike.
    paths = [p for p in Path("out").rglob("*.py*") if "fbs_support" not in p.parts[:-2]]
    check(sys.executable, "-m", "black", "--check", "--diff", *flags, *paths)
