"""After any sequence of random edits, the cache gives what `--no-cache` gives.

`FBSGEN_SEEDS` sets the number of sequences.
"""

import os
import random
import re
import shutil
from pathlib import Path

import pytest
from helpers.caching import as_without_cache

pytestmark = pytest.mark.any_engine

# The names are few, so that files often use, hide and repeat each other's. Some clash
# with the Python names that are made of others.
TABLES = ["T", "U", "V", "WT", "TT"]
STRUCTS = ["S", "R", "K", "L"]
ENUMS = ["E", "F"]
UNIONS = ["W", "X"]
TYPES = [*TABLES, *STRUCTS, *ENUMS, *UNIONS]
FILES = ["s/a", "s/b", "s/c", "s/d", "s/sub/e", "s/sub/a", "lib/a", "lib/f"]
# An edit may replace a word with another of its group.
ALIKE = [
    TYPES,
    ["byte", "ubyte", "int", "long"],
    ["A", "B", "C", "null"],
    ["1", "2", "3", "40000"],
    ["table", "struct"],
    ["required", "key", "deprecated", "offset64", "mine"],
    ["AAAA", "BBBB"],
]
SETTINGS = {
    "schemas": ['["s"]', '["s", "lib"]', '["s/c.fbs", "s/b.fbs"]', '["s/sub", "s"]'],
    "include": ['["lib"]', '["lib", "s/sub"]', '["s/sub", "lib"]'],
    "extern": ["{}", '{ lib = "other" }', '{ lib = "third" }'],
    "output": ['"out/wire"'],
    "support": ['"fbsgen_runtime"', '"other"'],
}

# A project has a list of statements for each schema, and a value for each setting.
START = {
    "lib/f": [
        'attribute "mine";',
        "enum F : ubyte (bit_flags) { A, B }",
        "struct R { f: int; }",
        "table V { r: R; }",
        "struct K { f: int; }",
    ],
    "s/a": [
        'include "f.fbs";',
        "enum E : byte { A, B }",
        "struct S { f: E; r: R; }",
        "table T { f: [ubyte] (mine); }",
        "union W { T, V }",
        "struct L { f: byte; }",
    ],
    "s/b": ['include "a.fbs";', "namespace n;", "table U { t: T; k: K; w: W; }"],
    "s/c": [
        'include "b.fbs";',
        "namespace n.m;",
        'table TT { e: E = B; u: U; f: F = "A B"; }',
    ],
    "s/d": ['include "a.fbs";', "table WT { e: E = 1; l: [L]; }", "root_type T;"],
    **{name: values[0] for name, values in SETTINGS.items()},
}


def random_statement(rng):
    pick = rng.choice
    table, struct, enum, used = pick(TABLES), pick(STRUCTS), pick(ENUMS), pick(TYPES)
    scalar, new = pick(ALIKE[1]), f"N{rng.randrange(99)}"
    return pick(
        [
            f"table {table} {{ f: {scalar} (key); g: float = nan; }}",
            f"table {table} {{ f: {used}; g: [{pick(TYPES)}]; }}",
            f"table {new} {{ f: {pick(['', 'n.'])}{used}; {pick(['g', table])}: int; }}",
            f"table {new} {{ f: {enum} = {pick(['B', '2', 'null'])}; }}",
            f'table {new} {{ f: int = "{enum}.B"; }}',
            f"table {new} {{ f: {used} ({pick(ALIKE[5])}); g: {struct}; }}",
            f"table {new} {{ f: [ubyte] ({pick(['offset64', 'mine'])}); }}",
            f'table {new} {{ f: [ubyte] (nested_flatbuffer: "{table}"); }}',
            f"/// About {new}.\nstruct {struct} {{ f: [{scalar}:2]; }}",
            f"struct {struct} (force_align: 16) {{ f: {scalar} (key); }}",
            f"struct {new} {{ f: byte; g: {pick([struct, enum])}; h: byte; }}",
            f"enum {enum} : {scalar} {{ A, B = {pick('123')}, C }}",
            f"enum {new} : {enum} {{ A }}",
            f"union {pick(UNIONS)} {{ {table}, z: {pick([used, 'string'])} }}",
            f"namespace {pick(['n', 'n.m', 'o', ''])};",
            f'root_type {table}; file_identifier "{pick(ALIKE[6])}";',
            f"rpc_service {pick(['P', new])} {{ Call({table}): {pick(TABLES)}; }}",
            'attribute "mine";',
        ]
    )


def with_another_word(rng, statement):
    group = rng.choice([g for g in ALIKE if set(g) & set(re.split(r"\W", statement))])
    word = rng.choice(list(re.finditer(rf"\b({'|'.join(group)})\b", statement)))
    return statement[: word.start()] + rng.choice(group) + statement[word.end() :]


def randomly_edited(rng, project):
    files = {name: list(project.get(name, [])) for name in FILES}
    lines = files[rng.choice([name for name in FILES if files[name]])]
    index, other = rng.randrange(len(lines)), files[rng.choice(FILES)]
    # A change to these files concerns the most others.
    if rng.random() < 0.6:
        other = files[rng.choice(["lib/f", "s/a"])]
    dice = rng.random()
    if dice < 0.08:
        name = rng.choice(list(SETTINGS))
        return project | {name: rng.choice(SETTINGS[name])}
    if dice < 0.18:
        included = rng.choice(FILES).partition("/")[2]
        other.insert(rng.randrange(3), f'include "{included}.fbs";')
    elif dice < 0.4:
        other.insert(rng.randint(0, len(other)), lines.pop(rng.choice([index, -1])))
    elif dice < 0.43:
        other[:] = lines
    elif dice < 0.48:
        del lines[index]
    elif dice < 0.75 and lines[index].endswith("}"):
        lines[index] = with_another_word(rng, lines[index])
    else:
        edited = rng.choice([lines, other])
        edited.insert(rng.randint(0, len(edited)), random_statement(rng))
    return project | files


def files_of(project):
    settings = [f"{name} = {project[name]}" for name in SETTINGS]
    files = {"pyproject.toml": ["[tool.fbsgen]", *settings]}
    for name in filter(project.get, FILES):
        includes_first = sorted(project[name], key=lambda line: "include" not in line)
        files[f"{name}.fbs"] = includes_first
    return {name: "\n".join(lines) for name, lines in files.items()}


@pytest.mark.parametrize("seed", range(int(os.environ.get("FBSGEN_SEEDS", "1"))))
def test_random_edits(write, run, seed):
    """An edit that breaks the project is undone, so the project grows and stays sound."""
    rng, statuses, sound, project = random.Random(seed), set(), [], START
    for _ in range(30):
        for folder in ("s", "lib"):
            shutil.rmtree(folder, ignore_errors=True)
            Path(folder).mkdir()
        write(files_of(project))
        status = as_without_cache(run)[0]
        statuses.add(status)
        if status == 0:
            sound.append(project)
        # Now and then the next edit starts from an old version, as on another branch.
        project = rng.choice(sound) if rng.random() < 0.1 else sound[-1]
        project = randomly_edited(rng, project)
    assert statuses == {0, 1}
