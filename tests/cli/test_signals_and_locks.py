"""Commands that are ended while they write, or that write at the same time."""

import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest
from helpers.packages import tree

import fbsgen
from fbsgen.project import pipeline

# This runs a command that signals itself as soon as it has staged a file.
SIGNALLING = """
import pathlib, signal, sys
from fbsgen.cli import main

def replace(*paths, replace=pathlib.Path.replace):
    signal.raise_signal(int(sys.argv[1]))
    return replace(*paths)

pathlib.Path.replace = replace
signal.signal(int(sys.argv[1]), getattr(signal, sys.argv[2]))
sys.exit(main(sys.argv[3:]))
"""


def signalled(number, handler, command):
    arguments = "-c", SIGNALLING, str(int(number)), handler, *command.split()
    return subprocess.run([sys.executable, *arguments], check=False).returncode


@pytest.mark.parametrize(
    ("number", "command"),
    [
        (signal.SIGTERM, "generate a.fbs -o out/gen"),
        (signal.SIGHUP, "encode a.fbs a.json -o out/a.bin"),
        (signal.SIGTERM, "flatc --python -o out a.fbs"),
    ],
)
def test_signal_leaves_nothing(write, number, command):
    write({"a.fbs": "table A {} root_type A;", "a.json": "{}"})
    assert signalled(number, "SIG_DFL", command) == -number
    assert sorted(os.listdir()) == ["a.fbs", "a.json"]


def test_ignored_signal_stays_ignored(write):
    write({"a.fbs": "table A {}"})
    assert signalled(signal.SIGHUP, "SIG_IGN", "generate a.fbs -o gen") == 0
    assert Path("gen/a.py").exists()


def test_rival_runs_at_the_same_time(write, monkeypatch):
    write({f"{name}/{name}.fbs": 'include "c.fbs";' for name in "st"})
    write({"s_lib/c.fbs": "table C {}", "t_lib/c.fbs": "table C { n:int; }"})
    both_have_planned, apply = threading.Barrier(2), pipeline.apply

    def apply_together(*plans):
        with suppress(threading.BrokenBarrierError):
            both_have_planned.wait(timeout=0.5)
        apply(*plans)

    def succeeds(name, output="gen"):
        with suppress(fbsgen.SchemaError):
            fbsgen.generate(name, output, include=f"{name}_lib")
            return True
        return False

    monkeypatch.setattr(pipeline, "apply", apply_together)
    with ThreadPoolExecutor() as pool:
        results = list(pool.map(succeeds, "st"))
    assert sorted(results) == [False, True]
    assert succeeds("st"[results.index(True)], "alone")
    assert tree("gen") == tree("alone")
