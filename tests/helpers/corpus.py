"""The real schemas and buffers that the corpus's manifest lists."""

import functools
import json
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest

from helpers.packages import Generated
from helpers.tools import CORPUS

_scratch = tempfile.TemporaryDirectory()


@dataclass(frozen=True)
class Schema:
    path: Path
    include: tuple
    accepted: bool = True
    has_python: bool = True

    @functools.cache  # noqa: B019
    def generated(self):
        return Generated(self.path, Path(_scratch.name), self.include)

    def __str__(self):
        return self.path.relative_to(CORPUS).as_posix()


@dataclass(frozen=True)
class Buffer:
    schema: Schema
    path: Path
    root_type: str
    size_prefixed: bool
    start: int
    end: int | None
    flatc_decodes: bool

    @property
    def data(self):
        return self.path.read_bytes()[self.start : self.end]

    def cls(self, suffix=""):
        package = self.schema.generated()
        return package.cls(package.table(self.root_type), suffix)

    def as_flatc_sees(self, flatc, data, *flags):
        flags += ("--root-type", self.root_type)
        flags += ("--size-prefixed",) * self.size_prefixed
        return flatc.decode(self.schema.path, data, *flags, include=self.schema.include)

    def __str__(self):
        return f"{self.path.relative_to(CORPUS).as_posix()}@{self.start}"


def _read_manifest():
    manifest = CORPUS / "manifest.json"
    schemas, buffers, texts = [], [], []
    for project in json.loads(manifest.read_text()) if manifest.exists() else ():
        folder = CORPUS / project["name"]
        include = tuple(folder / name for name in project["include_dirs"])
        by_name = {
            entry["path"]: Schema(
                folder / entry["path"],
                include,
                entry["flatc_accepts"],
                entry["flatc_python"],
            )
            for entry in project["schemas"]
        }
        schemas += by_name.values()
        for entry in project["buffers"] + project.get("json_data", []):
            start = entry.get("offset", 0)
            item = Buffer(
                by_name[entry["schema"]],
                folder / entry["path"],
                entry["root_type"],
                entry.get("size_prefixed", False),
                start,
                start + entry["length"] if "length" in entry else None,
                entry.get("flatc_decodes", entry.get("flatc_encodes")),
            )
            (texts if "flatc_encodes" in entry else buffers).append(item)
    return schemas, buffers, texts


SCHEMAS, BUFFERS, JSON_FILES = _read_manifest()


def each(name, items):
    """Parametrize. With no corpus one case is left, for the fixture to skip."""
    cases = pytest.mark.parametrize(name, list(items) or [None], ids=str)
    return lambda test: pytest.mark.usefixtures("corpus")(cases(test))


def schema(name):
    return next(item for item in SCHEMAS if str(item) == name)
