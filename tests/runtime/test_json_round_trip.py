"""No value changes on its way through JSON, unless docs/guides/json.md says so."""

import json
import math
import random
import struct
from decimal import Decimal

import pytest
from flatbuffers import Builder, flexbuffers
from helpers.packages import Generated

SCHEMA = """
enum Id : uint { One = 1 }
struct P { x:float; ys:[float:1]; }
table A { n:int; }
union U { A, P }
table R {
  u:U; us:[U]; f:float = null; g:float; d:double; i:int; p:P; fs:[float]; ds:[double];
  flex:[ubyte] (flexbuffer); inner:[ubyte] (nested_flatbuffer: "A"); s:string;
  id:Id = One (hash: "fnv1_32"); on:[bool];
}
root_type R;
"""
# The nearest double to each of these lies halfway between two floats.
TIES = [
    ("7.038531e-26", 0x15AE43FD),
    ("-7.038531e-26", 0x95AE43FD),
    ("1.00000005960464477539062500001", 0x3F800001),
    ("1.000000059604644775390625", 0x3F800000),
    ("1.00000017881393432617187499999", 0x3F800001),
    ("0x1.00000100000000001p0", 0x3F800001),
    ("-0x.800000800000000001p1", 0xBF800001),
    (str(2**60 + 2**36 + 1), 0x5D800001),
    (str(2**128 - 2**103 - 1), 0x7F7FFFFF),
    ("7.0064923216240853546186479164495807e-46", 1),
]


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    folder = tmp_path_factory.mktemp("round_trip")
    (folder / "main.fbs").write_text(SCHEMA)
    return Generated(folder / "main.fbs", folder)


def bits(*floats):
    return list(
        struct.unpack(f"{len(floats)}I", struct.pack(f"{len(floats)}f", *floats))
    )


def stored(package, text):
    return package.main.R.verify(package.main.RT.from_json(text).to_bytes())


def with_flex(package, value):
    return package.main.RT(flex=bytes(flexbuffers.Dumps(value)))


@pytest.mark.parametrize(("number", "wanted"), TIES)
@pytest.mark.parametrize("form", ["{}", '"{}"', "{} /* not strict */"])
def test_float_is_rounded_once(number, wanted, form, package):
    text = '{"f": N, "fs": [0.5, N], "p": [N, [N]], "d": N}'
    root = stored(package, text.replace("N", form.format(number)))
    assert bits(root.f, root.fs[1], root.p.x, root.p.ys[0]) == [wanted] * 4
    assert root.d == (float.fromhex if "x" in number else float)(number)


def test_default_is_rounded_once(load):
    fields = "".join(f"f{n}:float = {text};" for n, (text, _) in enumerate(TIES))
    main = load(f"table T {{ {fields} d:double = 7.038531e-26; }}")
    for table in main.TT(), main.T.from_bytes(main.TT().to_bytes()):
        defaults = [getattr(table, f"f{n}") for n in range(len(TIES))]
        assert bits(*defaults) == [wanted for _, wanted in TIES]
        assert table.d == 7.038531e-26


def test_numbers_beside_a_tie_round_as_in_flatc(package, flatc):
    rng, numbers = random.Random(0), [text for text, _ in TIES]
    for _ in range(500):
        low = rng.randrange(0x7F7FFFFF) >> rng.choice([0, 0, 9])
        tie = sum(struct.unpack("2f", struct.pack("2I", low, low + 1))) / 2
        numbers += [repr(tie), f"{Decimal(tie):e}", f"{-tie:.25e}"]
    text = f'{{"fs": [{", ".join(numbers)}]}}'
    theirs = package.main.R.verify(flatc.encode(package.path, text))
    assert bits(*stored(package, text).fs) == bits(*theirs.fs)


