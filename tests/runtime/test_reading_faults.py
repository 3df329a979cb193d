"""Ordinary reads that must work, and errors that must help."""

import dataclasses
import math
import mmap

import flatbuffers
import pytest

from generated.fbs_support import VerificationError
from generated.monster import Monster, MonsterBuilder, MonsterT, Vec3T

OLD = "table A {} union U { A } table T { u:U; n:float; v:[float]; kids:[T]; us:[U]; }"
NEW = OLD.replace("union U { A }", "table B { x:int; } union U { A, B }")
TEXTS = """
union U { S:string }
table T { s:string; far:string (offset64); many:[string]; u:U; us:[U]; rows:[T]; }
"""


def test_readers_with_a_newer_union_member_compare(load):
    old, new = load(OLD), load(NEW)

    def read(**changes):
        fields = {"u": new.BT(x=1), "n": math.nan, "v": [math.nan], "us": [new.BT()]}
        inner = new.TT(**fields | changes)
        return old.T.verify(new.TT(kids=[inner]).to_bytes())

    assert read() == read()
    for change in ({"n": 1.0}, {"v": [1.0]}, {"u": new.AT()}, {"kids": []}, {"us": []}):
        assert read() != read(**change)


def test_a_subclass_is_what_its_constructors_give():
    @dataclasses.dataclass(kw_only=True, eq=False)
    class Mine(MonsterT):
        notes: list = dataclasses.field(default_factory=list)

    class Point(Vec3T):
        def __init__(self):
            super().__init__(1, 2, 3)

    orc = MonsterT(name="Orc", hp=1)
    for mine in (Mine.from_bytes(orc.to_bytes()), Mine.from_json(orc.to_json())):
        assert type(mine) is Mine and mine == orc and mine.notes == []
    point = Point.from_json("[4, 5, 6]")
    assert type(point) is Point and point.z == 6


@pytest.mark.parametrize(
    ("name", "value", "read"),
    [
        ("s", "abc", lambda t: t.s),
        ("far", "abc", lambda t: t.far),
        ("many", ["abc"], lambda t: t.many[0]),
        ("u", "abc", lambda t: t.u),
        ("us", ["abc"], lambda t: list(t.us)),
    ],
)
def test_text_that_is_not_utf8_names_its_field(name, value, read, load):
    m = load(TEXTS)
    data = m.TT(**{name: value}).to_bytes().replace(b"abc", b"a\xffc")
    for job in (read, m.T.unpack, m.T.to_json):
        with pytest.raises(UnicodeDecodeError, match=rf"in T\.{name}$"):
            job(m.T.from_bytes(data))


@pytest.mark.parametrize(
    "job",
    [
        Monster.from_bytes,
        Monster.verify,
        MonsterT.from_bytes,
        lambda data: Monster.from_bytes(data, 99),
        lambda data: Monster.from_bytes(data, size_prefixed=True),
    ],
)
def test_an_error_lets_an_mmap_close(job):
    with pytest.raises(VerificationError), mmap.mmap(-1, 3) as data:
        job(data)


@pytest.mark.parametrize("job", ["unpack", "to_json"])
def test_an_error_in_a_passing_reader_lets_an_mmap_close(job):
    damaged = MonsterT(name="Orc").to_bytes().replace(b"\3\0\0\0Orc", b"\3\3\0\0Orc")
    with pytest.raises(VerificationError), mmap.mmap(-1, len(damaged)) as data:
        data[:] = damaged
        getattr(Monster, job)(Monster.from_bytes(data))


def test_assigning_its_default_to_an_absent_field_does_nothing(load):
    m = load("table T { n:int = 5; f:float = 0.1; z:double; o:int = null; }")
    data = bytearray(m.TT().to_bytes())
    t = m.T.from_bytes(data)
    t.n, t.f, t.z, t.o = 5, 0.1, 0, None
    assert data == m.TT().to_bytes()
    for name, value in (("n", 0), ("z", -0.0), ("o", 0)):
        with pytest.raises(ValueError, match="is not stored"):
            setattr(t, name, value)
    with pytest.raises(TypeError, match="expected an int"):
        t.n = 5.0


@pytest.mark.parametrize("flag", ["--max-depth", "--max-tables"])
def test_verify_hints_at_the_limit_that_was_passed(flag, load, write, run):
    m = load(OLD)
    data = m.TT(kids=[m.TT(kids=[m.TT()])]).to_bytes()
    write({"t.fbs": f"{OLD} root_type T;", "t.bin": data})
    status, _, err = run("verify", "t.fbs", "t.bin", flag, 2)
    assert status == 1 and f"raise {flag}" in err and "alignment" not in err


def test_an_offset_in_a_list_must_predate_the_call():
    with pytest.raises(ValueError, match="40 is outside the 0 bytes"):
        MonsterBuilder.create(flatbuffers.Builder(), name="x" * 100, tags=[40])
