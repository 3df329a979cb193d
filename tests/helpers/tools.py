"""Things from outside the repository. Without one, its tests skip with a reason;
with FBSGEN_REQUIRE_ALL=1, as in CI, they fail instead.

The corpus is the exception, because no command can fetch it. Its tests skip in a
bare clone, and fail only if FBSGEN_CORPUS names a folder that is not a corpus.
"""

import contextlib
import importlib
import json
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).resolve().parents[2]
CORPUS = Path(os.environ.get("FBSGEN_CORPUS", REPOSITORY.parent / "shared" / "corpus"))
FLATC_VERSION = "25.12.19"
NEEDS_MODULE = "needs the package that provides"


def requires_all():
    return bool(os.environ.get("FBSGEN_REQUIRE_ALL"))


def has_corpus():
    return (CORPUS / "manifest.json").exists()


def unavailable(reason):
    if requires_all():
        pytest.fail(reason)
    pytest.skip(reason, allow_module_level=True)


def need_module(name):
    with contextlib.suppress(ImportError):
        module = importlib.import_module(name)
        # A plain folder, such as this repository's `build`, imports too, but has no file.
        if module.__spec__.origin:
            return module
    return unavailable(f"{NEEDS_MODULE} {name}")


def need_program(name):
    return shutil.which(name) or unavailable(f"needs the program {name}")


def find_corpus():
    if not has_corpus():
        if "FBSGEN_CORPUS" in os.environ:
            pytest.fail(f"FBSGEN_CORPUS has no manifest.json: {CORPUS}")
        pytest.skip("needs the corpus of real schemas: set FBSGEN_CORPUS")
    return CORPUS


def find_flatc():
    local = REPOSITORY / ".tools" / "flatc" / "bin" / "flatc"
    path = os.environ.get("FLATC") or shutil.which(local) or shutil.which("flatc")
    if not path or FLATC_VERSION not in check(path, "--version"):
        unavailable(f"needs flatc {FLATC_VERSION}: run `make flatc`, or set FLATC")
    return Flatc(path)


def find_nvim():
    """Only the one that `make nvim` fetches, as another may be too old."""
    local = REPOSITORY / ".tools" / "nvim" / "bin" / "nvim"
    return shutil.which(local) or unavailable("needs Neovim: run `make nvim`")


def check(*command, **options):
    """The output of a command that must succeed."""
    done = subprocess.run(
        list(map(str, command)), capture_output=True, text=True, check=False, **options
    )
    assert (
        done.returncode == 0
    ), f"{command}\n{done.stdout[-4000:]}{done.stderr[-4000:]}"
    return done.stdout


def parse_json(text):
    """flatc writes nan and inf bare, which no JSON parser takes."""
    spelled = {"nan": "NaN", "-nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"}
    bare = r'"(?:[^"\\]|\\.)*"|-?nan|-?inf'
    return json.loads(re.sub(bare, lambda m: spelled.get(m[0], m[0]), text))


class Flatc:
    def __init__(self, path):
        self.path = Path(path)
        self.headers = self.path.resolve().parents[1] / "include"

    def run(self, *arguments, include=()):
        folders = [part for folder in include for part in ("-I", folder)]
        return check(self.path, "--no-warnings", *folders, *arguments)

    def decode_text(self, schema, data, *flags, include=()):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "data.bin").write_bytes(data)
            flags = ("--json", "--strict-json", "--raw-binary", "-o", folder, *flags)
            self.run(*flags, schema, "--", f"{folder}/data.bin", include=include)
            return Path(folder, "data.json").read_text()

    def decode(self, schema, data, *flags, include=()):
        return parse_json(self.decode_text(schema, data, *flags, include=include))

    def encode(self, schema, text, *flags, include=()):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "data.json").write_text(text, encoding="utf-8")
            arguments = ("--binary", "-o", f"{folder}/out", *flags, schema)
            self.run(*arguments, f"{folder}/data.json", include=include)
            return next(Path(folder, "out").iterdir()).read_bytes()

    def binary_schema(self, schema, include=()):
        with tempfile.TemporaryDirectory() as folder:
            flags = ("-b", "--schema", "--bfbs-comments", "--bfbs-builtins")
            self.run(*flags, "-o", folder, schema, include=include)
            return next(Path(folder).iterdir()).read_bytes()
