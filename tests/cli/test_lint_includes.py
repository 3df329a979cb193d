"""`unused-include` finds the includes that a file can lose, and none that it needs."""

import os
import random
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import pytest
from helpers import corpus as real

from fbsgen import SchemaError
from fbsgen.frontend.compiler import compile_files
from fbsgen.frontend.provider import Unsaved
from fbsgen.lint.rules import LintSettings
from fbsgen.project.linting import lint_targets
from fbsgen.project.target import Target

pytestmark = pytest.mark.any_engine

SEEDS = range(int(os.environ.get("FBSGEN_SEEDS", "40")))
LIBRARY = 'attribute "unit"; enum E : byte { A, B } table L {} struct S { x: int; }'


def unused(target):
    found = lint_targets([target], LintSettings())
    return [item for item in found if item.rule and item.rule.id == "unused-include"]


def unused_names():
    found = unused(Target.of(".", "out", ()))
    return [
        f"{Path(item.file).stem}>{item.span.source.text[item.span.start + 1]}"
        for item in found
    ]


def without(findings):
    """The files with these includes blanked out."""
    texts = {}
    for item in findings:
        path, span = Path(item.file).absolute(), item.span
        text = texts.get(path, span.source.text)
        start, end = (
            text.rindex("include", 0, span.start),
            text.index(";", span.end) + 1,
        )
        texts[path] = text[:start] + " " * (end - start) + text[end:]
    return Unsaved({path: text.encode() for path, text in texts.items()})


def meaning(path, target):
    """What a file declares when it is compiled alone, or None for a fault."""
    try:
        schema = compile_files(
            [path], target.search_path, target.folders, target.provider
        )
    except SchemaError:
        return None
    return replace(schema.files[path], includes=())


def check_removals(target):
    """Remove each file's unused includes, singly and all together. Return their number."""
    by_file = defaultdict(list)
    for item in unused(target):
        by_file[Path(item.file).absolute()].append(item)
    for path, findings in by_file.items():
        if before := meaning(path, target):
            for chosen in [*([item] for item in findings), findings]:
                after = meaning(path, replace(target, provider=without(chosen)))
                assert after == before, list(map(str, chosen))
    return sum(map(len, by_file.values()))


@pytest.mark.parametrize(
    "use",
    [
        "table T { l: L; }",
        "struct T { s: [S:2]; }",
        "table T { e: E = B; }",
        'table T { n: int = "E.B"; }',
        'table T { n: [ubyte] (nested_flatbuffer: "L"); }',
        "table T { l: L (deprecated); }",
        "table T (unit) {}",
        "table T { n: int (unit); }",
        "enum F : int { X (unit) }",
        "enum F : E { X }",
        "union U { L }",
        "union U { Other: S }",
        "table T {} rpc_service R { C(L): T; }",
        "table T {} rpc_service R { C(T): L; }",
        "table T {} rpc_service R { C(T): T (unit); }",
        "root_type L;",
        "table T {} root_type L; root_type T;",
        'table T (unit) {} attribute "unit";',
    ],
)
def test_each_kind_of_use(write, use):
    text = f'include "l.fbs"; include "x.fbs"; {use}'
    write({"l.fbs": LIBRARY, "x.fbs": "table X {}", "a.fbs": text})
    assert unused_names() == ["a>x"]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"a": "+l namespace n;"}, ""),
        ({"a": '+l table A { s: string = "E.B"; }'}, "a>l"),
        ({"a": '+l attribute "unit"; table A (unit) {}'}, "a>l"),
        ({"a": '+l table A { n: int; } root_type A; { n: "E.B" }'}, ""),
        ({"a": "+l table A { l: Typo; }"}, ""),
        ({"a": "+l table A {}", "b": "+a table B { l: L; }"}, "a>l"),
        ({"a": "+l table A {}", "b": "+a +l table B { l: L; }"}, "a>l b>a"),
        ({"a": "+l", "b": "+l", "c": "+a +b table C { l: L; }"}, ""),
        (
            {"a": "+l", "b": "+l table B {}", "c": "+a +b table C { l: L; b: B; }"},
            "b>l",
        ),
        ({"a": "table A { e: E; }", "b": "+l +a table B {}"}, ""),
        ({"a": "+b table A { b: B; }", "b": "+a table B { a: A; }"}, ""),
        ({"a": "+b table A { b: B; }", "b": "+a table B {}"}, "b>a"),
        ({"a": "+b", "b": "+a table B {}", "c": "+a table C {}"}, "b>a c>a"),
        ({"a": "+b", "b": "+a +g table B { l: L; }", "g": "+l"}, ""),
        ({"a": "+b table A { b: B; }", "b": "table ! {}"}, ""),
        ({"a": "+b", "b": "+a", "c": "+a +b table C {}"}, ""),
        ({"a": "+a table A {}"}, "a>a"),
        (
            # Alone, b.fbs means the L of l.fbs. After a.fbs, it means n.L.
            {
                "a": "namespace n; table L {}",
                "b": "+l namespace n; table B { l: L; }",
                "c": "+a +b",
            },
            "",
        ),
    ],
)
def test_includes_among_several_files(write, files, expected):
    """`+l` stands for the include of l.fbs."""
    write({"s/l.fbs": LIBRARY})
    for name, text in files.items():
        words = (f'include "{w[1:]}.fbs";' if w[0] == "+" else w for w in text.split())
        write({f"s/{name}.fbs": " ".join(words)})
    assert unused_names() == expected.split()


def random_project(rng):
    """Files that mostly include and use earlier ones, but may have cycles and gaps."""
    count, untidiness = rng.randint(3, 6), rng.choice([0, 0, 0.1])
    files, reach = {}, {}
    for n in range(count):
        odds = [0.5 if other < n else untidiness for other in range(count)]
        includes = [other for other in range(count) if rng.random() < odds[other]]
        rng.shuffle(includes)
        reach[n] = set(includes).union(*(reach.get(other, ()) for other in includes))
        uses = [
            rng.choice(["f{0}: T{0};", "f{0}: E{0};", "f{0}: int (a{0});"]).format(
                other
            )
            for other in range(count)
            if rng.random() < (0.3 if other in reach[n] else untidiness)
        ]
        head = "".join(f'include "{other}.fbs";\n' for other in includes)
        body = f'attribute "a{n}"; enum E{n} : int {{ X }} table T{n} {{ {" ".join(uses)} }}'
        files[f"{n}.fbs"] = head + body
    return files


def test_random_projects_keep_their_meaning(write, tmp_path):
    removed = 0
    for seed in SEEDS:
        files = random_project(random.Random(seed))
        write(files)
        paths = [tmp_path / name for name in files]
        removed += check_removals(Target.of(paths, "out", ()))
    assert removed > len(SEEDS)


def test_real_projects_keep_their_meaning(corpus):
    projects = {}
    for schema in (schema for schema in real.SCHEMAS if schema.accepted):
        name = schema.path.relative_to(corpus).parts[0]
        projects.setdefault((name, schema.include), []).append(schema.path)
    removed = 0
    for (_, include), paths in projects.items():
        removed += check_removals(Target.of(paths, "out", include))
    assert removed == 5
