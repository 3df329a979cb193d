"""Runs the `sh` and `python` blocks of each page, in order, in a scratch project.

A block that starts with a file's name in a comment is saved as that file instead, and
a `diff` block edits the one schema that it fits.
"""

import os
import re
import shutil
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
from helpers import corpus as real
from helpers.tools import REPOSITORY, check, find_corpus, need_module
from helpers.values import without_deprecated

README = REPOSITORY / "README.md"
PAGES = [README, *sorted(REPOSITORY.glob("docs/**/*.md"))]
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
FILE_NAME = re.compile(r"(?://|#) ([\w./-]+\.\w+)\n")
OPTIONAL = re.compile(
    r"^(?:import|from) "
    r"(numpy|pandas|polars|pyarrow|duckdb|dask|mcap|grpc|pydantic|fastapi)",
    re.MULTILINE,
)
# These pages show all that they need, so they run in an empty folder.
SELF_CONTAINED = {
    "README",
    "tutorial",
    "editing",
    "large-buffers",
    "streams",
    "logs",
    "columns",
    "sharing",
    "json",
    "processes",
    "grpc",
    "replacing-flatc",
}
each_page = pytest.mark.parametrize(
    "page", PAGES, ids=lambda page: page.relative_to(REPOSITORY).as_posix()
)


def prose(page):
    return BLOCK.sub("", page.read_text())


def links(page):
    """The file and the anchor of each link into the repository."""
    for link in re.findall(r"\]\((?!https:)([^)]+)\)", prose(page)):
        path, _, anchor = link.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    """The anchors that GitHub gives to the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings}


def step(language, code):
    """The Python that does what a reader would do with a block."""
    if named := FILE_NAME.match(code):
        return f"page_steps.save({named[1]!r}, {code!r})"
    if language == "diff":
        return f"page_steps.edit({code!r})"
    if language == "sh":
        return f"page_steps.shell({code!r})"
    return code if language == "python" else ""


def run_page(page, folder):
    if page.stem not in SELF_CONTAINED:
        for name in ("schemas", "generated"):
            shutil.copytree(REPOSITORY / name, folder / name)
    blocks = BLOCK.findall(page.read_text())
    source = "\n".join(code for _, code in blocks)
    for module in OPTIONAL.findall(source):
        # Importing Dask here would change how later tests pickle their errors.
        if not find_spec(module):
            need_module(module)
    if "pre-commit install" in source:
        need_module("pre_commit")
    if "mindspore-lite" in source:
        for project in ("mindspore-lite", "tflite"):
            (folder / project).symlink_to(find_corpus() / project)
    shutil.copy(REPOSITORY / "tests/helpers/page_steps.py", folder)
    steps = ["import page_steps", *(step(*block) for block in blocks)]
    (folder / "page.py").write_text("\n".join(steps))
    (folder / "gitconfig").write_text("[user]\nname = Ada\nemail = ada@example.com\n")
    env = {
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
        "GIT_CONFIG_GLOBAL": str(folder / "gitconfig"),
        "PRE_COMMIT_HOME": str(folder / ".cache"),
    }
    check(sys.executable, "page.py", cwd=folder, env=os.environ | env)


@each_page
def test_links_lead_somewhere(page):
    for target, anchor in links(page):
        assert target.exists()
        assert not anchor or anchor in anchors(target), target


def test_every_page_is_listed():
    indexes = [page for page in PAGES if page.name == "README.md"]
    listed = {target for index in indexes for target, _ in links(index)}
    assert set(PAGES) - listed <= {README}


@each_page
def test_examples_run(page, tmp_path):
    run_page(page, tmp_path)


def test_flatc_sees_only_the_documented_edit(corpus, flatc, tmp_path):
    run_page(REPOSITORY / "docs/guides/editing.md", tmp_path)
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
    # The page's last example also renames the copy.
    assert copy == without_deprecated(package, package.root, wanted) | {
        "name": "renamed"
    }


def test_litert_runs_the_edited_model_with_weights_after_it(corpus, tmp_path):
    np, litert = need_module("numpy"), need_module("ai_edge_litert.interpreter")
    run_page(REPOSITORY / "docs/guides/editing.md", tmp_path)

    def predict(path):
        interpreter = litert.Interpreter(model_path=str(path))
        interpreter.allocate_tensors()
        (source,) = interpreter.get_input_details()
        interpreter.set_tensor(source["index"], np.array([[1.0]], np.float32))
        interpreter.invoke()
        return interpreter.get_tensor(
            interpreter.get_output_details()[0]["index"]
        ).item()

    wanted = predict(corpus / "tflite/data/hello_world_float.tflite")
    assert predict(tmp_path / "split.tflite") == wanted
    assert predict(tmp_path / "edited.tflite") == wanted
    assert b"edited" in (tmp_path / "edited.tflite").read_bytes()
