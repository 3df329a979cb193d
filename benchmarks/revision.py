"""Compares today's fbsgen with a revision's, on the same jobs and the same engine.

A process can load only one native engine. So each side runs today's benchmarks in a
worker process of its own, and the two workers take turns.
"""

import compileall
import io
import os
import shutil
import statistics
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from pathlib import Path

from benchmarks.contenders import CORPUS, ENGINES, FLATC, NATIVE, REPOSITORY
from benchmarks.timing import ALLOWANCE

_BUILDS = REPOSITORY / "build" / "revisions" / str(sys.implementation.cache_tag)
_RETRIES = 3


def speeds(
    revision: str, workloads: list[str], job: str, rounds: int, least: float
) -> Iterator[tuple[str, dict[str, float]]]:
    """Yield each job's name, and by engine today's speed over the revision's.

    A result below `least` may be noise, so that job gets more turns, and the median
    of all of them counts.
    """
    build = _build(revision)
    packages = ["fbsgen", "fbsgen_speedups"] if NATIVE in ENGINES else ["fbsgen"]
    if sys.platform == "linux":
        # One core may be slower than another for a while, so the workers share one.
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    with (
        _worker(workloads, dict.fromkeys(packages, build)) as old,
        _worker(workloads, {"fbsgen": REPOSITORY}) as new,
    ):
        # Both run the same code, so they announce the same trials.
        while announced := [old.recv(), new.recv()][0]:
            workload, name, engines = announced
            if job in name.lower():
                row = {e: _speed(old, new, e, rounds, least) for e in engines}
                yield f"{workload}: {name}", row
            old.send(None)
            new.send(None)


def _speed(
    old: Connection, new: Connection, engine: str, rounds: int, least: float
) -> float:
    def seconds(worker: Connection) -> float:
        worker.send(engine)
        return float(worker.recv())

    def turns(count: int) -> list[tuple[float, float]]:
        times: list[tuple[float, float]] = []
        while len(times) < count and sum(map(max, times)) < ALLOWANCE:
            times.append((seconds(old), seconds(new)))
        return times

    def median(times: list[tuple[float, float]]) -> float:
        return statistics.median(before / now for before, now in times)

    # The first turn loads code and writes bytecode. It counts only for a job that
    # takes too long to be repeated without need.
    (first,) = turns(1)
    times = turns(rounds) if max(first) < 2 * ALLOWANCE else []
    if median(times or [first]) < least:
        for _ in range(_RETRIES):
            times += turns(rounds)
    return median(times or [first])


@contextmanager
def _worker(workloads: list[str], packages: dict[str, Path]) -> Iterator[Connection]:
    """Start a worker, which checks that it has each package from the folder given."""
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join(map(str, [packages["fbsgen"], REPOSITORY])),
        # The layout of dicts and sets affects speed, so both sides get the same.
        "PYTHONHASHSEED": "0",
        # By what was freed earlier, glibc may return a job's memory to the system after
        # each run, which makes it up to ten times slower. With these, both sides keep it.
        "MALLOC_TRIM_THRESHOLD_": str(2**31),
        "MALLOC_MMAP_THRESHOLD_": str(2**25),
        # The worker has another working folder, so these may not stay relative.
        "FBSGEN_CORPUS": str(CORPUS.absolute()),
        "FLATC": os.path.abspath(shutil.which(FLATC) or FLATC),
    }
    ours, theirs = Pipe()
    command = [sys.executable, "-m", "benchmarks.worker", str(theirs.fileno())]
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(
            command, cwd=folder, env=environment, pass_fds=[theirs.fileno()]
        ) as process,
    ):
        theirs.close()
        try:
            ours.send((workloads, packages))
            yield ours
        except (EOFError, ConnectionError):
            sys.exit("A worker has failed: its error is above.")
        finally:
            process.terminate()


def _build(revision: str) -> Path:
    """Return a folder with the revision's packages, which is kept for later runs."""
    commit = _git("rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")
    folder = _BUILDS / commit.decode().strip()
    if not folder.exists():
        _BUILDS.mkdir(parents=True, exist_ok=True)
        archive = _git("archive", folder.name, "fbsgen", "templates", "speedups")
        with tempfile.TemporaryDirectory(dir=_BUILDS) as scratch:
            tree = Path(scratch, "tree")
            with tarfile.open(fileobj=io.BytesIO(archive)) as files:
                files.extractall(tree, filter="data")
            (tree / "templates").rename(tree / "fbsgen" / "templates")
            tree.rename(folder)
    if NATIVE in ENGINES and not (folder / "fbsgen_speedups").exists():
        print(f"Building the native engine of {revision}.", file=sys.stderr)
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps"]
        subprocess.run([*pip, "--target", folder, folder / "speedups"], check=True)
    # Neither side may spend its turn compiling fbsgen itself.
    for package in (folder / "fbsgen", REPOSITORY / "fbsgen"):
        compileall.compile_dir(package, quiet=1)
    return folder


def _git(*arguments: str) -> bytes:
    done = subprocess.run(
        ["git", *arguments], cwd=REPOSITORY, stdout=subprocess.PIPE, check=False
    )
    if done.returncode:
        sys.exit("--against needs a commit that has fbsgen/, templates/ and speedups/.")
    return done.stdout
