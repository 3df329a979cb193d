"""Prints how many times faster each engine is than each peer, as Markdown."""

import argparse
import platform
import sys
import tempfile
from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path

from benchmarks import revision
from benchmarks.chart import Ratios, chart, figure
from benchmarks.contenders import CORPUS, ENGINES, NATIVE, Workshop
from benchmarks.timing import run
from benchmarks.workloads import COSTS, RACES

# With `--against`, a job fails if it keeps less than this share of its speed.
_LEAST_SPEED = 0.9


def main() -> None:
    parser = _parser()
    options = parser.parse_args()
    workload, _, job = (part.strip() for part in options.only.lower().partition(":"))
    races = [name for name in RACES if workload in name.lower()]
    costs = {name: found for name, found in COSTS.items() if workload in name}
    if not races and not costs:
        parser.error(f"no workload has {workload!r} in its name")
    _print_setting()
    if options.against:
        _print_comparison(options.against, [*races, *costs], job, options.rounds)
        return
    with tempfile.TemporaryDirectory() as folder:
        workshop = Workshop(Path(folder))
        if races:
            ratios = _print_races(workshop, races, job, options.rounds)
            if options.chart:
                options.chart.write_text(chart(ratios))
        for name, measure in costs.items():
            _print_heading([name, *ENGINES])
            for cost, found in measure(workshop, options.rounds):
                _print_row(
                    [cost, *(f"{found[e]:.2f}" if e in found else "" for e in ENGINES)]
                )


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument(
        "--rounds", type=int, default=7, help="the median of these counts"
    )
    parser.add_argument(
        "--only",
        default="",
        metavar="WORKLOAD[:JOB]",
        help=f"a part of each name will do; workloads: {', '.join([*RACES, *COSTS])}",
    )
    parser.add_argument(
        "--chart", type=Path, help="also draw the ratios to this SVG file"
    )
    parser.add_argument(
        "--against",
        metavar="REVISION",
        help="compare with this commit instead of the peers, engine by engine",
    )
    return parser


def _print_setting() -> None:
    names = ["flatbuffers", "numpy", "protobuf", "msgspec", "ark-fbs"]
    if sys.version_info >= (3, 12):
        names.append("msgspec-serde")
    versions = (f"{name} {version(name)}" for name in names)
    print(f"Python {platform.python_version()}, {', '.join(versions)}")
    if "msgspec-serde" not in names:
        print("msgspec-serde is left out: it needs Python 3.12 or later.")
    if NATIVE not in ENGINES:
        print("The native engine is left out: it is not installed.")
    if not CORPUS.exists():
        print("Real models are left out: set FBSGEN_CORPUS to include them.")


def _print_races(
    workshop: Workshop, workloads: list[str], job: str, rounds: int
) -> Ratios:
    _print_heading(["job", "peer", "its µs", *(f"{e}: times faster" for e in ENGINES)])
    ratios: dict[str, dict[str, dict[str, float]]] = {}
    for workload in workloads:
        for race in RACES[workload](workshop):
            if job not in race.name.lower():
                continue
            name, times = f"{workload}: {race.name}", run(race, rounds)
            ours = {engine: times.pop(engine) for engine in ENGINES if engine in times}
            for peer, time in times.items():
                row = {engine: time / own for engine, own in ours.items()}
                cells = (figure(row[e]) if e in row else "" for e in ENGINES)
                _print_row([name, peer, figure(time * 1e6), *cells])
                # flatc mode has no engines to chart.
                if len(row) == len(ENGINES):
                    ratios.setdefault(peer, {})[name] = row
    return ratios


def _print_comparison(
    against: str, workloads: list[str], job: str, rounds: int
) -> None:
    _print_heading(["job", *(f"{e}: times as fast as {against}" for e in ENGINES)])
    speeds: dict[str, float] = {}
    for name, row in revision.speeds(against, workloads, job, rounds, _LEAST_SPEED):
        _print_row([name, *(f"{row[e]:.2f}" if e in row else "" for e in ENGINES)])
        speeds |= {f"{name} ({engine})": speed for engine, speed in row.items()}
    if not speeds:
        sys.exit(f"No job has {job!r} in its name.")
    if slower := [name for name in speeds if speeds[name] < _LEAST_SPEED]:
        sys.exit("\n  ".join([f"\nBelow {_LEAST_SPEED} of their speed:", *slower]))
    print(f"\nAll {len(speeds)} keep at least {_LEAST_SPEED} of their speed.")


def _print_heading(titles: list[str]) -> None:
    print()
    _print_row(titles)
    _print_row("---" for _ in titles)


def _print_row(cells: Iterable[str]) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


main()
