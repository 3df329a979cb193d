"""The example schemas match the real formats that they are modelled on."""

import pytest
from helpers.corpus import BUFFERS, each
from helpers.tools import REPOSITORY, parse_json
from helpers.values import assert_same

from fbsgen.frontend.compiler import compile_files
from fbsgen.ir.facts import schema_facts
from generated.graph.graph import FlatGraph


def facts(paths):
    schema = compile_files(sorted(paths))
    return schema_facts(schema, next(iter(schema.files.values())))


def without_docs(value):
    if isinstance(value, dict):
        return {key: without_docs(item) for key, item in value.items() if key != "doc"}
    return value


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [("graph/*.fbs", "nd4j-2018"), ("database.fbs", "objectbox-2018")],
)
def test_same_layout(ours, theirs, corpus):
    ours = without_docs(facts((REPOSITORY / "schemas").glob(ours)))
    theirs = without_docs(facts((corpus / theirs).glob("*.fbs")))
    assert ours["objects"] == theirs["objects"]
    for name, enum in ours["enums"].items():
        real = theirs["enums"][name]
        named = {
            k: v for k, v in real["values"].items() if not k.startswith("Reserved")
        }
        assert enum == real | {"values": named}


@each("item", [item for item in BUFFERS if str(item).startswith("nd4j-2018/")])
def test_graph_example_reads_real_graphs(item, flatc):
    text = FlatGraph.from_bytes(item.data).to_json()
    assert_same(parse_json(text), item.as_flatc_sees(flatc, item.data))
