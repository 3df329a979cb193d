"""Random lives of a project whose runs share and nest their output folders."""

import os
import random
import re
import shutil
from pathlib import Path

import pytest
from helpers.packages import tree

RUNS = [
    ("one/s", "gen"),
    ("two/s", "gen"),
    ("one/s/sub", "gen"),
    ("three", "gen/sub"),
    ("two/s", "other"),
]
FOLDERS = ["one/s", "one/s/sub", "two/s", "two/s/sub", "three"]
REFUSALS = "both become this module", "both have this file", "will not overwrite"


class Life:
    def __init__(self, seed, write, run):
        self.rng, self.write, self.run = random.Random(seed), write, run
        # The schemas that each module was generated from, while they last.
        self.sources = {}
        # What a person wrote or changed.
        self.personal = {}
        self.successes = 0
        write({"p/lib/shared.fbs": "table Shared {}"})
        write({f"p/{f}/base{n}.fbs": "table E {}" for n, f in enumerate(FOLDERS)})

    def some_place(self):
        return Path(self.rng.choice(FOLDERS), f"{self.rng.choice('abcdefgh')}.fbs")

    def some(self, pattern):
        found = [
            p for p in sorted(Path().glob(pattern)) if "fbs_support" not in p.parts
        ]
        return self.rng.choice(found) if found else None

    def forget(self, schema):
        for schemas in self.sources.values():
            schemas.discard(schema)

    def write_schema(self):
        plain = f"table T{self.rng.randrange(3)} {{}}"
        including = 'include "shared.fbs"; table T { shared:Shared; }'
        self.some_place().write_text(self.rng.choice([plain, including]))

    def move_copy_or_delete_schema(self):
        schema, place = self.some("**/?.fbs"), self.some_place()
        action = self.rng.choice(["move", "copy", "delete"])
        if schema and schema != place:
            if action != "delete":
                shutil.copy(schema, place)
            if action != "copy":
                schema.unlink()
                self.forget(schema)

    def edit_or_copy_module(self):
        if module := self.some("gen/**/*.py"):
            text = module.read_text()
            if self.rng.random() < 0.5:
                module = module.with_name(f"copy{len(self.personal)}.py")
            else:
                text += "# mine\n"
            module.write_text(text)
            self.personal[module] = text

    def write_module(self):
        module = Path("gen", self.some_place().stem + ".py")
        if module.parent.exists() and not module.exists() and self.rng.random() < 0.3:
            module.write_text("mine = 1\n")
            self.personal[module] = "mine = 1\n"

    def move_checkout(self):
        old = Path.cwd()
        os.chdir(shutil.copytree(old, old.with_name(f"{old.name}x")))
        if self.rng.random() < 0.5:
            shutil.rmtree(old)

    def generate(self):
        root, output = self.rng.choice(RUNS)
        command = "generate", root, "-I", "lib", "-o", output
        before = tree(".")
        status, _, err = self.run(*command)
        if status:
            assert any(refusal in err for refusal in REFUSALS) and tree(".") == before
            return
        self.successes += 1
        for schema in Path(root).rglob("*.fbs"):
            module = Path(output, schema.relative_to(root)).with_suffix(".py")
            self.sources.setdefault(module, set()).add(schema)
        for module in list(self.personal):
            if kept := re.search(
                f"^{module}: warning: .* kept in (.*)", err, re.MULTILINE
            ):
                self.personal[Path(kept[1])] = self.personal.pop(module)
        for module, text in self.personal.items():
            assert module.read_text() == text
        for module, schemas in self.sources.items():
            assert module.exists() or not schemas, module
            if schemas and module not in self.personal:
                self.check_includes(module)
        after = tree(".")
        assert self.run(*command)[:2] == (0, "") and tree(".") == after
        for line in self.run(*command, "--check")[1].splitlines():
            assert Path(line.removeprefix("extra: ")) in self.personal

    def check_includes(self, module):
        if "SharedT" in module.read_text():
            assert any((folder / "shared.py").exists() for folder in module.parents)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(5))
def test_nothing_is_lost_and_a_second_run_changes_nothing(seed, write, run):
    life = Life(seed, write, run)
    os.chdir("p")
    weights = {
        life.generate: 8,
        life.write_schema: 5,
        life.move_copy_or_delete_schema: 5,
        life.edit_or_copy_module: 2,
        life.write_module: 1,
        life.move_checkout: 1,
    }
    for step in life.rng.choices(list(weights), weights.values(), k=60):
        step()
    assert life.successes > 3
