"""Memory and reference counts stay flat over many calls, failing ones too."""

import gc
import sys
import tracemalloc
import types

import flatbuffers
import pytest
from helpers.engine_cases import EVERY_KIND_JSON, every_kind, full_root
from helpers.engines import outcome
from helpers.observations import Walk

pytestmark = pytest.mark.slow

CALLS = 50


def steps(given):
    builder, root = flatbuffers.Builder(0), given.main.RootBuilder
    named = root.create_named_vector(builder, given.obj.named)
    root.start(builder)
    root.add_named(builder, named)
    root.add_grid(builder, given.obj.grid)
    root.add_large(builder, given.obj.large)
    return root.finish(builder, root.end(builder))


def create(given):
    values = {name: getattr(given.obj, name) for name in given.obj.__slots__}
    return given.main.RootBuilder.create(flatbuffers.Builder(0), **values)


def columns(given):
    named = given.main.Root.from_bytes(given.data).named
    return named.column("weight"), named.column("name")


def read(given):
    walk = Walk(most_readers=12)
    root = given.main.Root.from_bytes(given.data)
    walk.see(root)
    return root.named.find("é").name


JOBS = {
    "to_bytes": lambda given: given.obj.to_bytes(),
    "create": create,
    "steps": steps,
    "read": read,
    "unpack": lambda given: given.main.RootT.from_bytes(given.data),
    "verify": lambda given: given.main.Root.verify(given.data),
    "columns": columns,
    "to_json": lambda given: given.main.Root.from_bytes(given.data).to_json(),
    "from_json": lambda given: given.main.RootT.from_json(given.text),
}


def inputs(is_faulty):
    """Vectors are long enough to need the heap, and a fault comes late."""
    package = every_kind().native
    main, obj, text = package.main, full_root(package), EVERY_KIND_JSON
    obj.named[:0] = [main.NamedT(name=f"{n}") for n in range(50)]
    obj.raw = bytes(3000)
    data = bytearray(obj.to_bytes())
    if is_faulty:
        obj.named[-1].weight = "heavy"
        data = data.replace("é".encode(), b"\xff\xff")
        text = text.replace('"k": -1', '"k": ?')
    return types.SimpleNamespace(main=main, obj=obj, data=data, text=text)


def watched(given):
    main, obj = given.main, given.obj
    values = [getattr(obj, name) for name in ("text", "raw", "large", "grid", "named")]
    values += [obj, obj.named[-1], obj.named[-1].name, given.data, given.text]
    values += [main.Root, main.RootT, main.Named, main.NamedT, main.PointT]
    values += [main.Color.Dark, main.Item.Alias, main.Root._codec]
    return [*values, every_kind().native.support.TableVector]


@pytest.mark.parametrize("is_faulty", [False, True], ids=["valid", "faulty"])
@pytest.mark.parametrize("job", JOBS)
def test_nothing_is_left_behind(job, is_faulty):
    given = inputs(is_faulty)
    objects = watched(given)

    def measure(calls):
        for _ in range(calls):
            is_done = outcome(JOBS[job], given)[0] == "returned"
            assert is_done or is_faulty
        gc.collect()
        sys._clear_type_cache()
        return tracemalloc.get_traced_memory()[0], list(map(sys.getrefcount, objects))

    # Collections pass over what is frozen, which makes them quick.
    gc.freeze()
    measure(3)
    tracemalloc.start()
    try:
        before, after = measure(5), measure(CALLS)
    finally:
        tracemalloc.stop()
        gc.unfreeze()
    assert after[1] == before[1]
    # The smallest object takes 16 bytes, and the measurements themselves a little.
    assert after[0] - before[0] < 16 * CALLS
    given.data.clear()