def test_printed_float_suits_every_parser(package, flatc):
    patterns = [0x15AE43FD, 0x15AE43FE, 0x95AE43FE, 0x7F7FFFFF, 0x4C000004, 1]
    floats = struct.unpack("6f", struct.pack("6I", *patterns))
    text = package.main.RT(fs=list(floats)).to_json()
    theirs = package.main.R.verify(flatc.encode(package.path, text))
    for read in stored(package, text).fs, theirs.fs, json.loads(text)["fs"]:
        assert bits(*read) == patterns


@pytest.mark.parametrize("zero", ["-0", "-0.0", '"-0"', "-00", "-0x0", "-0x0p0"])
def test_zero_keeps_its_sign(zero, package):
    text = '{"f": Z, "g": Z, "d": Z, "p": [Z, [Z]], "fs": [Z], "ds": [Z, 0]}'
    r = stored(package, text.replace("Z", zero))
    assert bits(r.f, r.g, r.d, r.p.x, *r.p.ys, *r.fs, *r.ds) == [2**31] * 7 + [0]


def test_integer_zero_has_no_sign(package):
    plain = package.main.RT.from_json('{"i": -0, "flex": [-0, -0.0], "on": [-0]}')
    assert (type(plain.i), plain.i, plain.on) == (int, 0, [False])
    assert repr(flexbuffers.Loads(plain.flex)) == "[0, -0.0]"


@pytest.mark.parametrize(
    ("text", "path", "problem"),
    [
        ('{"u_type": "A"}', "R.u_type", "needs its value, 'u'"),
        ('{"u": null, "u_type": 9}', "R.u_type", "needs its value"),
        ('{"us_type": ["NONE", "A"]}', "R.us_type", "needs its value, 'us'"),
        ('{"us_type": ["A"], "us": [null]}', "R.us[0]", "expected an object"),
        ('{"inner": [1, 2, 3]}', "R.inner", "not a valid buffer"),
        ('{"inner": []}', "R.inner", "not a valid buffer"),
        ('{"d": "1e999"}', "R.d", "does not fit double"),
        ('{"d": "-0x1p9999"}', "R.d", "does not fit double"),
        (f'{{"f": {2**128 - 2**103}}}', "R.f", "does not fit float"),
        ('{"flex": [1e999]}', "R.flex", "does not fit double"),
        (f'{{"flex": {2**64}}}', "R.flex", "64 bits"),
        ('{"flex": {"a": [word]}}', "R.flex", "text in quotes"),
        (r'{"flex": {"\xff": 1}}', "", "not valid Unicode"),
        (r'{"s": "\xff"}', "R.s", "not valid Unicode"),
    ],
)
def test_what_cannot_be_kept_is_refused(text, path, problem, package):
    with pytest.raises(package.support.JsonError, match=problem) as caught:
        package.main.RT.from_json(text)
    assert caught.value.path == path


def test_none_needs_no_value(package):
    plain = package.main.RT.from_json("{u_type: NONE, us_type: [NONE]}")
    assert plain == package.main.RT(us=[None])


@pytest.mark.parametrize("slot", range(4))
def test_half_a_union_prints_json_that_loads(slot, package):
    builder = Builder()
    vector = builder.CreateByteVector(b"\1" if slot == 2 else b"")
    builder.StartObject(4)
    if slot:
        builder.PrependUOffsetTRelativeSlot(slot, vector, 0)
    else:
        builder.PrependUint8Slot(slot, 1, 0)
    builder.Finish(builder.EndObject())
    text = package.main.R.from_bytes(builder.Output()).to_json()
    assert package.main.RT.from_json(text) == package.main.RT()


def test_nested_buffer_as_bytes(package):
    data = package.main.AT(n=3).to_bytes()
    assert bytes(stored(package, json.dumps({"inner": list(data)})).inner) == data


