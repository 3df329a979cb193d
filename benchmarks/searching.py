"""What it costs `find` to be sure of a miss, whatever the order of the vector."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from flatbuffers import Builder  # type: ignore[import-untyped]

from benchmarks.contenders import PYTHON, Workshop
from benchmarks.timing import Cost, Trial, time_ratio, trial

SCHEMA = """
table Item { id:long (key); }
table Shelf { items:[Item]; child:Shelf; }
"""
_ELEMENTS, _MISSES = 100_000, 5000
# The stored keys are even, so these odd ones miss, all over the vector.
_ABSENT = range(1, 2 * _ELEMENTS, 2 * _ELEMENTS // _MISSES)


def shelf(module: Any, is_sorted: bool) -> bytes:
    """A root and its child, which share one vector."""
    # A step that shares no factor with the count visits every number once.
    step = 1 if is_sorted else 7919
    items = [module.ItemT(id=n * step % _ELEMENTS * 2) for n in range(_ELEMENTS)]
    builder, steps = Builder(), module.ShelfBuilder
    vector = steps.create_items_vector(builder, items, sort=False)
    child = steps.create(builder, items=vector)
    builder.Finish(steps.create(builder, items=vector, child=child))
    return bytes(builder.Output())


def costs(workshop: Workshop, rounds: int) -> Iterator[Cost]:
    """Each job opens the buffer anew, so its time includes working out the order."""
    modules = workshop.ours(workshop.schema("searching", SCHEMA))
    ordered, unsorted = (shelf(modules[PYTHON], choice) for choice in (True, False))
    cases: dict[str, tuple[Callable[[Any, Any], None], bytes | bytearray]] = {
        "sorted": (misses, ordered),
        "sorted, in a child": (misses_in_child, ordered),
        "unsorted": (misses, unsorted),
        "sorted, in a bytearray": (misses, bytearray(ordered)),
    }
    for name, (job, data) in cases.items():
        ratios = {
            engine: time_ratio(
                partial(job, m, data), partial(_binary_searches, m, ordered), rounds
            )
            for engine, m in modules.items()
        }
        yield f"{_MISSES:,} misses among {_ELEMENTS:,}, {name} / assume_sorted", ratios


def trials(workshop: Workshop) -> Iterator[Trial]:
    modules = workshop.ours(workshop.schema("searching", SCHEMA))
    data = shelf(modules[PYTHON], True)
    jobs = {engine: partial(_hits, m, data) for engine, m in modules.items()}
    yield trial(f"find {_MISSES:,} keys among {_ELEMENTS:,}", jobs)


def misses(module: Any, data: bytes | bytearray) -> None:
    reader = module.Shelf.from_bytes(data)
    for key in _ABSENT:
        reader.items.find(key)


def misses_in_child(module: Any, data: bytes | bytearray) -> None:
    root = module.Shelf.from_bytes(data)
    for key in _ABSENT:
        root.child.items.find(key)


def _binary_searches(module: Any, data: bytes) -> None:
    reader = module.Shelf.from_bytes(data)
    for key in _ABSENT:
        reader.items.find(key, assume_sorted=True)


def _hits(module: Any, data: bytes) -> None:
    reader = module.Shelf.from_bytes(data)
    for key in _ABSENT:
        reader.items.find(key - 1)
