"""The native verifier passes just what the Python one passes, and by itself."""

import bisect
import functools
import itertools
import os
import random
import struct
import sys

import pytest
from flatbuffers import Builder, flexbuffers
from helpers import random_values
from helpers.corpus import BUFFERS, each
from helpers.engines import Engines, outcome
from helpers.random_schemas import RandomSchema

CORRUPTIONS = int(os.environ.get("FBSGEN_CORRUPTIONS", "4000"))
SCHEMA = """
struct Wide (force_align: 16) { a:long; b:byte; }
table Leaf { text:string; }
union Any { Leaf, Wide, Note:string }
table Node {
  next:Node;
  name:string;
  wide:Wide;
  ratio:double;
  names:[string];
  numbers:[long];
  raw:[ubyte];
  nodes:[Node];
  one:Any;
  many:[Any];
  inner:[ubyte] (nested_flatbuffer: "Node");
  flex:[ubyte] (flexbuffer);
}
root_type Node;
file_identifier "NODE";
"""


@pytest.fixture(scope="module")
def engines(tmp_path_factory):
    return Engines.of_text(SCHEMA, tmp_path_factory.mktemp("verify"))


@functools.cache
def engines_of(schema):
    return Engines(schema.generated())


def verify(package, data, options, root_type=None):
    root = package.table(root_type) if root_type else package.root
    return package.cls(root).verify(data, **options)._pos


def passes(engines, data, root_type=None, **options):
    """The verdict of both engines. Only a refusal may come from the Python one."""
    before = engines.fallbacks
    kind, result = engines.agree(verify, data, options, root_type)
    assert kind in ("returned", "VerificationError"), result
    assert (engines.fallbacks == before) == (kind == "returned")
    return kind == "returned"


def corrupted(rng, data):
    damaged = bytearray(data)
    for _ in range(rng.choice([1, 1, 2, 4])):
        pos = rng.randrange(len(damaged))
        near = damaged[pos] + rng.choice([-8, -4, -2, -1, 1, 2, 4, 8])
        damaged[pos] = rng.choice([0, 0xFF, rng.randrange(256), near % 256, near % 256])
    return damaged[: rng.randrange(len(data))] if rng.random() < 0.05 else damaged


def every_flex_type():
    b = flexbuffers.Builder(share_strings=True)
    with b.Map():
        b.IndirectInt("int", -70000)
        b.IndirectFloat("float", 0.1)
        b.Blob("blob", b"\xff\0")
        b.TypedVectorFromElements("floats", [0.5, 2.0])
        b.TypedVectorFromElements("bools", [True, False])
        b.FixedTypedVectorFromElements("pair", [1, 300])
        b.FixedTypedVectorFromElements("triple", [1.5, 2.5, 3.5])
        b.TypedVectorFromElements("keys", ["a", "b"], flexbuffers.Type.KEY)
        b.VectorFromElements("mixed", [None, True, 2**40, 1.5, "é", "é", {"k": []}])
    return bytes(b.Finish())


def full_node(m):
    members = [m.LeafT(text="leaf"), m.WideT(1, 2), "nöte"]
    node = m.NodeT(name="ünï", wide=m.WideT(3, 4), ratio=0.5, names=["", "x" * 70])
    node.numbers, node.raw, node.flex = [1, 2], b"raw", every_flex_type()
    node.nodes = [m.NodeT(one=member) for member in members]
    node.many, node.next = members, m.NodeT(inner=m.NodeT(raw=bytes(1)).to_bytes())
    node.inner = m.NodeT(name="in", ratio=1.0, numbers=[1, 2, 3] * 9).to_bytes()
    return node


