"""Each test states what its folder's README expects."""

import dataclasses
import json
import math
import mmap
import sys
from pathlib import Path

import flatbuffers
import pytest
from helpers import values
from helpers.packages import Generated, import_package
from helpers.tools import check, need_module

import fbsgen

PITFALLS = Path(__file__).parents[1] / "data" / "pitfalls"


class Case:
    def __init__(self, name, scratch):
        self.schema = PITFALLS / name / "main.fbs"
        self.package = Generated(self.schema, scratch)
        self.m, root = self.package.main, self.package.root
        self.text = self.schema.with_name("value.json").read_text(encoding="utf-8")
        self.plain = self.package.cls(root, "T").from_json(self.text)
        self.data = self.plain.to_bytes()
        self.root = self.package.cls(root).verify(self.data)


@pytest.fixture
def case(request, tmp_path):
    return Case(request.node.name.removeprefix("test_").replace("_", "-"), tmp_path)


@pytest.mark.parametrize("name", sorted(path.name for path in PITFALLS.iterdir()))
def test_value_encodes_and_decodes_as_in_flatc(name, flatc, tmp_path):
    case = Case(name, tmp_path)
    theirs = flatc.encode(case.schema, case.text)
    text = flatc.decode_text(case.schema, theirs)
    assert flatc.decode_text(case.schema, case.data) == text
    reader = type(case.root).verify(theirs)
    assert reader.to_json() == text
    assert reader.unpack() == case.root.unpack()
    read = values.read(case.package, case.package.root, reader)
    values.assert_same(read, flatc.decode(case.schema, theirs, "--defaults-json"))


def test_awkward_file_names(case):
    folder = case.package.folder
    program = f"""
from {folder.name} import api_v2, enum as own_enum, import_, n3d, types, wire_format
import enum, types as standard
print(own_enum.Level.High.name, enum.IntEnum.__name__, standard.ModuleType.__name__)
api_v2.Api, import_.Imported, n3d.Point3, types.Typed, wire_format.Wire
"""
    assert (
        check(sys.executable, "-c", program, cwd=folder.parent)
        == "High IntEnum module\n"
    )


def test_builtin_field_names(case):
    r = case.root
    assert (list(r.type), r.len, r.int, r.str, r.property) == (
        [1, 2],
        ["a", "bc"],
        5,
        "s",
        6,
    )
    assert (r.self_, r.builder_, r.pos.struct, r.after_text) == ("me", "b", 3, "t")
    b = flatbuffers.Builder()
    given = {
        f.name: getattr(case.plain, f.name) for f in dataclasses.fields(case.plain)
    }
    assert (
        case.m.HolderBuilder.finish(b, case.m.HolderBuilder.create(b, **given))
        == case.data
    )
    assert case.m.HolderT.__annotations__["after"] == "_builtins.int"


