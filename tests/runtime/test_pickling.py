"""Readers and vectors in pickles and deep copies."""

import copy
import io
import pickle
import sys
from importlib import import_module

import flatbuffers
import pytest

import fbsgen

SCHEMA = """
enum Color:short { Red, Green, Blue }
struct Point { x:int (key); y:int; }
struct Path { points:[Point:2]; colors:[Color:2]; }
table Leaf { name:string; size:int; %s }
union Part { Leaf, Point, Text:string }
table Node {
  at:Point; path:Path; leaf:Leaf; leaves:[Leaf]; points:[Point]; colors:[Color];
  tags:[string]; parts:[Part]; none:[Leaf]; data:[ubyte];
}
"""
COPIERS = [copy.deepcopy] + [
    lambda value, protocol=protocol: pickle.loads(pickle.dumps(value, protocol))
    for protocol in range(pickle.HIGHEST_PROTOCOL + 1)
]


@pytest.fixture(scope="module")
def versions(tmp_path_factory):
    folder = tmp_path_factory.mktemp("versions")
    (folder / "old.fbs").write_text(SCHEMA % "")
    (folder / "new.fbs").write_text(SCHEMA % "note:string;")
    return fbsgen.load(folder / "old.fbs"), fbsgen.load(folder / "new.fbs")


@pytest.fixture
def m(versions):
    return versions[0]


def support(m):
    return import_module(".fbs_support", m.__package__)


def full(m, **changes):
    points = [m.PointT(n, -n) for n in range(5)]
    fields = {
        "at": points[1],
        "path": m.PathT(points[1:3], [m.Color.Blue, m.Color.Green]),
        "leaf": m.LeafT(name="leaf", size=1),
        "leaves": [m.LeafT(name=str(n), size=n + 1) for n in range(20)],
        "points": points,
        "colors": list(m.Color),
        "tags": ["a", "b", "c"],
        "parts": [m.LeafT(name="part"), points[2], "text"],
    }
    return m.NodeT(**fields | changes).to_bytes()


@pytest.mark.parametrize("copier", COPIERS)
def test_a_copy_is_equal_and_has_its_own_bytes(m, copier):
    def values(node):
        vectors = [node.leaves, node.points, node.colors, node.tags, node.parts]
        vectors += [node.parts_type, node.none, node.path.points, node.path.colors]
        parts = (slice(None), slice(1, 2), slice(None, None, -2), slice(0))
        return [node, node.at, node.path, node.leaf] + [
            vector[part] for vector in vectors for part in parts
        ]

    data = bytearray(full(m))
    copies = [copier(value) for value in values(m.Node.verify(data))]
    data.clear()
    expected = values(m.Node.verify(full(m)))
    assert copies == expected
    assert list(map(type, copies)) == list(map(type, expected))


@pytest.mark.parametrize("copier", COPIERS)
def test_a_copy_is_writable_if_the_original_was(m, copier):
    node = m.Node.verify(bytearray(full(m)))
    leaf, at, colors = copier(node.leaf), copier(node.at), copier(node.colors)
    leaf.size, at.y, colors[0] = 7, 8, m.Color.Blue
    assert (leaf.size, at.y, colors[0]) == (7, 8, m.Color.Blue)
    assert node == m.Node.verify(full(m))
    with pytest.raises(TypeError, match="read-only"):
        copier(m.Node.verify(full(m))).leaf.size = 7


@pytest.mark.parametrize("copier", COPIERS)
def test_a_copy_of_a_root_keeps_its_whole_buffer(versions, copier):
    old, new = versions
    data = full(new, leaf=new.LeafT(name="leaf", note="later")) + b"weights"
    assert support(old).raw_bytes(copier(old.Node.verify(data))) == data


def test_a_record_takes_none_of_its_neighbours_along(m):
    record = m.LeafT(name="mine").to_bytes(size_prefixed=True)
    other = m.LeafT(name="secret").to_bytes(size_prefixed=True)
    data = other + record + other
    streamed = list(support(m).read_stream(m.Leaf, data))[1]
    for leaf in (streamed, m.Leaf.verify(data, len(other), size_prefixed=True)):
        assert b"secret" not in pickle.dumps(leaf)
        assert support(m).raw_bytes(pickle.loads(pickle.dumps(leaf))) == record


