"""Other projects' real programs accept what we write."""

import io
import struct

from helpers.tools import need_module

import fbsgen


def test_litert_runs_an_edited_model(corpus):
    np, litert = need_module("numpy"), need_module("ai_edge_litert.interpreter")
    tflite = fbsgen.load(corpus / "tflite" / "schema.fbs")
    original = (corpus / "tflite" / "data" / "hello_world_float.tflite").read_bytes()

    def predict(data):
        interpreter = litert.Interpreter(model_content=data)
        interpreter.allocate_tensors()
        (source,), (result,) = (
            interpreter.get_input_details(),
            interpreter.get_output_details(),
        )
        interpreter.set_tensor(source["index"], np.array([[1.0]], np.float32))
        interpreter.invoke()
        return interpreter.get_tensor(result["index"]).item()

    model = tflite.ModelT.from_bytes(original)
    graph = model.subgraphs[0]
    bias = model.buffers[graph.tensors[graph.operators[-1].inputs[2]].buffer]
    bias.data = struct.pack("<f", struct.unpack("<f", bias.data)[0] + 10)
    assert abs(predict(original) - np.sin(1.0)) < 0.1
    assert abs(predict(model.to_bytes()) - predict(original) - 10) < 1e-5

    # The same model, renamed without a copy of its weights.
    model, file = tflite.ModelT.from_bytes(original, copy=False), io.BytesIO()
    model.subgraphs[0].tensors[0].name = "renamed"
    tflite.fbs_support.dump(model, file)
    (source,) = litert.Interpreter(model_content=file.getvalue()).get_input_details()
    assert source["name"] == "renamed"
    assert predict(file.getvalue()) == predict(original)


def test_pyarrow_reads_a_schema_message(corpus):
    pa, ipc = need_module("pyarrow"), need_module("pyarrow.ipc")
    arrow = fbsgen.load(corpus / "arrow" / "Message.fbs")
    item = arrow.FieldT(name="item", nullable=True, type=arrow.Utf8T())
    schema = arrow.SchemaT(
        fields=[
            arrow.FieldT(name="id", type=arrow.IntT(bit_width=64, is_signed=True)),
            arrow.FieldT(
                name="tags", nullable=True, type=arrow.ListT(), children=[item]
            ),
        ],
        custom_metadata=[arrow.KeyValueT(key="by", value="fbsgen")],
    )
    data = arrow.MessageT(version=arrow.MetadataVersion.V5, header=schema).to_bytes()
    data += bytes(-len(data) % 8)
    read = ipc.read_schema(pa.py_buffer(struct.pack("<ii", -1, len(data)) + data))
    fields = [
        pa.field("id", pa.int64(), nullable=False),
        ("tags", pa.list_(pa.string())),
    ]
    assert read.equals(pa.schema(fields, {"by": "fbsgen"}), check_metadata=True)
