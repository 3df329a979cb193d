"""Runs one target under atheris: run.py TARGET FOLDER [libFuzzer's flags].

`make fuzz` builds the engine for this. The folder keeps the inputs that reached new
code for the next run, and beside it goes any input that fails.
"""

import sys
from pathlib import Path

import atheris
from targets import TARGETS, valid_inputs


def main(program, name, folder, *flags):
    Path(folder).mkdir(parents=True, exist_ok=True)
    for number, data in enumerate(valid_inputs(name)):
        Path(folder, f"valid{number}").write_bytes(data)
    limits = ["-max_len=4096", "-timeout=60", f"-artifact_prefix={folder}-"]
    atheris.Setup([program, folder, *limits, *flags], TARGETS[name])
    atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv)
