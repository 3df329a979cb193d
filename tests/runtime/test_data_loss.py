"""An object that lacks some of what its bytes held can be read, but not written."""

import copy
import dataclasses
import inspect
import io
import json
import pickle

import flatbuffers
import pytest
from helpers.packages import Generated

SCHEMA = """
struct Point {{ x:int; y:int; }}
table Leaf {{ n:int; {leaf} }}
table Twig {{ n:int; }}
union Any {{ Leaf, Point {members} }}
union Twins {{ A:Twig, B:Twig {members} }}
table Branch {{ leaf:Leaf; leaves:[Leaf]; }}
table Root {{
  first:Leaf;
  old_text:string {retired};
  old_number:int {retired};
  old_leaves:[Leaf] {retired};
  name:string;
  branch:Branch;
  one:Any;
  many:[Any];
  twin:Twins;
  twins:[Twins];
  nested:[ubyte] (nested_flatbuffer: "Branch");
  {root}
}}
root_type Root;
"""
WEIGHTS = bytes(range(1, 200)) * 3


def package(tmp_path_factory, **parts):
    folder = tmp_path_factory.mktemp("loss")
    (folder / "main.fbs").write_text(SCHEMA.format(**parts))
    return Generated(folder / "main.fbs", folder)


@pytest.fixture(scope="module")
def older(tmp_path_factory):
    parts = {"leaf": "", "members": "", "root": "", "retired": "(deprecated)"}
    return package(tmp_path_factory, **parts)


@pytest.fixture(scope="module")
def new(tmp_path_factory):
    parts = {"leaf": "extra:int; note:string;", "members": ", Text:string"}
    return package(tmp_path_factory, **parts, root="added:[int];", retired="").main


@pytest.fixture
def old(older):
    return older.main


@pytest.fixture
def support(older):
    return older.support


@pytest.fixture
def refusal(support):
    def refused(write, *arguments, **options):
        with pytest.raises(support.DataLossError) as caught:
            write(*arguments, **options)
        return caught.value.path, caught.value.problem

    return refused


@pytest.fixture
def marked(old, new):
    return old.LeafT.from_bytes(new.LeafT(n=1, extra=2).to_bytes())


FIELD = "field 1 is not in the schema"
MEMBER = "member 3 of Any is not in the schema"


def newer_roots(new):
    leaf, plain = new.LeafT(n=1, extra=2), new.LeafT()
    return [
        (new.RootT(added=[1]), "Root", "field 15 is not in the schema"),
        (new.RootT(first=leaf), "Root.first", FIELD),
        (new.RootT(branch=new.BranchT(leaf=leaf)), "Root.branch.leaf", FIELD),
        (
            new.RootT(branch=new.BranchT(leaves=[plain, leaf])),
            "Root.branch.leaves[1]",
            FIELD,
        ),
        (new.RootT(one=leaf), "Root.one", FIELD),
        (new.RootT(many=[None, new.PointT(), leaf]), "Root.many[2]", FIELD),
        (new.RootT(one="x"), "Root.one", MEMBER),
        (new.RootT(many=[plain, "x"]), "Root.many[1]", MEMBER),
        (new.RootT(twin="x"), "Root.twin", MEMBER.replace("Any", "Twins")),
        (new.RootT(twins=["x"]), "Root.twins[0]", MEMBER.replace("Any", "Twins")),
    ]


def test_writing_names_what_would_be_lost(old, new, support, refusal):
    for written, *expected in newer_roots(new):
        reader = old.Root.verify(written.to_bytes())
        obj = old.RootT.from_bytes(written.to_bytes())
        assert refusal(obj.to_bytes) == tuple(expected)
        assert refusal(obj.pack, flatbuffers.Builder()) == tuple(expected)
        assert refusal(reader.unpack(copy=False).to_bytes) == tuple(expected)
        assert refusal(support.dump, obj, io.BytesIO()) == tuple(expected)
        assert refusal(reader.to_bytes) == tuple(expected)
        assert support.lost_on_unpack(reader)[0] == ": ".join(expected)


