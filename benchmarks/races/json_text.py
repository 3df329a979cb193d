"""The scene as JSON, against flatc's C++ as ark-fbs wraps it."""

import importlib
import json
from collections.abc import Iterator
from functools import partial
from typing import Any

from benchmarks.contenders import PYTHON, THEIR_CPP, Workshop
from benchmarks.scene import SCHEMA, Ours, make_rows
from benchmarks.timing import Job, Race


def races(workshop: Workshop) -> Iterator[Race]:
    ark, modules = importlib.import_module("ark_fbs"), workshop.ours(SCHEMA)
    options = ark.Options(defaults_json=False)
    theirs = ark.Schema.from_fbs_file(str(SCHEMA), options=options)
    # flatc writes no more than 12 decimals.
    rows = [(*row[:4], round(row[4], 12), *row[5:]) for row in make_rows(2000)]
    ours = Ours(modules[PYTHON])
    data = ours.create(rows)
    text = theirs.binary_to_json(data)

    def to_json(m: Any) -> Any:
        return m.Scene.from_bytes(data).to_json()

    def from_json(m: Any) -> Any:
        return m.SceneT.from_json(text).to_bytes()

    jobs: dict[str, Job] = {e: partial(to_json, m) for e, m in modules.items()}
    jobs[THEIR_CPP] = partial(theirs.binary_to_json, data, verify=False)
    yield Race("to_json", jobs, lambda who, written: json.loads(written))
    jobs = {engine: partial(from_json, m) for engine, m in modules.items()}
    jobs[THEIR_CPP] = partial(theirs.json_to_binary, text)
    yield Race("from_json and to_bytes", jobs, lambda who, built: ours.read(built))
