"""A `VerificationError` names the byte at fault."""

import pickle
import random

import pytest

from generated.fbs_support import VerificationError, read_stream, to_dict
from generated.monster import Monster, MonsterT, WeaponT

ORC = MonsterT(name="Orc", inventory=b"12345", weapons=[WeaponT(name="axe")])
DATA = ORC.to_bytes()
ROOT = DATA[0]
NAME, INVENTORY = DATA.index(b"Orc"), DATA.index(b"12345")
ELEMENT = Monster.from_bytes(DATA).weapons._positions.start


def damaged(pos, byte, data=DATA):
    return data[:pos] + bytes([byte]) + data[pos + 1 :]


def raised(job, *arguments):
    with pytest.raises(VerificationError) as caught:
        job(*arguments)
    return caught.value


@pytest.mark.parametrize(
    ("pos", "byte", "expected"),
    [
        (1, 0x7F, 0),
        (5, ord("x"), 4),
        (ROOT + 2, 0x7F, ROOT),
        (NAME + 1, 0xFF, NAME + 1),
        (NAME + 3, ord("!"), NAME + 3),
        (NAME - 2, 1, NAME - 4),
        (INVENTORY - 2, 1, INVENTORY - 4),
        (ELEMENT + 2, 1, ELEMENT),
    ],
)
def test_verify_names_the_byte(pos, byte, expected):
    error = raised(Monster.verify, damaged(pos, byte))
    assert error.offset == expected
    assert str(error) == f"{error.path}: {error.problem} (at byte {expected})"
    assert (
        raised(Monster.verify, bytes(8) + damaged(pos, byte), 8).offset == expected + 8
    )


@pytest.mark.parametrize(
    ("number_at", "read"),
    [
        (0, lambda m: m),
        (ROOT, lambda m: m),
        (NAME - 4, lambda m: m.name),
        (INVENTORY - 4, lambda m: m.inventory),
        (ELEMENT, lambda m: m.weapons[0]),
        (ELEMENT, lambda m: list(m.weapons)),
    ],
)
def test_a_read_names_the_byte(number_at, read):
    data = damaged(number_at + 2, 1)
    for job in (read, Monster.unpack, Monster.to_json):
        error = raised(lambda job: job(Monster.from_bytes(data)), job)
        assert error.offset == number_at


def test_a_nested_buffer_counts_from_the_outer_one(load):
    m = load('table T { s:string; inner:[ubyte] (nested_flatbuffer: "T"); }')
    data = m.TT(inner=m.TT(s="abc").to_bytes()).to_bytes().replace(b"abc", b"a\xffc")
    with pytest.raises(ValueError) as caught:
        m.T.verify(data)
    assert caught.value.offset == data.index(b"\xff" + b"c")


def test_a_stream_counts_from_its_start():
    record = ORC.to_bytes(size_prefixed=True)
    stream = record + record.replace(b"axe", b"\xffxe")
    assert raised(list, read_stream(Monster, stream)).offset == stream.index(b"\xffxe")


def test_every_refusal_names_a_byte_of_the_buffer():
    rng, offsets = random.Random(0), []
    for _ in range(2000):
        try:
            Monster.verify(damaged(rng.randrange(len(DATA)), rng.randrange(256)))
        except VerificationError as error:
            offsets.append(error.offset)
    assert len(offsets) > 500 and set(offsets) <= set(range(len(DATA)))


def test_pickles_keep_the_offset_and_older_ones_load():
    error = pickle.loads(pickle.dumps(VerificationError("bad", "T.s", 7)))
    assert (error.args, error.offset) == (("bad", "T.s"), 7)
    del error.offset
    older = pickle.loads(pickle.dumps(error))
    assert (str(older), older.offset) == ("T.s: bad", None)


def test_an_error_holds_its_cause_and_its_path_as_data():
    error = VerificationError("bad", ("name",), 7, "utf8").within("T", "items", 2)
    for same in (error, pickle.loads(pickle.dumps(error))):
        assert (same.code, same.steps) == ("utf8", ("T", "items", 2, "name"))
        assert str(same) == "T.items[2].name: bad (at byte 7)"
        assert same.args == ("bad", "T.items[2].name")


@pytest.mark.parametrize(
    ("data", "limits", "code", "steps"),
    [
        (damaged(5, ord("x")), {}, "identifier", ()),
        (damaged(0, ROOT + 1), {}, "alignment", ()),
        (damaged(NAME + 3, 1), {}, "damaged", ("name",)),
        (damaged(DATA.index(b"axe"), 0xFF), {}, "utf8", ("weapons", 0, "name")),
        (DATA, {"max_depth": 1}, "max_depth", ("weapons",)),
        (DATA, {"max_tables": 1}, "max_tables", ("weapons",)),
    ],
)
def test_verify_gives_the_cause_and_the_path(data, limits, code, steps):
    error = raised(lambda: Monster.verify(data, **limits))
    assert (error.code, error.steps) == (code, ("Monster", *steps))


def test_a_stream_keeps_the_cause_and_the_path():
    record = ORC.to_bytes(size_prefixed=True)
    error = raised(list, read_stream(Monster, record.replace(b"Orc", b"\xffrc")))
    assert (error.code, error.steps) == ("utf8", ("Monster", "name"))
    assert raised(list, read_stream(Monster, record, max_size=9)).code == "max_size"


@pytest.mark.parametrize("job", [Monster.unpack, Monster.to_json, to_dict])
def test_every_walk_of_a_damaged_buffer_blames_a_byte(job):
    offsets = []
    for position in range(len(DATA)):
        try:
            job(Monster.from_bytes(damaged(position, 0x7F)))
        except VerificationError as error:
            offsets.append(error.offset)
        except ValueError:
            continue
    assert offsets and None not in offsets