def test_bulk_vectors(case, tmp_path):
    np, tensor = need_module("numpy"), case.m.Tensor
    for prefixed in (False, True):
        data = case.plain.to_bytes(size_prefixed=prefixed)
        assert tensor.has_identifier(data, size_prefixed=prefixed)
        assert data.index(b"\1\2\3\4\5") % 16 == data.index(b"\0\0\0\x3f") % 32 == 0
    for dtype in ("<f4", ">f4", "<f8"):
        weights = np.array(case.plain.weights, dtype)
        assert dataclasses.replace(case.plain, weights=weights).to_bytes() == case.data
    (tmp_path / "data").write_bytes(case.data)
    with (tmp_path / "data").open("rb") as file:
        r = tensor.from_bytes(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
    assert (
        np.asarray(r.big).tolist() == [0, 2**64 - 1]
        and np.asarray(r.mask).dtype == bool
    )
    assert r.has_field("empty") and not r.has_field("absent")
    with pytest.raises(IndexError):
        r.shape[2]


def test_case_only_differences(case):
    r = case.root
    assert (r.foo_bar, r.foo_bar_, r.foo_bar__, r.foobar, r.x1, r.x_1) == (
        1,
        2,
        3,
        4,
        5,
        6,
    )
    assert (r.pair.a_b, r.pair.a_b_, r.upper.text, r.mixed.port) == (7, 8, "U", 80)
    files = [str(path).lower() for path in case.package.folder.rglob("*")]
    assert len(set(files)) == len(files)


def test_enum_member_names(case):
    m, r = case.m, case.root
    assert (r.answer, r.unanswered, r.column) == (
        m.Answer.True_,
        m.Answer.None_,
        m.Column.mro_,
    )
    assert r.columns == [
        m.Column.name_,
        m.Column.value_,
        m.Column.real_,
        m.Column.to_bytes_,
    ]
    assert r.access == m.Access.read | m.Access.exec and m.Access.all == 2**63
    assert isinstance(r.future, m.Column) and r.future == 77
    assert json.loads(r.unpack().to_json()) == json.loads(case.text)


def test_helper_field_collisions(case):
    r = case.root
    assert (r.init, r.pack_, r.unpack_, r.to_bytes_, r.from_bytes_, r.verify_) == (
        1,
        2,
        3,
        5,
        6,
        7,
    )
    assert (len(r.items), r.items_len, r.items_is_none, r.box.size_of) == (
        3,
        99,
        True,
        8,
    )
    assert r.unpack() == case.plain


def test_helper_type_collisions(case):
    m, r = case.m, case.root
    kinds = m.Start, m.Lap, m.LapT_, m.LapBuilder_, m.LapReader
    assert (
        tuple(map(type, (r.first, r.lap, r.lap_t, r.lap_builder, r.lap_reader)))
        == kinds
    )
    assert (case.plain.lap, case.plain.lap_t) == (
        m.LapT(seconds=3.5),
        m.LapT_T(label="t"),
    )


def test_keyword_names(case):
    m, r = case.m, case.root
    assert (r.from_, r.from__, r.class_.return_, r.lambda_.is_) == (
        "north",
        "south",
        "yes",
        2,
    )
    assert (r.yield_, r.with__type, r.with_.def_) == (m.try_.raise_, m.or_.except_, 4)
    assert (r.match, r.case, r.none, r.true, r.del_[0].in_) == (10, 11, 12, 13, 5)


def test_nested_flatbuffer(case):
    data = bytearray(case.data)
    envelope = case.m.Envelope.from_bytes(data)
    assert envelope.reply_nested_root is None
    envelope.letter_nested_root.stamp = 0x0102030405060708
    assert data.index(bytes(range(8, 0, -1))) % 8 == 0
    letter = case.package.module("letter").LetterT(stamp=5)
    nested = case.m.Envelope.verify(case.m.EnvelopeT(reply=letter).to_bytes())
    assert nested.reply_nested_root.unpack() == letter


def test_optional_and_special_defaults(case):
    m, r = case.m, case.root
    assert (r.zero, r.off, r.unit, r.unset) == (0, False, m.Unit.Metre, None)
    assert math.isnan(r.unknown) and (r.floor, r.most, r.least) == (
        -math.inf,
        2**64 - 1,
        -(2**63),
    )
    defaults = m.ReadingT(unknown=float("nan"), step=0.1, ceiling=math.inf)
    assert len(defaults.to_bytes()) == 12
    again = m.Reading.from_bytes(case.data)
    assert again == r and again.unpack() == r.unpack()


def test_recursive_tables(case):
    assert case.root.links[0].fallback.fallback.name == "d"
    assert case.root.folders[0].folders[0].name == "b"
    assert case.root.unpack() == case.plain


def test_same_name_two_namespaces(case, tmp_path):
    stock, billing = (
        case.package.module(f"{name}.item") for name in ("stock", "billing")
    )
    assert case.root.stocked.kind is stock.Kind.Bulk
    assert (
        type(case.root.either) is billing.Item and type(case.root.child) is case.m.Item
    )
    init = tmp_path / "app" / "wire" / "__init__.py"
    init.parent.mkdir(parents=True)
    for path in (init, tmp_path / "app" / "__init__.py"):
        path.write_text("MINE = 1\n")
    fbsgen.generate([case.schema], init.parent)
    assert init.read_text() == "MINE = 1\n"
    assert (
        import_package(tmp_path / "app")("wire.main").Item.verify(case.data).note
        == "outer"
    )


def test_strings_and_keys(case):
    r = case.root
    assert (r.title, r.empty, r.absent) == ("Grüße 世界 😀", "", None)
    assert r.tags == ["", "a\0b", "é"]
    assert [word.text for word in r.words] == ["Zoo", "apple", "pear", "é", "Ａ", "😀"]
    assert all(r.words.find(w.text).count == w.count for w in case.plain.words)
    assert [r.codes.find(key).label for key in (-3, 0, 7)] == ["minus", "zero", "seven"]
    assert r.words.find("plum") is r.codes.find(1) is r.codes.find(2**40) is None


def test_struct_array_of_structs(case):
    m, path = case.m, case.root.path
    assert (path.segments[1].ends[0].at, list(path.gains)) == (3.5, [1, -2, 3])
    assert path.segments[0].modes == [m.Mode.On, m.Mode.Off, m.Mode.On]
    assert case.root.unpack().to_bytes() == case.data
    assert m.SegmentT() == m.SegmentT([m.MarkT(0, 0.0)] * 2, [m.Mode.Off] * 3)
    with pytest.raises(ValueError, match=r"Path\.gains: expected 3 elements, got 2"):
        m.LayoutT(path=m.PathT(gains=[1, 2])).to_bytes()


def test_union_vector(case):
    m, r = case.m, case.root
    assert r.cover == "front" and list(map(type, r.blocks)) == [
        m.Photo,
        m.Gap,
        str,
        m.Photo,
    ]
    page = m.PageT(blocks=["text", m.GapT(1, 2)])
    assert m.Page.verify(page.to_bytes()).blocks_type == [m.Block.Caption, m.Block.Gap]
    b = flatbuffers.Builder()
    tags = m.PageBuilder.create_blocks_type_vector(b, page.blocks)
    blocks = m.PageBuilder.create_blocks_vector(b, page.blocks)
    offset = m.PageBuilder.create(b, blocks=blocks, blocks_type=tags)
    assert m.PageBuilder.finish(b, offset) == page.to_bytes()
