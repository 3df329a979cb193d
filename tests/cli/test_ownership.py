"""Which run owns which file of an output folder, and what follows from that."""

import os
import shutil
import stat
from pathlib import Path

import pytest
from helpers.git import commit_all, git
from helpers.packages import tree
from helpers.release import first_release

import fbsgen

OK = 0, "", ""
NAMED = '[project]\nname = "{}"\n'.format


def modules(folder="gen"):
    names = (name for name in tree(folder) if "fbs_support/" not in name)
    return [name for name in names if not name.endswith("__init__.py")]


def manifests(folder="gen"):
    return sorted(Path(folder, "fbs_support/records").iterdir())


def edit(path):
    with open(path, "a") as file:
        file.write("mine = 1\n")


@pytest.fixture
def generate(run):
    return lambda *arguments: run("generate", *arguments, "-o", "gen")


@pytest.fixture
def project(write, generate):
    write({"s/a.fbs": "table A {}", "s/b.fbs": "table B {}", "t/c.fbs": "table C {}"})
    assert generate("s") == OK


def test_include_from_outside_the_project_stays(write, generate, monkeypatch):
    write(
        {"p/.git/HEAD": "", "p/s/a.fbs": 'include "x.fbs";', "p/t/b.fbs": "table E {}"}
    )
    write({"far/x.fbs": "table X {}"})
    monkeypatch.chdir("p")
    assert generate("s", "-I", "../far") == generate("t") == OK
    assert modules() == ["a.py", "b.py", "x.py"]
    before = tree("gen")
    os.rename("../far", "../elsewhere")
    assert generate("s", "-I", "../elsewhere") == OK and tree("gen") == before


def test_include_goes_with_the_last_run_that_needs_it(write, generate):
    write(
        {
            "s/a.fbs": 'include "x.fbs";',
            "t/b.fbs": 'include "x.fbs";',
            "i/x.fbs": "table E {}",
        }
    )
    assert generate("s", "-I", "i") == generate("t", "-I", "i") == OK
    write({"i/x.fbs": "table X {}", "s/a.fbs": "table E {}"})
    assert generate("t", "-I", "i") == generate("s") == OK
    write({"t/b.fbs": "table E {}"})
    assert generate("t") == (0, "removed: gen/x.py\n", "")


def test_namesake_does_not_keep_a_deleted_schema_alive(project, write, generate):
    write({"vendor/b.fbs": "table B {}", "pyproject.toml": ""})
    os.remove("s/b.fbs")
    assert generate("s", "--check") == (1, "extra: gen/b.py\n", "")


def test_run_does_not_judge_the_schemas_of_another(project, generate):
    assert generate("t") == OK
    shutil.rmtree("s")
    assert generate("t", "--check") == generate("t") == OK


def test_files_that_a_shell_lists(write, generate):
    write({"s/a.fbs": "table E {}", "s/b.fbs": "table E {}", "s/c.fbs": "table E {}"})
    assert generate("s/a.fbs", "s/b.fbs") == OK
    os.remove("s/b.fbs")
    assert generate("s/a.fbs", "s/c.fbs") == (0, "removed: gen/b.py\n", "")
    assert len(manifests()) == 1


def test_runs_for_a_folder_and_a_file_in_it(project, write, generate):
    write({"s/a.fbs": "table A {} rpc_service S { Call(A):A; }"})
    assert generate("s/a.fbs") == generate("s") == OK
    before = tree("gen")
    assert generate("s/a.fbs") == OK and tree("gen") == before
    write({"s/a.fbs": "table A {}"})
    assert generate("s") == (0, "removed: gen/a_grpc.py\n", "")


def test_excluded_schema_loses_its_module(project, generate):
    assert generate("s", "--exclude", "s/b.fbs") == (0, "removed: gen/b.py\n", "")


def test_renamed_root_is_the_same_run(project, generate):
    os.rename("s", "moved")
    assert generate("moved", "--check") == OK
    assert generate("moved") == OK
    os.remove("moved/b.fbs")
    assert generate("moved") == (0, "removed: gen/b.py\n", "")
    assert len(manifests()) == 1


