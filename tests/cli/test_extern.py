"""`extern` and `support`: what is written, what is refused, and `breaking`."""

import sys
from pathlib import Path

import pytest
from helpers.git import commit_all, git
from helpers.packages import tree
from helpers.tools import check

import fbsgen
from fbsgen.support.descriptors import FORMAT

A, B = ("--extern", "a=common"), ("--extern", "b=shop")
ORDER = 'include "money.fbs"; table Order { total:Money; }'
CONFIG = '[tool.fbsgen]\nschemas = ["b"]\noutput = "shop"\n'


@pytest.fixture(autouse=True)
def schemas(write):
    write(
        {
            "a/money.fbs": "table Money { cents:long; } union Payment { Money }",
            "b/order.fbs": ORDER,
            "c/bill.fbs": 'include "order.fbs"; table Bill { order:Order; }',
        }
    )


def modules(folder):
    return sorted(n for n in tree(folder) if not n.startswith(("fbs_support", "__")))


def import_error(module):
    code = f"try: import {module}\nexcept ImportError as error: print(error)"
    return check(sys.executable, "-c", code)


def test_flags_config_and_keywords_agree(run, write):
    assert run("generate", "b", "-o", "flags", *A, "--support", "base")[0] == 0
    fbsgen.generate("b", "keywords", extern={Path("a"): "common"}, support="base")
    write({"pyproject.toml": CONFIG + 'extern = { a = "common" }\nsupport = "base"'})
    assert run("generate")[0] == 0
    assert tree("flags") == tree("keywords") == tree("shop")
    assert modules("shop") == ["order.py"]
    assert run("generate", "--check", *A)[0] == 0
    assert run("generate", "--check", "--support", "other")[0] == 1


def test_switching_there_and_back_leaves_nothing_over(run):
    run("generate", "a", "-o", "common")
    for number, flags in enumerate([("-I", "a"), A, ("-I", "a")]):
        for output in ("shop", f"fresh{number}"):
            assert run("generate", "b", "-o", output, *flags)[0] == 0
        found, wanted = (
            {p.relative_to(top) for p in Path(top).rglob("*")}
            for top in ("shop", f"fresh{number}")
        )
        assert {p for p in found if "__pycache__" not in p.parts} == wanted
        assert tree("shop") == tree(f"fresh{number}")
        check(sys.executable, "-m", "compileall", "shop")
        assert import_error("shop.order") == ""


def test_extern_folder_among_the_schemas_is_left_out(run, write):
    write({"b/base/money.fbs": "table Money {}", "b/base/tax.fbs": "table Tax {}"})
    run("generate", "b", "-I", "b/base")
    assert modules("generated") == [
        "base/__init__.py",
        "base/money.py",
        "base/tax.py",
        "order.py",
    ]
    assert run("generate", "b", "--extern", "b/base=common")[0] == 0
    assert modules("generated") == ["order.py"]


def test_extern_folder_may_be_reached_through_a_link(run):
    Path("link").symlink_to("a")
    assert run("generate", "b", "-I", "a", "--extern", "link=common")[0] == 0
    assert modules("generated") == ["order.py"]


def test_own_module_may_have_the_name_of_an_extern_one(write):
    own = 'include "../a/money.fbs"; table Purse { money:Money; }'
    top = 'include "common/money.fbs"; table Top { purse:Purse; money:Money; }'
    write({"d/common/money.fbs": own.replace("../", "../../"), "d/top.fbs": top})
    fbsgen.generate("a", "common")
    fbsgen.generate("d", "app", extern={"a": "common"})
    use = "from app.top import *; from common.money import *; TopT(money=MoneyT()).to_bytes()"
    check(sys.executable, "-c", use)


def test_what_only_an_extern_includes_is_not_generated(run):
    run("generate", "a", "-o", "common")
    run("generate", "b", "-o", "shop", *A)
    assert run("generate", "c", "-o", "billing", "-I", "a", *B)[0] == 0
    assert modules("billing") == ["bill.py"]
    assert import_error("billing.bill") == ""


