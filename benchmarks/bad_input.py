"""What a fault at the end of a large JSON text or dict costs, beside good input."""

import json
from collections.abc import Iterator
from functools import partial
from importlib import import_module
from typing import Any

from benchmarks.contenders import Workshop
from benchmarks.timing import Cost, Job, Trial, time_ratio, trial

SCHEMA = """
table Row { id:long; name:string; weight:double; tags:[int]; }
table Sheet { rows:[Row]; }
"""
_ROWS = 20_000


def costs(workshop: Workshop, rounds: int) -> Iterator[Cost]:
    for name, pairs in _cases(workshop).items():
        ratios = {e: time_ratio(*pair, min(rounds, 3)) for e, pair in pairs.items()}
        yield f"{name} / good input", ratios


def trials(workshop: Workshop) -> Iterator[Trial]:
    for name, pairs in _cases(workshop).items():
        yield trial(name, {engine: bad for engine, (bad, _) in pairs.items()})


def _cases(workshop: Workshop) -> dict[str, dict[str, tuple[Job, Job]]]:
    """By name and engine: the job that fails, and the same job on good input."""
    rows = [
        {"id": n, "name": f"row {n}", "weight": n / 8, "tags": [1, 2]}
        for n in range(_ROWS)
    ]
    good, bad = {"rows": rows}, {"rows": [*rows, {"id": "x"}]}
    text = json.dumps(good)
    inputs: dict[str, tuple[Any, Any]] = {
        "from_json, a bad last value": (json.dumps(bad), text),
        "from_json, cut short": (text[:-1], text),
        "from_dict, a bad last value": (bad, good),
    }
    modules = workshop.ours(workshop.schema("bad_input", SCHEMA))
    return {
        name: {
            engine: (partial(_refuse, m, faulty), partial(_read, m, sound))
            for engine, m in modules.items()
        }
        for name, (faulty, sound) in inputs.items()
    }


def _read(module: Any, given: Any) -> object:
    if isinstance(given, str):
        return module.SheetT.from_json(given)
    support = import_module(".fbs_support", module.__package__)
    return support.from_dict(module.SheetT, given)


def _refuse(module: Any, given: Any) -> None:
    try:
        _read(module, given)
    except ValueError:
        return
    raise AssertionError("the fault was not found")