@pytest.mark.parametrize("is_partial", [False, True])
def test_no_removal_depends_on_what_lies_beyond_the_roots(
    project, generate, is_partial
):
    shutil.copy("s/a.fbs", "t")
    assert generate("t") == OK
    if is_partial:
        shutil.rmtree("s")
    assert generate("t", "--check") == OK
    status, out, err = generate("t")
    assert (status, out) == (0, "") and modules() == ["a.py", "b.py", "c.py"]
    assert err.startswith("gen/b.py: warning: no run on record") == is_partial


def test_config_lists_a_module_that_is_on_no_manifest(project, write, run, generate):
    write({"pyproject.toml": '[tool.fbsgen]\nschemas = ["s"]\noutput = "gen"'})
    shutil.rmtree("gen/fbs_support/records")
    shutil.copy("gen/a.py", "gen/backup.py")
    os.remove("s/b.fbs")
    status, _, err = run("generate")
    assert status == 0 and err.startswith("gen/b.py: warning") and err.count("\n") == 1
    assert run("generate", "--check") == (1, "extra: gen/b.py\n", "")
    os.remove("gen/b.py")
    assert run("generate") == run("generate", "--check") == OK


@pytest.mark.parametrize("is_far", [False, True])
@pytest.mark.parametrize("other", ["table Y {}", "table X { n:int; }"])
def test_two_includes_of_one_name(write, generate, other, is_far):
    write({f"p/{root}/{root}.fbs": 'include "x.fbs";' for root in "st"})
    write({"far/x.fbs": "table X {}", "other/x.fbs": other})
    if is_far:
        write({"p/pyproject.toml": NAMED("app")})
    assert generate("p/s", "-I", "far") == OK
    before = tree("gen")
    status, _, err = generate("p/t", "-I", "other")
    assert status == 1 and "both become this module" in err and tree("gen") == before
    assert generate("p/t", "-I", "far") == OK
    for fields in ("a:int;", "a:int; b:int;"):
        write({"far/x.fbs": f"table X {{ {fields} }}"})
        status, _, err = generate("p/t", "-I", "far")
        assert status == 0 and err.startswith("gen/x.py: warning: another") == is_far
    assert generate("p/s", "-I", "far") == OK


@pytest.mark.parametrize("is_far", [False, True])
def test_copies_of_an_include_that_drift_apart(write, generate, is_far):
    write({f"p/{root}/{root}.fbs": 'include "x.fbs";' for root in "st"})
    write({"one/x.fbs": "table X {}", "two/x.fbs": "table X {}"})
    if is_far:
        write({"p/pyproject.toml": NAMED("app")})
    assert generate("p/s", "-I", "one") == generate("p/t", "-I", "two") == OK
    write({"two/x.fbs": "table X { n:int; }"})
    status, _, err = generate("p/t", "-I", "two")
    if is_far:
        status, _, err = generate("p/s", "-I", "one")
    assert status == 1 and "both become this module" in err


def test_borrowed_support_suits_every_run(write, generate):
    write({"one/x.fbs": "table X {}", "two/y.fbs": "table Y {}"})
    write({"s/a.fbs": 'include "y.fbs"; table A { y:Y; }', "t/b.fbs": "table B {}"})
    externs = "--extern", "one=first", "--extern", "two=second"
    assert generate("s", *externs) == generate("t", *externs) == OK
    assert all(generate(root, *externs, "--check") == OK for root in "st")
    assert "second" in Path("gen/fbs_support/__init__.py").read_text()
    write({"s/a.fbs": "table A {}"})
    assert generate("s", *externs) == generate("t", *externs, "--check") == OK
    assert "second" not in Path("gen/fbs_support/__init__.py").read_text()


def test_function_warns_of_an_overwritten_edit(project):
    edit("gen/a.py")
    with pytest.warns(UserWarning, match="a.py: warning: its edits") as caught:
        fbsgen.generate("s", "gen")
    assert [warning.filename for warning in caught] == [__file__]


def test_config_drops_what_it_no_longer_lists(project, write, run, generate):
    config = '[tool.fbsgen]\noutput = "gen"\nschemas = {}'.format
    write({"pyproject.toml": config(["s", "t"]), "u/guest.fbs": "table E {}"})
    assert generate("u") == run("generate") == OK
    write({"pyproject.toml": config(["s"])})
    assert run("generate") == (0, "removed: gen/c.py\n", "")


