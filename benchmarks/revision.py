"""The same jobs on the code that an earlier revision of fbsgen generates."""

import importlib
import io
import subprocess
import sys
import tarfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks import scene
from benchmarks.contenders import CORPUS, REPOSITORY, Workshop
from benchmarks.processes import Ratio, import_ratio, time_ratio
from benchmarks.timing import Job


def speed_ratios(workshop: Workshop, revision: str, rounds: int) -> Iterator[Ratio]:
    """How many times faster today's code is than the revision's."""
    earlier = partial(_generate, _export(revision, workshop.folder / "revision"))
    schema = Path(__file__).with_name("scene.fbs")
    sides = scene.Ours(earlier(schema)), scene.Ours(workshop.ours(schema))
    rows, one = scene.make_rows(2000), scene.make_rows(1)
    data = sides[0].create(rows)
    jobs: dict[str, Callable[[scene.Ours], Job]] = {
        "build with create": lambda side: partial(side.create, rows),
        "build step by step": lambda side: partial(side.steps, rows),
        "read every field": lambda side: partial(side.read, data),
        "pack objects": lambda side: side.objects(rows).to_bytes,
        "unpack to objects": lambda side: partial(side.m.SceneT.from_bytes, data),
        "verify": lambda side: partial(side.m.Scene.verify, data),
        "small message": lambda side: lambda: side.read(side.create(one)),
    }
    for name, job_for in jobs.items():
        yield name, time_ratio(job_for(sides[0]), job_for(sides[1]), rounds)
    if CORPUS.exists():
        schema = CORPUS / "tflite" / "schema.fbs"
        files = [path.read_bytes() for path in sorted(schema.parent.glob("data/*"))]
        old, new = earlier(schema), workshop.ours(schema)
        unpack = [partial(_each, m.ModelT.from_bytes, files) for m in (old, new)]
        pack = [partial(_each, lambda model: model.to_bytes(), u()) for u in unpack]
        yield "tflite models: unpack", time_ratio(unpack[0], unpack[1], rounds)
        yield "tflite models: pack", time_ratio(pack[0], pack[1], rounds)
        yield "import TFLite", import_ratio([old], [new], rounds)


def _each(function: Callable[[Any], Any], items: list[Any]) -> list[Any]:
    return [function(item) for item in items]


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
    return importlib.import_module(f"{package}.{schema.stem}")
