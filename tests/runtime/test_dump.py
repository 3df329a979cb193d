"""`dump` to paths, to the file that is mapped, and to files that take a part."""

import errno
import mmap
import os
import random
import stat
import tempfile

import pytest
from helpers.tools import need_module

from generated.fbs_support import dump
from generated.monster import Monster, MonsterT, WeaponT

WEIGHTS = random.Random(0).randbytes(100_000)
ORC = MonsterT(name="Orc", inventory=WEIGHTS, weapons=[WeaponT(name="axe")])
RENAMED = MonsterT(name="Orc" * 50, inventory=WEIGHTS, weapons=ORC.weapons)
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX files")


@pytest.fixture
def path(tmp_path):
    (tmp_path / "orc.bin").write_bytes(ORC.to_bytes())
    return tmp_path / "orc.bin"


def mapped(path):
    with open(path, "rb") as file:
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


def renamed(path):
    orc = MonsterT.from_bytes(mapped(path), copy=False)
    orc.name = RENAMED.name
    return orc


@posix
@pytest.mark.parametrize("spell", [str, lambda path: path])
def test_a_path_may_be_the_mapped_file(path, spell):
    orc = renamed(path)
    for size_prefixed in (False, True):
        dump(orc, spell(path), size_prefixed=size_prefixed)
        assert path.read_bytes() == RENAMED.to_bytes(size_prefixed=size_prefixed)
    assert os.listdir(path.parent) == [path.name]


@posix
def test_a_path_keeps_its_mode_and_its_links(path):
    link, new = path.with_name("link"), path.with_name("n" * 255)
    usual_mode = path.stat().st_mode
    link.symlink_to(path.name)
    path.chmod(0o640)
    dump(RENAMED, link)
    assert link.is_symlink() and path.read_bytes() == RENAMED.to_bytes()
    assert stat.S_IMODE(path.stat().st_mode) == 0o640
    dump(ORC, new)
    assert new.stat().st_mode == usual_mode


@posix
def test_a_pipe_is_written_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
        dump(ORC.weapons[0], pipe)
        assert file.read() == ORC.weapons[0].to_bytes() and pipe.is_fifo()


def test_a_failure_leaves_the_old_file_and_nothing_else(path, monkeypatch):
    def disk_is_full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    with pytest.raises(ValueError, match="Monster.hp"):
        dump(MonsterT(name="Orc", hp=70000), path)
    with pytest.raises(FileNotFoundError, match="missing.orc.bin"):
        dump(ORC, path.parent / "missing" / "orc.bin")
    with pytest.raises(TypeError, match="a path or a binary file"):
        dump(ORC, 3)
    monkeypatch.setattr(os, "fsync", disk_is_full)
    with pytest.raises(OSError, match="No space.*orc.bin"):
        dump(RENAMED, path)
    assert os.listdir(path.parent) == [path.name]
    assert path.read_bytes() == ORC.to_bytes()


def test_the_mapped_file_opened_for_update_gets_the_right_bytes(path):
    orc = renamed(path)
    with open(path, "r+b") as file:
        file.seek(64)
        dump(orc, file)
    assert path.read_bytes()[64:] == RENAMED.to_bytes()


def test_the_map_itself_gets_the_right_bytes():
    with mmap.mmap(-1, 200_000) as memory:
        memory[: len(ORC.to_bytes())] = ORC.to_bytes()
        orc = MonsterT(name="Orc" * 50, inventory=Monster.from_bytes(memory).inventory)
        wanted = orc.to_bytes()
        memory.seek(5000)
        dump(orc, memory)
        del orc
        assert memory[5000 : memory.tell()] == wanted


@posix
@pytest.mark.parametrize("form", ["object", "reader", "child", "vector", "array"])
def test_the_mapped_file_opened_anew_is_refused(path, form):
    reader = Monster.from_bytes(mapped(path))
    value = {
        "object": lambda: reader.unpack(copy=False),
        "reader": lambda: reader,
        "child": lambda: MonsterT(name="Orc", weapons=[reader.weapons[0]]),
        "vector": lambda: MonsterT(name="Orc", weapons=reader.weapons),
        "array": lambda: MonsterT(
            name="Orc", inventory=need_module("numpy").asarray(reader.inventory)[1:]
        ),
    }[form]()
    with open(path, "wb") as file, pytest.raises(ValueError, match="the path"):
        dump(value, file)


def test_a_wrapped_file_that_takes_a_part_gets_every_byte(tmp_path):
    with tempfile.NamedTemporaryFile(buffering=0, dir=tmp_path) as file:
        file.write = lambda data: file.file.write(data[:1000])
        dump(ORC, file)
        file.seek(0)
        assert file.read() == ORC.to_bytes()


def test_a_write_that_does_not_count_has_taken_everything():
    class Sink(bytearray):
        write = bytearray.extend

    dump(ORC, sink := Sink())
    assert sink == ORC.to_bytes()


@posix
def test_a_full_pipe_that_does_not_block_raises():
    class Wrapper:
        def __getattr__(self, name):
            return getattr(raw, name)

    read_end, write_end = os.pipe()
    os.set_blocking(write_end, False)
    with open(read_end, "rb"), open(write_end, "wb", buffering=0) as raw:
        for file in (raw, Wrapper()):
            with pytest.raises(BlockingIOError):
                dump(MonsterT(name="Orc", inventory=bytes(2**21)), file)
