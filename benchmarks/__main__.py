"""Prints how many times faster fbsgen's code is than each peer's, as Markdown."""

import argparse
import platform
import tempfile
from importlib.metadata import version
from pathlib import Path

from benchmarks import processes, sharing
from benchmarks.chart import chart
from benchmarks.contenders import CORPUS, OURS, THEIRS, Workshop
from benchmarks.races import Races
from benchmarks.revision import speed_ratios
from benchmarks.timing import run


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument(
        "--rounds", type=int, default=7, help="the median of these counts"
    )
    parser.add_argument(
        "--only", default="", help="run the jobs with this in their name"
    )
    parser.add_argument(
        "--chart", type=Path, help="also draw the ratios to this SVG file"
    )
    parser.add_argument(
        "--against", metavar="REVISION", help="only compare with this commit's code"
    )
    options = parser.parse_args()
    versions = (
        f"{name} {version(name)}" for name in ("flatbuffers", "protobuf", "numpy")
    )
    print(f"Python {platform.python_version()}, {', '.join(versions)}")
    if not CORPUS.exists():
        print("Real models are left out: set FBSGEN_CORPUS to include them.")
    with tempfile.TemporaryDirectory() as folder:
        workshop = Workshop(Path(folder))
        if options.against:
            print(f"\n| job | times faster than {options.against} |\n| --- | --- |")
            for name, ratio in speed_ratios(workshop, options.against, options.rounds):
                print(f"| {name} | {ratio:.2f} |", flush=True)
            return
        races = Races(workshop)
        against_flatc = _race(races, options.only, options.rounds)
        if options.only in "scaling":
            print("\n| cost | ratio |\n| --- | --- |")
            for name, ratio in processes.ratios(workshop, races.ours, options.rounds):
                print(f"| {name} | {ratio:.2f} |")
        if options.only in "sharing":
            print("\n| verify under 16 kB that share | time, over an honest 200 kB |")
            print("| --- | --- |")
            for name, ratio in sharing.time_ratios(workshop, options.rounds):
                print(f"| {name} | {ratio:.2f} |", flush=True)
    if options.chart:
        options.chart.write_text(
            chart(against_flatc, "Times faster than flatc's Python")
        )


def _race(races: Races, only: str, rounds: int) -> dict[str, float]:
    print(
        "\n| job | ms | times faster than flatc | than others |\n| --- | --- | --- | --- |"
    )
    against_flatc = {}
    for race in races.all():
        if only not in race.name:
            continue
        times = run(race, rounds)
        ours = times.pop(OURS)
        flatc = ""
        if THEIRS in times:
            against_flatc[race.name] = times.pop(THEIRS) / ours
            flatc = f"{against_flatc[race.name]:,.1f}"
        others = ", ".join(f"{name} {time / ours:.2f}" for name, time in times.items())
        print(f"| {race.name} | {ours * 1000:.2f} | {flatc} | {others} |", flush=True)
    return against_flatc


main()
