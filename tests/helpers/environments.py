"""Environments on other Pythons, and generated packages to try in them."""

import json
import random
import shutil

from helpers.packages import Generated
from helpers.random_schemas import RandomSchema
from helpers.random_values import random_record
from helpers.tools import REPOSITORY, check, unavailable


def other_python(name):
    python = REPOSITORY / ".tools" / f"python-{name}" / "bin" / "python"
    if not python.exists():
        unavailable("needs other Pythons: run `make environments`")
    return python


def make_environment(python, folder, *requirements):
    check(python, "-m", "venv", folder)
    check(folder / "bin" / "pip", "install", "--quiet", *requirements)
    return folder / "bin" / "python"


def exerciser(folder):
    """A function that runs `exercise.py` on many packages, with a given Python."""
    shutil.copytree(REPOSITORY / "generated", folder / "generated")
    shutil.copy(REPOSITORY / "tests" / "helpers" / "exercise.py", folder)
    cases = []
    for seed in range(10):
        rng, path = random.Random(seed), folder / f"seed{seed}.fbs"
        path.write_text(RandomSchema(rng, "n", offset64=seed > 7).text)
        package = Generated(path, folder)
        cases.append((package, json.dumps(random_record(rng, package, package.root))))
    for path in sorted(REPOSITORY.glob("tests/data/pitfalls/*/main.fbs")):
        text = path.with_name("value.json").read_text(encoding="utf-8")
        cases.append((Generated(path, folder), text))
    listed = json.dumps(
        [
            (f"{p.folder.name}.{p.path.stem}", p.cls(p.root).__name__, text)
            for p, text in cases
        ]
    )
    return lambda python, **options: json.loads(
        check(python, "-W", "error", "exercise.py", input=listed, cwd=folder, **options)
    )