@pytest.mark.parametrize("size_prefixed", [False, True])
def test_a_part_takes_nothing_of_its_parent_along(m, size_prefixed):
    secret = int.from_bytes(b"SECR", "little")
    obj = m.NodeT.from_bytes(full(m, data=b"SECR" * 1000))
    # An empty table that is written first lies where a size prefix seems to point.
    obj.leaf = m.LeafT()
    obj.leaves[1].name = obj.tags[1] = obj.parts[0].name = "SECR"
    obj.leaves[3].size = obj.points[1].y = secret
    data = obj.to_bytes(size_prefixed=size_prefixed) + b"SECR"
    node = m.Node.verify(data, size_prefixed=size_prefixed)
    parts = [node.leaf, node.leaves[2], node.leaves[::2], node.leaves[4:], node.at]
    parts += [node.tags[::-2], node.parts[1:], node.points[::2], node.points[2]]
    parts += [node.colors, node.none, m.NodeT(leaf=node.leaf, tags=node.tags[:1])]
    parts.append(node.leaves[0].unpack(copy=False))
    for part in parts:
        pickled = pickle.dumps(part)
        assert b"SECR" not in pickled and len(pickled) < 1500
        assert pickle.loads(pickled) == part
        assert b"SECR" not in bytes(getattr(copy.deepcopy(part), "_buf", b""))


def test_a_copy_of_a_child_is_stored_as_the_original_was(load):
    m = load("""
        table Item { key:string (key); n:int = 5; wide:[double] (force_align: 16); }
        table Box { items:[Item]; left:Box; right:Box; }
    """)
    b = flatbuffers.Builder()
    b.ForceDefaults(True)
    items = [m.ItemT(key=key, wide=[1.5]).pack(b) for key in "ba"]
    box = m.BoxBuilder.create(
        b, items=m.BoxBuilder.create_items_vector(b, items, sort=False)
    )
    # A copy that followed every path would have 2**100 tables.
    for _ in range(100):
        box = m.BoxBuilder.create(b, left=box, right=box)
    box = copy.deepcopy(m.Box.from_bytes(m.BoxBuilder.finish(b, box)).left)
    for _ in range(99):
        box = box.right
    assert [item.key for item in box.items] == ["b", "a"]
    assert box.items[0].has_field("n") and box.items[1].wide.tolist() == [1.5]


@pytest.mark.parametrize("copier", COPIERS)
def test_a_copy_of_a_child_still_shows_what_the_schema_lacks(versions, copier):
    old, new = versions
    newer = new.LeafT(name="leaf", note="later")
    node = old.Node.verify(full(new, leaf=newer, leaves=[newer]))
    for leaf in (copier(node.leaf), copier(node.leaves)[0], copier(copier(node.leaf))):
        assert leaf.name == "leaf"
        lost = support(old).lost_on_unpack(leaf)
        assert lost == ["Leaf: field 2 is not in the schema"]
        with pytest.raises(support(old).DataLossError, match="field 2"):
            leaf.to_bytes()
        with pytest.raises(ValueError, match="not the root"):
            support(old).raw_bytes(leaf)


def test_a_newer_schema_refuses_a_pickle_that_lacks_its_data(versions):
    old, new = versions

    class Upgraded(pickle.Unpickler):
        """Opens a pickle as its program would after generating from the new schema."""

        def find_class(self, module, name):
            return super().find_class(module.replace(old.__name__, new.__name__), name)

    def upgraded(value):
        return Upgraded(io.BytesIO(pickle.dumps(value))).load()

    newer = new.LeafT(name="leaf", note="later")
    node = old.Node.verify(full(new, leaf=newer, parts=[newer]))
    assert upgraded(node).leaf.note == "later"
    assert upgraded(node.leaves)[1].note is None
    for part in (node.leaf, node.parts):
        with pytest.raises(support(new).DataLossError, match=r"Leaf\.note: .*root"):
            upgraded(part)


def test_the_released_state_of_a_child_with_its_whole_buffer_opens(m):
    node = m.Node.verify(full(m))
    leaf = m.Leaf()
    leaf.__setstate__((memoryview(full(m)), node.leaf._pos, {}))
    stored = memoryview(full(m)), node.leaves._positions, range(0)
    assert (leaf, m.Node._restore_vector("leaves", *stored)) == (node.leaf, node.leaves)


def test_a_damaged_child_is_refused(m):
    node = m.Node.from_bytes(m.NodeT(leaf=m.LeafT(name="x" * 40)).to_bytes()[:-20])
    with pytest.raises(support(m).VerificationError, match=r"Leaf\.name"):
        pickle.dumps(node.leaf)


@pytest.mark.parametrize("copier", COPIERS)
def test_a_subclass_keeps_its_class_and_attributes(m, copier, monkeypatch):
    class Slotted(m.Node):
        __slots__ = ("__hidden", "unset")

        def hidden(self):
            return self.__hidden

        def __init__(self):
            self.__hidden = []

    class Mine(Slotted):
        pass

    Mine.__qualname__ = "Mine"
    monkeypatch.setattr(sys.modules[__name__], "Mine", Mine, raising=False)
    node = Mine.verify(full(m))
    node.itself = node
    node.hidden().append(1)
    made = copier(node)
    assert type(made) is Mine and made == node and made.itself is made
    assert made.hidden() == [1] and made.hidden() is not node.hidden()
    assert not hasattr(made, "unset")
