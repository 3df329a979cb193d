"""The compiled engine agrees with what mypy is told about it."""

import ast
import re

from helpers.engines import need_native
from helpers.tools import REPOSITORY

from fbsgen.support.protocols import PythonEngine

SOURCES = REPOSITORY / "speedups" / "src" / "fbsgen_speedups"


def public(names):
    return {name for name in names if not name.startswith("_")}


def test_the_stub_lists_what_the_compiled_classes_have():
    need_native()
    from fbsgen_speedups import _native

    stub = ast.parse((SOURCES / "_native.pyi").read_text(encoding="utf-8"))
    classes = {node.name: node for node in stub.body if isinstance(node, ast.ClassDef)}
    for name in ("Codec", "Engine"):
        listed = [getattr(n, "name", None) or n.target.id for n in classes[name].body]
        assert public(listed) == public(dir(getattr(_native, name)))


def test_the_protocol_declares_what_the_native_engine_borrows():
    code = "".join(path.read_text(encoding="utf-8") for path in SOURCES.glob("*.pyx"))
    borrowed = set(re.findall(r"python_engine\.(\w+)", code))
    own = public([*vars(PythonEngine), *PythonEngine.__annotations__])
    assert own <= borrowed <= own | public(dir(PythonEngine))
