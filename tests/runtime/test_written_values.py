"""What is written is what the caller meant, every time, or it is refused."""

import copy
import dataclasses
import pickle

import flatbuffers
import pytest
from helpers.packages import Generated
from helpers.tools import need_module

from fbsgen.cli.main import main

SCHEMA = """
struct S { n:int; pair:[int:2]; }
table A { n:int; }
table B { n:int; }
union U { A, B, S, Text:string, Again:A }
table Key { id:long (key); name:string; }
table Half { ratio:float = 0.5 (key); }
table Need { inner:[ubyte] (nested_flatbuffer: "A", required); }
table T { n:byte; name:string; a:A; next:T; s:S; u:U; us:[U]; ints:[int]; raw:[ubyte];
  tags:[string]; many:[A]; structs:[S]; keys:[Key];
  inner:[ubyte] (nested_flatbuffer: "A"); flex:[ubyte] (flexbuffer); }
"""


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    folder = tmp_path_factory.mktemp("values")
    (folder / "main.fbs").write_text(SCHEMA)
    return Generated(folder / "main.fbs", folder)


@pytest.fixture
def m(package):
    return package.main


@pytest.fixture
def b():
    builder = flatbuffers.Builder(0)
    builder.CreateString("so that small numbers are offsets")
    return builder


def read(m, b, offset):
    return m.T.verify(m.TBuilder.finish(b, offset))


def in_steps(m, b, **fields):
    m.TBuilder.start(b)
    for name, value in fields.items():
        getattr(m.TBuilder, f"add_{name}")(b, value)
    return m.TBuilder.end(b)


def in_one_call(m, b, **fields):
    return m.TBuilder.create(b, **fields)


each_route = pytest.mark.parametrize("write", [in_one_call, in_steps])


class Wrapper:
    """Hides an iterator, as a progress bar does."""

    def __init__(self, values):
        self.values = iter(values)

    def __iter__(self):
        yield from self.values


def with_vectors(m, wrap):
    inner = m.TT(
        ints=wrap([1, 2]),
        raw=wrap([3]),
        us=wrap([m.AT(n=1), "x"]),
        us_type=wrap([m.U.Again, m.U.Text]),
        s=m.ST(1, wrap([4, 5])),
        structs=wrap([m.ST(2, wrap([6, 7]))]),
    )
    outer = m.TT(next=inner, many=wrap([m.AT(n=2)]))
    outer.tags = wrap(["a", "b"])
    return outer


@pytest.mark.parametrize("wrap", [iter, lambda v: (x for x in v), Wrapper])
def test_an_object_with_iterators_packs_and_compares_the_same_each_time(m, wrap):
    plain, packed, compared = (with_vectors(m, w) for w in (list, wrap, wrap))
    assert packed.to_bytes() == packed.to_bytes() == plain.to_bytes()
    assert [compared == plain, plain == compared] == [True, True]
    assert compared.to_bytes() == plain.to_bytes()


def test_a_failed_write_keeps_the_values_of_an_iterator(m):
    obj = m.TT(tags=iter("ab"), many=iter([m.AT(n="bad"), m.AT(n=2)]))
    with pytest.raises(TypeError, match=r"many\[0\].n"):
        obj.to_bytes()
    obj.many[0].n = 1
    assert m.TT.from_bytes(obj.to_bytes()) == m.TT(
        tags=["a", "b"], many=[m.AT(n=1), m.AT(n=2)]
    )