@pytest.mark.parametrize("names", [("one", "two"), ()])
def test_roots_of_one_name_are_two_runs(write, generate, names):
    write({"one/s/a.fbs": "table A {}", "two/s/b.fbs": "table B {}"})
    write({f"{name}/pyproject.toml": NAMED(name) for name in names})
    assert generate("one/s") == generate("two/s") == OK
    write({"two/s/a.fbs": "table Other {}"})
    before = tree("gen")
    status, _, err = generate("two/s")
    assert status == 1 and "both become this module" in err and tree("gen") == before


def test_far_include_does_not_displace_another_run_s_module(project, write, generate):
    write({"u/v/main.fbs": 'include "a.fbs";', "far/a.fbs": "table Other {}"})
    status, _, err = generate("u/v", "-I", "far")
    assert status == 1 and "'s/a.fbs' and 'far/a.fbs' both become" in err
    write({"s/a.fbs": "table A { n:int; }"})
    assert generate("u/v", "-I", "s") == generate("s", "--check") == OK


def test_manifest_is_the_same_wherever_the_checkout_or_the_output_is(write, run):
    write({"p/pyproject.toml": NAMED("app"), "p/my schémas/a.fbs": "table A {}"})
    shutil.copytree("p", "deep/q")
    fbsgen.generate("p/my schémas", "p/gen")
    fbsgen.generate("deep/q/my schémas", "far/away/gen")
    assert tree("p/gen") == tree("far/away/gen")
    os.remove("p/pyproject.toml")
    assert run("generate", "p/my schémas", "-o", "p/gen", "--check") == OK


@pytest.mark.parametrize("inner", ["b", "c"])
def test_nested_outputs(write, run, inner):
    target = '[[tool.fbsgen.targets]]\nschemas = ["{}"]\noutput = "{}"\n'.format
    write({"pyproject.toml": target("s", "gen") + target("t", "gen/sub")})
    write({"s/sub/b.fbs": "table B {}", f"t/{inner}.fbs": "table T {}"})
    if inner == "b":
        assert "both have this file" in run("generate")[2]
        assert run("generate", "s", "-o", "gen") == OK
        assert "both have this file" in run("generate", "t", "-o", "gen/sub")[2]
    else:
        assert run("generate") == run("generate") == run("generate", "--check") == OK
        assert modules() == ["sub/b.py", "sub/c.py"]


@pytest.mark.parametrize("flags", [("--support", "base"), ("--extern", "s=base")])
def test_runs_must_agree_on_sharing(project, generate, flags):
    before = tree("gen")
    status, _, err = generate("t", *flags)
    assert status == 1 and "support=base" in err and tree("gen") == before


def test_edited_module_is_regenerated_with_a_warning(project, generate):
    before = tree("gen")
    edit("gen/a.py")
    assert generate("s", "--check") == (1, "changed: gen/a.py\n", "")
    status, _, err = generate("s")
    assert status == 0 and "gen/a.py: warning" in err
    assert tree("gen") == before | {"a.py.orig": before["a.py"] + b"mine = 1\n"}


@pytest.mark.parametrize("name", ["b.py", "fbs_support/descriptors.py"])
def test_edited_file_is_never_removed(project, generate, name):
    edit(f"gen/{name}")
    os.remove("s/b.fbs")
    for _ in range(2):
        status, _, err = generate("s", "--support", "base")
        assert status == 0 and f"gen/{name}: warning" in err
    assert generate("s", "--support", "base", "--check")[1] == f"extra: gen/{name}\n"
    os.remove(f"gen/{name}")
    assert generate("s", "--support", "base", "--check") == OK


def test_copy_of_a_module_is_not_ours(project, generate):
    shutil.copy("gen/a.py", "gen/backup.py")
    assert generate("s") == generate("s", "--check") == OK


def test_crlf_checkout(project, write, generate):
    write({f"gen/{n}": b.replace(b"\n", b"\r\n") for n, b in tree("gen").items()})
    before = tree("gen")
    assert generate("s") == OK and tree("gen") == before
    os.remove("s/b.fbs")
    assert generate("s") == (0, "removed: gen/b.py\n", "")