def test_ignore_unknown_drops_it(old, new, support):
    for written, *_ in newer_roots(new):
        data = written.to_bytes() + WEIGHTS
        obj = old.RootT.from_bytes(data, ignore_unknown=True)
        assert obj == old.RootT.from_bytes(data)
        rewritten = old.Root.from_bytes(data).unpack(ignore_unknown=True).to_bytes()
        assert rewritten == obj.to_bytes()
        assert support.lost_on_unpack(old.Root.verify(rewritten)) == []


def test_the_error_says_how_to_go_on_and_pickles(marked, support):
    with pytest.raises(ValueError, match=f"^Leaf: {FIELD}.*raw_bytes.*ignore_unk") as e:
        marked.to_bytes()
    again = pickle.loads(pickle.dumps(e.value))
    assert (type(again), str(again)) == (support.DataLossError, str(e.value))


def test_readers_and_marked_objects_as_values(old, new, marked, refusal):
    leaves = [new.LeafT(), new.LeafT(extra=1)]
    written = new.RootT(branch=new.BranchT(leaves=leaves), many=[leaves[0], "x"])
    root, builder = old.Root.from_bytes(written.to_bytes()), flatbuffers.Builder()
    create, branch = old.RootBuilder.create, root.branch
    cases = [
        ({"branch": branch}, "Root.branch.leaves[1]", FIELD),
        ({"branch": old.BranchT(leaves=branch.leaves)}, "Root.branch.leaves[1]", FIELD),
        ({"nested": branch}, "Root.nested.leaves[1]", FIELD),
        ({"nested": old.BranchT(leaf=marked)}, "Root.nested.leaf", FIELD),
        ({"one": branch.leaves[1]}, "Root.one", FIELD),
        ({"many": (marked,)}, "Root.many[0]", FIELD),
        ({"many": root.many}, "Root.many[1]", MEMBER),
        ({"many": root.many[::-1]}, "Root.many[0]", MEMBER),
    ]
    for values, *expected in cases:
        assert refusal(old.RootT(**values).to_bytes) == tuple(expected)
        assert refusal(create, builder, **values) == tuple(expected)
    listed = {"many": list(root.many), "many_type": root.many_type}
    assert refusal(create, builder, **listed) == ("Root.many[1]", MEMBER)
    alone = {"one": root.many[1], "one_type": root.many_type[1]}
    assert refusal(create, builder, **alone) == ("Root.one", MEMBER)
    unions = old.RootBuilder.create_many_vector
    assert refusal(unions, builder, root.many) == ("Root.many[1]", MEMBER)
    tables = old.BranchBuilder.create_leaves_vector
    assert refusal(tables, builder, branch.leaves) == ("Branch.leaves[1]", FIELD)
    kept = old.RootT(first=branch.leaves[0], many=root.many[:1]).to_bytes()
    assert old.RootT.from_bytes(kept).many == [old.LeafT()]


def test_an_unknown_member_is_none_and_is_left_out_of_json(old, new, support):
    written = new.RootT(name="a", one="x", many=["x", new.LeafT(n=1)], twins=["x"])
    reader = old.Root.from_bytes(written.to_bytes())
    fallbacks = getattr(support.engine.engine, "fallbacks", 0)
    obj, shown = reader.unpack(), support.to_dict(reader)
    assert json.loads(reader.to_json()) == shown
    assert getattr(support.engine.engine, "fallbacks", 0) == fallbacks
    assert (obj.one, obj.many, obj.twins_type) == (None, [None, old.LeafT(n=1)], [0])
    assert shown == {
        "name": "a",
        "many_type": ["NONE", "Leaf"],
        "many": [None, {"n": 1}],
        "twins_type": ["NONE"],
        "twins": [None],
    }
    assert support.to_dict(obj) == shown and obj.to_json() == reader.to_json()
    assert support.to_dict(old.RootT(many=reader.many))["many"] == shown["many"]
    assert support.to_dict(reader, defaults=True)["one_type"] == "NONE"


def test_leaving_out_the_marked_object_clears_the_way(old, new, refusal):
    """The unknown string is the last thing in the buffer, yet it is not the root's."""
    data = new.RootT(first=new.LeafT(note="a newer text"), name="a").to_bytes()
    assert data.rstrip(b"\0").endswith(b"a newer text")
    obj = old.RootT.from_bytes(data)
    obj.first = None
    assert obj.to_bytes() == old.RootT(name="a").to_bytes()
    obj = old.RootT.from_bytes(data + WEIGHTS)
    obj.first = None
    assert refusal(obj.to_bytes)[0] == "Root"