def test_an_iterator_that_failed_is_not_taken_for_an_empty_one(m):
    obj = m.TT(ints=(1 // n for n in (1, 0)))
    with pytest.raises(ZeroDivisionError):
        obj.to_bytes()
    with pytest.raises(ValueError, match="T.ints: .* assign the values again"):
        obj.to_bytes()


@pytest.mark.parametrize(
    "clone", [copy.copy, copy.deepcopy, lambda obj: pickle.loads(pickle.dumps(obj))]
)
def test_a_copy_does_not_share_an_iterator(m, clone):
    for make in (lambda v: m.TT(ints=v), lambda v: m.ST(0, v)):
        obj = make(n for n in (1, 2))
        assert clone(obj) == make([1, 2]) == obj


def test_replace_does_not_share_an_iterator(m):
    obj = m.TT(ints=iter([1, 2]))
    assert dataclasses.replace(obj, n=1) == m.TT(n=1, ints=[1, 2])
    assert obj == m.TT(ints=[1, 2])


def test_flatc_mode_leaves_out_a_key_at_its_default(m, tmp_path):
    (tmp_path / "main.fbs").write_text(SCHEMA + "root_type T;")
    (tmp_path / "in.json").write_text("{keys: [{id: 1}, {id: 0}]}")
    files = [str(tmp_path / name) for name in ("main.fbs", "in.json")]
    assert not main(["flatc", "-b", "-o", str(tmp_path), *files])
    keys = m.T.verify((tmp_path / "in.bin").read_bytes()).keys
    assert [key.has_field("id") for key in keys] == [False, True]


def test_a_container_that_can_be_read_again_stays_in_its_object(m):
    class Live:
        def __iter__(self):
            return iter([1, 2])

    for values in (Live(), range(3), {1: 2}.keys(), (1, 2)):
        obj = m.TT(ints=values)
        assert list(m.T.from_bytes(obj.to_bytes()).ints) == list(values)
        assert obj.ints is values


@pytest.mark.parametrize(
    ("name", "key", "default"), [("Key", "id", 0), ("Half", "ratio", 0.5)]
)
def test_a_numeric_key_is_stored_at_its_default(package, m, name, key, default):
    reader, cls, steps = (getattr(m, name + end) for end in ("", "T", "Builder"))

    def built(*added):
        b = flatbuffers.Builder(0)
        steps.start(b)
        for value in added:
            getattr(steps, f"add_{key}")(b, value)
        return steps.finish(b, steps.end(b))

    b = flatbuffers.Builder(0)
    for data in (
        cls().to_bytes(),
        cls.from_json("{}").to_bytes(),
        package.support.from_dict(cls, {}).to_bytes(),
        steps.finish(b, steps.create(b)),
        built(),
        built(default),
        built(7, default),
    ):
        found = reader.verify(data)
        assert found.has_field(key)
        assert getattr(found, key) == default
    with pytest.raises(TypeError, match=f"{name}.{key}: expected"):
        built(None)


@pytest.mark.parametrize("columns", [{"id": [0, 1]}, {"name": ["a", "b"]}])
def test_columns_store_a_key_at_its_default(m, b, columns):
    need_module("numpy")
    keys = m.KeyBuilder.create_vector_from_columns(b, columns)
    found = read(m, b, m.TBuilder.create(b, keys=keys)).keys
    assert [key.has_field("id") for key in found] == [True, True]
    assert found[0].id == 0


@each_route
@pytest.mark.parametrize("field", ["name", "a", "ints", "tags", "many", "inner"])
@pytest.mark.parametrize("number", [1, 7, 8, 16])
def test_a_stray_number_is_not_an_offset(m, b, write, field, number):
    with pytest.raises(ValueError, match=f"T.{field}: .* there is no .* at {number}"):
        write(m, b, **{field: number})


@each_route
@pytest.mark.parametrize(
    ("field", "kind"),
    [
        *((field, "table") for field in ("name", "raw", "ints", "tags")),
        *((field, "string") for field in ("a", "many", "tags")),
        ("name", "strings"),
        ("many", "strings"),
        ("tags", "tables"),
        ("a", "tables"),
    ],
)
def test_an_offset_of_another_kind_is_refused(m, b, write, field, kind):
    offsets = {
        "string": b.CreateString("abc"),
        "table": m.ABuilder.create(b),
        "strings": m.TBuilder.create_tags_vector(b, ["a"] * 4),
        "tables": m.TBuilder.create_many_vector(b, [m.AT(n=1)]),
    }
    with pytest.raises(ValueError, match=f"T.{field}: .* there is no"):
        write(m, b, **{field: offsets[kind]})


def test_elements_and_the_root_are_checked(m, b):
    text, table = b.CreateString("abc"), m.ABuilder.create(b, n=1)
    with pytest.raises(ValueError, match=r"no string .*tags\[1\]"):
        m.TBuilder.create_tags_vector(b, [text, table])
    with pytest.raises(ValueError, match=r"no A .*many\[1\]"):
        m.TBuilder.create(b, many=[table, text])
    with pytest.raises(ValueError, match="there is no T at"):
        m.TBuilder.finish(b, text)


@each_route
def test_offsets_from_the_runtime_pass(m, write):
    for size in range(40):
        b = flatbuffers.Builder(0)
        name, raw = b.CreateString("\0" * size), b.CreateByteVector(bytes(size))
        tables = []
        for n in (size, size, 0):
            b.StartObject(1)
            b.PrependInt32Slot(0, n, 0)
            tables.append(b.EndObject())
        b.StartVector(4, 3, 4)
        for table in tables:
            b.PrependUOffsetTRelative(table)
        many = b.EndVector()
        found = read(m, b, write(m, b, name=name, raw=raw, a=tables[1], many=many))
        assert len(found.name) == len(found.raw) == found.a.n == found.many[2].n == size


@each_route
def test_an_absent_inner_buffer_stays_absent(m, b, write):
    empty = m.TT().to_bytes()
    absent = m.T.from_bytes(empty)
    obj = m.TT(inner=absent.inner, flex=absent.flex)
    assert obj.to_bytes() == empty
    assert obj == m.TT()
    inner = m.TBuilder.create_inner_vector(b, absent.inner)
    flex = m.TBuilder.create_flex_vector(b, absent.flex)
    found = read(m, b, write(m, b, inner=inner, flex=flex))
    assert not found.has_field("inner")
    assert not found.has_field("flex")
    with pytest.raises(ValueError, match="Need.inner: the required field is missing"):
        m.NeedT(inner=absent.inner).to_bytes()


@each_route
@pytest.mark.parametrize(("tag", "kind"), [("A", "string"), ("Text", "table")])
def test_a_tag_must_suit_the_offset_of_its_value(m, b, write, tag, kind):
    offsets = {"string": b.CreateString("abc"), "table": m.ABuilder.create(b, n=1)}
    values = m.TBuilder.create_us_vector(b, [offsets[kind]])
    tags = m.TBuilder.create_us_type_vector(b, [m.U[tag]])
    with pytest.raises(ValueError, match="T.us: the tag .* contradicts"):
        m.TBuilder.create(b, us=[offsets[kind]], us_type=[m.U[tag]])
    with pytest.raises(ValueError, match="T.us: the tag .* contradicts"):
        write(m, copy.deepcopy(b), us=values, us_type=tags)
    with pytest.raises(ValueError, match="T.u: the tag .* contradicts"):
        write(m, b, u=offsets[kind], u_type=m.U[tag])


@each_route
@pytest.mark.parametrize(
    ("tag", "has_value"), [("A", True), ("NONE", True), ("A", False)]
)
def test_a_vector_of_tags_must_suit_its_values(m, b, write, tag, has_value):
    values = [m.BT() if has_value else None]
    tags = m.TBuilder.create_us_type_vector(b, [m.U[tag]])
    with pytest.raises(ValueError, match=r"contradicts .*us\[0\]"):
        m.TBuilder.create(b, us=values, us_type=tags)
    vector = m.TBuilder.create_us_vector(b, values)
    with pytest.raises(ValueError, match=r"contradicts .*us\[0\]"):
        write(m, b, us=vector, us_type=tags)


@each_route
def test_tags_that_suit_their_values_pass(m, b, write):
    values = [m.AT(n=1), None, "x", m.ST(), m.BBuilder.create(b, n=2)]
    tags = [m.U.Again, m.U.NONE, m.U.Text, m.U.S, m.U.B]
    us = m.TBuilder.create_us_vector(b, values)
    us_type = m.TBuilder.create_us_type_vector(b, tags)
    found = read(m, b, write(m, b, us=us, us_type=us_type)).unpack()
    assert found == m.TT(us=[*values[:4], m.BT(n=2)], us_type=tags)


def test_a_masked_integer_is_refused_wherever_it_is(m):
    hidden = need_module("numpy").ma.array(4, mask=True)
    for fields in (
        *({"ints": [0] * count + [hidden]} for count in (0, 100, 1000, 20_000)),
        {"raw": (hidden,)},
        {"s": m.ST(hidden)},
        {"structs": [m.ST(0, [1, hidden])]},
    ):
        with pytest.raises(TypeError, match="expected an int, got MaskedArray"):
            m.TT(**fields).to_bytes()
