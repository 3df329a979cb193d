"""The same jobs on the code that an earlier revision of fbsgen generates."""

import importlib
import io
import os
import subprocess
import sys
import tarfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any
from unittest import mock

from benchmarks.contenders import CORPUS, ENGINES, PYTHON, REPOSITORY, Workshop
from benchmarks.races.objects import each
from benchmarks.scene import SCHEMA, Ours, make_rows
from benchmarks.startup import import_ratio
from benchmarks.timing import Cost, Job, time_ratio


def costs(revision: str, workshop: Workshop, rounds: int) -> Iterator[Cost]:
    """Today's time on each engine, over the revision's in pure Python."""
    earlier = partial(_generate, _export(revision, workshop.folder / "revision"))

    def compare(schema: Path, jobs: dict[str, Callable[[Any], Job]]) -> Iterator[Cost]:
        old, new = earlier(schema), workshop.ours(schema)
        for name, job_for in jobs.items():
            before = job_for(old)
            yield name, {
                e: time_ratio(job_for(new[e]), before, rounds) for e in ENGINES
            }
        modules = [new[PYTHON]], [old]
        yield "import", {e: import_ratio(*modules, rounds, e) for e in ENGINES}

    yield from compare(SCHEMA, _scene_jobs())
    if CORPUS.exists():
        schema = CORPUS / "tflite" / "schema.fbs"
        files = [path.read_bytes() for path in sorted(schema.parent.glob("data/*"))]
        jobs: dict[str, Callable[[Any], Job]] = {
            "unpack": lambda m: partial(each, m.ModelT.from_bytes, files),
            "pack": lambda m: partial(
                each, m.ModelT.to_bytes, each(m.ModelT.from_bytes, files)
            ),
        }
        for name, ratios in compare(schema, jobs):
            yield f"tflite models: {name}", ratios


def _scene_jobs() -> dict[str, Callable[[Any], Job]]:
    rows, one = make_rows(2000), make_rows(1)

    def small_message(side: Ours) -> Any:
        return side.read(side.create(one))

    return {
        "build with create": lambda m: partial(Ours(m).create, rows),
        "build step by step": lambda m: partial(Ours(m).steps, rows),
        "read every field": lambda m: partial(Ours(m).read, Ours(m).create(rows)),
        "to_bytes": lambda m: Ours(m).objects(rows).to_bytes,
        "from_bytes of objects": lambda m: partial(
            m.SceneT.from_bytes, Ours(m).create(rows)
        ),
        "verify": lambda m: partial(m.Scene.verify, Ours(m).create(rows)),
        "one item": lambda m: partial(small_message, Ours(m)),
    }


def _export(revision: str, folder: Path) -> Path:
    command = ["git", "archive", revision, "fbsgen", "templates"]
    archive = subprocess.check_output(command, cwd=REPOSITORY)
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder, filter="data")
    (folder / "templates").rename(folder / "fbsgen" / "templates")
    return folder


def _generate(checkout: Path, schema: Path) -> Any:
    package = f"earlier_{schema.stem}"
    command = "-m", "fbsgen", "generate", schema, "-o", checkout.parent / package
    subprocess.run([sys.executable, *command], cwd=checkout, check=True)
    importlib.invalidate_caches()
    with mock.patch.dict(os.environ, FBSGEN_ENGINE=PYTHON):
        return importlib.import_module(f"{package}.{schema.stem}")
