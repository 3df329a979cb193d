"""Types real schemas a few characters at a time, and asks for everything on the way."""

import os
import random
from contextlib import suppress

import pytest
from helpers import corpus as real
from helpers.editor import CONVERTER, Editor, edited, position_of, types
from helpers.tools import REPOSITORY

from fbsgen.lsp.rename import Refusal

SEEDS = range(int(os.environ.get("FBSGEN_SEEDS", "1")))


def ask_everything(editor, name, offset):
    text, session = editor.text(name), editor.session
    document = editor.document(name)
    at = {
        "text_document": document,
        "position": position_of(text, offset, editor.encoding),
    }
    items = session.completion(types.CompletionParams(**at))
    context = types.ReferenceContext(include_declaration=True)
    answers = [
        *items[:1],
        *editor.diagnostics[name],
        *editor.outline(name)[-1:],
        *session.references(types.ReferenceParams(context=context, **at)),
        session.definition(types.DefinitionParams(**at)),
        session.hover(types.HoverParams(**at)),
        session.prepare_rename(types.PrepareRenameParams(**at)),
    ]
    # Each answer can be sent, and each range and edit lies within its text.
    CONVERTER.unstructure(answers)
    editor.problems(name)
    editor.fixed(name)
    editor.formatted(name)
    edited(text, [item.text_edit for item in items[:1]], editor.encoding)
    with suppress(Refusal):
        editor.applied(session.rename(types.RenameParams(new_name="Fresh", **at)))


def type_in(schema, include, seed, typed):
    """Type that many characters, with some slips, at the text's end or in its middle."""
    chance = random.Random(f"{schema.name} {seed}")
    whole = schema.read_bytes().decode("utf-8-sig", "replace")
    encoding = chance.choice(["utf-8", "utf-16", "utf-32"])
    editor = Editor(schema.parent, [], encoding, include=include)
    # It starts in the code, as a licence at the top would make for dull typing.
    done = max(whole.rfind("{", 0, chance.randrange(len(whole))) - 20, 0)
    end = min(done + typed, len(whole))
    rest = chance.choice(["", whole[end:]])
    editor.open(schema.name, whole[:done] + rest)
    while done < end:
        done = min(done + chance.randint(1, 12), end)
        slip = chance.choice(["", "", "", chance.choice("\"'{}[]():;,.=/*\\é😀\n")])
        editor.change(schema.name, whole[:done] + slip + rest)
        ask_everything(
            editor, schema.name, chance.choice([done, chance.randint(0, done)])
        )
    # Nothing that was kept from the faulty texts may show in the end.
    editor.change(schema.name, whole)
    fresh = Editor(schema.parent, [], encoding, include=include)
    assert editor.diagnostics == fresh.open(schema.name, whole).diagnostics
    assert all(finding.code for finding in editor.diagnostics[schema.name])


@pytest.mark.parametrize("seed", SEEDS)
def test_typing_our_own_schemas(seed):
    for schema in sorted((REPOSITORY / "schemas").rglob("*.fbs")):
        type_in(schema, (), seed, typed=100)


@pytest.mark.parametrize("seed", SEEDS)
def test_typing_other_projects_schemas(corpus, seed):
    small = [s for s in real.SCHEMAS if s.accepted and s.path.stat().st_size < 3000]
    for schema in random.Random(seed).sample(small, 5):
        type_in(schema.path, schema.include, seed, typed=100)
