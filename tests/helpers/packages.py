"""Generates a package on disk and imports it, as a user's program would."""

import atexit
import compileall
import functools
import importlib
import importlib.util
import itertools
import os
import shutil
import sys
import tempfile
from pathlib import Path
from py_compile import PycInvalidationMode

from fbsgen import ir
from fbsgen.codegen.python.package import Package
from fbsgen.codegen.python.placement import Roots
from helpers.generating import generate
from helpers.tools import REPOSITORY

_numbers = itertools.count()


def import_package(folder):
    """Import a folder under a name that no other test has used."""
    name = f"package{next(_numbers)}"
    spec = importlib.util.spec_from_file_location(name, Path(folder, "__init__.py"))
    sys.modules[name] = importlib.util.module_from_spec(spec)
    importlib.invalidate_caches()
    return lambda module: importlib.import_module(f"{name}.{module}")


@functools.cache
def _compiled_support():
    """A copy of the support, with bytecode that Python checks against each source."""
    scratch = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, scratch)
    folder = Path(scratch, "fbs_support")
    shutil.copytree(REPOSITORY / "generated" / "fbs_support", folder)
    mode = PycInvalidationMode.CHECKED_HASH
    compileall.compile_dir(folder, quiet=1, force=True, invalidation_mode=mode)
    return folder


def _lend_bytecode(support):
    """Saves compiling the same support again for each of a thousand packages."""
    compiled = _compiled_support()
    for cache in compiled.rglob("__pycache__"):
        os.symlink(cache, support / cache.relative_to(compiled))


class Generated:
    """One schema's package, with its IR to say what should be in it."""

    def __init__(self, path, scratch, include=()):
        self.path, self.include = path, list(include)
        self.folder = scratch / f"out{next(_numbers)}"
        self.schema = generate(path, self.folder, include)
        _lend_bytecode(self.folder / "fbs_support")
        self.root = self.schema.files[path].root_type
        self._package = Package(self.schema, Roots([path.parent], include))
        self.import_afresh()

    def import_afresh(self):
        self.module = import_package(self.folder)
        places = self._package.places.items()
        self._modules = {file: self.module(".".join(p.module)) for file, p in places}
        self.main = self._modules[self.path]
        self.support = self.module("fbs_support")

    def cls(self, ref, suffix=""):
        name = self._package.type_name(ref.file, ref.name)
        return getattr(self._modules[ref.file], name + suffix)

    def table(self, name):
        (found,) = (t for t in self.schema.types() if t.full_name == name)
        return ir.TableRef(found.file, name)


def tree(folder):
    """The bytes of every file below a folder, by relative path."""
    files = (path for path in sorted(Path(folder).rglob("*")) if path.is_file())
    return {
        path.relative_to(folder).as_posix(): path.read_bytes()
        for path in files
        if "__pycache__" not in path.parts
    }
