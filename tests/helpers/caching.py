"""Compares what `fbsgen generate` does with its cache and without."""

import os
import shutil
from pathlib import Path

from helpers.packages import tree

# A borrowed support is one file, so these tests spend no time on copying it.
CONFIG = """
[tool.fbsgen]
schemas = ["s"]
output = "out/wire"
support = "fbsgen_runtime"
"""


def as_without_cache(run, *flags):
    """Generate both ways from the same output folder, and return the common outcome."""
    before, outcomes = tree("out"), []
    for switch in (["--no-cache"], []):
        if tree("out") != before:
            shutil.rmtree("out")
            for name, data in before.items():
                Path("out", name).parent.mkdir(parents=True, exist_ok=True)
                Path("out", name).write_bytes(data)
        result = run("generate", "--depfile", "out/deps.d", *flags, *switch)
        outcomes.append((*result, tree("out")))
    assert outcomes[1] == outcomes[0]
    return outcomes[0]


def edit(name, old, new):
    """Replace a text in a file, which keeps its time of change."""
    path = Path(name)
    text, status = path.read_text(), path.stat()
    assert old in text
    path.write_text(text.replace(old, new))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def cache_folder():
    return Path(os.environ["FBSGEN_CACHE_DIR"])