def test_merge_conflict_counts_as_both_sides(project, write, generate):
    (manifest,) = manifests()
    ours, module = manifest.read_text(), Path("gen/b.py").read_text()
    os.rename("s/b.fbs", "s/d.fbs")
    generate("s")
    clean, theirs = tree("gen"), manifest.read_text()
    conflict = f"<<<<<<< HEAD\n{ours}=======\n{theirs}>>>>>>> other\n"
    write({manifest: conflict, "gen/b.py": module})
    assert generate("s") == (0, "removed: gen/b.py\n", "") and tree("gen") == clean
    write({manifest: f"<<<<<<< HEAD\n{theirs}=======\n>>>>>>> other\n"})
    assert generate("s", "--check") == (1, f"changed: {manifest}\n", "")


@pytest.mark.parametrize("line", ["nonsense", "module 00 ../s/a.fbs", "needs 00 /a.py"])
def test_damaged_manifest(project, write, generate, line):
    (manifest,) = manifests()
    write({manifest: f"{line}\n"})
    status, _, err = generate("s")
    assert status == 1 and err.startswith(f"{manifest}: error: line 1 ")


def test_hook_wants_the_manifest_in_git(project, generate):
    (manifest,) = manifests()
    commit_all()
    git("rm", "--cached", "--quiet", manifest)
    assert generate("s", "--hook") == (1, f"not added to git: {manifest}\n", "")
    manifest.unlink()
    assert generate("s", "--check") == (1, f"missing: {manifest}\n", "")


@pytest.mark.slow
def test_folder_that_two_runs_of_the_first_release_share(write, run, tmp_path_factory):
    write({"s/a.fbs": "table A {}", "t/b.fbs": "table B {}"})
    release = first_release(tmp_path_factory.mktemp("release"))
    for root in "st":
        release("generate", Path(root).absolute(), "-o", Path("gen").absolute())
    for root in "st":
        assert run("generate", root, "-o", "gen")[0] == 0
        os.remove("gen/a.py.orig" if root == "s" else "gen/b.py.orig")
        assert modules() == ["a.py", "b.py"]
        fbsgen.generate(root, "fresh")
    assert tree("gen") == tree("fresh")


@pytest.mark.parametrize(
    "text",
    [
        "x = 1\n# automatically generated by the FlatBuffers compiler, do not modify\n",
        "# Mine.\n# Wraps what is generated by the FlatBuffers compiler.\nx = 1\n",
        'MARK = "# Generated by fbsgen flatc. Do not edit."\n',
        "import typing\nx = 1\nuoffset: typing.TypeAlias = int\n",
    ],
)
def test_flatc_mode_spares_a_module_that_only_mentions_a_mark(write, run, text):
    write({"a.fbs": "table A {}", "A.py": text})
    status, _, err = run("flatc", "--python", "a.fbs")
    assert status == 1 and "will not overwrite" in err
    assert Path("A.py").read_text() == text


@pytest.fixture
def data(write):
    schema = 'include "b.fbs"; table A { n:int; } root_type A;'
    write({"s/a.fbs": schema, "s/b.fbs": "table E {}", "a.json": "{}"})
    write({"pyproject.toml": '[tool.fbsgen]\nschemas = ["s"]\noutput = "gen"'})
    os.symlink("a.json", "link")


@pytest.mark.parametrize(
    "command",
    [f"encode s/a.fbs a.json -o {n}" for n in ("a.json", "link", "s/a.fbs", "s/b.fbs")]
    + [f"generate --depfile {n}" for n in ("s/b.fbs", "pyproject.toml", "gen/a.py")],
)
def test_no_command_writes_over_its_input(data, run, command):
    before = tree(".")
    status, _, err = run(*command.split())
    assert status == 1 and "choose another" in err and tree(".") == before


@pytest.mark.parametrize("mode", [0o600, 0o755, 0o444])
@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("encode s/a.fbs a.json -o a.bin", "a.bin"),
        ("generate", "gen/a.py"),
        ("flatc --python s/a.fbs", "A.py"),
    ],
)
def test_mode_is_kept(data, write, run, command, name, mode):
    assert run(*command.split()) == OK
    before = Path(name).read_bytes()
    os.chmod(name, mode)
    write({"s/a.fbs": "table A { m:int; } root_type A;", "a.json": '{"m": 1}'})
    assert run(*command.split()) == OK and Path(name).read_bytes() != before
    assert stat.S_IMODE(os.stat(name).st_mode) == mode
