"""`raw_bytes` and `trailing_bytes`."""

import io
import mmap

import pytest
from helpers.packages import Generated

SCHEMA = """
struct P { x:int; }
table A { n:int; %s }
table T {
  a:A; p:P; name:string; wide:[ubyte] (force_align: 16); longs:[long];
  inner:[ubyte] (nested_flatbuffer: "A");
}
table Big { a:A; data:[ubyte] (vector64); }
"""


@pytest.fixture(scope="module")
def versions(tmp_path_factory):
    folder = tmp_path_factory.mktemp("roots")
    (folder / "old.fbs").write_text(SCHEMA % "")
    (folder / "new.fbs").write_text(SCHEMA % "note:string;")
    return [Generated(folder / name, folder) for name in ("old.fbs", "new.fbs")]


@pytest.fixture
def m(versions):
    return versions[0].main


@pytest.fixture
def support(versions):
    return versions[0].support


def test_a_root_gives_its_buffer_however_it_was_opened(versions, m, support):
    new = versions[1].main
    obj = new.TT(a=new.AT(note="later"), inner=new.AT(note="nested"))
    data, record = obj.to_bytes(), obj.to_bytes(size_prefixed=True)
    assert support.raw_bytes(m.T.from_bytes(data)) is data
    for kind in (bytes, bytearray, memoryview):
        for open_root in (m.T.from_bytes, m.T.verify):
            raw = support.raw_bytes(open_root(kind(b"8 before" + data + b"tail"), 8))
            assert type(raw) is bytes and raw == data + b"tail"
            reader = open_root(kind(record * 3), len(record), size_prefixed=True)
            assert support.raw_bytes(reader) == record
    for source in (record * 2, io.BytesIO(record * 2)):
        readers = support.read_stream(m.T, source)
        assert list(map(support.raw_bytes, readers)) == [record, record]
    nested = m.T.verify(data).inner_nested_root
    assert new.A.verify(support.raw_bytes(nested)).note == "nested"


@pytest.mark.parametrize("size_prefixed", [False, True])
@pytest.mark.parametrize("name", ["T", "Big"])
def test_an_empty_root_is_a_root_and_an_empty_child_is_not(
    m, support, name, size_prefixed
):
    cls, options = getattr(m, name), {"size_prefixed": size_prefixed}
    data = getattr(m, name + "T")().to_bytes(**options)
    assert support.raw_bytes(cls.from_bytes(data, **options)) == data
    data = getattr(m, name + "T")(a=m.AT()).to_bytes(**options)
    for function in (support.raw_bytes, support.trailing_bytes):
        with pytest.raises(ValueError, match=r"this A is not the root.*to_bytes\(\)"):
            function(cls.from_bytes(data, **options).a)


def test_only_the_reader_of_a_table_is_taken(m, support):
    obj = m.TT(p=m.PT(1))
    for function in (support.raw_bytes, support.trailing_bytes):
        for wrong in (obj, obj.to_bytes(), m.T.verify(obj.to_bytes()).p):
            with pytest.raises(TypeError, match="reader"):
                function(wrong)


@pytest.mark.parametrize("tail", [b"", b"w", bytes(20) + b"weights", bytes(5000)])
def test_trailing_bytes_are_exactly_what_was_appended(m, support, tail):
    objects = [m.TT(), m.TT(a=m.AT(n=1)), m.TT(longs=[1]), m.TT(inner=m.AT(n=1))]
    for size in range(18):
        objects += [m.TT(name="n" * size), m.TT(wide=b"w" * size)]
    for obj in objects:
        reader = m.T.verify(b"8 before" + obj.to_bytes() + tail, 8)
        assert support.trailing_bytes(reader) == tail, obj


@pytest.mark.parametrize("tail", [b"", b"weights", bytes(4) + b"weights"])
def test_a_newer_string_is_not_among_the_trailing_bytes(versions, m, support, tail):
    new = versions[1].main
    for note in ("late", "later"):
        data = new.TT(a=new.AT(note=note)).to_bytes()
        assert support.trailing_bytes(m.T.verify(data + tail)) == tail


def test_trailing_bytes_are_a_view_that_ends_with_the_size_prefix(m, support):
    data = bytearray(m.TT(name="m").to_bytes() + b"weights")
    support.trailing_bytes(m.T.verify(data))[0] = ord("W")
    assert data.endswith(b"Weights")
    record = m.TT(name="m").to_bytes(size_prefixed=True)
    assert not support.trailing_bytes(m.T.verify(record * 2, size_prefixed=True))


def test_a_cut_buffer_is_refused_and_its_map_can_be_closed(m, support):
    data = m.TT(name="n" * 40).to_bytes()[:-20]
    with mmap.mmap(-1, len(data)) as mapped:
        mapped.write(data)
        with pytest.raises(support.VerificationError, match=r"T\.name"):
            support.trailing_bytes(m.T.from_bytes(mapped))
