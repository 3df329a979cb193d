"""Runs targets side by side under atheris: run.py FOLDER SECONDS TARGET...

`make fuzz` builds the engine for this. For each target, the folder gets a log, the
inputs that reached new code, which the next run starts from, and any that failed.
"""

import multiprocessing
import os
import sys
from pathlib import Path

import atheris
from targets import TARGETS, schemas, valid_inputs


def fuzz(name, folder, seconds):
    os.nice(5)
    inputs = folder / name
    inputs.mkdir(exist_ok=True)
    with open(f"{inputs}.log", "w") as log:
        os.dup2(log.fileno(), sys.stdout.fileno())
        os.dup2(log.fileno(), sys.stderr.fileno())
    for number, data in enumerate(valid_inputs(name)):
        (inputs / f"valid{number}").write_bytes(data)
    flags = [f"-max_total_time={seconds}", "-max_len=4096", "-timeout=120"]
    flags += [f"-artifact_prefix={inputs}-", "-print_final_stats=1"]
    atheris.Setup([name, str(inputs), *flags], TARGETS[name])
    atheris.Fuzz()


def main(folder, seconds, *names):
    # Generating is slow under the sanitizers, so it is done once for all.
    schemas()
    process = multiprocessing.get_context("fork").Process
    runs = {n: process(target=fuzz, args=(n, Path(folder), seconds)) for n in names}
    for run in runs.values():
        run.start()
    for name, run in runs.items():
        run.join()
        print(f"{folder}/{name}.log: {'FAILED' if run.exitcode else 'nothing found'}")
    return any(run.exitcode for run in runs.values())


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
