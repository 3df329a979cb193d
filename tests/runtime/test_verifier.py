import contextlib
import mmap
import os
import random
import struct

import flatbuffers
import pytest
from flatbuffers import flexbuffers
from helpers import values
from helpers.corpus import BUFFERS
from helpers.cpp import CppVerifier

from generated.fbs_support import VerificationError
from generated.monster import Monster, MonsterT, WeaponT

CORRUPTIONS = int(os.environ.get("FBSGEN_CORRUPTIONS", "4000"))
ARMED = MonsterT(
    name="Orc", weapons=[WeaponT(name="axe"), WeaponT(name="bow")]
).to_bytes()
GRAPH = """
table Node { next:Node; children:[Node]; text:string; texts:[string]; numbers:[ubyte];
  inner:[ubyte] (nested_flatbuffer: "Node"); flex:[ubyte] (flexbuffer); wide:long; }
"""


@pytest.mark.parametrize(
    ("old", "new", "path", "problem"),
    [
        (b"bow\0", b"b\xffw\0", "Monster.weapons[1].name", "not UTF-8"),
        (b"axe\0", b"axes", "Monster.weapons[0].name", "zero byte"),
        (b"\3\0\0\0Orc", b"\xff\0\0\0Orc", "Monster.name", "past the end"),
        (b"\2\0\0\0", b"\0\0\0\x40", "Monster.weapons", "past the end"),
        (b"MONS", b"NONE", "Monster", "identifier is b'NONE'"),
    ],
)
def test_error_names_the_field_at_fault(old, new, path, problem):
    with pytest.raises(VerificationError, match=problem) as caught:
        Monster.verify(ARMED.replace(old, new))
    assert caught.value.path == path and str(caught.value).startswith(path)


def test_missing_required_field(load):
    data = load("table A { n:int; }").AT(n=1).to_bytes()
    strict = load("table A { n:int; s:string (required); }").A
    for read in (strict.verify, lambda data: strict.from_bytes(data).s):
        with pytest.raises(ValueError, match=r"A\.s: the required field is missing"):
            read(data)


def test_identifier_and_alignment_checks_can_be_turned_off(load):
    assert Monster.verify(ARMED.replace(b"MONS", b"NONE"), check_identifier=False)
    m = load(GRAPH)
    data = m.NodeT(wide=5, text="odd", children=[m.NodeT()]).to_bytes()
    for shift in (1, 4):
        root = struct.pack("<I", struct.unpack_from("<I", data)[0] + shift)
        shifted = root + bytes(shift) + data[4:]
        with pytest.raises(ValueError, match="not aligned"):
            m.Node.verify(shifted)
        assert m.Node.verify(shifted, check_alignment=False) == m.Node.verify(data)


def test_refused_mmap_can_be_closed():
    with pytest.raises(VerificationError), mmap.mmap(-1, len(ARMED)) as data:
        data.write(ARMED.replace(b"bow\0", b"bows"))
        Monster.verify(data)


def built(m, write):
    builder = flatbuffers.Builder()
    return m.NodeBuilder.finish(builder, write(builder))


def chain(m, depth, width=1):
    def write(builder):
        node = m.NodeBuilder.create(builder)
        for _ in range(depth - 1):
            node = m.NodeBuilder.create(builder, children=[node] * width)
        return node

    return built(m, write)


@pytest.mark.slow
def test_limits_are_exact(load):
    m = load(GRAPH)
    assert m.Node.verify(chain(m, 64)).unpack().to_json()
    assert m.Node.verify(chain(m, 3, width=2), max_tables=7)
    for data, limits, message in [
        (chain(m, 65), {}, "max_depth"),
        (chain(m, 3, width=2), {"max_tables": 6}, "max_tables"),
        (chain(m, 60, width=1000), {}, "max_tables"),
        (chain(m, 5000), {"max_depth": 10_000}, "too deeply"),
    ]:
        with pytest.raises(ValueError, match=message):
            m.Node.verify(data, **limits)


def test_depth_counts_across_nested_buffers(load):
    m = load(GRAPH)
    data = m.NodeT(numbers=bytes(100_000)).to_bytes()
    for _ in range(63):
        data = m.NodeT(inner=data).to_bytes()
    assert m.Node.verify(data, max_tables=64)
    with pytest.raises(ValueError, match=r"(\.inner){64}: .*max_depth"):
        m.Node.verify(m.NodeT(inner=data).to_bytes())


