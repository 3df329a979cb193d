"""Runs the `sh` and `python` blocks of each page, in order, in a scratch project."""

import os
import re
import shutil
import sys
from pathlib import Path

import pytest
from helpers import corpus as real
from helpers.tools import REPOSITORY, check, find_corpus, need_module
from helpers.values import without_deprecated

PAGES = [REPOSITORY / "README.md", *sorted(REPOSITORY.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def run_page(page, folder):
    for name in ("schemas", "generated"):
        shutil.copytree(REPOSITORY / name, folder / name)
    steps = []
    for language, code in BLOCK.findall(page.read_text()):
        if language == "python":
            for module in re.findall(
                r"^import (numpy|pandas|polars|pyarrow|duckdb|mcap|grpc)",
                code,
                re.MULTILINE,
            ):
                need_module(module)
            steps.append(code)
        elif language == "sh":
            steps.append(f"subprocess.run(['bash', '-ec', {code!r}], check=True)")
        if "mindspore-lite" in code and not (folder / "mindspore-lite").exists():
            (folder / "mindspore-lite").symlink_to(find_corpus() / "mindspore-lite")
    (folder / "page.py").write_text("\n".join(["import subprocess", *steps]))
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    check(sys.executable, "page.py", cwd=folder, env=os.environ | {"PATH": path})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run_and_links_lead_somewhere(page, tmp_path):
    for link in re.findall(r"\]\((?!https:)([^)#]+)", page.read_text()):
        assert (page.parent / link).exists(), link
    assert page.name == "README.md" or f"docs/{page.name}" in PAGES[0].read_text()
    run_page(page, tmp_path)


def test_flatc_sees_only_the_documented_edit(corpus, flatc, tmp_path):
    run_page(REPOSITORY / "docs" / "editing.md", tmp_path)
    model = next(item for item in real.BUFFERS if "lenet_tod_infer" in str(item))
    package = model.schema.generated()

    def seen(data):
        return model.as_flatc_sees(flatc, data, "--defaults-json")

    wanted = seen(model.data)
    primitives = (node["primitive"] for node in wanted["nodes"])
    conv = next(p["value"] for p in primitives if p["value_type"] == "Conv2DFusion")
    assert conv["out_channel"] != 12
    conv["out_channel"] = 12
    assert seen((tmp_path / "in_place.ms").read_bytes()) == wanted
    copy = seen((tmp_path / "copy.ms").read_bytes())
    assert copy == without_deprecated(package, package.root, wanted)
