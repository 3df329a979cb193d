"""One module knows the insides of `flatbuffers.Builder`."""

import re

from helpers.tools import REPOSITORY

OWNER = REPOSITORY / "fbsgen" / "support" / "wire" / "builder.py"
# Text is searched, because source that is compiled or rendered later counts too.
# Other objects have a `Bytes`, a `head` or a `nested`, so those count on a builder only.
INSIDES = re.compile(
    r"\.(?:current_vtable|vtables|objectEnd|minalign|forceDefaults|sharedStrings"
    r"|vectorNumElems)\b|builder\.(?:Bytes|head|Head|nested|finished)\b"
)


def test_no_other_source_touches_them():
    sources = [
        *REPOSITORY.glob("fbsgen/**/*.py"),
        *REPOSITORY.glob("templates/**/*.jinja"),
    ]
    touching = [path for path in sources if INSIDES.search(path.read_text("utf-8"))]
    assert touching == [OWNER]
