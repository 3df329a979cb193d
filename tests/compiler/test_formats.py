"""A format's number must change when modules come to use their support differently.

Otherwise a module would pass the check of its format, and then fail in an obscure way.
`tests/data/formats` lists, for each format, what its modules use.
"""

import ast
import re
from pathlib import Path

import pytest
from helpers.stored_data import SCHEMAS
from helpers.tools import REPOSITORY

import fbsgen
from fbsgen.cli.main import main
from fbsgen.codegen.flatc.generator import FORMAT as FLATC_FORMAT
from fbsgen.support.descriptors import FORMAT

pytestmark = pytest.mark.any_engine

# All that flatc mode supports. The main mode gets the rest from `SCHEMAS`.
COMMON = """
enum E : byte { A } enum F : ubyte (bit_flags) { B }
struct P { x:int (key); on:bool; }
table Numbered { id:int (key); }
struct Q { p:P; ps:[P:2]; ns:[int:2]; }
table K { id:string (key); } table L (original_order) { p:P (key); }
union U { K }
attribute "unit"; table Noted { n:int (unit: "m"); bs:[bool]; fs:[float]; }
table All {
  a:bool; b:byte; c:ubyte; d:short; e:ushort; f:int = null; g:uint (hash: "fnv1_32");
  h:long; i:ulong; j:float = nan; k:double = inf; En:E; q:Q; s:string (shared);
  t:K (required); u:U; qs:[Q] (force_align: 16); ss:[string]; ts:[K]; es:[E];
  inner:[ubyte] (nested_flatbuffer: "K"); flex:[ubyte] (flexbuffer);
}
root_type All; file_identifier "ALL1";
rpc_service S { One(K):K; Many(K):K (streaming: "bidi"); }
"""
# These take one argument for each field or member.
VARIADIC = {"<codec>.create", "_create_struct", "_Shape"}


def uses_in(folder, name_of):
    """Each name of the support, each count of its arguments, and each keyword."""
    for path in Path(folder).rglob("*.py"):
        if "support" in str(path):
            continue
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Call) and (name := name_of(node.func)):
                yield f"{name}({'...' if name in VARIADIC else len(node.args)})"
                yield from (f"{name}({word.arg or '**'}=)" for word in node.keywords)
            elif name := name_of(node):
                yield name


def main_mode_name(node):
    if not isinstance(node, ast.Attribute):
        return None
    # `_Monster` is what the support gave back for the description of `Monster`.
    text = re.sub(r"^_[A-Z]\w*\.", "<codec>.", ast.unparse(node))
    return text if text.startswith(("_fbs.", "_types.", "self._", "<codec>.")) else None


def flatc_mode_name(node):
    if not isinstance(node, ast.Attribute | ast.Name):
        return None
    text = re.sub(r"^_(U?INT\d+|FLOAT\d+|BOOL)\b", "_<number>", ast.unparse(node))
    is_modules_own = re.match(r"__|_imported|_own_|_\w+_(shape|layout)\b", text)
    return text if text.startswith("_") and not is_modules_own else None


def assert_as_listed(uses, name):
    called = {use.partition("(")[0] for use in uses if "(" in use}
    found = "".join(f"{use}\n" for use in sorted(uses - called))
    Path(name).write_text(found)
    listing = REPOSITORY / "tests" / "data" / "formats" / name
    advice = (
        "if this format has been released, raise FORMAT; then copy"
        f" {Path(name).absolute()} into {listing.parent}"
    )
    assert listing.exists() and listing.read_text() == found, advice


def test_main_mode(write):
    write(SCHEMAS | {"schemas/all.fbs": COMMON})
    write({"user/user.fbs": 'include "all.fbs"; table User { k:K; }'})
    fbsgen.generate("schemas", "out", support="elsewhere")
    fbsgen.generate("user", "out/user", extern={"schemas": "lender"})
    assert_as_listed(set(uses_in("out", main_mode_name)), f"generate-{FORMAT}.txt")


def test_flatc_mode(write):
    write({"all.fbs": COMMON})
    flags = "--gen-object-api --gen-compare --grpc --grpc-python-typed-handlers"
    assert main(["flatc", "--python", "-o", "out", *flags.split(), "all.fbs"]) == 0
    assert_as_listed(set(uses_in("out", flatc_mode_name)), f"flatc-{FLATC_FORMAT}.txt")
