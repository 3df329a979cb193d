"""Readers and vectors in pickles and deep copies."""

import copy
import pickle
import sys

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


def test_a_copy_keeps_the_fields_of_a_newer_writer(versions):
    old, new = versions
    data = full(new, leaf=new.LeafT(name="leaf", note="later"))
    for copier in COPIERS:
        leaf = copier(old.Node.verify(data).leaf)
        assert new.Node.verify(leaf._buf).leaf.note == "later"


def test_readers_of_one_buffer_store_it_once_and_structs_only_themselves(m):
    node = m.Node.verify(full(m, data=bytes(100_000)))
    leaves = list(node.leaves)
    for _ in range(2):
        pickled = pickle.dumps(leaves)
        assert 100_000 < len(pickled) < 110_000
        leaves = pickle.loads(pickled)
    assert len(pickle.dumps([node.at, node.points, node.colors, node.none])) < 1000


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
