"""Objects that another version of the schema pickled."""

import dataclasses
import io
import pickle

import pytest

import fbsgen


@pytest.fixture
def load(tmp_path):
    def load(fields, kind="table"):
        path = tmp_path / f"v{len(list(tmp_path.iterdir()))}.fbs"
        path.write_text(f"struct P {{ x:int; }} {kind} A {{ {fields} }}")
        return fbsgen.load(path).AT

    return load


def reopened(obj, cls):
    class Unpickler(pickle.Unpickler):
        def find_class(self, module, name):
            return cls

    return Unpickler(io.BytesIO(pickle.dumps(obj))).load()


@pytest.mark.parametrize("kind", ["table", "struct"])
def test_added_fields_have_their_defaults(load, kind):
    old, new = load("a:int;", kind), load("a:int; b:int; p:P;", kind)
    assert reopened(old(a=1), new) == new(a=1)


def test_a_subclass_s_added_fields_too(load):
    @dataclasses.dataclass
    class Mine(load("a:int; b:int = 7;")):
        notes: list = dataclasses.field(default_factory=list)

    obj = reopened(load("a:int;")(a=1), Mine)
    assert (obj.a, obj.b, obj.notes) == (1, 7, [])


def test_a_deprecated_field_is_left_out(load):
    old, new = load("a:int; oldOne:int;"), load("a:int; oldOne:int (deprecated);")
    assert reopened(old(a=1, old_one=2), new) == new(a=1)


def test_a_newer_field_is_not_dropped(load):
    old, new = load("a:int;"), load("a:int; b:string;")
    assert reopened(new(a=1), old) == old(a=1)
    with pytest.raises(ValueError, match="field 'b', which is not in the schema"):
        reopened(new(b="x"), old)


def test_an_init_that_was_assigned_before_first_use_stays(load):
    cls, calls = load("a:int;"), []
    cls.__init__ = lambda self: calls.append(1)
    assert [field.name for field in dataclasses.fields(cls)] == ["a"]
    cls()
    assert calls == [1]
