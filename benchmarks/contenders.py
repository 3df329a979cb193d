"""Generates and imports each contender's code."""

import importlib
import importlib.util
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any
from unittest import mock

import fbsgen
from fbsgen.cli import main
from fbsgen.frontend.compiler import compile_files

REPOSITORY = Path(__file__).resolve().parents[1]
CORPUS = Path(os.environ.get("FBSGEN_CORPUS", REPOSITORY.parent / "shared" / "corpus"))
FLATC = os.environ.get("FLATC", str(REPOSITORY / ".tools" / "flatc" / "bin" / "flatc"))

# As FBSGEN_ENGINE names them.
NATIVE, PYTHON = "native", "python"
ENGINES = (NATIVE, PYTHON) if importlib.util.find_spec("fbsgen_speedups") else (PYTHON,)

THEIRS = "flatc's Python"
THEIR_CPP = "flatc's C++"
PROTOBUF = "protobuf"
MSGSPEC = "msgspec"
TUNED_MSGSPEC = "msgspec, tuned"
SERDE = "msgspec-serde"


class Workshop:
    """A scratch folder on the import path."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        sys.path.insert(0, str(folder))

    def schema(self, name: str, text: str) -> Path:
        path = self.folder / f"{name}.fbs"
        path.write_text(f"namespace {name}; {text}")
        return path

    def ours(self, schema: Path) -> dict[str, Any]:
        """The schema's module on each engine, from one copy of the package each."""
        name = f"{schema.parent.name.replace('-', '_')}_{schema.stem}"
        output = self.folder / f"ours_{name}"
        if not output.exists():
            fbsgen.generate([schema], output)
            for engine in ENGINES:
                shutil.copytree(output, self.folder / f"{engine}_{name}")
            importlib.invalidate_caches()
        modules = {}
        for engine in ENGINES:
            with mock.patch.dict(os.environ, FBSGEN_ENGINE=engine):
                modules[engine] = importlib.import_module(
                    f"{engine}_{name}.{schema.stem}"
                )
        return modules

    def theirs(self, schema: Path) -> Any:
        """All of flatc's modules for a schema, as attributes named after the types."""
        output = self.folder / f"flatc_{schema.parent.name}_{schema.stem}"
        # With --gen-all, flatc leaves out imports that its code needs.
        files = compile_files([schema]).files
        flags = "--python", "--gen-object-api", "--no-warnings", "-o", output
        subprocess.run([FLATC, *flags, *files], check=True)
        return _import_all(output, "")

    def flatc_mode(self, schema: Path) -> Any:
        """The same from `fbsgen flatc`, within a package so that both can be loaded."""
        output = Path(tempfile.mkdtemp(prefix="mode_", dir=self.folder))
        flags = "--python", "--gen-object-api", "--gen-all", "-o", str(output)
        main(["flatc", *flags, str(schema)])
        return _import_all(output, f"{output.name}.")


def _import_all(output: Path, package: str) -> Any:
    if not package:
        sys.path.insert(0, str(output))
    importlib.invalidate_caches()
    paths = (path.relative_to(output) for path in output.rglob("[A-Z]*.py"))
    names = {
        path.stem: package + ".".join(path.with_suffix("").parts) for path in paths
    }
    return type(
        "Modules", (), {k: importlib.import_module(v) for k, v in names.items()}
    )