@pytest.mark.parametrize(
    "use",
    [
        "table Bill { tip:Money; }",
        "table Bill { item:Item; }",
        "rpc_service Till { Pay(Order):Money; }",
    ],
)
def test_type_of_an_unnamed_package_is_refused(use, run, write):
    write({"b/order.fbs": ORDER + " union Item { Money }"})
    write({"c/bill.fbs": f'include "order.fbs";\n{use}'})
    status, _, error = run("generate", "c", "-I", "a", *B)
    assert status == 1
    assert error.startswith("c/bill.fbs:2:")
    assert "'Money' is already generated" in error


@pytest.mark.parametrize(
    ("theirs", "found"),
    [
        ("", "none"),
        ("root_type Money;", "none"),
        ('root_type Money; file_identifier "CASH";', "'CASH'"),
    ],
)
def test_extern_table_keeps_its_identifier(theirs, found, run, write):
    write({"a/money.fbs": f"table Money {{}} {theirs}"})
    write({"b/order.fbs": f'{ORDER} root_type Money; file_identifier "SHOP";'})
    status, _, error = run("generate", "b", *A)
    assert status == 1
    assert f"its class comes from common, whose schemas give it {found}" in error
    write({"b/order.fbs": f"{ORDER} {theirs}"})
    assert run("generate", "b", *A)[0] == 0


@pytest.mark.parametrize(
    "name",
    ["", "a b", ".a", "a..b", "a/b", "a-b", "1a", "a.class", "\ufb01", "a.fbs_support"]
    + ["os; print(1)", "a\nimport os", 'a"""', "a{x}", "a\n"],
)
def test_package_must_be_a_name(name, run):
    for flags in (("--extern", f"a={name}"), ("--support", name)):
        status, _, error = run("generate", "b", *flags)
        assert (status, repr(name) in error) == (2, True)
    for keywords in ({"extern": {"a": name}}, {"support": name}):
        with pytest.raises(fbsgen.SchemaError, match="package"):
            fbsgen.generate("b", "generated", include="a", **keywords)
    assert not Path("generated").exists()


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("b --extern a", 2, "expected DIR=PACKAGE"),
        ("b --extern =common", 2, "expected DIR=PACKAGE"),
        ("b --extern absent=common", 1, "absent: error: an extern must be a folder"),
        ("b --extern a/money.fbs=common", 1, "an extern must be a folder"),
        ("b --extern a=common --extern a/=other", 1, "overlaps 'a' of 'common'"),
        ("b --extern a=common --extern .=other", 1, "overlaps 'a' of 'common'"),
        ("b --extern .=common", 1, "every schema is below an extern folder"),
        ("b --extern a=generated", 1, "the package that is being generated"),
        ("a -o src/x/y --support x.y", 1, "the package that is being generated"),
        ("a c --extern b=shop -I a", 1, "would be generated twice"),
    ],
)
def test_bad_flags(arguments, status, message, run):
    result = run("generate", *arguments.split())
    assert result[0] == status
    assert message in result[2]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('extern = ["a"]', "must be a table"),
        ('extern = { a = "not a name" }', "'not a name' is not the full name"),
        ("extern = { a = 1 }", "1 is not the full name"),
        ("support = false", "False is not the full name"),
        ('support = ""', "'' is not the full name"),
    ],
)
def test_bad_config(line, message, run, write):
    write({"pyproject.toml": CONFIG + line})
    status, _, error = run("generate")
    assert status == 1
    assert error.startswith("pyproject.toml:4:")
    assert message in error


@pytest.mark.parametrize("extern", ["a=common", "", [("a", "common")], Path("a")])
def test_extern_keyword_must_be_a_mapping(extern):
    message = f"extern must map folders to packages.*got {type(extern).__name__}$"
    with pytest.raises(TypeError, match=message):
        fbsgen.generate("b", "generated", include="a", extern=extern)
    assert not Path("generated").exists()