def with_bytes(engines, field, content):
    """A node whose string or vector of bytes has this content, valid or not."""
    helpers, b = engines.python.main.NodeBuilder, Builder()
    offset = b.CreateString(content)
    helpers.start(b)
    getattr(helpers, f"add_{field}")(b, offset)
    return helpers.finish(b, helpers.end(b))


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(int(os.environ.get("FBSGEN_SEEDS", "12"))))
def test_random_schemas(seed, tmp_path):
    rng = random.Random(seed)
    text = RandomSchema(rng, f"seed{seed}", offset64=seed % 3 == 2).text
    engines = Engines.of_text(text, tmp_path)
    package, root = engines.python, engines.python.root
    for prefixed, aligned in itertools.product([False, True], repeat=2):
        record = random_values.random_record(rng, package, root)
        plain = random_values.to_object(package, root, record)
        data = plain.to_bytes(size_prefixed=prefixed)
        options = {"size_prefixed": prefixed, "check_alignment": aligned}
        assert passes(engines, b"pad" + data, offset=3, **options)
        for _ in range(CORRUPTIONS // 50):
            passes(engines, corrupted(rng, data), **options)


@pytest.mark.slow
@each("item", BUFFERS)
def test_corpus(item):
    engines, rng, data = engines_of(item.schema), random.Random(0), item.data
    options = {"root_type": item.root_type, "size_prefixed": item.size_prefixed}
    passes(engines, data, **options)
    options |= {"check_alignment": False, "check_identifier": False}
    assert passes(engines, data, **options) or not item.flatc_decodes
    for _ in range(5 if len(data) < 20_000 else 0):
        passes(engines, corrupted(rng, data), **options)


@pytest.mark.slow
@pytest.mark.parametrize("aligned", [True, False])
def test_corruptions_of_every_kind_of_field(engines, aligned):
    rng, data = random.Random(1), full_node(engines.python.main).to_bytes()
    assert passes(engines, data)
    damaged = (corrupted(rng, data) for _ in range(CORRUPTIONS // 2))
    verdicts = {passes(engines, each, check_alignment=aligned) for each in damaged}
    assert verdicts == {True, False}


@pytest.mark.slow
def test_corrupt_flexbuffers(engines):
    rng, flex = random.Random(2), every_flex_type()
    damaged = [corrupted(rng, flex) for _ in range(CORRUPTIONS // 2)]
    damaged += [flex[:-2] + bytes([packed, flex[-1]]) for packed in range(256)]
    buffers = (with_bytes(engines, "flex", bytes(each)) for each in damaged)
    assert {passes(engines, data) for data in buffers} == {True, False}


@pytest.mark.parametrize("depth", [64, 65])
def test_depth_of_a_flexbuffer(engines, depth):
    value = []
    for _ in range(depth - 1):
        value = [value]
    data = with_bytes(engines, "flex", bytes(flexbuffers.Dumps(value)))
    assert passes(engines, data) == (depth == 64)


@pytest.mark.slow
def test_utf8_is_judged_as_python_judges_it(engines):
    leads = b"\x7f\x80\xc1\xc2\xdf\xe0\xe1\xed\xef\xf0\xf1\xf4\xf5"
    seconds, tails = b"\x7f\x80\x8f\x90\x9f\xa0\xbf\xc0", [b"\x80", b"\xc0", b""]
    parts = itertools.product(leads, seconds, tails, tails)
    texts = [bytes([lead, second]) + a + b for lead, second, a, b in parts]
    texts += [b"a" * n + b"\x80" + b"a" * m for n in range(18) for m in range(18)]
    for text in texts:
        is_utf8 = outcome(text.decode)[0] == "returned"
        assert passes(engines, with_bytes(engines, "name", text)) == is_utf8


def test_limits_on_tables(engines):
    m = engines.python.main
    node = m.NodeT()
    for level in range(63):
        holders = [{"next": node}, {"nodes": [node]}, {"inner": node.to_bytes()}]
        node = m.NodeT(**holders[level % 3])
    data = node.to_bytes()
    assert passes(engines, data)
    assert passes(engines, data, max_tables=64)
    assert passes(engines, data, max_depth=10**30, max_tables=sys.maxsize)
    assert not passes(engines, m.NodeT(next=node).to_bytes())
    for limit in (63, 0, -1, -(10**30)):
        assert not passes(engines, data, max_tables=limit)
        assert not passes(engines, data, max_depth=limit)


def test_identifier(engines):
    data = engines.python.main.NodeT().to_bytes().replace(b"NODE", b"NOPE")
    assert not passes(engines, data)
    assert passes(engines, data, check_identifier=False)


def test_members_of_a_newer_schema(engines, tmp_path):
    newer = Engines.of_text(SCHEMA.replace("Note:string", "A:string, Node"), tmp_path)
    node = newer.python.main.NodeT
    assert passes(engines, node(one=node(), many=[node(), "text"]).to_bytes())


@pytest.mark.parametrize("copies", [1, 64])
def test_the_budget_ends_at_the_same_place(engines, copies):
    """A step of `max_tables` is worth 64, so 64 copies show an error of 1 in a cost."""
    m, b = engines.python.main, Builder()
    ballast = m.NodeBuilder.create(b, raw=bytes(10_000))
    nodes = [ballast] * 40 + [full_node(m).pack(b) for _ in range(copies)]
    data = m.NodeBuilder.finish(b, m.NodeBuilder.create(b, nodes=nodes))

    def fits(limit):
        found = outcome(verify, engines.python, data, {"max_tables": limit})
        return found[0] == "returned"

    least = bisect.bisect_left(range(2**16), True, key=fits)
    assert 1000 < least < 2**16
    assert passes(engines, data, max_tables=least)
    assert not passes(engines, data, max_tables=least - 1)


def test_shared_strings_stay_native(engines):
    helpers, b = engines.python.main.NodeBuilder, Builder()
    names = [b.CreateString(letter * 5000) for letter in "aé"] * 2000
    assert passes(engines, helpers.finish(b, helpers.create(b, names=names)))


def test_much_sharing_is_left_to_the_memo(engines):
    helpers, b = engines.python.main.NodeBuilder, Builder()
    node = helpers.create(b)
    for _ in range(50):
        node = helpers.create(b, nodes=[node, node])
    data, before = helpers.finish(b, node), engines.fallbacks
    (root,) = struct.unpack_from("<I", data)
    assert engines.agree(verify, data, {"max_tables": 2**60}) == ("returned", root)
    assert engines.fallbacks == before + 1
