"""Small stacks, shared memory and `fork`. Each test runs in a child, which may crash."""

import faulthandler
import gc
import importlib.machinery
import io
import mmap
import os
import random
import re
import signal
import sys
import threading
import time
import traceback
from array import array
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import flatbuffers
import pytest
from helpers.engine_cases import EVERY_KIND_JSON, every_kind, full_buffer, full_root
from helpers.engines import Engines, on_engine, outcome
from helpers.observations import Walk
from helpers.tools import need_module

pytestmark = [
    pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork"),
    pytest.mark.filterwarnings("ignore:.*multi-threaded.*fork:DeprecationWarning"),
]

IS_SANITIZED = "ASAN_OPTIONS" in os.environ


def start_child(job):
    if pid := os.fork():
        return pid
    try:
        faulthandler.enable(sys.__stderr__)
        # A child that hangs is ended by this signal.
        signal.alarm(60)
        job()
        os._exit(0)
    except BaseException:  # noqa: BLE001
        traceback.print_exc(file=sys.__stderr__)
    finally:
        os._exit(1)


def run_in_child(job):
    assert os.waitstatus_to_exitcode(os.waitpid(start_child(job), 0)[1]) == 0


# Small stacks.

NESTED_STRUCTS = "".join(f"struct S{n + 1} {{ s: S{n}; }}\n" for n in range(40))
DEEP_SCHEMA = f"""
struct S0 {{ n: int; }}
{NESTED_STRUCTS}
union Item {{ Node }}
table Node {{
  next: Node;
  children: [Node];
  item: Item;
  nested: [ubyte] (nested_flatbuffer: "Node");
  flex: [ubyte] (flexbuffer);
  s: S40;
}}
root_type Node;
"""


@pytest.fixture(scope="module")
def deep(tmp_path_factory):
    return Engines.of_text(DEEP_SCHEMA, tmp_path_factory.mktemp("deep")).native


def deep_jobs(package, link, depth):
    """Every recursive walk, on a chain that ends in a deep flexbuffer and struct."""
    main, support = package.main, package.support
    obj = main.NodeT.from_json('{"flex": ' + "[" * 20 + "]" * 20 + "}")
    obj.s = main.S40T()
    for _ in range(depth - 1):
        obj = main.NodeT(**{link: [obj] if link == "children" else obj})
    data = obj.to_bytes()
    reader = main.Node.from_bytes(data)
    text, mapping = reader.to_json(indent=None), support.to_dict(reader)
    unknown = '{"other": ' + "[" * 2 * depth + "]" * 2 * depth + "}"
    bounds, checks = array("q", [0, len(data)]), (False, False, True, 128, None, True)
    return [
        obj.to_bytes,
        lambda: obj.pack(flatbuffers.Builder()),
        lambda: main.NodeT.from_bytes(data) is None,
        lambda: main.Node.verify(data, max_depth=128) is None,
        # This verifies without the GIL, which it must take back to raise an error.
        lambda: main.Node._codec.check_records(
            data, bounds, 0, checks, False, bytearray(8), bytearray(1)
        ),
        reader.to_json,
        lambda: len(support.to_dict(reader)),
        lambda: main.NodeT.from_json(text) is None,
        lambda: main.NodeT.from_json(unknown, ignore_unknown=True) is None,
        lambda: support.from_dict(main.NodeT, mapping) is None,
    ]


@pytest.mark.parametrize("link", ["next", "children", "item", "nested"])
def test_every_walk_works_or_raises_on_a_small_stack(link, deep):
    def walk():
        jobs = [
            job for depth in (3, 30, 63, 85) for job in deep_jobs(deep, link, depth)
        ]
        expected = [job() for job in jobs]
        for kilobytes in (64, 128, 256):
            # AddressSanitizer pads every frame to many times its size.
            size = kilobytes * 1024 * (16 if IS_SANITIZED else 1)
            # Some Pythons refuse the smallest sizes.
            if outcome(threading.stack_size, size)[0] == "ValueError":
                continue
            with ThreadPoolExecutor(1) as pool:
                found = list(pool.map(outcome, jobs))
            for (_, result), wanted in zip(found, expected, strict=True):
                assert result == wanted or re.search("(?i)deep|stack|recursion", result)
        assert found[0][0] == "returned"

    run_in_child(walk)


# Shared memory.


