"""Statements with long names are split without black, just as black splits them."""

import random
import re

import black
import pytest
from helpers.formatting import unprotected

import fbsgen
from fbsgen.codegen.common import wrapping
from fbsgen.codegen.common.splitting import UnknownShape, split

# Each Z is where a name grows.
SCHEMA = """
enum EnZ : byte { AZ, BZ }
enum FlagsZ : ubyte (bit_flags) { AZ, BZ }
struct InnerZ { aZ:int; eZ:EnZ; }
struct OuterZ { sZ:InnerZ; vZ:[int:2]; wZ:[InnerZ:2]; }
table KeyedZ { kZ:string (key); }
union AnyZ { KeyedZ, InnerZ, TextZ:string }
table RootZ {
  iZ:int = -3; oZ:int = null; eZ:EnZ = BZ; fZ:FlagsZ; sZ:InnerZ; tZ:KeyedZ;
  textZ:string; rZ:KeyedZ (required); tablesZ:[KeyedZ]; structsZ:[InnerZ];
  enumsZ:[EnZ]; numbersZ:[int]; uZ:AnyZ; unionsZ:[AnyZ];
  nZ:[ubyte] (nested_flatbuffer: "KeyedZ");
}
root_type RootZ;
"""


def generated(folder, lengths):
    names = sorted(set(re.findall(r"\w+Z", SCHEMA)))
    longer = {name: name.ljust(lengths(), "z") for name in names}
    schema = folder / "long.fbs"
    schema.write_text(re.sub(r"\w+Z", lambda match: longer[match[0]], SCHEMA))
    wrapping._break.cache_clear()
    fbsgen.generate([schema], folder / "out")
    return unprotected((folder / "out" / "long.py").read_text())


@pytest.mark.slow
@pytest.mark.parametrize("shortest, longest", [(20, 60), (60, 80), (60, 126), (1, 126)])
def test_layout_is_blacks(shortest, longest, tmp_path):
    rng = random.Random(longest)
    text = generated(tmp_path, lambda: rng.randint(shortest, longest))
    assert black.format_str(text, mode=black.Mode()) == text
    assert black.format_str(text, mode=black.Mode(magic_trailing_comma=False)) == text


def test_black_is_not_needed(tmp_path, monkeypatch):
    asked = []
    monkeypatch.setattr(wrapping, "_black", lambda text, _: asked.append(text) or [])
    generated(tmp_path, lambda: 100)
    wrapping._break.cache_clear()
    assert asked == []


def test_a_decorator_that_holds_calls_needs_no_black(monkeypatch):
    fields = 'types=lambda: [field(3, "a, (b", STRING), field(4, "c", INT)]'
    statement = f'@table("name", Table, deprecated={{3: "a", 4: "c"}}, {fields})'
    for width in range(len(fields) + 5, len(statement)):
        expected = wrapping._black(statement, width)
        with monkeypatch.context() as patch:
            patch.delattr(wrapping, "_black")
            assert wrapping._break(statement, width) == expected


@pytest.mark.parametrize(
    "statement", ["return a, b", "x = [a, b]", "x = f(a).b", "x = a * b", "f(a,)"]
)
def test_other_shapes_are_left_to_black(statement):
    with pytest.raises(UnknownShape):
        split(statement, 4)


@pytest.mark.parametrize("prefix", ["", "b", "f"])
@pytest.mark.parametrize("length", [78, 80, 82, 100])
def test_a_long_string_is_one_atom(prefix, length):
    statement = f'message = {prefix}"{"x " * (length // 2)}"'
    wanted = black.format_str(statement, mode=black.Mode()).splitlines()
    assert split(statement, 88) == wanted
