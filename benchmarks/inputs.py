"""What each kind of ordinary input costs, beside plain lists and dicts."""

import array
import importlib
from collections import ChainMap, OrderedDict, UserDict, deque
from collections.abc import Callable, Iterator
from functools import partial
from types import MappingProxyType
from typing import Any

import numpy

from benchmarks.contenders import PYTHON, Workshop
from benchmarks.timing import Cost, Job, Trial, time_ratio, trial

SCHEMA = """
struct Point { x:float; y:float; }
table Item { id:int; name:string; }
table Batch { items:[Item]; points:[Point]; ints:[int]; reals:[double]; names:[string]; }
"""
_NUMBERS, _ROWS = 20_000, 2000

# The name of a kind, the job on such input, and the same job on plain input.
_Case = tuple[str, Job, Job]


def costs(workshop: Workshop, rounds: int) -> Iterator[Cost]:
    for name, jobs in _jobs(workshop).items():
        ratios = {engine: time_ratio(*pair, rounds) for engine, pair in jobs.items()}
        yield f"{name} / plain input", ratios
        ratios = {
            engine: time_ratio(job, jobs[PYTHON][0], rounds)
            for engine, (job, _) in jobs.items()
            if engine != PYTHON
        }
        yield f"{name} / the Python engine", {PYTHON: 1.0, **ratios}


def trials(workshop: Workshop) -> Iterator[Trial]:
    for name, jobs in _jobs(workshop).items():
        yield trial(name, {engine: job for engine, (job, _) in jobs.items()})


def _jobs(workshop: Workshop) -> dict[str, dict[str, tuple[Job, Job]]]:
    """By kind and then by engine: the job, and its peer on plain input."""
    jobs: dict[str, dict[str, tuple[Job, Job]]] = {}
    for engine, module in workshop.ours(workshop.schema("inputs", SCHEMA)).items():
        for cases in (_vectors, _objects, _mappings, _arguments):
            for name, job, plain in cases(module):
                jobs.setdefault(name, {})[engine] = job, plain
    return jobs


def _subclass(base: type) -> Any:
    return type(f"My{base.__name__}", (base,), {})


def _writing(module: Any, **fields: Any) -> Job:
    return lambda: module.BatchT(**fields).to_bytes()


def _vectors(module: Any) -> Iterator[_Case]:
    ints = list(range(_NUMBERS))
    plain: dict[str, list[Any]] = {
        "ints": ints,
        "reals": list(map(float, ints)),
        "names": [f"name {n}" for n in range(_ROWS)],
    }
    kinds: dict[str, tuple[str, Any]] = {
        "NumPy ints in a list": ("ints", list(numpy.arange(_NUMBERS))),
        "NumPy floats in a list": ("reals", list(numpy.arange(_NUMBERS, dtype="f4"))),
        "a tuple": ("ints", tuple(ints)),
        "a range": ("ints", range(_NUMBERS)),
        "a deque": ("ints", deque(ints)),
        "a set": ("ints", set(ints)),
        "an array of another type": ("ints", array.array("q", ints)),
        "a NumPy array of another type": ("ints", numpy.arange(_NUMBERS)),
        "a NumPy array of strings": ("names", numpy.array(plain["names"])),
        "a subclass of list": ("ints", _subclass(list)(ints)),
        "a subclass of int": ("ints", list(map(_subclass(int), ints))),
        "a subclass of float": ("reals", list(map(_subclass(float), ints))),
        "a subclass of str": ("names", list(map(_subclass(str), plain["names"]))),
        "text outside ASCII": ("names", [f"namé {n}" for n in range(_ROWS)]),
    }
    for name, (field, values) in kinds.items():
        peer = _writing(module, **{field: plain[field]})
        yield name, _writing(module, **{field: values}), peer
    yield (
        "a generator",
        lambda: module.BatchT(ints=(n for n in ints)).to_bytes(),
        _writing(module, ints=ints),
    )


def _objects(module: Any) -> Iterator[_Case]:
    def items(cls: Any, number: Callable[[int], Any]) -> list[Any]:
        return [cls(id=number(n), name="item") for n in range(_ROWS)]

    def points(cls: Any, number: Callable[[int], Any]) -> Job:
        return _writing(module, points=[cls(number(n), 0.5) for n in range(_ROWS)])

    rows, point = items(module.ItemT, int), module.PointT
    plain, plain_points = _writing(module, items=rows), points(point, float)
    numpy_rows = items(module.ItemT, numpy.int64)
    yield "NumPy ints in tables", _writing(module, items=numpy_rows), plain
    yield "NumPy floats in structs", points(point, numpy.float64), plain_points
    own_rows = items(_subclass(module.ItemT), int)
    yield "a subclass of a table's object", _writing(module, items=own_rows), plain
    own_points = points(_subclass(point), float)
    yield "a subclass of a struct's object", own_points, plain_points
    yield "a deque after many tables", _writing(module, items=rows, ints=deque()), plain
    yield (
        "an iterator after many tables",
        lambda: module.BatchT(items=rows, ints=iter([1])).to_bytes(),
        plain,
    )


def _mappings(module: Any) -> Iterator[_Case]:
    support = importlib.import_module("..fbs_support", module.__name__)

    def reading(mapping: Any, number: Callable[[int], Any] = int) -> Job:
        rows = [mapping({"id": number(n), "name": "item"}) for n in range(_ROWS)]
        return partial(support.from_dict, module.BatchT, mapping({"items": rows}))

    plain = reading(dict)
    yield "from_dict of NumPy ints", reading(dict, numpy.int64), plain
    for cls in (OrderedDict, MappingProxyType, ChainMap, UserDict, _subclass(dict)):
        yield f"from_dict of {cls.__name__}", reading(cls), plain


def _arguments(module: Any) -> Iterator[_Case]:
    data = module.BatchT(items=[module.ItemT(name="item")] * _ROWS).to_bytes()
    verify, zero, limit = module.Batch.verify, numpy.int64(0), numpy.int64(10**6)
    plain = partial(verify, data)
    yield "verify with a NumPy offset", partial(plain, offset=zero), plain
    yield "verify with a NumPy limit", partial(plain, max_tables=limit), plain