@pytest.mark.parametrize(
    "payload",
    [
        {"text": "x" * 100_000},
        {"numbers": bytes(100_000)},
        {"texts": [""] * 10_000},
        {"flex": bytes(flexbuffers.Dumps("x" * 100_000))},
    ],
    ids=list,
)
@pytest.mark.slow
def test_small_buffer_cannot_expand_without_bound(load, payload):
    m = load(GRAPH)

    def shared(times):
        create = m.NodeBuilder.create
        return built(m, lambda b: create(b, children=[create(b, **payload)] * times))

    assert m.Node.verify(shared(10))
    with pytest.raises(ValueError, match="would expand"):
        m.Node.verify(shared(50_000))


def test_large_buffer_without_sharing_needs_no_allowance(load):
    m = load(GRAPH)
    data = m.NodeT(numbers=bytes(5_000_000), texts=[""] * 50_000).to_bytes()
    assert m.Node.verify(data, max_tables=1)


def corrupted(rng, data):
    data = bytearray(data)
    for _ in range(rng.choice([1, 1, 2, 4])):
        at, roll = rng.randrange(len(data)), rng.random()
        if roll < 0.4:
            data[at] ^= 1 << rng.randrange(8)
        elif roll < 0.7:
            data[at] = rng.choice([0, 1, 4, 0x7F, 0xFF, rng.randrange(256)])
        elif roll < 0.97:
            number = rng.choice(
                [0, 4, 2**31, 2**32 - 4, len(data) - at, rng.randrange(200)]
            )
            data[at & ~3 : (at & ~3) + 4] = struct.pack("<I", number)
        else:
            del data[max(at, 1) :]
    return bytes(data)


@pytest.mark.slow
def test_flexbuffer_that_passes_reads_with_the_runtime(load):
    m, rng, accepted = load(GRAPH), random.Random(3), 0
    builder = flexbuffers.Builder()
    with builder.Vector():
        builder.Add({"a": [1, -300, 2.5, 0.1, "text", None, True], "b": b"blob"})
        builder.TypedVectorFromElements([1.5, 2.5])
        builder.FixedTypedVectorFromElements([1, 2, 3])
        builder.IndirectInt(7)
        builder.Key("key")
    clean = bytes(builder.Finish())
    for _ in range(CORRUPTIONS):
        try:
            node = m.Node.verify(m.NodeT(flex=corrupted(rng, clean)).to_bytes())
        except ValueError:
            continue
        accepted += 1
        assert '"flex"' in node.to_json()
        # The runtime decodes keys as ASCII, though the format allows UTF-8.
        with contextlib.suppress(UnicodeDecodeError):
            repr(node.flex_flexbuffer_root.Value)
    assert CORRUPTIONS // 10 < accepted < CORRUPTIONS * 9 // 10


def reads_in_full(package, root, reader):
    values.read(package, root, reader)
    reader.unpack()
    reader.to_json()


def test_never_more_lenient_than_cpp(corpus, flatc, tmp_path):
    """Set FBSGEN_CORRUPTIONS for a longer run."""
    items = [item for item in BUFFERS if len(item.data) < 6000]
    roots = [(i.schema.path, i.schema.include, i.root_type) for i in items]
    # These headers repeat the types of others, so they cannot share a program.
    repeats = ("File.fbs", "header.fbs", "reflection.fbs")
    items = [item for item in items if item.schema.path.name not in repeats]
    cpp = CppVerifier(flatc, tmp_path, [r for r in roots if r[0].name not in repeats])
    samples = [(item, item.data) for item in items]
    monster = next(item for item in items if item.root_type.endswith(".Monster"))
    text = "{name: 'm', flex: {a: [1, 2.5, 'x', null], b: {c: true}}, testnestedflatbuffer: {name: 'n'}}"
    samples += [(monster, monster.cls("T").from_json(text).to_bytes())] * 4

    rng = random.Random(0)
    cases = samples + [
        (item, corrupted(rng, data))
        for item, data in rng.choices(samples, k=CORRUPTIONS)
    ]
    verdicts = cpp.accepts(
        [(item.root_type, item.size_prefixed, d) for item, d in cases]
    )
    accepted = 0
    for index, ((item, data), cpp_accepts) in enumerate(
        zip(cases, verdicts, strict=True)
    ):
        package = item.schema.generated()
        try:
            reader = item.cls().verify(
                data, size_prefixed=item.size_prefixed, check_identifier=False
            )
        except package.support.VerificationError:
            assert not (
                cpp_accepts and index < len(samples)
            ), f"refused the intact {item}"
            continue
        assert cpp_accepts, f"{item}: {data.hex()}"
        reads_in_full(package, package.table(item.root_type), reader)
        accepted += 1
    print(f"{len(cases)} buffers: we accept {accepted}, C++ accepts {sum(verdicts)}")
    assert len(cases) // 10 < accepted < len(cases) * 9 // 10
