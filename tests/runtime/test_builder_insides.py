"""One package knows the insides of `flatbuffers.Builder`."""

import re

from helpers.tools import REPOSITORY

OWNER = REPOSITORY / "fbsgen" / "support" / "wire" / "builder"
# Text is searched, because source that is compiled or rendered later counts too.
# Other objects have a `Bytes`, a `head` or a `nested`, so those count on a builder only.
INSIDES = re.compile(
    r"\.(?:current_vtable|vtables|objectEnd|minalign|forceDefaults|sharedStrings"
    r"|vectorNumElems)\b|builder\.(?:Bytes|head|Head|nested|finished)\b"
)
MODULE_NAME = re.compile(r"from [\w.]+ import")


def test_no_other_source_touches_them():
    sources = [
        *REPOSITORY.glob("fbsgen/**/*.py"),
        *REPOSITORY.glob("templates/**/*.jinja"),
    ]
    texts = {path: MODULE_NAME.sub("", path.read_text("utf-8")) for path in sources}
    assert {p.parent for p, text in texts.items() if INSIDES.search(text)} == {OWNER}
