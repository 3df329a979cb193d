import json
from pathlib import Path

import pytest
from helpers.packages import Generated

CASES = Path(__file__).parents[1] / "data" / "conformance"


def cases(kind):
    folders = sorted((CASES / kind).iterdir())
    return pytest.mark.parametrize("case", folders, ids=lambda folder: folder.name)


def expected(case):
    return json.loads((case / "expected.json").read_text(encoding="utf-8"))


@cases("valid")
def test_valid_schema_has_the_facts_of_flatc(case, run):
    status, out, err = run("ir", case / "main.fbs")
    assert (status, err) == (0, "")
    assert json.loads(out) == expected(case)


@cases("valid")
@pytest.mark.slow
def test_valid_schema_generates_and_imports(case, tmp_path):
    package = Generated(case / "main.fbs", tmp_path)
    for name, facts in expected(case)["objects"].items():
        plain = package.cls(package.table(name), "T")
        if not any(field["required"] for field in facts["fields"].values()):
            assert plain.from_json(plain().to_json()) == plain()


@cases("invalid")
def test_invalid_schema_gives_its_message_on_the_stated_line(case, run, monkeypatch):
    monkeypatch.chdir(case)
    status, out, err = run("ir", "main.fbs")
    fault = expected(case)
    assert (status, out) == (1, "")
    assert err.startswith(f"{Path(fault.get('file', 'main.fbs'))}:{fault['line']}:")
    assert err.count(": error: ") == 1
    assert err == (case / "message.txt").read_text(encoding="utf-8")