def test_packages_with_two_supports_are_named():
    fbsgen.generate("a", "common")
    fbsgen.generate("a", "other")
    fbsgen.generate("b", "shop", extern={"a": "common"}, support="other")
    message = import_error("shop.order")
    assert message.startswith("shop.fbs_support and common share types, but not one")
    fbsgen.generate("a", "common", support="other")
    assert import_error("shop.order") == ""


def test_support_of_another_format_is_named():
    fbsgen.generate("a", "common")
    fbsgen.generate("b", "shop", extern={"a": "common"})
    path = Path("shop/order.py")
    path.write_text(path.read_text().replace(f"__name__, {FORMAT})", "__name__, 99)"))
    assert import_error("shop.order").startswith(
        f"shop.order was generated for format 99, but common.fbs_support has format"
        f" {FORMAT}: run `fbsgen generate`"
    )


def test_missing_package_is_named():
    fbsgen.generate("b", "shop", extern={"a": "common"})
    message = import_error("shop.order")
    assert message.startswith("shop.fbs_support cannot use the support of common ")
    assert "install it" in message


def test_borrowed_support_has_the_names_of_a_later_release():
    fbsgen.generate("a", "common")
    fbsgen.generate("b", "shop", extern={"a": "common"})
    with open("common/fbs_support/__init__.py", "a") as file:
        file.write("later = 1\n__all__.append('later')\n")
    check(sys.executable, "-c", "from shop.fbs_support import *; later")


def test_support_is_marked_as_generated(run):
    run("generate", "a")
    git("init", "--quiet")
    paths = "generated/fbs_support/errors.py", "generated/money.py"
    marks = git("check-attr", "linguist-generated", *paths).splitlines()
    assert [mark.split()[-1] for mark in marks] == ["true", "unspecified"]
    Path("generated/fbs_support/.gitattributes").unlink()
    missing = "missing: generated/fbs_support/.gitattributes\n"
    assert run("generate", "a", "--check")[:2] == (1, missing)


def test_depfile_has_extern_schemas_as_inputs_only(run):
    run("generate", "b", *A, "--depfile", "deps")
    outputs, inputs = Path("deps").read_text().split(":", 1)
    assert outputs == "generated/order.py"
    assert "a/money.fbs" in inputs.split()


@pytest.mark.parametrize("against", ["HEAD", "old"])
@pytest.mark.parametrize("folder", ["a", "b/base"])
def test_breaking(against, folder, run, write):
    money = "table Money {} root_type Money; rpc_service Mint { Coin(Money):Money; }"
    files = {f"{folder}/money.fbs": money, f"{folder}/tax.fbs": "table Tax {}"}
    files["b/order.fbs"] = ORDER.replace("total:Money", "id:int")
    write(files | {f"old/{n[2:]}": t for n, t in files.items() if n.startswith("b/")})
    write({"pyproject.toml": CONFIG + f'extern = {{ "{folder}" = "common" }}'})
    commit_all()
    Path(folder, "tax.fbs").unlink()
    assert run("breaking", "--source", "--against", against) == (0, "", "")
    write({"b/order.fbs": "table Order { id:int; }"})
    assert run("breaking", "--source", "--against", against) == (0, "", "")
    write({"b/order.fbs": ORDER})
    flags = "b", "--extern", f"{folder}=common"
    status, output, _ = run("breaking", *flags, "--against", against)
    assert (status, output.startswith("b/order.fbs:1:")) == (1, True)


def test_breaking_sees_a_change_in_an_included_extern(run, write):
    commit_all()
    write({"a/money.fbs": "table Money { cents:short; } union Payment { Money }"})
    status, output, _ = run("breaking", "b", *A, "--against", "HEAD")
    assert (status, output.startswith("a/money.fbs:1:")) == (1, True)