def uses_of(package, memory):
    main, support = package.main, package.support

    def root():
        return main.Root.from_bytes(memory)

    return [
        lambda: Walk(12).see(root()),
        lambda: [text.encode().decode() for text in (root().text, *root().texts)],
        lambda: main.RootT.from_bytes(memory),
        lambda: main.Root.verify(memory),
        lambda: root().to_json(),
        lambda: repr(root()),
        lambda: support.to_dict(root()),
        lambda: root().named.find("7"),
        lambda: (root().named.column("name"), root().named.column("weight")),
        lambda: support.dump(main.RootT(named=root().named), io.BytesIO()),
    ]


def change_text(memory, data, rng):
    """Switches the long string between letters of one byte and of several."""
    start = data.index(b"a" * 3000)
    for letter in rng.sample("aé€😀", 4):
        memory[start : start + 3000] = (letter * 3000).encode()[:3000]


def change_any_byte(memory, data, rng):
    """Sooner or later this hits every length, offset, vtable, tag and key."""
    at, value = rng.randrange(len(data)), rng.choice(b"\x00\x01\x08\x7f\x80\xff")
    if data[at] != ord("a"):
        for _ in range(50):
            memory[at] = value
            memory[at] = data[at]


@pytest.mark.parametrize("engine", ["native", "python"])
@pytest.mark.parametrize("change", [change_text, change_any_byte])
def test_a_mapping_that_another_process_changes(change, engine):
    need_module("numpy")
    package = getattr(every_kind(), engine)
    obj = full_root(package)
    obj.text = "a" * 3000
    obj.named += [package.main.NamedT(name=str(n)) for n in range(20)]
    data = obj.to_bytes()
    memory = mmap.mmap(-1, len(data))
    memory.write(data)
    uses = uses_of(package, memory)
    assert {outcome(use)[0] for use in uses} == {"returned"}

    def keep_changing():
        rng = random.Random(0)
        while True:
            change(memory, data, rng)

    def read():
        end = time.process_time() + 0.4
        while time.process_time() < end:
            for use in uses:
                assert outcome(use)[0] not in ("SystemError", "MemoryError")
            for _ in range(200):
                kind, text = outcome(lambda: package.main.Root.from_bytes(memory).text)
                # A string whose width is wrong for its letters differs from its copy.
                assert not text or text == text.encode().decode(), kind

    writer = start_child(keep_changing)
    try:
        run_in_child(read)
    finally:
        os.kill(writer, signal.SIGKILL)
        os.waitpid(writer, 0)


# Forks.


def first_calls(package):
    root = package.main.RootT.from_json(EVERY_KIND_JSON)
    data = root.to_bytes()
    reader = package.main.Root.verify(data)
    return data, reader.unpack() == root, bool(reader.to_json())


def pause_in_planning(package, pause):
    """Both engines ask for a table's write order while they hold whatever they lock."""
    cached = type(package.main.Root._descriptor).write_order
    compute = cached._compute
    return mock.patch.object(cached, "_compute", lambda t: pause() or compute(t))


def pause_in_an_import(package, pause):
    loader = importlib.machinery.SourceFileLoader
    run = loader.exec_module
    return mock.patch.object(loader, "exec_module", lambda *a: pause() or run(*a))


@pytest.mark.parametrize("engine", ["native", "python"])
@pytest.mark.parametrize("pausing", [pause_in_planning, pause_in_an_import])
def test_a_fork_while_another_thread_makes_a_first_call(pausing, engine):
    package, expected = on_engine(every_kind().python, engine), full_buffer()
    is_paused, may_go_on = threading.Event(), threading.Event()

    def pause():
        if not is_paused.is_set():
            is_paused.set()
            may_go_on.wait()

    def call_too():
        assert first_calls(package) == (expected, True, True)
        assert gc.isenabled()

    with pausing(package, pause), ThreadPoolExecutor(1) as pool:
        other = pool.submit(first_calls, package)
        try:
            assert is_paused.wait(60)
            run_in_child(call_too)
        finally:
            may_go_on.set()
    assert other.result() == (expected, True, True)


def test_a_fork_leaves_the_programs_own_imports_alone(tmp_path, monkeypatch):
    every_kind()
    (tmp_path / "slow_to_import.py").write_text("import pauses\npauses.pause()")
    is_paused, may_go_on = threading.Event(), threading.Event()
    pauses = mock.Mock(pause=lambda: is_paused.set() or may_go_on.wait())
    monkeypatch.setitem(sys.modules, "pauses", pauses)
    monkeypatch.syspath_prepend(tmp_path)

    def look():
        assert "slow_to_import" in sys.modules

    with ThreadPoolExecutor(1) as pool:
        pool.submit(importlib.import_module, "slow_to_import")
        try:
            assert is_paused.wait(60)
            run_in_child(look)
        finally:
            may_go_on.set()
    del sys.modules["slow_to_import"]
