"""Generated code on other Pythons and runtimes, and fbsgen as users install it."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest
from helpers.environments import exerciser, make_environment, other_python
from helpers.git import copy_of_fbsgen
from helpers.packages import tree
from helpers.tools import REPOSITORY, check


@pytest.fixture(scope="module")
def exercise(tmp_path_factory):
    return exerciser(tmp_path_factory.mktemp("packages"))


@pytest.fixture(scope="module")
def expected(exercise):
    return exercise(sys.executable)


@pytest.mark.parametrize(
    ("age", "runtime"), [("oldest", "flatbuffers==23.5.26"), ("newest", "flatbuffers")]
)
def test_same_bytes_and_values_everywhere(age, runtime, exercise, expected, tmp_path):
    results, data, _ = expected
    python = make_environment(other_python(age), tmp_path, runtime)
    advice = "columns and arrays need NumPy: pip install numpy"
    assert exercise(python) == [results, data, advice]
    check(python, "-m", "pip", "install", "--quiet", "--only-binary=:all:", "numpy")
    assert exercise(python) == [results, data, [0]]


def test_newest_python_generates_the_same_bytes(tmp_path):
    checkout = copy_of_fbsgen(tmp_path / "checkout")
    python = make_environment(
        other_python("newest"), tmp_path / "environment", checkout
    )
    check(
        python,
        "-W",
        "error",
        "-m",
        "fbsgen",
        "generate",
        REPOSITORY / "schemas",
        cwd=tmp_path,
    )
    assert tree(tmp_path / "generated") == tree(REPOSITORY / "generated")


LIST_MODEL = """
import json, sys
from wire.schema import Model

model = Model.verify(open(sys.argv[1], "rb").read())
graph = model.subgraphs[0]
codes = [model.operator_codes[operator.opcode_index] for operator in graph.operators]
print(json.dumps([[c.builtin_code.name for c in codes], [list(t.shape) for t in graph.tensors]]))
"""


# Edits one number in place, then the rest as objects, and writes the model anew.
EDIT_MODEL = """
import sys
from pathlib import Path
from wire.schema import BufferT, MetadataT, Model

model = Model.verify(bytearray(Path(sys.argv[1]).read_bytes()))
model.version += 1
edited = model.unpack()
edited.description = "edited"
edited.subgraphs[0].tensors[0].name = "renamed"
note = MetadataT(name="note", buffer=len(edited.buffers))
edited.metadata = [*(edited.metadata or []), note]
edited.buffers.append(BufferT(data=b"abc"))
Path(sys.argv[2]).write_bytes(edited.to_bytes())
"""


def edit_as_json(model):
    """What EDIT_MODEL does."""
    model["version"] += 1
    model["description"] = "edited"
    model["subgraphs"][0]["tensors"][0]["name"] = "renamed"
    note = {"name": "note", "buffer": len(model["buffers"])}
    model.setdefault("metadata", []).append(note)
    model["buffers"].append({"data": list(b"abc"), "offset": 0, "size": 0})
    return model


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_installed_copy_reads_and_edits_real_models(source, corpus, flatc, tmp_path):
    checkout = copy_of_fbsgen(tmp_path / "checkout")
    requirement = f"git+{checkout.as_uri()}"
    if source == "wheel":
        check(
            sys.executable, "-m", "pip", "wheel", "--no-deps", "-w", tmp_path, checkout
        )
        (requirement,) = tmp_path.glob("*.whl")
    python = make_environment(sys.executable, tmp_path / "environment", requirement)
    shutil.rmtree(checkout)
    schema = corpus / "tflite" / "schema.fbs"
    options = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": ""}}
    check(python.with_name("fbsgen"), "generate", schema, "-o", "wire", **options)
    models = sorted(Path(corpus, "tflite", "data").glob("*.tflite"))
    assert len(models) == 4
    for path in models:
        model = flatc.decode(schema, path.read_bytes(), "--defaults-json")
        graph, codes = model["subgraphs"][0], model["operator_codes"]
        assert json.loads(check(python, "-c", LIST_MODEL, path, **options)) == [
            [codes[op["opcode_index"]]["builtin_code"] for op in graph["operators"]],
            [tensor.get("shape", []) for tensor in graph["tensors"]],
        ]
        edited = tmp_path / path.name
        check(python, "-c", EDIT_MODEL, path, edited, **options)
        rewritten = flatc.decode(schema, edited.read_bytes(), "--defaults-json")
        assert rewritten == edit_as_json(model)
