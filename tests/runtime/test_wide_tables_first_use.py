"""A table of very many fields behaves as an ordinary one does."""

import dataclasses
import inspect

import pytest

import fbsgen

COUNT = 1100


@pytest.fixture(scope="module")
def wide(tmp_path_factory):
    fields = "".join(f"f{number}:int = {number};" for number in range(COUNT))
    schema = tmp_path_factory.mktemp("wide") / "wide.fbs"
    schema.write_text(
        f"table Leaf {{}} union Any {{ Leaf }} table Wide {{ u:Any; {fields} }}"
    )
    return fbsgen.load(schema)


def test_is_a_dataclass_with_a_signature(wide):
    parameters = inspect.signature(wide.WideT).parameters
    assert list(parameters) == [field.name for field in dataclasses.fields(wide.WideT)]
    assert str(parameters["f7"]) == "f7: 'int' = 7"
    assert parameters["f7"].kind is inspect.Parameter.KEYWORD_ONLY
    obj = dataclasses.replace(wide.WideT(f1=-1), f2=-2)
    assert (obj.f1, obj.f2, obj.f3) == (-1, -2, 3)


def test_wrong_arguments(wide):
    with pytest.raises(TypeError, match=r"WideT.__init__\(\) got an unexpected .*'x'"):
        wide.WideT(x=1)
    with pytest.raises(TypeError, match="takes 1 positional argument but 2 were"):
        wide.WideT(1)


def test_round_trip(wide):
    obj = wide.WideT(u=wide.LeafT(), **{f"f{n}": -1 for n in range(0, COUNT, 3)})
    assert wide.WideT.from_bytes(obj.to_bytes()) == obj
