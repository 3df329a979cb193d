"""When `breaking` calls a random edit safe, each version reads the other's data."""

import os
import random
import re

import pytest
from helpers.drawing import random_object
from helpers.packages import Generated
from helpers.random_schemas import SCALARS, RandomSchema
from helpers.values import live_fields, member_type

import fbsgen
from fbsgen import ir
from fbsgen.breaking.comparison import compare
from fbsgen.project.target import Target
from fbsgen.project.versions.compiling import version_of
from fbsgen.waivers import Waivers

SEEDS = range(int(os.environ.get("FBSGEN_SEEDS", "10")))
FIELD = r"(?m)^  fieldName\d+:.*\n"


def edited(rng, text):
    def replace(pattern, new):
        match = rng.choice(list(re.finditer(pattern, text)) or [re.search("$", text)])
        return text[: match.start()] + new(match[0]) + text[match.end() :]

    def pick(pattern):
        return rng.choice(re.findall(pattern, text))

    def attribute(name):
        return lambda line: re.sub(
            r"\);| ;", lambda m: f", {name});" if m[0] == ");" else f"({name});", line
        )

    scalar = r"\b(?:" + "|".join(SCALARS) + r")\b"
    name = pick(r"\b(?:Table|Struct|Enum|Union|fieldName|V|M)\d+\b")
    added = (
        f"  added{rng.randrange(999)}:{rng.choice([*SCALARS, 'string (required)'])};\n"
    )
    return rng.choice(
        [
            lambda: re.sub(rf"\b{name}\b", f"Re{name}", text),
            lambda: replace(FIELD, lambda line: ""),
            lambda: replace(FIELD, lambda line: line + added),
            lambda: replace(r"(?m)^\}", lambda brace: added + brace),
            lambda: replace(
                f"(?m)(?:{FIELD[4:]}){{2}}", lambda s: "".join(s.splitlines(True)[::-1])
            ),
            lambda: replace(
                FIELD, attribute(rng.choice(["deprecated", "required", "key"]))
            ),
            lambda: replace(
                r"\brequired\b|\bkey\b|\bdeprecated\b", lambda _: "private"
            ),
            lambda: replace(scalar, lambda _: rng.choice([*SCALARS, "Enum0"])),
            lambda: replace(r"(?<=:)Enum\d", lambda _: rng.choice(SCALARS)),
            lambda: replace(
                r"(?<=[:\[])(?:Table|Struct|Union)\d",
                lambda s: s[:-1] + rng.choice("012"),
            ),
            lambda: replace(
                r"(?<== )[\w.-]+", lambda _: rng.choice(["0", "1", "3.0", "null"])
            ),
            lambda: replace(
                r"(?<=:)\d(?=\])|(?<=align: )\d+",
                lambda _: rng.choice(["1", "2", "16"]),
            ),
            lambda: replace(r", (?:V\d+ = \d+|M\d:\w+)", lambda _: ""),
            lambda: replace(r"M\d:\w+", lambda member: member + ", New:Table1"),
            lambda: replace(r"m\d:[^;]+;", lambda member: member + " extra:byte;"),
            lambda: replace("RAND", lambda _: "ELSE"),
            lambda: text.replace("original_order", "private"),
        ]
    )()


def assert_reads_alike(one, other):
    """Each side is (package, type, value). Fields correspond by name, or else by id."""
    (package, type_, value), (other_package, other_type, other_value) = one, other
    if isinstance(type_, ir.TableRef | ir.StructRef) and value and other_value:
        others = live_fields(other_package, other_type)
        for name, field in live_fields(package, type_):
            partners = [o for o in others if o[0] == name] or [
                o for o in others if o[1].id == field.id
            ]
            for partner in partners:
                _assert_fields_alike(
                    (package, value, name, field),
                    (other_package, other_value, *partner),
                )
    elif isinstance(value, int) and isinstance(other_value, int):
        assert value == other_value and isinstance(value, bool) == isinstance(
            other_value, bool
        )
        if getattr(value, "name", None) in getattr(
            type(other_value), "__members__", ()
        ):
            assert type(other_value)[value.name] == value
    else:
        assert repr(value) == repr(other_value)


def _assert_fields_alike(*sides):
    members = []
    for package, reader, name, field in sides:
        value = getattr(reader, name)
        if field.nested_root:
            pairs = [(field.nested_root, getattr(reader, f"{name}_nested_root"))]
        elif field.union:
            tags = getattr(reader, f"{name}_type")
            tagged = zip(tags, value) if field.is_vector else [(tags, value)]
            pairs = [
                (member_type(package, field.union, tag), item) for tag, item in tagged
            ]
        else:
            items = value if field.is_sequence else [value]
            pairs = [(field.element, item) for item in items]
        members.append([(package, *pair) for pair in pairs])
    for one, other in zip(*members, strict=True):
        # A member that was added is None to the version that does not list it.
        if one[1] and other[1]:
            assert_reads_alike(one, other)


@pytest.mark.slow
def test_safe_edits_keep_data_readable(tmp_path):
    safe = unsafe = 0
    for seed in SEEDS:
        rng = random.Random(seed)
        old_path, new_path = tmp_path / "old.fbs", tmp_path / "new.fbs"
        text = RandomSchema(rng, "n").text
        old_path.write_text(text)
        old = Generated(old_path, tmp_path)
        for _ in range(10):
            new_path.write_text(new_text := edited(rng, text))
            try:
                versions = [
                    version_of([Target.of(p, "out", ())]) for p in (old_path, new_path)
                ]
            except fbsgen.SchemaError:
                continue
            findings = compare(*versions, lambda source: Waivers(source, known=()))
            if any(finding.rule.kind == "wire" for finding in findings):
                unsafe += 1
                continue
            safe += new_text != text
            new = Generated(new_path, tmp_path)
            for writer in (old, new) * 3:
                data = random_object(rng, writer).to_bytes()
                assert_reads_alike(
                    *((p, p.root, p.cls(p.root).verify(data)) for p in (old, new))
                )
    print(f"{safe} safe edits, {unsafe} unsafe")
    assert safe > len(SEEDS) and unsafe > len(SEEDS)