def test_a_newer_vector_hides_no_tail_that_is_too_short_to_be_its_own(load):
    text = "table Leaf {{ {} }} table Root {{ leaf:Leaf; }}"
    old, new = (load(text.format(more)) for more in ("", "more:[ubyte];"))
    data = new.RootT(leaf=new.LeafT(more=WEIGHTS)).to_bytes()
    alone, followed = (old.RootT.from_bytes(data + tail) for tail in (b"", b"weights"))
    alone.leaf = followed.leaf = None
    assert alone.to_bytes() == old.RootT().to_bytes()
    with pytest.raises(ValueError, match="follows the buffer"):
        followed.to_bytes()


@pytest.mark.parametrize("tail", [b"\1", WEIGHTS, bytes(70_000) + b"\1"])
def test_bytes_after_the_buffer_mark_the_root(old, refusal, tail):
    data = old.RootT(first=old.LeafT(n=1), name="abc").to_bytes() + tail
    reader = old.Root.from_bytes(data)
    for obj in old.RootT.from_bytes(data), old.RootT.from_bytes(bytes(8) + data, 8):
        assert "follows the buffer" in refusal(obj.to_bytes)[1]
        assert obj.first.to_bytes() == reader.first.to_bytes()
    assert refusal(reader.unpack().to_bytes)[0] == "Root"


def test_what_is_no_loss(old, support):
    obj = old.RootT(name="abc", many=[old.PointT(1, 2)])
    data, record = obj.to_bytes(), obj.to_bytes(size_prefixed=True)
    objects = [
        old.RootT.from_bytes(data + bytes(100_000)),
        old.RootT.from_bytes(b"a header" + data, 8),
        old.RootT.from_bytes(record * 3, len(record), size_prefixed=True),
        *(reader.unpack() for reader in support.read_stream(old.Root, record * 2)),
    ]
    assert {each.to_bytes() for each in objects} == {data}


def test_empty_slots_past_the_schema_are_no_loss(old):
    vtable, table = bytes([10, 0, 8, 0, 4, 0]) + bytes(6), bytes(
        [12, 0, 0, 0, 7, 0, 0, 0]
    )
    obj = old.LeafT.from_bytes(bytes([16, 0, 0, 0]) + vtable + table)
    assert obj.to_bytes() == old.LeafT(n=7).to_bytes()


def test_deprecated_fields_are_dropped_but_hide_no_tail(old, new, refusal):
    leaves = [new.LeafT(n=1, note="far away"), new.LeafT()]
    stored = {"old_text": "retired"}, {"old_number": 20}, {"old_leaves": leaves}
    for values in stored:
        data = new.RootT(name="a", **values).to_bytes()
        assert old.RootT.from_bytes(data).to_bytes() == old.RootT(name="a").to_bytes()
        assert refusal(old.RootT.from_bytes(data + WEIGHTS).to_bytes)[0] == "Root"


RETIRED = {
    "text": ("string", lambda m: "x"),
    "numbers": ("[ubyte]", lambda m: bytes(range(1, 90))),
    "far": ("[ubyte] (vector64)", lambda m: b"\1\2\3"),
    "texts": ("[string]", lambda m: ["a", "", "\1"]),
    "wide": ("[Wide]", lambda m: [m.WideT([7] * 100)]),
    "inner": ("Inner", lambda m: m.InnerT(numbers=[1, 2])),
    "one": ("Any", lambda m: m.WideT([7] * 100)),
    "many": ("[Any]", lambda m: [m.InnerT(numbers=[1]), m.WideT([7] * 100)]),
}