def test_blob_keeps_its_bytes_and_prints_as_in_flatc(package, flatc):
    plain = with_flex(package, [b"\x01\xff\x80", "é".encode(), b"\xed\xa0\x80"])
    text = plain.to_json()
    assert text == flatc.decode_text(package.path, plain.to_bytes())
    read = flexbuffers.Loads(package.main.RT.from_json(text).flex)
    assert read == [b"\x01\xff\x80", "é", b"\xed\xa0\x80"]


def test_hashed_enum_is_not_hashed_again(package):
    builder = Builder()
    builder.ForceDefaults(True)
    builder.Finish(package.main.RBuilder.create(builder, id=1))
    text = package.main.R.from_bytes(builder.Output()).to_json()
    assert stored(package, text).id == 1


def test_bools_and_nans_come_back_in_their_usual_form(package):
    data = package.main.RT(on=[True] * 5, fs=[1.5]).to_bytes()
    data = data.replace(b"\1" * 5, b"\2" * 5).replace(b"\0\0\xc0\x3f", b"\1\0\xc0\xff")
    root = stored(package, package.main.R.verify(data).to_json())
    assert (bytes(root.on), bits(*root.fs)) == (b"\1" * 5, [0x7FC00000])
    assert bits(stored(package, "{f: -nan}").f) == [0x7FC00000]


def test_text_comes_as_str_or_bytes(package):
    for kind in bytes, bytearray, memoryview:
        assert package.main.RT.from_json(kind(b'{"i": 1}')).i == 1
    for wrong in {"a": 1}, None, 5, [123, 125]:
        with pytest.raises(TypeError, match="R: expected JSON text"):
            package.main.RT.from_json(wrong)


def random_float(rng, code):
    value = struct.unpack(code, rng.randbytes(struct.calcsize(code)))[0]
    return rng.choice([-0.0, math.inf]) if math.isnan(value) else value


def random_flex(rng, depth):
    def text(letters="é世😀"):
        return "".join(rng.choices('aZ"\\\n\x7f' + letters, k=rng.randrange(4)))

    def items():
        return [random_flex(rng, depth - 1) for _ in range(rng.randrange(5))]

    makers = [
        lambda: rng.choice([None, True, False, -0.0, -math.inf, -(2**63)]),
        lambda: rng.randrange(-(2**63), 2**63) >> rng.randrange(64),
        lambda: random_float(rng, "f"),
        lambda: rng.random(),
        lambda: b"\xff" + rng.randbytes(rng.randrange(300)),
        text,
    ]
    # The runtime takes only ASCII keys.
    containers = [items, lambda: dict(sorted({text(""): v for v in items()}.items()))]
    return rng.choice(makers + containers * 3 * depth)()


def test_random_buffers_come_back_the_same(package):
    rng = random.Random(1)
    for _ in range(150):
        floats = [random_float(rng, "f") for _ in range(20)]
        value = [random_flex(rng, 3)]
        plain = with_flex(package, value)
        plain.fs, plain.g, plain.d = floats, floats[0], random_float(rng, "d")
        plain.u = package.main.PT(x=floats[1], ys=floats[2:3])
        plain.us = rng.choices([None, plain.u, package.main.AT(n=1)], k=3)
        data = plain.to_bytes()
        back = package.main.RT.from_json(package.main.R.verify(data).to_json())
        assert repr(flexbuffers.Loads(back.flex)) == repr(value)
        back.flex = plain.flex
        assert back.to_bytes() == data


def test_typed_vectors_and_keys_keep_their_values(package):
    builder = flexbuffers.Builder()
    with builder.Vector():
        builder.TypedVectorFromElements([0.1, 2.0], flexbuffers.Type.FLOAT)
        builder.FixedTypedVectorFromElements([1, -2])
        builder.IndirectFloat(0.1, 4)
        builder.UInt(2**64 - 1)
        builder.Key("k")
    plain = package.main.RT(flex=bytes(builder.Finish()))
    back = package.main.RT.from_json(plain.to_json())
    assert flexbuffers.Loads(back.flex) == flexbuffers.Loads(plain.flex)