def test_deprecated_data_is_told_exactly_from_what_follows_the_buffer(tmp_path):
    fields = " ".join(f"{name}:{type_} (MARK);" for name, (type_, _) in RETIRED.items())
    text = f"""
        attribute live;
        struct Wide {{ a:[int:100]; }}
        table Inner {{ numbers:[short] (MARK); }}
        union Any {{ Inner, Wide }}
        table Root {{ {fields.replace(") (", ", ")} n:int; }}
    """
    for mark in "live", "deprecated":
        (tmp_path / f"{mark}.fbs").write_text(text.replace("MARK", mark))
    new = Generated(tmp_path / "live.fbs", tmp_path).main
    older = Generated(tmp_path / "deprecated.fbs", tmp_path)
    old, support = older.main, older.support
    for name, (_, value) in RETIRED.items():
        data = new.RootT(n=1, **{name: value(new)}).to_bytes()
        reader = old.Root.verify(data)
        assert reader.to_bytes() == old.RootT(n=1).to_bytes(), name
        assert support.trailing_bytes(reader) == b"", name
        assert all("deprecated" in line for line in support.lost_on_unpack(reader))
        reader = old.Root.verify(data + b"weights")
        assert support.trailing_bytes(reader) == b"weights", name
        assert support.lost_on_unpack(reader)[-1].startswith("Root: 7 bytes after")
        with pytest.raises(support.DataLossError, match="follows the buffer"):
            reader.to_bytes()


def copies(obj):
    yield from (copy.copy(obj), copy.deepcopy(obj), dataclasses.replace(obj, n=5))
    yield obj.__replace__(n=5)


def test_the_mark_survives_copying(old, marked, support, refusal):
    pickled = [pickle.loads(pickle.dumps(marked, n)) for n in (2, 5)]
    from_dict = support.from_dict(old.BranchT, {"leaf": marked}).leaf
    for each in (*copies(marked), *pickled, from_dict):
        assert refusal(each.to_bytes) == ("Leaf", FIELD)
    assert all(each.to_bytes() for each in copies(old.LeafT()))


def test_the_mark_does_not_show(old, marked):
    plain = old.LeafT(n=1)
    assert marked == plain and repr(marked) == repr(plain)
    assert old.RootT(nested=old.BranchT(leaf=marked)) == old.RootT(
        nested=old.BranchT(leaf=plain)
    )
    assert dataclasses.asdict(marked) == {"n": 1}
    assert [field.name for field in dataclasses.fields(old.LeafT)] == ["n"]
    assert list(inspect.signature(old.LeafT).parameters) == ["n"]


def test_a_wide_table_keeps_its_mark(load):
    fields = " ".join(f"f{n}:int;" for n in range(600))
    old, new = (load(f"table W {{ {fields} {more} }}") for more in ("", "more:int;"))
    obj = dataclasses.replace(old.WT.from_bytes(new.WT(more=1).to_bytes()), f1=1)
    with pytest.raises(ValueError, match="W: field 600 is not in the schema"):
        obj.to_bytes()


@pytest.mark.parametrize("slots", [False, True])
def test_subclasses_keep_the_mark(old, new, refusal, slots):
    @dataclasses.dataclass(slots=slots)
    class Checked(old.LeafT):
        label: str = ""

        def __post_init__(self):
            self.label = "checked"

    class Plain(old.LeafT):
        pass

    assert Checked("x", n=1).label == "checked"
    for cls in Checked, Plain:
        for each in copies(cls.from_bytes(new.LeafT(extra=1).to_bytes())):
            assert type(each) is cls and refusal(each.to_bytes) == ("Leaf", FIELD)
        # An object from an earlier release's pickle has nothing in the mark's slot.
        unpickled = cls.__new__(cls)
        unpickled.n, unpickled.label = 5, ""
        assert {e.to_bytes() for e in copies(unpickled)} == {old.LeafT(n=5).to_bytes()}


@pytest.mark.parametrize("decorate", [lambda c: c, dataclasses.dataclass(init=False)])
def test_a_subclass_may_have_its_own_init(old, new, refusal, decorate):
    @decorate
    class Own(old.LeafT):
        def __init__(self, n):
            self.n = n

    marked = Own.from_bytes(new.LeafT(extra=1).to_bytes())
    assert refusal(dataclasses.replace(marked, n=2).to_bytes) == ("Leaf", FIELD)
    assert dataclasses.replace(Own(1), n=2).to_bytes() == old.LeafT(n=2).to_bytes()
